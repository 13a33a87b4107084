// The large back end of the factorisations: R's BLAS and LAPACK. Callers outside this folder use
// triangle.h, inverse.h, qr.h and eigen.h, which choose between it and their small kernels.
//
// A call into LAPACK cannot be interrupted, and one whole factorisation at the package's limits
// takes minutes on the reference BLAS. So each is taken a block of columns at a time, as LAPACK
// does itself, with a poll between calls.
#ifndef SCADRISK_LINALG_LAPACK_H
#define SCADRISK_LINALG_LAPACK_H

#include "runtime/runtime.h"

// Up to these sizes the small kernels are as fast (tools/benchmark/factorisations.R). Those for
// inverses and eigenproblems work on whole padded vectors: at 65 columns they take half of
// OpenBLAS's time, and at 200 about the same.
enum { LARGEST_SMALL_FACTOR = 64, LARGEST_SMALL_PADDED = 192 };

// Wide enough for dgemm's full speed, and narrow enough that the triangles on the diagonal are a
// small part of the work.
enum { LAPACK_BLOCK = 96 };

// A task may not call BLAS, which can start threads of its own and report errors through R. The
// number of threads plays no part in the choice, so results cannot depend on it.
INLINE bool uses_lapack(const Runtime *rt, int size) {
  return size > LARGEST_SMALL_FACTOR && !rt->in_task;
}

INLINE bool padded_uses_lapack(const Runtime *rt, int size) {
  return size > LARGEST_SMALL_PADDED && uses_lapack(rt, size);
}

// Matrices are by columns, and a triangle or a symmetric matrix is its upper part.

// A step of Cholesky's factorisation on the block row [first, first + width) of a, whose earlier
// rows are done: taking those rows' products off it, then, once its corner is factored, dividing
// the rest by that corner. A zero on the corner's diagonal gives a row of zeros.
void lapack_reduce_rows(Runtime *rt, int size, double *a, int stride, int first, int width);
void lapack_divide_rows(int size, double *a, int stride, int first, int width);

// r <- r^-1 for a regular triangle, and u <- u u'. One after the other, they give (r'r)^-1.
void lapack_invert_triangle(Runtime *rt, int size, double *r, int stride);
void lapack_square_triangle(Runtime *rt, int size, double *u, int stride);

// c += factor * op(a) op(b), which is m x n. `how` is dgemm's two letters.
void lapack_add_product(Runtime *rt, const char *how, int m, int n, int depth, double factor,
                        const double *a, int a_stride, const double *b, int b_stride, double *c,
                        int stride);

// out += factor * z'z, for z of height x size
void lapack_add_cross(Runtime *rt, int size, int height, double factor, const double *z,
                      int z_stride, double *out, int stride);

// Makes `triangle` that of itself stacked on `block`, which is destroyed. Above each column of the
// block there must be room for FOLD_HEADROOM more rows.
enum { FOLD_HEADROOM = 32 };
void lapack_fold(Runtime *rt, int size, double *triangle, int rows, double *block, int stride);

// columns <- Q' columns, for `count` reflections as dgeqrf leaves them. Both have `height` rows.
void lapack_reflect(Runtime *rt, int height, int count, double *reflections, const double *tau,
                    int width, double *columns);

// Writes the diagonal d, and e[i] at (i, i + 1). Reflections stay in `a` and `tau`, as in dsytrd.
void lapack_tridiagonalise(Runtime *rt, int n, double *a, int stride, double *d, double *e,
                           double *tau);

// From what lapack_tridiagonalise() left: the eigenvalues, in d, and their vectors.
void lapack_eigenvectors(Runtime *rt, int n, double *a, int stride, double *d, double *e,
                         const double *tau, double *vectors);

#endif
