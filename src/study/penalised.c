// Estimators that the fitting core computes: SCAD, MCP, the lasso and the adaptive lasso.
#include "inference/sandwich.h"
#include "study/estimator.h"
#include "study/point.h"
#include "tune/fold.h"

// From rows -------------------------------------------------------------------------------------

// Errors that do not exist are NAN, and their intervals count as misses.
static void sandwich_row_errors(Runtime *rt, const Data *data, const FitSettings *settings,
                                const Fit *fit, const Estimate *estimate) {
  const Point *point = usable_point(fit);
  const Coefficients *own = &point->coefficients;
  const Tuned tuned = {settings, point->a, point->lambda, fit->y_scale, fit->curvature};
  const Information information = point_information(rt, data, settings->intercept, point);
  double *scale = RESERVE(rt, double, own->count), *variance = RESERVE(rt, double, own->count);
  for (int k = 0; k < own->count; k++)
    scale[k] = 1 / fit->columns.unit[own->column[k]];
  const RowBlock shift = sandwich_shift(rt, &tuned, CURVATURE_LQA, &information, own->value, scale);
  const int free_count = sandwich_variances(rt, &information.matrix, &shift, variance);
  const double df = fit->n - free_count - settings->intercept;
  const double by_n = data->family->quadratic ? point->deviance / df : 1.0 / fit->n;
  vector_zero(data->x.p, estimate->errors);
  for (int k = 0; k < own->count; k++)
    estimate->errors[own->column[k]] =
        free_count >= 0 && df > 0
            ? sqrt(by_n * variance[k] / information.curvature) * information.unit[own->column[k]]
            : NAN;
}

static bool fit_all_columns(Runtime *rt, const Data *data, const FitSettings *settings,
                            const Estimate *estimate) {
  const Fit fit = fit_data(rt, data, settings, DETAIL_CHOICE);
  if (!usable_point(&fit))
    return false;
  point_slopes(usable_point(&fit), data->x.p, estimate->slopes);
  if (estimate->errors)
    sandwich_row_errors(rt, data, settings, &fit, estimate);
  return true;
}

// Spreads the first `size` entries over the kept places.
static void spread(int p, const bool *keep, int size, double *values) {
  for (int j = p - 1; values && j >= 0; j--)
    values[j] = keep[j] ? values[--size] : 0;
}

bool fit_rows(Runtime *rt, const Data *data, const FitSettings *settings, const bool *keep,
              const Estimate *estimate) {
  if (!keep)
    return fit_all_columns(rt, data, settings, estimate);
  const ptrdiff_t n = data->x.n, p = data->x.p;
  double *columns = RESERVE(rt, double, (n * p));
  Data part = *data;
  part.x = dense_matrix(n, 0, columns);
  for (int j = 0; j < p; j++)
    if (keep[j])
      vector_copy(n, data->x.values + j * n, columns + n * part.x.p++);
  if (!fit_all_columns(rt, &part, settings, estimate))
    return false;
  spread(p, keep, part.x.p, estimate->slopes);
  spread(p, keep, part.x.p, estimate->errors);
  return true;
}

// As scad_fit() deals them, balanced on whether y is 0.
static const int *balanced_folds(Runtime *rt, const Estimator *estimator, const Data *data) {
  int *fold = RESERVE(rt, int, data->x.n);
  double *positive = RESERVE(rt, double, data->x.n);
  for (int i = 0; i < data->x.n; i++)
    positive[i] = data->y[i] > 0;
  deal_folds(rt, data->x.n, estimator->shuffle, positive, estimator->fit.tune.folds.count, fold);
  return fold;
}

// The methods -----------------------------------------------------------------------------------

typedef struct {
  FitSettings settings;
  MomentFit *moments;
  double *factor;
} Penalised;

static void *open_penalised(Runtime *rt, const Estimator *estimator, int p) {
  Penalised *work = RESERVE(rt, Penalised, 1);
  *work = (Penalised){.settings = estimator->fit};
  if (estimator->method == &adaptive_method) {
    work->settings.penalty.factor = work->factor = RESERVE(rt, double, p);
    for (int j = 0; j < p; j++)
      work->factor[j] = !estimator->protect[j];
  }
  if (!estimator->by_rows)
    work->moments = moment_fit_new(rt, p, &work->settings);
  return work;
}

static bool prepare_penalised(Runtime *rt, void *workspace, const Sample *sample) {
  return moment_fit_design(rt, ((Penalised *)workspace)->moments, sample->n, sample->xx);
}

// `tuning` is the chosen lambda and a.
static void sandwich_moment_errors(Runtime *rt, const FitSettings *settings, const double *tuning,
                                   const Case *now, const Estimate *estimate) {
  const Sample *sample = now->sample;
  const int p = sample->p;
  const double *full = now->least_squares, curvature = settings->penalty.curvature;
  const double y_square = sample->mean_rss + sample_distance(sample, full, ALLOCATE(rt, double, p));
  const Tuned tuned = {settings, tuning[1], tuning[0], sqrt(y_square),
                       isnan(curvature) ? 1 : curvature};
  const RowBlock shift = sandwich_moment_shift(rt, &tuned, p, sample->xx, estimate->slopes);
  double *errors = estimate->errors;
  const int free_count = sandwich_variances(rt, &(RowBlock){sample->xx, p, p, p}, &shift, errors);
  const double mean_rss = sample->mean_rss + sample_distance(sample, full, estimate->slopes);
  const double by_n = mean_rss / (sample->df + p - free_count);
  for (int j = 0; j < p; j++)
    errors[j] = free_count >= 0 ? sqrt(by_n * errors[j]) : NAN;
}

static bool run_penalised(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                          const Estimate *estimate) {
  Penalised *work = workspace;
  if (estimator->by_rows) {
    if (estimator->shuffle)
      work->settings.tune.folds.fold = balanced_folds(rt, estimator, now->data);
    return fit_rows(rt, now->data, &work->settings, NULL, estimate);
  }
  double tuning[2];
  if (!moment_fit_run(rt, work->moments, now->least_squares, now->sample->mean_rss,
                      estimate->slopes, tuning))
    return false;
  if (estimate->errors)
    sandwich_moment_errors(rt, &work->settings, tuning, now, estimate);
  return true;
}

// (unit / |scaled slope|)^power. On a grid the unit is sigma-hat / sqrt(n), which frees the
// weights of y's units.
static double adaptive_weight(const Estimator *estimator, int j, double slope, double error) {
  const double unit = estimator->fit.lambda.kind == LAMBDA_GRID ? error : 1;
  const double ratio = slope == 0 ? INFINITY : unit / fabs(slope);
  const double weight = estimator->power == 1 ? ratio : pow(ratio, estimator->power);
  return estimator->protect[j] ? 0 : smaller(weight, 1e100);
}

static bool weigh_by_rows(Runtime *rt, const Estimator *estimator, const Data *data,
                          double *factor) {
  FitSettings pilot = estimator->fit;
  pilot.lambda.kind = LAMBDA_VALUES;
  pilot.lambda.values = (const double[]){0};
  pilot.lambda.count = 1;
  pilot.tune.rule = TUNE_NONE;
  const Fit fit = fit_data(rt, data, &pilot, DETAIL_CHOICE);
  const Point *point = usable_point(&fit);
  if (!point)
    return false;
  const double error =
      sqrt(point->deviance / (fit.n - point->coefficients.count - pilot.intercept));
  point_slopes(point, data->x.p, factor);
  for (int j = 0; j < data->x.p; j++)
    factor[j] = adaptive_weight(estimator, j, factor[j] / fit.columns.unit[j], error);
  return true;
}

static void weigh_by_moments(const Estimator *estimator, const Case *now, double *factor) {
  const Sample *sample = now->sample;
  const double error = sqrt(sample->mean_rss / sample->df);
  for (ptrdiff_t j = 0; j < sample->p; j++) {
    const double scale = estimator->fit.standardize ? sqrt(sample->xx[j + j * sample->p]) : 1;
    factor[j] = adaptive_weight(estimator, j, now->least_squares[j] * scale, error);
  }
}

static bool run_adaptive(Runtime *rt, const Estimator *estimator, void *workspace, const Case *now,
                         const Estimate *estimate) {
  double *factor = ((Penalised *)workspace)->factor;
  if (!estimator->by_rows)
    weigh_by_moments(estimator, now, factor);
  else if (!weigh_by_rows(rt, estimator, now->data, factor))
    return false;
  return run_penalised(rt, estimator, workspace, now, estimate);
}

const Method penalised_method = {open_penalised, prepare_penalised, run_penalised};
const Method adaptive_method = {open_penalised, prepare_penalised, run_adaptive};
