// Symmetric eigenproblems, by Householder reduction to a tridiagonal matrix. Large ones go to
// LAPACK (see lapack.h). An entry that is not finite, or an iteration that does not converge,
// leaves the computation with STATUS_NUMERICAL.
//
// `matrix` has at least one column, each padded. Both its triangles are read, and destroyed.
#ifndef SCADRISK_LINALG_EIGEN_H
#define SCADRISK_LINALG_EIGEN_H

#include "linalg/block.h"

// `values` come in no order, and column i of the result is the unit eigenvector of values[i]. Small
// eigenvalues of a badly scaled matrix come out best when its diagonal increases in size.
RowBlock symmetric_eigen(Runtime *rt, const RowBlock *matrix, double *values);

typedef struct {
  double least, most;
} EigenRange;

EigenRange symmetric_eigen_range(Runtime *rt, const RowBlock *matrix);

#endif
