// The hedge as an estimator. Its `fit` must describe the unpenalised fit.
#include "hedge/robust.h"
#include "linalg/triangle.h"
#include "study/estimator.h"
#include "study/point.h"

typedef struct {
  const Estimator *estimator;
  double *inverse; // of the information
  FullModel full;  // if `robust`
  double *unit;    // a slope is this times the one that `full` is about
} Hedged;

static void *open_hedge(Runtime *rt, const Estimator *estimator, int p) {
  Hedged *work = RESERVE(rt, Hedged, 1);
  *work = (Hedged){.estimator = estimator,
                   .inverse = RESERVE(rt, double, ((ptrdiff_t)p * p)),
                   .unit = RESERVE(rt, double, p)};
  for (int j = 0; j < p; j++)
    work->unit[j] = 1;
  return work;
}

static void invert_factor(Runtime *rt, int p, int stride, const double *factor, double *inverse) {
  for (ptrdiff_t j = 0; j < p; j++) {
    vector_zero(p, inverse + j * p);
    inverse[j + j * p] = 1;
    triangle_solve(p, stride, factor, inverse + j * p);
    runtime_poll(rt, 2.0 * p * p);
  }
}

// False if the information is singular.
static bool load_information(Runtime *rt, Hedged *work, Information *information) {
  const Estimator *estimator = work->estimator;
  const int p = information->model->count, n = information->loss->n;
  information_factor(rt, information, NULL);
  if (information->rank < information->size)
    return false;
  vector_copy(p, information->unit, work->unit);
  if (estimator->robust) {
    work->full = robust_model(rt, information, estimator->clusters, 1, &estimator->hedge);
  } else {
    invert_factor(rt, p, information->root.stride, information->root.values, work->inverse);
    work->full = trusted_model(p, work->inverse, 1 / (n * information->curvature), INFINITY);
  }
  return true;
}

// Least squares has the same residuals at every truth, so one covariance serves them all.
static bool load_residuals(Runtime *rt, Hedged *work, const Sample *sample) {
  const Data *data = sample->errors;
  const int n = data->x.n, p = sample->p;
  int *all = RESERVE(rt, int, p);
  for (int j = 0; j < p; j++)
    all[j] = j;
  Information information = rows_information(rt, data, sample->intercept, p, all);
  const double *weight = information.model->weight;
  double *eta = information.eta;
  for (ptrdiff_t j = 0; j < p; j++)
    vector_add(n, sample->noise[j], data->x.values + j * n, eta);
  const double level = vector_dot(n, weight, data->y) - vector_dot(n, weight, eta);
  for (int i = 0; sample->intercept && i < n; i++)
    eta[i] += level;
  information_update(rt, &information);
  return load_information(rt, work, &information);
}

static bool prepare_hedge(Runtime *rt, void *workspace, const Sample *sample) {
  Hedged *work = workspace;
  if (work->estimator->robust)
    return load_residuals(rt, work, sample);
  invert_factor(rt, sample->p, sample->p, sample->factor, work->inverse);
  return true;
}

// The maximum-likelihood slopes. False if there are none.
static bool fit_full_model(Runtime *rt, Hedged *work, const Data *data, double *slopes) {
  const FitSettings *settings = &work->estimator->fit;
  const Fit fit = fit_data(rt, data, settings, DETAIL_CHOICE);
  const Point *point = usable_point(&fit);
  if (!point || point->coefficients.count < data->x.p)
    return false;
  point_slopes(point, data->x.p, slopes);
  Information information = point_information(rt, data, settings->intercept, point);
  return load_information(rt, work, &information);
}

static bool run_hedge(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                      const Estimate *estimate) {
  Hedged *work = workspace;
  const Sample *sample = now->sample;
  if (!estimator->by_rows)
    vector_copy(sample->p, now->least_squares, estimate->slopes);
  else if (!fit_full_model(rt, work, now->data, estimate->slopes))
    return false;
  FullModel full =
      estimator->by_rows || estimator->robust
          ? work->full
          : trusted_model(sample->p, work->inverse, sample->mean_rss / sample->df, sample->df);
  for (int j = 0; j < full.p; j++)
    estimate->slopes[j] /= work->unit[j];
  full.slopes = estimate->slopes;
  const Hedge hedge = hedge_estimate(rt, &full, &estimator->hedge);
  for (int j = 0; j < full.p; j++)
    estimate->slopes[j] = hedge.slopes[j] * work->unit[j];
  return true;
}

const Method hedge_method = {open_hedge, prepare_hedge, run_hedge};
