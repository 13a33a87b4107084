#include "linalg/triangle.h"

#include "linalg/lapack.h"
#include "linalg/rank.h"

VECTORISED void triangle_forward(int p, int stride, const double *r, double *x) {
  for (int j = 0; j < p; j++) {
    const double *column = r + (ptrdiff_t)j * stride;
    x[j] = column[j] != 0 ? (x[j] - short_dot(j, column, x)) * (1 / column[j]) : 0;
  }
}

VECTORISED void triangle_backward(int p, int stride, const double *r, double *x) {
  for (int j = p - 1; j >= 0; j--) {
    const double *column = r + (ptrdiff_t)j * stride;
    const double value = x[j] = column[j] != 0 ? x[j] * (1 / column[j]) : 0;
    SIMD for (int i = 0; i < j; i++) x[i] -= value * column[i];
  }
}

void triangle_solve(int p, int stride, const double *r, double *x) {
  triangle_forward(p, stride, r, x);
  triangle_backward(p, stride, r, x);
}

// From this size on, a factor repays being turned into a padded lower triangle and back.
enum { LEAST_TILED = 32, TILE_WIDTH = 4 };

// Takes the products of the first `first` columns off the next TILE_WIDTH, a vector of each at a
// time.
INLINE void reduce_tile(int height, int first, ptrdiff_t stride, double *lower) {
  for (int top = first / LANES * LANES; top < height; top += LANES) {
    double s0[LANES] = {0}, s1[LANES] = {0}, s2[LANES] = {0}, s3[LANES] = {0};
    EACH_BLOCK for (const double *column = lower; column < lower + first * stride;
                    column += stride) {
      const double *own = column + top, *by = column + first;
      const double b0 = by[0], b1 = by[1], b2 = by[2], b3 = by[3];
      LANES_THAT_SUM for (int i = 0; i < LANES; i++) {
        s0[i] += own[i] * b0;
        s1[i] += own[i] * b1;
        s2[i] += own[i] * b2;
        s3[i] += own[i] * b3;
      }
    }
    double *out = lower + top + first * stride;
    FOR_PADDED(i, LANES, out[i] -= s0[i]; out[i + stride] -= s1[i]; out[i + 2 * stride] -= s2[i];
               out[i + 3 * stride] -= s3[i])
  }
}

// What small_factor() does, with no sums across a vector.
VECTORISED static int tiled_factor(Runtime *rt, int p, ptrdiff_t stride, const double *a,
                                   const double *whole, double *r) {
  const ArenaMark mark = arena_mark(rt);
  const ptrdiff_t own_stride = padded_stride(p);
  double *lower = ALLOCATE(rt, double, own_stride *padded(p));
  int rank = 0;
  for (ptrdiff_t i = 0; i < p; i++)
    for (ptrdiff_t j = 0; j <= i; j++)
      lower[i + j * own_stride] = a[j + i * stride];
  for (int j = 0; j < p; j++) {
    const int top = j / LANES * LANES, first = j - j % TILE_WIDTH;
    double *column = lower + j * own_stride;
    if (j == first)
      reduce_tile(p, first, own_stride, lower);
    for (ptrdiff_t k = first; k < j; k++)
      padded_add(p - top, -lower[j + k * own_stride], lower + top + k * own_stride, column + top);
    const double own = column[j];
    const bool resolved = rank_resolved(own, fabs(whole ? whole[j] : a[j + j * stride]));
    const double reciprocal = resolved ? sqrt(own) * (1 / own) : 0;
    rank += resolved;
    FOR_PADDED(i, p - top, column[top + i] = resolved ? column[top + i] * reciprocal : 0)
    runtime_poll(rt, (double)j * (p - j));
  }
  for (ptrdiff_t i = 0; i < p; i++)
    for (ptrdiff_t j = 0; j <= i; j++)
      r[j + i * stride] = lower[i + j * own_stride];
  arena_release(rt, mark);
  return rank;
}

// The small kernel. `whole`, if set, is the diagonal against which pivots are judged. It also does
// the corners of a large matrix, since dpotrf stops at the first spanned column. It goes by rows,
// whose entries do not wait for each other.
VECTORISED static int small_factor(Runtime *rt, int p, ptrdiff_t stride, const double *a,
                                   const double *whole, double *r) {
  if (p >= LEAST_TILED)
    return tiled_factor(rt, p, stride, a, whole, r);
  int rank = 0;
  for (int i = 0; i < p; i++) {
    double *column = r + i * stride;
    const double square = a[i + i * stride], own = square - short_dot(i, column, column);
    const bool resolved = rank_resolved(own, fabs(whole ? whole[i] : square));
    column[i] = resolved ? sqrt(own) : 0;
    rank += resolved;
    const double reciprocal = column[i] * (1 / own); // the division need not wait for the root
    for (ptrdiff_t at = (i + 1) * stride; at < p * stride; at += stride)
      r[i + at] = resolved ? (a[i + at] - short_dot(i, column, r + at)) * reciprocal : 0;
    runtime_poll(rt, 2.0 * i * (p - i));
  }
  return rank;
}

static int factor_by_blocks(Runtime *rt, int p, int stride, double *r) {
  int rank = 0;
  for (int first = 0; first < p; first += LAPACK_BLOCK) {
    const int width = smaller_int(LAPACK_BLOCK, p - first);
    double *corner = r + first * (stride + (ptrdiff_t)1), whole[LAPACK_BLOCK];
    for (ptrdiff_t j = 0; j < width; j++)
      whole[j] = corner[j + j * stride];
    lapack_reduce_rows(rt, p, r, stride, first, width);
    rank += small_factor(rt, width, stride, corner, whole, corner);
    lapack_divide_rows(p, r, stride, first, width);
  }
  return rank;
}

int triangle_factor(Runtime *rt, int p, int stride, const double *a, double *r) {
  if (!uses_lapack(rt, p))
    return small_factor(rt, p, stride, a, NULL, r);
  for (ptrdiff_t j = 0; j < p && r != a; j++)
    vector_copy(j + 1, a + j * stride, r + j * stride);
  return factor_by_blocks(rt, p, stride, r);
}

// A spanned column is inverted as one of the identity.
static void invert_by_blocks(Runtime *rt, ptrdiff_t stride, const double *r, const RowBlock *out) {
  for (int j = 0; j < out->width; j++)
    if (r[j + j * stride] != 0)
      vector_copy(j + 1, r + j * stride, block_column(out, j));
    else
      block_column(out, j)[j] = 1;
  lapack_invert_triangle(rt, out->width, out->values, out->stride);
  for (int j = 0; j < out->width; j++)
    block_column(out, j)[j] *= r[j + j * stride] != 0;
}

// Column j of R^-1 is (e_j - the sum of R_kj times its column k) / R_jj.
INLINE void invert_by_columns(Runtime *rt, ptrdiff_t stride, const double *r, const RowBlock *out,
                              int size) {
  for (int j = 0; j < out->width; j++, r += stride) {
    double *column = block_column(out, j);
    const double reciprocal = r[j] != 0 ? 1 / r[j] : 0;
    FOR_PADDED(i, size, column[i] = (int)i == j ? reciprocal : 0)
    for (int k = 0; k < j; k++)
      padded_add(size == LANES ? LANES : k + 1, -r[k] * reciprocal, block_column(out, k), column);
    runtime_poll(rt, (double)j * j);
  }
}

VECTORISED RowBlock triangle_inverse(Runtime *rt, int p, int stride, const double *r) {
  const RowBlock inverse = block_new(rt, p, p);
  if (uses_lapack(rt, p))
    invert_by_blocks(rt, stride, r, &inverse);
  else
    WITH_SIZE(p, invert_by_columns, rt, stride, r, &inverse);
  return inverse;
}

// (A^-1)_jj is the sum of squares of row j of R^-1.
void triangle_inverse_diagonal(Runtime *rt, int p, int stride, const double *r, double *diagonal) {
  const ArenaMark mark = arena_mark(rt);
  const RowBlock inverse = triangle_inverse(rt, p, stride, r);
  block_row_products(&inverse, &inverse, diagonal);
  arena_release(rt, mark);
}

VECTORISED void triangle_add_cross(Runtime *rt, int p, int stride, double factor, int height,
                                   const double *z, int z_stride, double *a) {
  if (uses_lapack(rt, p))
    lapack_add_cross(rt, p, height, factor, z, z_stride, a, stride);
  else
    for (ptrdiff_t j = 0; j < p; j++) {
      for (ptrdiff_t i = 0; i <= j; i++)
        a[i + j * stride] += factor * short_dot(height, z + i * z_stride, z + j * z_stride);
      runtime_poll(rt, 2.0 * height * (double)j);
    }
  triangle_mirror(0, p, stride, a);
}

// LANES columns at a time, so that each line of the cache is written whole.
void triangle_mirror(int from, int p, ptrdiff_t stride, double *a) {
  for (; from < p; from += LANES) {
    const int end = smaller_int(from + LANES, p);
    for (int k = 0; k < end; k++)
      for (int m = k < from ? from : k + 1; m < end; m++)
        a[m + k * stride] = a[k + m * stride];
  }
}
