// The values of lambda that a path visits.
#include "tune/path.h"

static bool any_penalised_nonzero(const Model *model) {
  for (int j = 0; j < model->solver.size; j++)
    if (model->solver.theta[j] != 0 && model->factor[j] > 0)
      return true;
  return false;
}

// The penalty is bounded, so a solver that looks beyond zero may find a better point there.
static double first_lambda(Runtime *rt, Model *model, int a_index) {
  const FitSettings *settings = model->settings;
  double lambda = model_restart(rt, model, a_index);
  if (lambda == 0)
    return model->y_scale;
  if (!model->looks_beyond_zero || settings->alpha < 1e-3)
    return lambda;
  for (int step = 0; step < 60; step++) {
    Point point;
    model->solve(model, rt, lambda, &point);
    if (!any_penalised_nonzero(model))
      break;
    lambda *= 1.25;
  }
  return lambda;
}

// The largest gradient that noise alone gives one of the columns, as a lambda.
static double noise_lambda(const Model *model, const Point *last) {
  const FitSettings *settings = model->settings;
  const double residual_df = model->n - last->nonzero - settings->intercept;
  const double variance =
      model->family->quadratic ? last->deviance / residual_df : model->curvature / model->n;
  double factor = 0;
  for (int j = 0; j < model->solver.size; j++)
    factor = larger(factor, model->factor[j]);
  return sqrt(2 * log(model->candidates + 1.0) * variance) / (settings->alpha * factor);
}

// One dominant predictor sets lambda_max so high that a fixed fraction of it is still above all
// the others. Returns the end that reaches them, or 0 if the path needs no other. A fit that is
// large or exact says too little about the noise.
static double better_end(const Model *model, const Path *path) {
  const FitSettings *settings = model->settings;
  const Point *last = path->points + path->count - 1;
  // Far below the noise nearly every column enters, which only a small tall problem can afford.
  const bool deep = model->candidates <= smaller(model->n / 2, 100);
  if (!settings->reach_noise || !settings->standardize || settings->lambda_count < 2 ||
      last->status != POINT_CONVERGED || last->separated || last->nonzero == model->candidates ||
      last->nonzero > model->n / log(model->n) || last->deviance <= 100 * model->deviance_noise)
    return 0;
  const double noise = noise_lambda(model, last);
  return last->lambda > 0.8 * noise ? noise * (deep ? 0.1 : 0.5) : 0;
}

Path path_fit(Runtime *rt, Model *model, Detail detail) {
  enum { MOST_EXTENSIONS = 4 };
  const FitSettings *settings = model->settings;
  const int count = settings->lambda_count;
  if (settings->lambda_kind == LAMBDA_VALUES)
    return path_fit_at(rt, model, settings->lambda, detail);
  double *lambda = RESERVE(rt, double, count);
  if (settings->lambda_kind == LAMBDA_GRID) {
    for (int k = 0; k < count; k++)
      lambda[k] = settings->lambda[k] * model->sigma;
    return path_fit_at(rt, model, lambda, detail);
  }
  double first = 0;
  for (int a_index = 0; a_index < settings->a_count; a_index++)
    first = larger(first, first_lambda(rt, model, a_index));
  const ArenaMark mark = arena_mark(rt);
  double ratio = settings->min_ratio;
  for (int extensions = 0;; extensions++) {
    const double log_step = log(ratio) / larger(count - 1, 1);
    for (int k = 0; k < count; k++)
      lambda[k] = first * exp(k * log_step);
    const Path path = path_fit_at(rt, model, lambda, detail);
    ratio = better_end(model, &path) / first;
    if (ratio == 0 || extensions == MOST_EXTENSIONS)
      return path;
    arena_release(rt, mark);
  }
}
