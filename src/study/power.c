// Bridge, ridge (q = 2) and the garrote (q = 1, each slope held to the sign of least squares'):
// the fitting core's power penalty, with levels that follow from each replicate.
#include "linalg/triangle.h"
#include "study/estimator.h"
#include "tune/criteria.h"

// Lambda has the units of a gradient only for q = 1, so the tolerance leaves a wide margin.
static const double TOLERANCE = 1e-8;

typedef struct {
  FitSettings settings;
  MomentFit *moments;
  double *lambda, *factor, *lower, *upper;
  double *shrinkable; // least squares less the protected slopes, which only shift the fit
  double *z, *scale;  // least squares on the scale that is penalised, which is slope * scale
} Power;

static void *open_power(Runtime *rt, const Estimator *estimator, int p) {
  Power *work = RESERVE(rt, Power, 1);
  *work = (Power){.settings = estimator->fit,
                  .lambda = RESERVE(rt, double, estimator->fit.lambda.count)};
  double **const vectors[] = {&work->factor, &work->lower, &work->upper,
                              &work->z,      &work->scale, &work->shrinkable};
  for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
    *vectors[k] = RESERVE(rt, double, p);
  const bool keeps_signs = estimator->method == &garrote_method;
  FitSettings *settings = &work->settings;
  settings->penalty = (PenaltySettings){.kind = penalty_named("power"),
                                        .a_count = 1,
                                        .a = &estimator->power,
                                        .alpha = 1,
                                        .curvature = 1,
                                        .factor = work->factor,
                                        .lower = keeps_signs ? work->lower : NULL,
                                        .upper = work->upper};
  settings->lambda.kind = LAMBDA_VALUES;
  settings->lambda.values = work->lambda;
  settings->tune.count_df = false;
  settings->solver.from_least_squares = true;
  settings->solver.tol = TOLERANCE;
  work->moments = moment_fit_new(rt, p, settings);
  return work;
}

static bool prepare_power(Runtime *rt, void *workspace, const Sample *sample) {
  return moment_fit_design(rt, ((Power *)workspace)->moments, sample->n, sample->xx);
}

// What turns a value of the estimator's grid into lambda.
static double lambda_unit(const Estimator *estimator, const double *z, const Sample *sample) {
  if (estimator->fit.lambda.kind == LAMBDA_VALUES)
    return 1;
  const double squared_error = sample->mean_rss / sample->df; // sigma-hat^2 / n
  if (squared_error == 0)
    return 0;
  if (!estimator->signal_scaled) {
    const double q = estimator->method == &garrote_method ? 0 : estimator->power;
    return sqrt(sample->n) * squared_error / power_of(sqrt(squared_error), q);
  }
  double signal = 0, count = 0;
  for (int j = 0; j < sample->p; j++)
    if (!estimator->protect[j]) {
      signal += power_of(fabs(z[j]), estimator->power);
      count++;
    }
  return signal > 0 ? squared_error * count / signal : 0;
}

// Ridge has a closed form. With W the penalty's Hessian, it takes d = (G + W)^-1 W b from the
// slopes b, which adds d'G d to RSS / n, and has p - tr[(G + W)^-1 W] degrees of freedom.
static bool fit_ridge(Runtime *rt, const Power *work, const Sample *sample, double *slopes) {
  const int p = sample->p;
  const Model model = {
      .settings = &work->settings, .n = sample->n, .predictors = 1, .informative = 1};
  double *root = RESERVE(rt, double, ((ptrdiff_t)p * p)), *weight = RESERVE(rt, double, p);
  double *trial = RESERVE(rt, double, p), *variance = RESERVE(rt, double, p), best = INFINITY;
  for (int k = 0; k < work->settings.lambda.count; k++) {
    vector_copy((ptrdiff_t)p * p, sample->xx, root);
    for (ptrdiff_t j = 0; j < p; j++) {
      weight[j] = 2 * work->lambda[k] * work->factor[j] * work->scale[j] * work->scale[j];
      root[j + j * p] += weight[j];
      trial[j] = -weight[j] * work->shrinkable[j];
    }
    if (triangle_factor(rt, p, p, root, root) < p)
      return false;
    triangle_solve(p, p, root, trial);
    vector_add(p, 1, work->shrinkable, trial);
    triangle_inverse_diagonal(rt, p, p, root, variance);
    const double mean_rss = sample->mean_rss + sample_distance(sample, trial, work->shrinkable);
    const double df = p + sample->intercept - vector_dot(p, weight, variance);
    const double criterion = criterion_of(&model, mean_rss, df, p);
    if (k == 0 || criterion < best) {
      best = criterion;
      vector_copy(p, trial, slopes);
    }
  }
  return true;
}

static bool run_power(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                      const Estimate *estimate) {
  Power *work = workspace;
  const Sample *sample = now->sample;
  for (ptrdiff_t j = 0; j < sample->p; j++) {
    work->scale[j] = work->settings.standardize ? sqrt(sample->xx[j + j * sample->p]) : 1;
    const double z = work->z[j] = now->least_squares[j] * work->scale[j];
    const bool free = estimator->protect[j];
    work->shrinkable[j] = free ? 0 : now->least_squares[j];
    work->factor[j] = free ? 0 : work->settings.penalty.lower ? 1 / larger(fabs(z), 1e-150) : 1;
    work->lower[j] = free || z < 0 ? -INFINITY : 0;
    work->upper[j] = free || z > 0 ? INFINITY : 0;
  }
  const double unit = lambda_unit(estimator, work->z, sample);
  for (int k = 0; k < estimator->fit.lambda.count; k++)
    work->lambda[k] = estimator->fit.lambda.values[k] * unit;
  const bool fitted = estimator->power == 2
                          ? fit_ridge(rt, work, sample, estimate->slopes)
                          : moment_fit_run(rt, work->moments, work->shrinkable, sample->mean_rss,
                                           estimate->slopes, NULL);
  if (!fitted)
    return false;
  for (int j = 0; j < sample->p; j++)
    estimate->slopes[j] += now->least_squares[j] - work->shrinkable[j];
  selected_model_errors(rt, now, estimate);
  return true;
}

const Method bridge_method = {open_power, prepare_power, run_power};
const Method garrote_method = {open_power, prepare_power, run_power};
