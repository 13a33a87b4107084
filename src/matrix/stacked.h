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

// What columns_gram() does, where every block has the same centres and units.
void stacked_gram(Runtime *rt, const Columns *columns, const Weighting *weighting, int known,
                  int count, const int *index, double *gram, ptrdiff_t stride);

#endif
