#ifndef SCADRISK_MATRIX_STACKED_H
#define SCADRISK_MATRIX_STACKED_H

#include "matrix/matrix.h"

// For `blocks` linear predictors. Column k (p + 1) + j is x's column j in block k of the rows, and
// j = p is that block's column of ones. It has no profile and no subsets of rows.
Matrix stacked_matrix(Runtime *rt, const Matrix *x, int blocks);

#endif
