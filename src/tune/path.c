#include "tune/path.h"

#include "tune/criteria.h"
#include "tune/dispersion.h"
#include "tune/lambda.h"

// A concave penalty's local minimum depends on the way there, so no step is coarser than this
// ratio. A convex fit only has to be kept warm.
static const double COARSEST_STEP = 0.85, COARSEST_CONVEX_STEP = 0.3;
enum { MOST_STEPS = 60 }; // in one gap

// Past these sizes the trace costs far more than the fit, and the nonzeros are counted instead.
enum { TRACE_LIMIT_TO_REPORT = 256, TRACE_LIMIT_TO_CHOOSE = 2000 };

// Then each value costs every fold a few passes over the rows, and the way to it hardly matters.
static bool has_many_rows(const Model *model) {
  enum { ROWS_PER_COLUMN = 20, LEAST_ROWS = 2000 };
  return !model->family->quadratic &&
         model->n >= larger(LEAST_ROWS, (double)ROWS_PER_COLUMN * model->candidates);
}

static void approach(Runtime *rt, Model *model, double from, double to) {
  const bool direct =
      model_is_convex(model, to) || (model->settings->lambda.open_ended && has_many_rows(model));
  const double coarsest = direct ? COARSEST_CONVEX_STEP : COARSEST_STEP;
  if (to == 0 || to >= coarsest * from)
    return;
  const int steps = (int)smaller(ceil(log(to / from) / log(coarsest)), MOST_STEPS);
  for (int step = 1; step < steps; step++)
    model_solve(rt, model, from * pow(to / from, (double)step / steps), NULL);
}

Point path_step(Runtime *rt, Model *model, double *reached, double lambda) {
  Point point = {.lambda = lambda, .status = POINT_SATURATED, .coefficients.intercept = NAN};
  point.deviance = point.df = point.objective = point.kkt = point.gap = NAN;
  point.criterion = point.criterion_se = point.dispersion = NAN;
  if (settings_follow_path(model->settings))
    approach(rt, model, *reached, lambda);
  *reached = smaller(*reached, lambda);
  model_solve(rt, model, lambda, &point);
  if (point.status != POINT_SATURATED)
    point.coefficients.count = model_nonzero(model);
  return point;
}

static bool has_criterion(const FitSettings *settings) {
  return settings->tune.rule != TUNE_NONE && settings->tune.rule != TUNE_CV;
}

static void score(Runtime *rt, Model *model, Point *point) {
  const FitSettings *settings = model->settings;
  const int nonzero = point->coefficients.count;
  const bool choosing = has_criterion(settings);
  const bool eligible = choosing && criterion_of(model, point->deviance, 0, nonzero) < INFINITY;
  const bool traced = model->family->quadratic && !settings->tune.count_df &&
                      nonzero <= (eligible ? TRACE_LIMIT_TO_CHOOSE : TRACE_LIMIT_TO_REPORT);
  point->df = (traced ? solver_trace(rt, &model->solver) : nonzero) + settings->intercept;
  if (choosing)
    point->criterion = criterion_of(model, point->deviance, point->df, nonzero);
}

static void describe(Runtime *rt, Model *model, Detail detail, Point *point) {
  const Solver *solver = &model->solver;
  point->coefficients = model_coefficients(rt, model, point->coefficients.count);
  const double df = point->coefficients.count + model->settings->intercept;
  point->dispersion = dispersion_is_estimated(model)
                          ? dispersion_estimate(rt, model, model->loss, model->score, df)
                          : model->dispersion;
  if (detail == DETAIL_ALL) {
    point->objective += shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
    point->kkt = larger(point->kkt, solver_kkt(solver, solver->gradient).violation);
  }
  if (detail == DETAIL_ALL || has_criterion(model->settings))
    score(rt, model, point);
}

// One pass down the values of lambda, under one a.
typedef struct {
  Model *model;
  Detail detail;
  Lambdas lambdas;
  double a, lambda_max, reached;
  int last;    // the index of the last value that was fitted
  int passed;  // values on the way that are behind
  double best; // the least criterion so far
} Pass;

// Then neither its trace nor its coefficients are needed.
static bool cannot_win(const Pass *pass, const Point *point) {
  const Model *model = pass->model;
  const FitSettings *settings = model->settings;
  if (pass->detail == DETAIL_ALL || !model->least_curvature || pass->best == INFINITY ||
      settings->lambda.open_ended)
    return false;
  const double df =
      solver_trace_floor(&model->solver, model->least_curvature) + settings->intercept;
  return criterion_of(model, point->deviance, df, 0) >
         pass->best + criterion_tie_width(model, pass->best, point->deviance);
}

// The size cap guards against large models that fit by luck. It is lifted if the last fit within it
// is beyond doubt too small, as in a log-linear table.
static void review_cap(Runtime *rt, Model *model, const Point *before, const Point *point) {
  if (has_criterion(model->settings) && over_size_cap(model, point->coefficients.count) &&
      !over_size_cap(model, before->coefficients.count))
    model->cap_lifted = leaves_much_unexplained(rt, model, point, before);
}

// A value on the way that is this close to the goal is the goal, as printed to seven digits.
static const double SAME_LAMBDA = 1e-6;

// Given values are reached by the way that a path took, so that the same local minimum is found.
static void pass_via(Runtime *rt, Pass *pass, double lambda, bool first) {
  const FitSettings *settings = pass->model->settings;
  if (settings->lambda.kind != LAMBDA_VALUES || !settings_follow_path(settings) || lambda == 0 ||
      model_is_convex(pass->model, lambda) || !(first || settings->lambda.via))
    return;
  for (;; pass->passed++) {
    const double via = lambda_via(&settings->lambda, pass->lambda_max, pass->passed);
    if (!(via > lambda * (1 + SAME_LAMBDA)))
      return;
    if (settings->lambda.via)
      approach(rt, pass->model, pass->reached, via);
    model_solve(rt, pass->model, via, NULL);
    pass->reached = smaller(pass->reached, via);
  }
}

// The points [from, to) take every `stride`-th value of lambda after `pass->last`. A concave
// penalty still goes through the others, so that its local minima are those of the whole path.
static void pass_on(Runtime *rt, Pass *pass, int stride, int from, int to, Point *points) {
  // Fits that start from least squares resemble it most at the smallest lambda, so that is first.
  const bool following = settings_follow_path(pass->model->settings);
  for (int step = from; step < to; step++) {
    const int k = following ? step : from + to - 1 - step;
    const int place = pass->last + (k - from + 1) * stride;
    const double value = lambda_at(&pass->lambdas, place);
    Point *point = points + k;
    pass_via(rt, pass, value, k == 0);
    for (int back = model_is_convex(pass->model, value) ? 0 : stride - 1; back > 0; back--) {
      pass->reached = lambda_at(&pass->lambdas, place - back);
      model_solve(rt, pass->model, pass->reached, NULL);
    }
    *point = path_step(rt, pass->model, &pass->reached, value);
    point->a = pass->a;
    point->place = place;
    if (point->status == POINT_SATURATED || cannot_win(pass, point))
      continue;
    if (following && k > 0)
      review_cap(rt, pass->model, point - 1, point);
    describe(rt, pass->model, pass->detail, point);
    if (point->status == POINT_CONVERGED && point->criterion < pass->best)
      pass->best = point->criterion;
  }
  pass->last += (to - from) * stride;
}

int path_capacity(const FitSettings *settings) {
  return settings->penalty.a_count * lambda_capacity(&settings->lambda);
}

// Adds the points under one a to the path.
static void add_points(Runtime *rt, Pass *pass, int a_index, Follower *follower, FullFit *full,
                       Path *path) {
  const FitSettings *settings = pass->model->settings;
  const int length = settings->lambda.count, capacity = lambda_capacity(&settings->lambda);
  // The lasso limit is there to be compared at its best, and a ridge part smooths the criterion.
  const bool gentle = (a_index > 0 && isinf(pass->a)) || settings->penalty.alpha < 1;
  const bool strides = follower && settings->lambda.open_ended && USES(STRIDES) &&
                       (gentle || has_many_rows(pass->model));
  const int first = path->count;
  Point *points = path->points + first;
  Ending ending = ending_new(pass->model, full);
  int count = 0;
  do {
    const int stretch = !settings->lambda.open_ended ? capacity : follower ? follower->stretch : 1;
    const int left = (pass->last + 1 < length ? length : capacity) - 1 - pass->last, from = count;
    const int wanted = strides ? ending_stride(&ending, count, points, stretch, gentle) : 1;
    const int stride = left >= stretch ? smaller_int(wanted, left / stretch) : 1;
    const double done = a_index + smaller((pass->last + 1.0) / length, 1);
    runtime_progress(rt, done / settings->penalty.a_count);
    count += smaller_int(stretch, left);
    pass_on(rt, pass, stride, from, count, points);
    if (follower)
      follower->follow(rt, follower, a_index, first, first + from, first + count, path->points);
    if (dispersion_is_estimated(pass->model))
      criteria_settle_dispersion(pass->model, first + count, path->points);
  } while (pass->last + 1 < capacity &&
           !ending_reached(rt, &ending, count, points, pass->last + 1 >= length));
  path->count += count;
}

Path path_fit(Runtime *rt, Model *model, Detail detail, Follower *follower) {
  const FitSettings *settings = model->settings;
  model->cap_lifted = false;
  const Lambdas lambdas = lambda_values(rt, model);
  Path path = {.points = RESERVE(rt, Point, path_capacity(settings))};
  double best = INFINITY;
  FullFit full = {.deviance = NAN};
  for (int a_index = 0; a_index < settings->penalty.a_count; a_index++) {
    const double lambda_max = model_restart(rt, model, a_index);
    Pass pass = {model, detail, lambdas, settings->penalty.a[a_index], lambda_max, lambda_max,
                 -1,    0,      best};
    add_points(rt, &pass, a_index, follower, &full, &path);
    best = pass.best;
  }
  return path;
}
