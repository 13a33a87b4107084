#ifndef SCADRISK_MATRIX_STACKED_H
#define SCADRISK_MATRIX_STACKED_H

#include "matrix/matrix.h"

// For `blocks` linear predictors. Column k (p + 1) + j is x's column j in block k of the rows, and
// j = p is that block's column of ones. It has no profile, no subsets of rows and no
// columns_add().
Matrix stacked_matrix(Runtime *rt, const Matrix *x, int blocks);

// The block of rows in which a column lies, and its entries there.
int stacked_block(const Matrix *x, int j);
void stacked_load_block(const Columns *columns, int j, double *out);

#endif
