#include "srm/law.h"

#include "runtime/vector.h"
#include "srm/trust-region.h"

// An exact fit leaves a mean residual below this share of the size of its terms.
static const double EXACT_BIAS = 1e-11;

static RowWeights row_weights(Runtime *rt, int n, const double *weight) {
  if (!weight) {
    double *equal = RESERVE(rt, double, n);
    for (int i = 0; i < n; i++)
      equal[i] = 1.0 / n;
    weight = equal;
  }
  RowWeights rows = {.weight = weight, .probe = weight};
  for (int i = n - 1; i >= 0; i--) {
    rows.positive += weight[i] > 0;
    rows.first = weight[i] > 0 ? i : rows.first;
  }
  return rows;
}

Law law_of_sample(Runtime *rt, const Sample *sample, const double *weight) {
  const int n = sample->x.n;
  const ptrdiff_t p = sample->p, stride = padded_stride(sample->p);
  double *mean = RESERVE(rt, double, p + 1), *spread = RESERVE(rt, double, ((p + 1) * (p + 1)));
  const ArenaMark mark = arena_mark(rt);
  const RowWeights rows = row_weights(rt, n, weight);
  double *center = RESERVE(rt, double, sample->x.p), *unit = RESERVE(rt, double, sample->x.p);
  for (int j = 0; j < p; j++) {
    const Profile profile = matrix_profile(&sample->x, sample->index[j], &rows, true);
    mean[j] = center[sample->index[j]] = profile.in_range ? profile.center : NAN;
    unit[sample->index[j]] = profile.spread > 0;
    runtime_poll(rt, 5.0 * n);
  }
  const Matrix response = dense_matrix(n, 1, sample->y);
  const Profile y = matrix_profile(&response, 0, &rows, true);
  double *weighted = RESERVE(rt, double, n), *gram = RESERVE(rt, double, (p * stride));
  for (int i = 0; i < n; i++)
    weighted[i] = y.spread > 0 ? rows.weight[i] * (sample->y[i] - y.center) : 0;
  const Columns columns = {sample->x, center, unit};
  double *last = spread + p * (p + 1);
  columns_gram(rt, &columns, &(Weighting){.diagonal = rows.weight}, 0, sample->p, sample->index,
               gram, stride);
  columns_dots(&columns, sample->p, sample->index, weighted, last);
  for (int j = 0; j < p; j++) {
    vector_copy(p, gram + j * stride, spread + j * (p + 1));
    spread[j * (p + 1) + p] = last[j];
  }
  mean[p] = y.in_range ? y.center : NAN;
  last[p] = y.spread * y.spread;
  arena_release(rt, mark);
  return (Law){sample->p, mean, spread};
}

double *law_second_moments(Runtime *rt, const Law *law, const double *origin) {
  const ptrdiff_t size = law->p + 1, order = size + 1;
  double *moments = RESERVE(rt, double, (order * order));
  const double *mean = moments + 1;
  moments[0] = 1;
  for (int j = 0; j < size; j++)
    moments[j + 1] = moments[(j + 1) * order] = law->mean[j] - (origin ? origin[j] : 0);
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++)
      moments[(i + 1) * order + j + 1] = law->spread[i * size + j] + mean[i] * mean[j];
  return moments;
}

double law_risk(const Law *law, const double *coefficients) {
  const double *slopes = coefficients + 1;
  double bias = law->mean[law->p] - coefficients[0], size = fabs(law->mean[law->p]);
  for (int j = 0; j < law->p; j++) {
    bias -= slopes[j] * law->mean[j];
    size += fabs(slopes[j]) * (fabs(law->mean[j]) + sqrt(law->spread[j * (law->p + 2L)]));
  }
  const double variance = form_square(law->p, law->spread, slopes);
  return variance == 0 && fabs(bias) <= EXACT_BIAS * size ? 0 : variance + bias * bias;
}

double law_null_risk(const Law *law, bool intercept) {
  const ptrdiff_t p = law->p;
  return law->spread[p * (p + 2)] + (intercept ? 0 : law->mean[p] * law->mean[p]);
}
