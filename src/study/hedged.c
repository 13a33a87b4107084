// The hedge as an estimator. Its `fit` must describe the unpenalised fit.
#include "linalg/triangle.h"
#include "study/estimator.h"
#include "study/point.h"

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

// The maximum-likelihood slopes and their covariance. False if there are none.
static bool fit_wald_model(Runtime *rt, const FitSettings *settings, const Data *data,
                           double *slopes, double *covariance) {
  const ptrdiff_t p = data->x.p;
  const Fit fit = fit_data(rt, data, settings, DETAIL_CHOICE);
  const Point *point = usable_point(&fit);
  if (!point || point->coefficients.count < p)
    return false;
  point_slopes(point, data->x.p, slopes);
  Information information = point_information(rt, data, settings->intercept, point);
  information_factor(rt, &information, NULL);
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
  vector_copy(full.p, hedge_estimate(rt, &full, &estimator->hedge).slopes, estimate->slopes);
  return true;
}

const Method hedge_method = {open_hedge, prepare_hedge, run_hedge};
