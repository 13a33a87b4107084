#include "linalg/triangle.h"

// A column is spanned when less than this share of its mean square is its own.
static const double SPANNED = 1e-12;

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
    x[j] = column[j] > 0 ? (from[j] - dot(j, column, x)) * (1 / column[j]) : 0;
  }
}

VECTORISED void triangle_forward(int p, int stride, const double *r, double *x) {
  forward(p, stride, r, x, x);
}

void triangle_backward(int p, int stride, const double *r, double *x) {
  for (int j = p - 1; j >= 0; j--) {
    const double *column = r + (ptrdiff_t)j * stride;
    const double value = x[j] = column[j] > 0 ? x[j] * (1 / column[j]) : 0;
    for (int i = 0; i < j; i++)
      x[i] -= value * column[i];
  }
}

void triangle_solve(int p, int stride, const double *r, double *x) {
  triangle_forward(p, stride, r, x);
  triangle_backward(p, stride, r, x);
}

VECTORISED int triangle_factor(Runtime *rt, int p, int stride, const double *a, double *r) {
  int rank = 0;
  for (int j = 0; j < p; j++) {
    double *column = r + (ptrdiff_t)j * stride;
    const double *source = a + (ptrdiff_t)j * stride, square = source[j];
    forward(j, stride, r, source, column);
    const double own = square - dot(j, column, column);
    column[j] = own > SPANNED * fabs(square) ? sqrt(own) : 0;
    rank += column[j] > 0;
    runtime_poll(rt, (double)j * j);
  }
  return rank;
}

// (A^-1)_jj = |R'^-1 e_j|^2. That vector starts at entry j, so the unfilled part can hold it.
VECTORISED void triangle_inverse_diagonal(Runtime *rt, int p, int stride, const double *r,
                                          double *diagonal) {
  for (int j = 0; j < p; j++) {
    double *tail = diagonal + j;
    vector_zero(p - j, tail);
    tail[0] = 1;
    forward(p - j, stride, r + (ptrdiff_t)j * stride + j, tail, tail);
    tail[0] = dot(p - j, tail, tail);
    runtime_poll(rt, (double)(p - j) * (p - j));
  }
}

void triangle_gather(int stride, const double *a, int size, const int *column, double *part) {
  for (ptrdiff_t j = 0; j < size; j++)
    for (int i = 0; i <= j; i++)
      part[i + j * size] = a[column[i] + (ptrdiff_t)column[j] * stride];
}
