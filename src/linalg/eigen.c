#include "linalg/eigen.h"

#include "linalg/lapack.h"
#include "runtime/vector.h"

#include <float.h>

// QL takes two or three steps an eigenvalue. Laguerre's iteration is slowed only by a cluster.
enum { MAX_QL_STEPS = 60, MAX_LAGUERRE_STEPS = 10000 };

// Reflects rows and columns [0, i) by I - v v' / h, so that row i keeps one entry before its
// diagonal. Returns that entry.
INLINE double reflect(int n, int i, double *matrix, ptrdiff_t stride, double *vectors,
                      double *restrict v, double *restrict w) {
  const double *row = matrix + i * stride, last = row[i - 1];
  const int width = padded(i);
  double rest = 0;
  for (int j = 0; j < i - 1; j++)
    rest += row[j] * row[j];
  if (rest < DBL_MIN)
    return last;
  const double kept = -copysign(sqrt(rest + last * last), last);
  const double inverse_h = 1 / (kept * (kept - last));
  FOR_PADDED(j, width, const double entry = row[j] - (j == i - 1 ? kept : 0);
             v[j] = j < i ? entry : 0; w[j] = 0)
  padded_multiply(i, inverse_h, matrix, stride, v, w);
  double product = 0;
  for (int j = 0; j < i; j++)
    product += v[j] * w[j];
  padded_add(width, -product * inverse_h / 2, v, w);
  for (int k = 0; k < i; k++) {
    double *target = matrix + k * stride;
    const double v_k = v[k], w_k = w[k];
    FOR_PADDED(j, width, target[j] -= v_k * w[j] + w_k * v[j])
  }
  if (vectors) {
    vector_zero(padded(n), w);
    for (int k = 0; k < i; k++)
      padded_add(n, v[k], vectors + k * stride, w);
    for (int k = 0; k < i; k++)
      padded_add(n, -v[k] * inverse_h, w, vectors + k * stride);
  }
  return kept;
}

// The diagonal d, and the entries e[i] at (i, i + 1). `tau` is for LAPACK's reflections.
typedef struct {
  double *d, *e, *tau;
} Tridiagonal;

// The small kernel applies its reflections to `vectors`, unless that is NULL.
INLINE Tridiagonal tridiagonalise(Runtime *rt, const RowBlock *matrix, double *vectors) {
  const int n = matrix->width;
  const ptrdiff_t width = padded(n);
  double *d = RESERVE(rt, double, 4 * width), *e = d + width, *scratch = e + width;
  if (padded_uses_lapack(rt, n))
    lapack_tridiagonalise(rt, n, matrix->values, matrix->stride, d, e, scratch);
  else
    for (int i = n - 1; i >= 0; i--) {
      d[i] = block_column(matrix, i)[i];
      if (i > 0)
        e[i - 1] = reflect(n, i, matrix->values, matrix->stride, vectors, scratch, scratch + width);
      runtime_poll(rt, 4.0 * n * i);
    }
  e[n - 1] = 0;
  // No iteration converges on what is not finite, and LAPACK's may not even end.
  for (int i = 0; i < n; i++)
    if (!isfinite(d[i]) || !isfinite(e[i]))
      runtime_fail(rt, STATUS_NUMERICAL);
  return (Tridiagonal){d, e, scratch};
}

INLINE void rotate_rows(int n, double c, double s, double *restrict upper, double *restrict lower) {
  FOR_PADDED(j, n, const double below = lower[j]; lower[j] = s * upper[j] + c * below;
             upper[j] = c * upper[j] - s * below);
}

// One QL step, with Wilkinson's shift, on the block [top, bottom] of the tridiagonal matrix.
INLINE void ql_step(int n, int top, int bottom, double *d, double *e, double *vectors,
                    ptrdiff_t stride) {
  const double half_gap = (d[top + 1] - d[top]) / 2, square = e[top] * e[top];
  const double root = copysign(sqrt(half_gap * half_gap + square), half_gap);
  double lead = d[bottom] - d[top] + square / (half_gap + root), c = 1, s = 1, moved = 0;
  for (int i = bottom - 1; i >= top; i--) {
    const double bulge = s * e[i], coupling = c * e[i];
    const double length = sqrt(bulge * bulge + lead * lead);
    e[i + 1] = length;
    c = length > 0 ? lead / length : 1;
    s = length > 0 ? bulge / length : 0;
    const double lower = d[i + 1] - moved, mixed = (d[i] - lower) * s + 2 * c * coupling;
    moved = s * mixed;
    d[i + 1] = lower + moved;
    lead = c * mixed - coupling;
    rotate_rows(n, c, s, vectors + i * stride, vectors + (i + 1) * stride);
  }
  d[top] -= moved;
  e[top] = lead;
  e[bottom] = 0;
}

INLINE int block_end(int n, int top, const double *d, const double *e) {
  int i = top;
  while (i < n - 1 && e[i] * e[i] > DBL_EPSILON * DBL_EPSILON * fabs(d[i] * d[i + 1]) + DBL_MIN)
    i++;
  return i;
}

VECTORISED RowBlock symmetric_eigen(Runtime *rt, const RowBlock *matrix, double *values) {
  const int n = matrix->width, stride = matrix->stride;
  const RowBlock vectors = {RESERVE(rt, double, ((ptrdiff_t)stride * n)), n, n, stride};
  for (int i = 0; i < n; i++)
    FOR_PADDED(j, n, block_column(&vectors, i)[j] = j == i);
  const Tridiagonal t = tridiagonalise(rt, matrix, vectors.values);
  if (padded_uses_lapack(rt, n))
    lapack_eigenvectors(rt, n, matrix->values, stride, t.d, t.e, t.tau, vectors.values);
  else
    for (int top = 0; top < n; top++) {
      for (int step = 0, bottom; (bottom = block_end(n, top, t.d, t.e)) > top; step++) {
        if (step == MAX_QL_STEPS)
          runtime_fail(rt, STATUS_NUMERICAL);
        ql_step(n, top, bottom, t.d, t.e, vectors.values, stride);
      }
      runtime_poll(rt, 4.0 * n * n);
    }
  vector_copy(n, t.d, values);
  return vectors;
}

// The sums of 1 / u and 1 / u^2 over the eigenvalues u of sign * T - x I, from the pivots of that
// matrix and their first two derivatives in x, each divided by the pivot.
typedef struct {
  double inverse_pivot, slope, curvature;
  double sum, sum_of_squares, least_pivot;
} Pivots;

INLINE void next_pivot(Pivots *p, double diagonal, double coupling) {
  const double carried = coupling * p->inverse_pivot, pivot = diagonal - carried;
  p->inverse_pivot = 1 / pivot;
  p->curvature = carried * (p->curvature - 2 * p->slope * p->slope) * p->inverse_pivot;
  p->slope = (carried * p->slope - 1) * p->inverse_pivot;
  p->sum -= p->slope;
  p->sum_of_squares += p->slope * p->slope - p->curvature;
  p->least_pivot = smaller(p->least_pivot, pivot);
}

// From below the least eigenvalue, Laguerre's step never passes it, and sum / sum_of_squares never
// falls short of it. Returns whether the two are still apart.
INLINE bool laguerre_step(int n, const Pivots *p, double tolerance, double *x) {
  if (!(p->least_pivot > tolerance))
    return false;
  const double spread = larger(0, (n - 1) * (n * p->sum_of_squares - p->sum * p->sum));
  const double step = n / (p->sum + sqrt(spread));
  *x += step;
  return p->sum > (step + tolerance) * p->sum_of_squares;
}

// The largest eigenvalue of T is minus the least of -T. The two searches share a loop, so that each
// runs while the other waits for a division.
VECTORISED EigenRange symmetric_eigen_range(Runtime *rt, const RowBlock *matrix) {
  const int n = matrix->width;
  const Tridiagonal t = tridiagonalise(rt, matrix, NULL);
  const double *d = t.d, *e = t.e;
  double low = INFINITY, high = INFINITY;
  for (int i = 0; i < n; i++) {
    const double disc = fabs(e[i]) + (i > 0 ? fabs(e[i - 1]) : 0); // Gershgorin's
    low = smaller(low, d[i] - disc);
    high = smaller(high, -d[i] - disc);
  }
  const double tolerance = 4 * DBL_EPSILON * larger(fabs(low), fabs(high));
  bool low_open = true, high_open = true;
  for (int step = 0; low_open || high_open; step++) {
    if (step == MAX_LAGUERRE_STEPS)
      runtime_fail(rt, STATUS_NUMERICAL);
    Pivots below = {.least_pivot = INFINITY}, above = below;
    for (int i = 0; i < n; i++) {
      const double coupling = i > 0 ? e[i - 1] * e[i - 1] : 0;
      next_pivot(&below, d[i] - low, coupling);
      next_pivot(&above, -d[i] - high, coupling);
    }
    low_open = low_open && laguerre_step(n, &below, tolerance, &low);
    high_open = high_open && laguerre_step(n, &above, tolerance, &high);
  }
  return (EigenRange){low, -high};
}
