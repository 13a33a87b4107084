#include "tune/path.h"

// The path is followed in steps no coarser than this ratio, and at most so many per gap.
static const double COARSEST_STEP = 0.85;
enum { MOST_STEPS = 60 };

// Past these sizes the trace costs far more than the fit, and the nonzeros are counted instead.
enum { TRACE_LIMIT_TO_REPORT = 256, TRACE_LIMIT_TO_CHOOSE = 2000 };

static bool follows_path(const FitSettings *settings) {
  return settings->solver != SOLVER_LQA && !settings->start_at_least_squares;
}

static void approach(Runtime *rt, Model *model, double from, double to) {
  // A convex fit does not depend on the way there, which only has to keep it warm.
  const double coarsest = model->solver.shrinkage.penalty.concavity > 0 ? COARSEST_STEP : 0.3;
  if (to == 0 || to >= coarsest * from)
    return;
  const int steps = (int)smaller(ceil(log(to / from) / log(coarsest)), MOST_STEPS);
  for (int step = 1; step < steps; step++)
    model->solve(model, rt, from * pow(to / from, (double)step / steps), NULL);
}

// Walks the default path from lambda_max to just above `to`, and returns where it stopped. A fit
// at the lambda that the default path chose then finds the same local minimum again.
static double walk_default_path(Runtime *rt, Model *model, double lambda_max, double to) {
  enum { LENGTH = 100 };
  const double log_step = log(model->settings->min_ratio) / (LENGTH - 1);
  double reached = lambda_max;
  for (int k = 0; k < LENGTH && lambda_max * exp(k * log_step) > to * (1 + 1e-6); k++)
    model->solve(model, rt, reached = lambda_max * exp(k * log_step), NULL);
  return reached;
}

static void record_coefficients(Runtime *rt, const Model *model, Point *point) {
  const double *theta = model->solver.theta;
  int *column = point->column = RESERVE(rt, int, point->nonzero + 1);
  double *value = point->value = RESERVE(rt, double, point->nonzero + 1), moved = 0;
  for (int k = 0, count = 0; k < model->solver.size; k++) {
    const int j = model->order[k], at = model->column[j];
    column[count] = at;
    value[count] = theta[j] * model->unit[at];
    moved += value[count] * model->center[at];
    count += theta[j] != 0;
  }
  point->intercept = model->settings->intercept ? point->intercept - moved : 0;
}

static void score(Runtime *rt, Model *model, Point *point) {
  const FitSettings *settings = model->settings;
  const bool choosing = settings->tune != TUNE_NONE && settings->tune != TUNE_CV;
  const bool eligible =
      choosing && path_criterion(model, point->deviance, 0, point->nonzero) < INFINITY;
  const bool traced = model->family->quadratic && !settings->count_df &&
                      point->nonzero <= (eligible ? TRACE_LIMIT_TO_CHOOSE : TRACE_LIMIT_TO_REPORT);
  point->df = (traced ? model_trace(model, rt) : point->nonzero) + settings->intercept;
  if (choosing)
    point->criterion = path_criterion(model, point->deviance, point->df, point->nonzero);
}

static void describe(Runtime *rt, Model *model, Detail detail, Point *point) {
  const Solver *solver = &model->solver;
  record_coefficients(rt, model, point);
  if (detail == DETAIL_ALL) {
    point->objective += shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
    point->kkt = larger(point->kkt, solver_kkt(solver, solver->gradient).violation);
  }
  if (detail == DETAIL_ALL || (detail == DETAIL_CHOICE && model->settings->tune != TUNE_NONE))
    score(rt, model, point);
}

static Point unsolved_point(double a, double lambda) {
  return (Point){.a = a,
                 .lambda = lambda,
                 .status = POINT_SATURATED,
                 .intercept = NAN,
                 .deviance = NAN,
                 .df = NAN,
                 .criterion = NAN,
                 .criterion_se = NAN,
                 .objective = NAN,
                 .kkt = NAN,
                 .gap = NAN};
}

// Then neither its trace nor its coefficients are needed.
static bool cannot_win(const Model *model, const Point *point, double best) {
  if (!model->least_curvature || best == INFINITY)
    return false;
  const double df = model_trace_floor(model) + model->settings->intercept;
  return path_criterion(model, point->deviance, df, 0) >
         best + path_tie_width(model, best, point->deviance);
}

Path path_fit_at(Runtime *rt, Model *model, const double *lambda, Detail detail) {
  const FitSettings *settings = model->settings;
  const int count = settings->lambda_count;
  // Fits that start from least squares resemble it most at the smallest lambda, so that is first.
  const bool following = follows_path(settings);
  Path path = {.count = settings->a_count * count, .lambda = lambda};
  path.points = RESERVE(rt, Point, path.count);
  double best = INFINITY;
  for (int a_index = 0; a_index < settings->a_count; a_index++) {
    double previous = model_restart(rt, model, a_index);
    if (following && detail != DETAIL_COEFFICIENTS && settings->lambda_kind == LAMBDA_VALUES &&
        lambda[0] > 0 && settings->penalty != PENALTY_LASSO)
      previous = walk_default_path(rt, model, previous, lambda[0]);
    for (int step = 0; step < count; step++) {
      const int k = following ? step : count - 1 - step;
      Point *point = path.points + (ptrdiff_t)a_index * count + k;
      *point = unsolved_point(settings->a[a_index], lambda[k]);
      if (following)
        approach(rt, model, previous, lambda[k]);
      previous = smaller(previous, lambda[k]);
      model->solve(model, rt, lambda[k], point);
      for (int j = 0; j < model->solver.size && point->status != POINT_SATURATED; j++)
        point->nonzero += model->solver.theta[j] != 0;
      if (point->status == POINT_SATURATED ||
          (detail == DETAIL_CHOICE && cannot_win(model, point, best)))
        continue;
      describe(rt, model, detail, point);
      if (point->status == POINT_CONVERGED && point->criterion < best)
        best = point->criterion;
    }
  }
  return path;
}
