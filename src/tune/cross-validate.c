// Cross-validation, a fold per task. A fold is the same data with some weights set to zero, so X
// is not copied, and each fold centres and scales by its own training rows.
#include "model/fold-moments.h"
#include "tune/measure.h"
#include "tune/path.h"

typedef struct {
  const Design *design;
  const MomentModel *moments; // set when folds can be had by subtraction
  FitSettings settings;
  const Point *whole; // the whole sample's path
  int point_count;
  double *weight;    // by fold
  double *score;     // by fold and point: NAN where the fold has no fit or no measure
  bool *unconverged; // likewise
} Folds;

// The fold's path, with its failures recorded.
static Path fit_fold(Runtime *rt, const Folds *folds, Model *model, ptrdiff_t fold) {
  const Path path = path_fit(rt, model, DETAIL_COEFFICIENTS);
  for (int k = 0; k < path.count; k++)
    folds->unconverged[fold * path.count + k] = path.points[k].status == POINT_MAX_ITER;
  return path;
}

static bool score_by_moments(Runtime *rt, const Folds *folds, ptrdiff_t fold, const double *held) {
  const HeldMoments sums = held_moments(rt, folds->design, folds->moments, held);
  Model *model = training_moments(rt, &sums, &folds->settings);
  if (!model)
    return false;
  const Path path = fit_fold(rt, folds, model, fold);
  for (int k = 0; k < path.count; k++) {
    folds->score[fold * path.count + k] = held_error(&sums, path.points + k);
    runtime_poll(rt, (double)model->solver.size * path.points[k].nonzero);
  }
  return true;
}

static void score_by_rows(Runtime *rt, const Folds *folds, ptrdiff_t fold, const double *held,
                          const double *training) {
  Data data = *folds->design->data;
  data.weights = training;
  const Design design = design_of_data(rt, &data, &folds->settings);
  if (design.bad_column >= 0)
    return;
  FitStatus status;
  Model *model = model_of_design(rt, &design, &folds->settings, &status);
  FitSettings local = folds->settings; // for a fold with too few rows for least squares
  local.solver = SOLVER_LOCAL;
  local.start_at_least_squares = false;
  model = model ? model : model_of_design(rt, &design, &local, &status);
  if (!model)
    return;
  const Path path = fit_fold(rt, folds, model, fold);
  Judge *judge = judge_new(rt, folds->design, folds->settings.measure, held, training);
  const Columns columns = columns_unscaled(rt, &data.x, design.columns.center);
  double *eta = RESERVE(rt, double, data.x.n);
  double *score = folds->score + fold * path.count;
  for (int k = 0; k < path.count; k++)
    if (path.points[k].status != POINT_SATURATED &&
        path.points[k].separated <= folds->whole[k].separated) {
      point_predict(path.points + k, &columns, data.offset, eta);
      score[k] = judge_score(judge, eta);
      runtime_poll(rt, matrix_column_cost(&data.x) * path.points[k].nonzero + 50.0 * data.x.n);
    } else if (k % folds->settings.lambda_count > 0) {
      // Fewer rows separate sooner. The fold goes on predicting with its last finite fit, so that
      // it does not veto fits that the whole sample has.
      score[k] = score[k - 1];
    }
}

static void run_fold(Runtime *rt, void *data, ptrdiff_t fold, int worker) {
  (void)worker;
  const Folds *folds = data;
  const Design *design = folds->design;
  const int n = design->columns.x.n;
  double *held = RESERVE(rt, double, n), *training = RESERVE(rt, double, n);
  for (int i = 0; i < n; i++) {
    held[i] = folds->settings.fold[i] == fold + 1 ? design->weight[i] : 0;
    training[i] = design->weight[i] - held[i];
  }
  for (int k = 0; k < folds->point_count; k++)
    folds->score[fold * folds->point_count + k] = NAN;
  folds->weight[fold] = vector_sum(n, held);
  if (folds->weight[fold] == 0 || vector_sum(n, training) == 0)
    return;
  if (!folds->moments || !score_by_moments(rt, folds, fold, held))
    score_by_rows(rt, folds, fold, held, training);
}

// The weighted mean over folds, and its standard error from their spread.
static void pool(const Folds *folds, int k, Point *point) {
  const ptrdiff_t step = folds->point_count;
  double weight = 0, sum = 0, squares = 0;
  int used = 0;
  for (int fold = 0; fold < folds->settings.fold_count; fold++)
    if (folds->weight[fold] > 0 && !isnan(folds->score[fold * step + k])) {
      used++;
      weight += folds->weight[fold];
      sum += folds->weight[fold] * folds->score[fold * step + k];
      if (folds->unconverged[fold * step + k])
        point->status = POINT_MAX_ITER;
    }
  const double mean = sum / weight, unit = larger(fabs(mean), 1e-300);
  for (int fold = 0; fold < folds->settings.fold_count; fold++) {
    const double away = (folds->score[fold * step + k] - mean) / unit;
    squares += folds->weight[fold] > 0 && !isnan(away) ? folds->weight[fold] * away * away : 0;
  }
  if (!isfinite(mean))
    return;
  point->criterion = mean;
  point->criterion_se = used > 1 ? unit * sqrt(squares / weight / (used - 1)) : NAN;
}

void path_cross_validate(Runtime *rt, const Design *design, Model *model, Path *path) {
  const ptrdiff_t count = model->settings->fold_count;
  Folds folds = {.design = design,
                 .settings = *model->settings,
                 .whole = path->points,
                 .point_count = path->count};
  FitSettings *settings = &folds.settings;
  settings->lambda_kind = LAMBDA_VALUES;
  settings->lambda = path->lambda;
  if (!settings_need_least_squares(settings))
    folds.moments = moments_of_model(model);
  folds.weight = RESERVE(rt, double, count);
  folds.score = RESERVE(rt, double, count * path->count);
  folds.unconverged = ALLOCATE(rt, bool, count * path->count);
  const double work = (matrix_column_cost(&design->columns.x) + 20.0 * path->count) * design->kept;
  parallel_for_work(rt, 20 * work * (double)count, count, run_fold, &folds);
  for (int k = 0; k < path->count; k++)
    if (path->points[k].status != POINT_SATURATED)
      pool(&folds, k, path->points + k);
}
