#include "study/sample.h"

#include "linalg/triangle.h"

Sample sample_new(Runtime *rt, int p, double n, bool intercept) {
  const ptrdiff_t cells = (ptrdiff_t)p * p;
  return (Sample){.p = p,
                  .n = n,
                  .intercept = intercept,
                  .xx = RESERVE(rt, double, cells),
                  .factor = RESERVE(rt, double, cells),
                  .noise = RESERVE(rt, double, p),
                  .df = n - p - intercept,
                  .variance = RESERVE(rt, double, p)};
}

static void load_regressors(Runtime *rt, Sample *sample, const Moments *moments) {
  const ptrdiff_t p = sample->p;
  for (int j = 0; j < p; j++) {
    vector_copy(p, moments->spread + j * (p + 1), sample->xx + j * p);
    if (!sample->intercept)
      vector_add(p, moments->mean[j], moments->mean, sample->xx + j * p);
  }
  sample->regular = triangle_factor(rt, p, p, sample->xx, sample->factor) == p;
  sample->has_factor = true;
  sample->has_variance = false;
}

bool sample_load(Runtime *rt, Sample *sample, const Sampling *design, const Moments *moments) {
  const ptrdiff_t p = sample->p;
  const bool changed = !(design->x && sample->has_factor);
  if (changed)
    load_regressors(rt, sample, moments);
  // Without an intercept, the baseline is part of the error.
  const double mean = sample->intercept ? 0 : moments->mean[p] + design->baseline;
  const double *xe = moments->spread + p * (p + 1);
  vector_copy(p, xe, sample->noise);
  vector_add(p, mean, moments->mean, sample->noise);
  triangle_forward(p, p, sample->factor, sample->noise);
  sample->mean_rss = larger(xe[p] + mean * mean - vector_dot(p, sample->noise, sample->noise), 0);
  triangle_backward(p, p, sample->factor, sample->noise);
  return changed;
}

const double *sample_variances(Runtime *rt, Sample *sample) {
  if (!sample->has_variance)
    triangle_inverse_diagonal(rt, sample->p, sample->p, sample->factor, sample->variance);
  sample->has_variance = true;
  return sample->variance;
}

VECTORISED double sample_distance(const Sample *sample, const double *a, const double *b) {
  const ptrdiff_t p = sample->p;
  double total = 0;
  for (int j = 0; j < p; j++) {
    const double *column = sample->xx + j * p;
    double sum = 0;
    SIMD_REDUCE(+ : sum)
    for (int k = 0; k < p; k++)
      sum += column[k] * (a[k] - b[k]);
    total += sum * (a[j] - b[j]);
  }
  return larger(total, 0);
}
