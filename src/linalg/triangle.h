// Cholesky factors of moment matrices, which may be singular (see rank.h). Matrices are p x p by
// columns, `stride` apart, and only their upper triangles are used; a factor is R in A = R'R.
// Large ones go to LAPACK (see lapack.h).
#ifndef SCADRISK_LINALG_TRIANGLE_H
#define SCADRISK_LINALG_TRIANGLE_H

#include "linalg/block.h"
#include "runtime/vector.h"

// Returns the rank: a column that the earlier ones span gets a zero row. r may be a.
int triangle_factor(Runtime *rt, int p, int stride, const double *a, double *r);

// In place: x <- R'^-1 x, x <- R^-1 x, and both, which is A^-1 x. Zero rows give zero entries.
void triangle_forward(int p, int stride, const double *r, double *x);
void triangle_backward(int p, int stride, const double *r, double *x);
void triangle_solve(int p, int stride, const double *r, double *x);

// R^-1, and the diagonal of A^-1. Spanned columns are left out of A, and get zeros.
RowBlock triangle_inverse(Runtime *rt, int p, int stride, const double *r);
void triangle_inverse_diagonal(Runtime *rt, int p, int stride, const double *r, double *diagonal);

// a += factor * z'z, for z of height x p. The lower triangle then mirrors the upper.
void triangle_add_cross(Runtime *rt, int p, int stride, double factor, int height, const double *z,
                        int z_stride, double *a);

// Copies columns [from, p) of the upper triangle to the rows of the lower.
void triangle_mirror(int from, int p, ptrdiff_t stride, double *a);

#endif
