#include "model/moments.h"

#include "model/groups.h"
#include "runtime/order.h"

enum { AUTO_SEARCH_LIMIT = 40 };
static const double AUTO_SEARCH_WORK = 4e9; // about a second

// Least squares' residuals are not resolved below this share of the response.
static const double RESIDUAL_ROUNDING = 1e-12;

void moments_start_at(MomentModel *moments, const double *theta) {
  Solver *solver = &moments->model.solver;
  vector_copy(padded(solver->size), theta, solver->theta);
  solver_refresh(solver);
}

VECTORISED static void start_at_least_squares(MomentModel *moments) {
  const Solver *solver = &moments->model.solver;
  const double *anchor = moments->anchor;
  double *theta = solver->theta, *gradient = solver->gradient;
  FOR_PADDED(j, solver->size, theta[j] = anchor[j]; gradient[j] = 0)
}

bool moments_descend(Runtime *rt, MomentModel *moments) {
  int sweeps = moments->model.settings->solver.max_iter;
  return solver_minimise(rt, &moments->model.solver, &sweeps);
}

VECTORISED double moments_mean_rss(const MomentModel *moments) {
  const Solver *solver = &moments->model.solver;
  const double *theta = solver->theta, *gradient = solver->gradient, *linear = solver->linear;
  const double *anchor = moments->anchor, pull = moments->has_least_squares ? 0 : 1;
  double sum[LANES] = {0};
  FOR_PADDED(j, solver->size,
             sum[lane_] += (theta[j] - anchor[j]) * (gradient[j] + pull * linear[j]))
  return larger(moments->anchor_rss - lanes_sum(sum), 0);
}

static bool solve_locally(Runtime *rt, MomentModel *moments) {
  const Model *model = &moments->model;
  // A convex Curve has one minimum, and the last one is the nearer start.
  const bool convex =
      model->settings->penalty.kind->curve && model->solver.shrinkage.penalty.concavity == 0;
  if (model->settings->solver.from_least_squares && !convex)
    start_at_least_squares(moments);
  return moments_descend(rt, moments);
}

static bool solve_by_lqa(Runtime *rt, MomentModel *moments) {
  Model *model = &moments->model;
  const Inverse *full = &moments->full_inverse;
  double *error = model->solver.product;
  for (int j = 0; j < model->solver.size; j++)
    error[j] = model->sigma * sqrt(full->matrix[j + j * full->stride] / model->n);
  start_at_least_squares(moments);
  return solver_lqa(rt, &model->solver, error, model->y_scale, model->settings->solver.tol,
                    model->settings->solver.max_iter);
}

static void solve(Model *model, Runtime *rt, double lambda, Point *point) {
  MomentModel *moments = (MomentModel *)model;
  const SolverKind kind = moments->solver_kind;
  const bool searching = kind == SOLVER_AUTO || kind == SOLVER_GLOBAL;
  bool converged = true;
  model_set_lambda(model, lambda);
  if (lambda == 0 && moments->has_least_squares && !model->settings->penalty.lower) {
    moments_start_at(moments, moments->anchor);
    if (point && searching) {
      point->certified = true;
      point->gap = 0;
    }
  } else if (searching) {
    converged = moments_solve_globally(rt, moments, point);
  } else {
    converged = kind == SOLVER_LQA ? solve_by_lqa(rt, moments) : solve_locally(rt, moments);
  }
  if (!point)
    return;
  point->status = converged ? POINT_CONVERGED : POINT_MAX_ITER;
  point->deviance = moments_mean_rss(moments);
  point->objective = 0.5 * point->deviance;
}

static double restart(Model *model, Runtime *rt) {
  MomentModel *moments = (MomentModel *)model;
  Solver *solver = &model->solver;
  const FitSettings *settings = model->settings;
  schedule_reset(&solver->schedule);
  if (settings->solver.from_least_squares && settings->lambda.kind != LAMBDA_PATH &&
      moments->regular && !moments->search) {
    start_at_least_squares(moments);
    inverse_copy(&moments->full_inverse, &solver->inverse);
    return LAMBDA_UNBOUNDED; // nothing starts from zero, so lambda_max is not needed
  }
  vector_zero(padded(solver->size), solver->theta);
  vector_copy(padded(solver->size), solver->linear, solver->gradient);
  if (settings_follow_path(settings))
    solver_visit_steepest(rt, solver);
  solver_forget(solver);
  model_set_lambda(model, LAMBDA_UNBOUNDED);
  if (model->free_count > 0)
    moments_descend(rt, moments);
  if (moments->search)
    vector_copy(padded(solver->size), solver->theta, moments->followed);
  double lambda_max = 0;
  for (int k = 0; k < solver_units(solver); k++) {
    const int j = solver_unit(solver, k).first;
    lambda_max = larger(lambda_max, model_entry_lambda(model, solver_pull(solver, k),
                                                       solver->norm[j], model->factor[j]));
  }
  return lambda_max;
}

static void resume(Model *model, Runtime *rt, const Coefficients *coefficients) {
  (void)rt;
  double *theta = ((MomentModel *)model)->followed;
  for (int at = 0, k = 0; at < model->solver.size; at++) {
    const int j = model->order[at];
    const bool nonzero = k < coefficients->count && coefficients->column[k] == model->column[j];
    theta[j] = nonzero ? coefficients->value[k++] / model->unit[model->column[j]] : 0;
  }
  moments_start_at((MomentModel *)model, theta);
}

const MomentModel *moments_of_model(const Model *model) {
  return model->solve == solve ? (const MomentModel *)model : NULL;
}

bool settings_search(const FitSettings *settings, int size) {
  return settings->solver.kind == SOLVER_GLOBAL ||
         (settings->solver.kind == SOLVER_AUTO && size <= AUTO_SEARCH_LIMIT);
}

static void lay_out_groups(Runtime *rt, Model *model) {
  Shrinkage *shrinkage = &model->solver.shrinkage;
  for (int first = 0, size; first < model->solver.size; first += size) {
    size = group_size_at(model->settings, model->solver.size - first, model->column + first);
    Metric *metric = NULL;
    if (settings_group(model->settings, model->column[first]) > 0) {
      metric = RESERVE(rt, Metric, 1);
      *metric =
          (Metric){.size = size, .copies = 1, .root = RESERVE(rt, double, (ptrdiff_t)size *size)};
    }
    shrinkage->groups[shrinkage->group_count++] =
        (Group){first, size, metric, -INFINITY, INFINITY, 1};
  }
}

MomentModel *moment_model_new(Runtime *rt, int size, const int *column,
                              const FitSettings *settings) {
  MomentModel *moments = ALLOCATE(rt, MomentModel, 1);
  int *order = identity_order(rt, size);
  double *key = RESERVE(rt, double, size);
  for (int j = 0; j < size; j++)
    key[j] = column[j];
  if (settings->penalty.group)
    order_by(rt, size, key, order);
  Model *model = &moments->model;
  *model = (Model){.settings = settings,
                   .family = quadratic_family(),
                   .solver = solver_new(rt, size, size, settings_need_groups(settings)),
                   .column = column,
                   .order = order,
                   .candidates = size,
                   .predictors = 1,
                   .informative = 1,
                   .penalty_curvature =
                       isnan(settings->penalty.curvature) ? 1 : settings->penalty.curvature,
                   .least_dispersion = NAN,
                   .sigma = NAN,
                   .resume = resume,
                   .restart = restart,
                   .solve = solve};
  model->factor = ALLOCATE(rt, double, padded(size));
  moments->solver_kind = settings->solver.kind == SOLVER_LQA ? SOLVER_LQA : SOLVER_LOCAL;
  moments->rank = -1;
  moments->gram = ALLOCATE(rt, double, model->solver.inverse.stride *padded(size));
  moments->anchor = ALLOCATE(rt, double, padded(size));
  moments->followed = ALLOCATE(rt, double, padded(size));
  moments->best = ALLOCATE(rt, double, padded(size));
  moments->full_inverse = inverse_new(rt, size);
  if (settings_search(settings, size) && size > 0)
    moments->search = global_new(rt, size);
  model->solver.gram = moments->gram;
  solver_grow(&model->solver, size);
  if (model->solver.shrinkage.groups)
    lay_out_groups(rt, model);
  return moments;
}

void moments_standardize(MomentModel *moments, double *unit) {
  const int size = moments->model.solver.size;
  const ptrdiff_t stride = moments->model.solver.inverse.stride;
  for (int j = 0; j < size; j++)
    unit[j] = settings_scaled(moments->model.settings, moments->model.column[j])
                  ? 1 / sqrt(moments->gram[j + j * stride])
                  : 1;
  for (int k = 0; k < size; k++) {
    double *column = moments->gram + k * stride;
    const double scale = unit[k];
    SIMD for (int j = 0; j < size; j++) column[j] *= unit[j] * scale;
  }
}

bool moments_set_gram(Runtime *rt, MomentModel *moments, double n) {
  Solver *solver = &moments->model.solver;
  moments->model.n = n;
  for (int j = 0; j < solver->size; j++) {
    solver->diagonal[j] = moments->gram[j + j * solver->inverse.stride];
    solver->norm[j] = sqrt(solver->diagonal[j]);
  }
  bool regular = true;
  moments->least_eigenvalue = NAN;
  for (int k = 0; k < solver->shrinkage.group_count; k++) {
    const Group *group = solver->shrinkage.groups + k;
    const double *own = moments->gram + group->first * (solver->inverse.stride + 1);
    regular &= !group->metric || metric_set(rt, group->metric, own, solver->inverse.stride);
  }
  return regular;
}

bool moments_invert(Runtime *rt, MomentModel *moments) {
  Model *model = &moments->model;
  moments->regular = inverse_of(rt, &moments->full_inverse, moments->gram, model->solver.size);
  if (moments->search && moments->regular)
    global_set_gram(moments->search, moments->gram, moments->full_inverse.matrix,
                    moments->full_inverse.stride);
  return moments->regular;
}

void moments_set_response(MomentModel *moments, double mean_square) {
  Model *model = &moments->model;
  const FitSettings *settings = model->settings;
  model->free_count = model->restarted = 0;
  for (int j = 0; j < model->solver.size; j++)
    model->free_count += (model->factor[j] = settings_factor(settings, model->column[j])) == 0;
  for (int j = 0; j < model->solver.size && settings->penalty.lower; j++) {
    const Group own = single_group(settings, model->column[j], model->unit[model->column[j]], j);
    model->solver.lower[j] = own.lower;
    model->solver.upper[j] = own.upper;
  }
  for (int k = 0; k < model->solver.shrinkage.group_count; k++) {
    Group *group = model->solver.shrinkage.groups + k;
    const int j = group->first, column = model->column[j];
    if (!group->metric) {
      *group = single_group(settings, column, model->unit[column], j);
      group->stiffness = model->solver.diagonal[j];
    }
    for (int at = j; at < j + group->size; at++)
      model->factor[at] *= sqrt(group->size);
  }
  model->y_scale = model->gradient_scale = mean_square > 0 ? sqrt(mean_square) : 1;
  model->null_deviance = moments->anchor_rss = mean_square;
  model->deviance_noise = SQUARES_ROUNDING * mean_square;
  moments->budget = (SearchBudget){settings->solver.max_nodes, INFINITY};
  if (settings->solver.kind == SOLVER_AUTO)
    moments->budget.work = AUTO_SEARCH_WORK;
}

void moments_set_least_squares(MomentModel *moments, const double *coefficient, double mean_rss,
                               int rank) {
  Model *model = &moments->model;
  const double residual_df = model->n - rank - model->settings->intercept;
  vector_copy(padded(model->solver.size), coefficient, moments->anchor);
  moments->has_least_squares = true;
  moments->anchor_rss = mean_rss;
  moments->rank = rank;
  // Columns too collinear for a proof still gain from the second start.
  const bool searching = moments->search && rank == model->solver.size;
  if (searching)
    moments->solver_kind = model->settings->solver.kind;
  model->looks_beyond_zero = searching || model->settings->solver.from_least_squares;
  model->sigma = residual_df > 0 ? sqrt(mean_rss * model->n / residual_df) : NAN;
  model->deviance_noise = SQUARES_ROUNDING * model->y_scale *
                          larger(sqrt(mean_rss), RESIDUAL_ROUNDING * model->y_scale);
}
