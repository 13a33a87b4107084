#include "inference/sandwich.h"

#include "linalg/inverse.h"

double sandwich_shift(const Tuned *tuned, int j, double theta) {
  const FitSettings *settings = tuned->settings;
  const double lambda = tuned->lambda * settings_factor(settings, j);
  if (lambda == 0)
    return 0;
  if (theta == 0)
    return INFINITY;
  const Penalty penalty = penalty_make(settings->penalty.kind, tuned->a, tuned->curvature);
  const double ridge =
      settings->penalty.alpha < 1 ? (1 - settings->penalty.alpha) * lambda / tuned->y_scale : 0;
  return curve_slope(&penalty, settings->penalty.alpha * lambda, fabs(theta)) / fabs(theta) + ridge;
}

VECTORISED bool sandwich_covariance(Runtime *rt, int size, const double *information,
                                    const double *shift, double *covariance) {
  const ArenaMark mark = arena_mark(rt);
  Inverse bread = inverse_new(rt, size);
  const ptrdiff_t stride = bread.stride;
  bool regular = true;
  inverse_reset(&bread, 0);
  for (int j = 0; j < size && regular; j++) {
    inverse_grow(&bread, j + 1);
    regular = shift[j] == INFINITY || inverse_set(&bread, information, j, shift[j]);
    runtime_poll(rt, 2.0 * j * j);
  }
  // With B the inverse, B I B = B - B S B, which does not square the rounding in B.
  for (int j = 0; j < size && regular; j++) {
    const double *column = bread.matrix + j * stride;
    double *half = bread.scratch, *out = covariance + j * stride;
    for (int k = 0; k < size; k++)
      half[k] = shift[k] == INFINITY ? 0 : shift[k] * column[k];
    FOR_PADDED(k, size, out[k] = column[k])
    padded_multiply(size, -1, bread.matrix, stride, half, out);
    out[j] = larger(out[j], 0);
    runtime_poll(rt, 2.0 * size * size);
  }
  arena_release(rt, mark);
  return regular;
}

// (u - v)' M (u - v), where v may be NULL for 0
static double quadratic_form(int p, const double *matrix, const double *u, const double *v) {
  double sum = 0;
  for (ptrdiff_t j = 0; j < p; j++)
    for (ptrdiff_t k = 0; k < p; k++)
      sum += (u[j] - (v ? v[j] : 0)) * matrix[k + j * p] * (u[k] - (v ? v[k] : 0));
  return sum;
}

double sandwich_moment_errors(Runtime *rt, const Tuned *tuned, int p, double n, const double *xx,
                              const double *least_squares, double mean_rss, const double *slopes,
                              double *errors) {
  const ArenaMark mark = arena_mark(rt);
  const ptrdiff_t stride = padded_stride(p);
  double *information = ALLOCATE(rt, double, p *stride), *shift = RESERVE(rt, double, p);
  double *covariance = RESERVE(rt, double, p *stride);
  Tuned scaled = *tuned;
  const double curvature = tuned->settings->penalty.curvature;
  scaled.curvature = isnan(curvature) ? 1 : curvature;
  if (tuned->settings->penalty.alpha < 1)
    scaled.y_scale = sqrt(mean_rss + quadratic_form(p, xx, least_squares, NULL));
  double df = n - tuned->settings->intercept;
  for (ptrdiff_t j = 0; j < p; j++) {
    const double square = tuned->settings->standardize ? xx[j + j * p] : 1;
    shift[j] = square * sandwich_shift(&scaled, (int)j, sqrt(square) * slopes[j]);
    df -= shift[j] < INFINITY;
    vector_copy(p, xx + j * p, information + j * stride);
  }
  const bool found = df > 0 && sandwich_covariance(rt, p, information, shift, covariance);
  const double dispersion_by_n = (mean_rss + quadratic_form(p, xx, slopes, least_squares)) / df;
  for (ptrdiff_t j = 0; j < p; j++)
    errors[j] = found ? sqrt(dispersion_by_n * covariance[j + j * stride]) : NAN;
  arena_release(rt, mark);
  return found ? df : NAN;
}
