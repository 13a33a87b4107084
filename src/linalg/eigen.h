// Symmetric eigenproblems, by Householder reduction to a tridiagonal matrix. Large ones go to
// LAPACK (see lapack.h). An entry that is not finite, or an iteration that does not converge,
// leaves the computation with STATUS_NUMERICAL.
//
// `matrix` has n >= 1 padded rows, `stride` apart, and is destroyed. `scratch` holds 4 * padded(n)
// numbers.
#ifndef SCADRISK_LINALG_EIGEN_H
#define SCADRISK_LINALG_EIGEN_H

#include "runtime/runtime.h"

// `values` come in no order, and row i of `vectors` (laid out as `matrix`) is the unit eigenvector
// of values[i]. Small eigenvalues of a badly scaled matrix come out best when its diagonal
// increases in size.
void symmetric_eigen(Runtime *rt, int n, double *matrix, ptrdiff_t stride, double *values,
                     double *vectors, double *scratch);

typedef struct {
  double least, most;
} EigenRange;

EigenRange symmetric_eigen_range(Runtime *rt, int n, double *matrix, ptrdiff_t stride,
                                 double *scratch);

#endif
