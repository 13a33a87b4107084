// Branch and bound for the global minimiser of
//   (theta - least_squares)' G (theta - least_squares) / 2 + the shrinkage,
// with G positive definite. It calls neither R nor BLAS.
#ifndef SCADRISK_SEARCH_GLOBAL_H
#define SCADRISK_SEARCH_GLOBAL_H

#include "penalty/penalty.h"
#include "runtime/runtime.h"

typedef struct GlobalSearch GlobalSearch;

typedef struct {
  double nodes; // at most this many in one call
  double work;  // 4e9 is about a second; each call takes off what it used
} SearchBudget;

typedef struct {
  bool certified;
  double gap; // the objective at theta minus a lower bound on its minimum
} Proof;

GlobalSearch *global_new(Runtime *rt, int size);

// G and its inverse have padded columns, `stride` apart, and stay in place until the next call.
void global_set_gram(GlobalSearch *search, const double *gram, const double *inverse,
                     ptrdiff_t stride);

// A proof closes the gap to 2e-9 of the objective above, or to its rounding if that is more.
// theta (padded) comes in as the best point known and leaves as the best found. The caller
// polishes it with the local solver. Memory taken from rt during the call is released.
Proof global_minimise(Runtime *rt, GlobalSearch *search, const double *least_squares,
                      const Shrinkage *shrinkage, SearchBudget *budget, double *theta);

#endif
