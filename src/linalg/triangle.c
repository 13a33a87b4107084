#include "linalg/triangle.h"

#include "linalg/lapack.h"
#include "linalg/rank.h"

// Most of these vectors are too short to repay a vector loop's set-up.
INLINE double dot(int n, const double *x, const double *y) {
  if (n > 2 * LANES)
    return vector_dot(n, x, y);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

INLINE void forward(int p, int stride, const double *r, const double *from, double *x) {
  for (int j = 0; j < p; j++) {
    const double *column = r + (ptrdiff_t)j * stride;
    x[j] = column[j] != 0 ? (from[j] - dot(j, column, x)) * (1 / column[j]) : 0;
  }
}

VECTORISED void triangle_forward(int p, int stride, const double *r, double *x) {
  forward(p, stride, r, x, x);
}

void triangle_backward(int p, int stride, const double *r, double *x) {
  for (int j = p - 1; j >= 0; j--) {
    const double *column = r + (ptrdiff_t)j * stride;
    const double value = x[j] = column[j] != 0 ? x[j] * (1 / column[j]) : 0;
    for (int i = 0; i < j; i++)
      x[i] -= value * column[i];
  }
}

void triangle_solve(int p, int stride, const double *r, double *x) {
  triangle_forward(p, stride, r, x);
  triangle_backward(p, stride, r, x);
}

// The small kernel. `whole`, if set, is the diagonal against which pivots are judged. It also does
// the corners of a large matrix, since dpotrf stops at the first spanned column.
VECTORISED static int small_factor(Runtime *rt, int p, int stride, const double *a,
                                   const double *whole, double *r) {
  int rank = 0;
  for (int j = 0; j < p; j++) {
    double *column = r + (ptrdiff_t)j * stride;
    const double *source = a + (ptrdiff_t)j * stride, square = source[j];
    forward(j, stride, r, source, column);
    const double own = square - dot(j, column, column);
    column[j] = rank_resolved(own, fabs(whole ? whole[j] : square)) ? sqrt(own) : 0;
    rank += column[j] > 0;
    runtime_poll(rt, (double)j * j);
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

// (A^-1)_jj is the sum of squares of row j of R^-1.
static void inverse_diagonal_by_blocks(Runtime *rt, int p, int stride, const double *r,
                                       double *diagonal) {
  const ArenaMark mark = arena_mark(rt);
  double *inverse = ALLOCATE(rt, double, (ptrdiff_t)p *stride);
  for (ptrdiff_t j = 0; j < p; j++)
    if (r[j + j * stride] != 0)
      vector_copy(j + 1, r + j * stride, inverse + j * stride);
    else
      inverse[j + j * stride] = 1;
  lapack_invert_triangle(rt, p, inverse, stride);
  vector_zero(p, diagonal);
  for (ptrdiff_t j = 0; j < p; j++)
    for (int i = 0; i <= j && r[j + j * stride] != 0; i++)
      diagonal[i] += inverse[i + j * stride] * inverse[i + j * stride];
  arena_release(rt, mark);
}

// That row is R'^-1 e_j, which starts at entry j, so the unfilled part of `diagonal` can hold it.
VECTORISED void triangle_inverse_diagonal(Runtime *rt, int p, int stride, const double *r,
                                          double *diagonal) {
  if (uses_lapack(rt, p)) {
    inverse_diagonal_by_blocks(rt, p, stride, r, diagonal);
    return;
  }
  for (int j = 0; j < p; j++) {
    double *tail = diagonal + j;
    vector_zero(p - j, tail);
    tail[0] = 1;
    forward(p - j, stride, r + (ptrdiff_t)j * stride + j, tail, tail);
    tail[0] = dot(p - j, tail, tail);
    runtime_poll(rt, (double)(p - j) * (p - j));
  }
}

VECTORISED void triangle_add_cross(Runtime *rt, int p, int stride, double factor, int height,
                                   const double *z, int z_stride, double *a) {
  if (uses_lapack(rt, p)) {
    lapack_add_cross(rt, p, height, factor, z, z_stride, a, stride);
    return;
  }
  for (ptrdiff_t j = 0; j < p; j++) {
    for (ptrdiff_t i = 0; i <= j; i++)
      a[i + j * stride] += factor * dot(height, z + i * z_stride, z + j * z_stride);
    runtime_poll(rt, 2.0 * height * (double)j);
  }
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

void triangle_gather(int stride, const double *a, int size, const int *column, double *part) {
  for (ptrdiff_t j = 0; j < size; j++)
    for (int i = 0; i <= j; i++)
      part[i + j * size] = a[column[i] + (ptrdiff_t)column[j] * stride];
}
