// Operations on a block of rows, held by columns that are `stride` apart. Large ones go to the BLAS
// (see lapack.h).
#ifndef SCADRISK_LINALG_BLOCK_H
#define SCADRISK_LINALG_BLOCK_H

#include "runtime/runtime.h"

typedef struct {
  double *values;
  int height, width, stride;
} RowBlock;

// Of zeros, with padded columns.
RowBlock block_new(Runtime *rt, int height, int width);

INLINE double *block_column(const RowBlock *block, int j) {
  return block->values + (ptrdiff_t)j * block->stride;
}

// Rows [first, first + height), in place.
INLINE RowBlock block_slice(const RowBlock *block, int first, int height) {
  return (RowBlock){block->values + first, height, block->width, block->stride};
}

void block_copy(const RowBlock *from, const RowBlock *to);
RowBlock block_transposed(Runtime *rt, const RowBlock *block);

// Multiplies row i by factor[i].
void block_scale_rows(const RowBlock *block, const double *factor);

// out[i] = the product of row i of a with row i of b
void block_row_products(const RowBlock *a, const RowBlock *b, double *out);

// a'b
RowBlock block_cross(Runtime *rt, const RowBlock *a, const RowBlock *b);

// z <- z R^-1, which solves R'x = row for each row, and z <- z R'^-1, which solves R x = row. R is
// from triangle_factor(), and its spanned columns give zeros.
void block_forward(Runtime *rt, const double *r, int stride, const RowBlock *z);
void block_backward(Runtime *rt, const double *r, int stride, const RowBlock *z);

#endif
