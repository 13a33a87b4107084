// The regression of y on a list of variables, updated by modified Gram-Schmidt as the list changes.
// The basis is orthonormal under one law M. Its Gram matrix under another law N then has the
// eigenvalues of M^-1 N on the range of M.
//
// Consecutive models mostly begin with the same variables, and that part of the work is kept. The
// arithmetic is the same either way, so a result never depends on the models before it.
#ifndef SCADRISK_SRM_BASIS_H
#define SCADRISK_SRM_BASIS_H

#include "srm/law.h"

typedef struct Basis Basis;

// N may be NULL. A list has at most `widest` variables.
Basis *basis_new(Runtime *rt, const Variables *m, const Variables *n, int widest);

typedef struct {
  double risk;               // 0 if it is only rounding
  int rank;                  // of the list
  bool accurate;             // whether the normal equations would have done
  const double *coefficient; // for each variable of the list; 0 for an aliased one
} BasisFit;

// The coefficients last until the next call.
BasisFit basis_set(Runtime *rt, Basis *basis, int count, const int *variables);

// The rise in risk if the variable at this position were dropped from a list of full rank.
double basis_drop_cost(const Basis *basis, int position);

// sup |log(v'Nv / v'Mv)| over all v in the variables and y, with 0 / 0 counted as 1.
double basis_log_deviation(Runtime *rt, Basis *basis);

#endif
