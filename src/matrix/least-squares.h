// Weighted least squares by QR, for columns too collinear for their Gram matrix.
#ifndef SCADRISK_MATRIX_LEAST_SQUARES_H
#define SCADRISK_MATRIX_LEAST_SQUARES_H

#include "linalg/qr.h"
#include "matrix/matrix.h"

// Regresses y on the columns index[0..count).
LeastSquares qr_least_squares(Runtime *rt, const Columns *columns, int count, const int *index,
                              const double *weight, const double *y);

// The triangle of sqrt(weight) * [those columns, y], of order count + 1. It has their cross
// products, without the digits that forming those would lose.
double *columns_triangle(Runtime *rt, const Columns *columns, int count, const int *index,
                         const double *weight, const double *y);

#endif
