#include "study/hedged.h"

#include "inference/information.h"
#include "linalg/triangle.h"

typedef struct {
  Method method; // first, so that an Estimator's pointer to it leads to the settings
  HedgeSettings settings;
} HedgeMethod;

// The workspace is the covariance of the slopes, times n over the dispersion.
static void *open_hedge(Runtime *rt, const Estimator *estimator, int p) {
  (void)estimator;
  return RESERVE(rt, double, ((ptrdiff_t)p * p));
}

static void invert_factor(Runtime *rt, int p, int stride, const double *factor, double *inverse) {
  for (ptrdiff_t j = 0; j < p; j++) {
    vector_zero(p, inverse + j * p);
    inverse[j + j * p] = 1;
    triangle_solve(p, stride, factor, inverse + j * p);
    runtime_poll(rt, 2.0 * p * p);
  }
}

static bool prepare_hedge(Runtime *rt, void *workspace, const Sample *sample) {
  invert_factor(rt, sample->p, sample->p, sample->factor, workspace);
  return true;
}

// Of all the columns, at the fit's linear predictor.
static Information information_at(Runtime *rt, const Data *data, bool has_intercept,
                                  double intercept, const double *slopes) {
  const int n = data->x.n, p = data->x.p;
  double *weight = RESERVE(rt, double, n);
  int *index = RESERVE(rt, int, p);
  for (int i = 0; i < n; i++)
    weight[i] = (data->weights ? data->weights[i] : 1) / n;
  for (int j = 0; j < p; j++)
    index[j] = j;
  Submodel *model = RESERVE(rt, Submodel, 1);
  *model = (Submodel){
      .data = data, .weight = weight, .count = p, .index = index, .intercept = has_intercept};
  Information information = information_new(rt, model);
  rows_predictor(&(Rows){.n = n, .x = data->x.values}, p, data->offset, intercept, slopes,
                 information.eta);
  information_update(rt, &information);
  information_factor(rt, &information, NULL);
  return information;
}

// The maximum-likelihood slopes and their covariance. False if there are none.
static bool fit_wald_model(Runtime *rt, const FitSettings *settings, const Data *data,
                           double *slopes, double *covariance) {
  const ptrdiff_t p = data->x.p;
  const Fit fit = fit_data(rt, data, settings);
  if (fit.status != FIT_OK)
    return false;
  const Point *point = &fit.points[fit.chosen];
  if (point->status != POINT_CONVERGED || point->separated)
    return false;
  vector_zero(p, slopes);
  for (int k = 0; k < point->coefficients.count; k++)
    slopes[point->coefficients.column[k]] = point->coefficients.value[k];
  const Information information =
      information_at(rt, data, settings->intercept, point->coefficients.intercept, slopes);
  invert_factor(rt, data->x.p, information.root.stride, information.root.values, covariance);
  for (int j = 0; j < p; j++)
    for (int k = 0; k < p; k++)
      covariance[k + j * p] *= information.unit[j] * information.unit[k] / information.curvature;
  return information.rank == information.size;
}

static bool run_hedge(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                      const Estimate *estimate) {
  FullModel full;
  if (estimator->by_rows) {
    if (!fit_wald_model(rt, &estimator->fit, now->data, estimate->slopes, workspace))
      return false;
    full = (FullModel){now->data->x.p, estimate->slopes, workspace, 1.0 / now->data->x.n, INFINITY};
  } else {
    const Sample *sample = now->sample;
    full = (FullModel){sample->p, now->least_squares, workspace, sample->mean_rss / sample->df,
                       sample->df};
  }
  const HedgeMethod *method = (const HedgeMethod *)estimator->method;
  vector_copy(full.p, hedge_estimate(rt, &full, &method->settings).slopes, estimate->slopes);
  return true;
}

const Method *hedge_method_new(Runtime *rt, HedgeSettings settings) {
  HedgeMethod *hedged = RESERVE(rt, HedgeMethod, 1);
  *hedged = (HedgeMethod){{open_hedge, prepare_hedge, run_hedge}, settings};
  return &hedged->method;
}
