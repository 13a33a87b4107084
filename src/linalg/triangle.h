// Cholesky factors of small moment matrices, which may be singular. Matrices are p x p by columns
// with `stride` entries between columns; a factor is the upper triangle R of A = R'R.
#ifndef SCADRISK_LINALG_TRIANGLE_H
#define SCADRISK_LINALG_TRIANGLE_H

#include "runtime/runtime.h"
#include "runtime/vector.h"

// Returns the rank: a column that the earlier ones span gets a zero row. r may be a.
int triangle_factor(Runtime *rt, int p, int stride, const double *a, double *r);

// In place: x <- R'^-1 x, x <- R^-1 x, and both, which is A^-1 x. Zero rows give zero entries.
void triangle_forward(int p, int stride, const double *r, double *x);
void triangle_backward(int p, int stride, const double *r, double *x);
void triangle_solve(int p, int stride, const double *r, double *x);

// The diagonal of A^-1, for a regular A.
void triangle_inverse_diagonal(Runtime *rt, int p, int stride, const double *r, double *diagonal);

// The upper triangle of a[column, column], as a size x size matrix.
void triangle_gather(int stride, const double *a, int size, const int *column, double *part);

#endif
