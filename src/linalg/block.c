#include "linalg/block.h"

#include "linalg/lapack.h"
#include "runtime/vector.h"

// Rows that the small kernel takes at once, so that they stay in the cache.
enum { STRIP = 256 };

RowBlock block_new(Runtime *rt, int height, int width) {
  const int stride = (int)padded_stride(height > 0 ? height : 1);
  return (RowBlock){ALLOCATE(rt, double, (ptrdiff_t)stride *width), height, width, stride};
}

void block_copy(const RowBlock *from, const RowBlock *to) {
  for (int j = 0; j < from->width; j++)
    vector_copy(from->height, block_column(from, j), block_column(to, j));
}

RowBlock block_transposed(Runtime *rt, const RowBlock *block) {
  const RowBlock out = block_new(rt, block->width, block->height);
  for (int j = 0; j < block->width; j++)
    for (int i = 0; i < block->height; i++)
      block_column(&out, i)[j] = block_column(block, j)[i];
  return out;
}

VECTORISED void block_scale_rows(const RowBlock *block, const double *factor) {
  const int height = block->height;
  for (int j = 0; j < block->width; j++) {
    double *column = block_column(block, j);
    SIMD for (int i = 0; i < height; i++) column[i] *= factor[i];
  }
}

VECTORISED void block_row_products(const RowBlock *a, const RowBlock *b, double *out) {
  const int height = a->height;
  vector_zero(height, out);
  for (int j = 0; j < a->width; j++) {
    const double *left = block_column(a, j), *right = block_column(b, j);
    SIMD for (int i = 0; i < height; i++) out[i] += left[i] * right[i];
  }
}

RowBlock block_cross(Runtime *rt, const RowBlock *a, const RowBlock *b) {
  const RowBlock out = block_new(rt, a->width, b->width);
  if (uses_lapack(rt, b->width))
    lapack_add_product(rt, "TN", a->width, b->width, a->height, 1, a->values, a->stride, b->values,
                       b->stride, out.values, out.stride);
  else
    for (int j = 0; j < b->width; j++)
      for (int i = 0; i < a->width; i++)
        block_column(&out, j)[i] = vector_dot(a->height, block_column(a, i), block_column(b, j));
  return out;
}

// Solves within the columns [from, end), those outside having been taken off already.
VECTORISED static void small_solve(const double *r, ptrdiff_t stride, bool forward, int from,
                                   int end, const RowBlock *z) {
  for (int top = 0; top < z->height; top += STRIP) {
    const int height = smaller_int(STRIP, z->height - top);
    for (int step = from; step < end; step++) {
      const int j = forward ? step : from + end - 1 - step;
      double *column = block_column(z, j) + top;
      for (int k = forward ? from : j + 1; k < (forward ? j : end); k++)
        vector_add(height, -r[forward ? k + j * stride : j + k * stride], block_column(z, k) + top,
                   column);
      const double pivot = r[j + j * stride], reciprocal = pivot != 0 ? 1 / pivot : 0;
      SIMD for (int i = 0; i < height; i++) column[i] *= reciprocal;
    }
  }
}

// Halves the columns until the small kernel can take them; the rest is matrix products.
static void solve(Runtime *rt, const double *r, int stride, bool forward, int from, int end,
                  const RowBlock *z) {
  if (!uses_lapack(rt, z->width) || end - from <= 2 * LANES) {
    small_solve(r, stride, forward, from, end, z);
    runtime_poll(rt, (double)z->height * (end - from) * (end - from));
    return;
  }
  const int middle = from + padded((end - from) / 2);
  const int start[] = {from, middle}, width[] = {middle - from, end - middle};
  const int early = forward ? 0 : 1, late = 1 - early;
  solve(rt, r, stride, forward, start[early], start[early] + width[early], z);
  lapack_add_product(rt, forward ? "NN" : "NT", z->height, width[late], width[early], -1,
                     block_column(z, start[early]), z->stride,
                     r + from + (ptrdiff_t)middle * stride, stride, block_column(z, start[late]),
                     z->stride);
  solve(rt, r, stride, forward, start[late], start[late] + width[late], z);
}

void block_forward(Runtime *rt, const double *r, int stride, const RowBlock *z) {
  solve(rt, r, stride, true, 0, z->width, z);
}

void block_backward(Runtime *rt, const double *r, int stride, const RowBlock *z) {
  solve(rt, r, stride, false, 0, z->width, z);
}
