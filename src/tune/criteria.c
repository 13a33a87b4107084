// The tuning criteria, and the choice of lambda.
#include "tune/path.h"

#include <float.h>

static double log_choose(int n, int k) {
  double sum = 0;
  for (int i = 0; i < smaller_int(k, n - k); i++)
    sum += log((double)(n - i) / (i + 1));
  return sum;
}

// Where the columns can interpolate, every criterion falls without bound at the path's end.
static bool over_size_cap(const Model *model, int nonzero) {
  return model->candidates + model->settings->intercept >= model->n &&
         nonzero > larger(model->n / log(model->n), model->free_count);
}

double path_criterion(const Model *model, double deviance, double df, int nonzero) {
  const Tune tune = model->settings->tune;
  const double n = model->n;
  if (over_size_cap(model, nonzero))
    return INFINITY;
  const double resolved = larger(deviance, model->deviance_noise);
  if (tune == TUNE_GCV)
    return df < n ? resolved / ((1 - df / n) * (1 - df / n)) : INFINITY;
  double price = df * (tune == TUNE_AIC ? 2 : log(model->information));
  if (tune == TUNE_EBIC)
    price += 2 * log_choose(model->candidates, nonzero);
  return model->family->quadratic ? log(larger(resolved, DBL_MIN)) + price / n
                                  : n * deviance + price;
}

// Criteria closer than this are tied: the same fit at two lambdas differs by rounding, and by the
// solver's tolerance. It is in the criterion's own units, so the units of y play no part.
double path_tie_width(const Model *model, double criterion, double deviance) {
  const Tune tune = model->settings->tune;
  if (tune == TUNE_CV)
    return 1e-7 * fabs(criterion) + model->deviance_noise;
  if (!model->family->quadratic)
    return 1e-9 * (1 + fabs(criterion));
  const double resolved = larger(larger(deviance, model->deviance_noise), DBL_MIN);
  const double relative = 1e-12 + smaller(model->deviance_noise / resolved, 1e-4);
  return tune == TUNE_GCV ? relative * criterion : relative;
}

static int best_point(const Path *path, const Model *model, PointStatus status) {
  const int per_a = model->settings->lambda_count;
  int best = -1;
  double to_beat = INFINITY;
  for (int k = 0; k < per_a; k++)
    for (int at = k; at < path->count; at += per_a) {
      const Point *point = path->points + at;
      if (point->status != status)
        continue;
      if (model->settings->tune == TUNE_NONE)
        return at;
      if (point->criterion < to_beat) {
        best = at;
        to_beat = point->criterion - path_tie_width(model, point->criterion, point->deviance);
      }
    }
  return best;
}

int path_choose(const Path *path, const Model *model) {
  const FitSettings *settings = model->settings;
  const int best = best_point(path, model, POINT_CONVERGED);
  if (best < 0)
    return best_point(path, model, POINT_MAX_ITER);
  if (settings->tune == TUNE_CV && settings->one_se) {
    const double bar = path->points[best].criterion + path->points[best].criterion_se;
    for (int at = best - best % settings->lambda_count; at < best; at++)
      if (path->points[at].status == POINT_CONVERGED && path->points[at].criterion <= bar)
        return at;
  }
  return best;
}
