// Newton's step in the rows' space, for a ridge part and more nonzero coefficients than rows.
//
// With Z = W^1/2 X, Woodbury's identity inverts Z'Z + D by way of the n x n matrix I + Z D^-1 Z'.
// Up to a common factor X D^-1 X' changes only as a column enters, leaves or tapers, whatever W and
// lambda do, so it is kept. README.md has the step.
#ifndef SCADRISK_SOLVER_KERNEL_H
#define SCADRISK_SOLVER_KERNEL_H

#include "runtime/runtime.h"

typedef struct {
  int known;      // coordinates that have a weight; with none, `sum` is not yet cleared
  double *weight; // by coordinate
  double *sum;    // the upper triangle of the sum of weight[j] x_j x_j'
} Kernel;

Kernel *kernel_new(Runtime *rt, int rows, int capacity);

typedef struct Solver Solver;

// Solves (G + diag(shift)) x = step in place, over the first `count` coordinates in the solver's
// list. False if that is not positive definite.
bool kernel_solve(Runtime *rt, Solver *solver, int count, const double *shift, double *step);

#endif
