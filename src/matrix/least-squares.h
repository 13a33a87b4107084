// Weighted least squares by orthogonalisation, for columns too collinear for their Gram matrix.
#ifndef SCADRISK_MATRIX_LEAST_SQUARES_H
#define SCADRISK_MATRIX_LEAST_SQUARES_H

#include "matrix/matrix.h"

typedef struct {
  int rank;
  double *coefficient; // padded; 0 for an aliased column
  bool *aliased;       // as in lm(): within 1e-7 of the span of the earlier columns
  double rss;          // weighted
} LeastSquares;

// Regresses y on the columns index[0..count). Memory is of order min(n, count) * count.
LeastSquares qr_least_squares(Runtime *rt, const Columns *columns, int count, const int *index,
                              const double *weight, const double *y);

#endif
