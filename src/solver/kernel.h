// Newton's step in the rows' space, for a ridge part and more nonzero coefficients than rows.
//
// With Z = W^1/2 X, Woodbury's identity inverts Z'Z + D by way of the n x n matrix I + Z D^-1 Z'.
// Up to a common factor X D^-1 X' changes only as a column enters, leaves or tapers, whatever W and
// lambda do, so it is kept. README.md has the step.
#ifndef SCADRISK_SOLVER_KERNEL_H
#define SCADRISK_SOLVER_KERNEL_H

#include "linalg/block.h"

typedef struct {
  int known;      // coordinates that have a weight; with none, `sum` is not yet cleared
  double *weight; // by coordinate
  double *sum;    // the upper triangle of the sum of weight[j] x_j x_j'
} Kernel;

Kernel *kernel_new(Runtime *rt, int rows, int capacity);

typedef struct Solver Solver;

// out += X D^-1 X' r, for an r that sums to zero if the columns are centred; then up to a constant.
void kernel_multiply(const Solver *solver, const double *r, double *out);

// The first `count` coordinates in the solver's list, with these shifts. Those that have no shift
// to divide by are the border, and are solved for in their own space.
typedef struct {
  const double *shift;
  double *inverse;      // 1 / shift, and 0 on the border
  int width, *border;   // places in the list
  const double *weight; // W, which must not change while the factors are used
  double weight_sum, *root, *factor, *square;
  RowBlock solved;
} KernelSystem;

// Brings the kernel up to date. False if the border is too wide to be definite.
bool kernel_open(Runtime *rt, Solver *solver, int count, const double *shift, KernelSystem *system);

// Factors the system under these weights. False if it is not positive definite.
bool kernel_factor(Runtime *rt, Solver *solver, const double *weight, KernelSystem *system);

// Takes `fit`, the move of the rows that D^-1 alone would give, to W times the move of Newton's
// step; and the border's entries of `step` from their gradient to their step.
void kernel_step(const Solver *solver, const KernelSystem *system, double *step, double *fit);

// Solves (G + diag(shift)) x = step in place, by those three.
bool kernel_solve(Runtime *rt, Solver *solver, int count, const double *shift, double *step);

#endif
