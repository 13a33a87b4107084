#include "model/moments.h"

#include "runtime/order.h"

enum { AUTO_SEARCH_LIMIT = 40 };
static const double AUTO_SEARCH_WORK = 4e9; // about a second

static void start_at(Solver *solver, const double *theta) {
  vector_copy(padded(solver->size), theta, solver->theta);
  solver_refresh(solver);
}

VECTORISED static void start_at_least_squares(MomentModel *moments) {
  const Solver s = moments->model.solver;
  const double *anchor = moments->anchor;
  FOR_PADDED(j, s.size, s.theta[j] = anchor[j]; s.gradient[j] = 0)
}

static bool descend(Runtime *rt, Model *model) {
  int sweeps = model->settings->solver.max_iter;
  return solver_minimise(rt, &model->solver, &sweeps);
}

VECTORISED static double mean_rss(const MomentModel *moments) {
  const Solver s = moments->model.solver;
  const double *anchor = moments->anchor, pull = moments->has_least_squares ? 0 : 1;
  double sum[LANES] = {0};
  FOR_PADDED(j, s.size,
             sum[lane_] += (s.theta[j] - anchor[j]) * (s.gradient[j] + pull * s.linear[j]))
  return larger(moments->anchor_rss - lanes_sum(sum), 0);
}

static double objective(const MomentModel *moments) {
  const Solver *solver = &moments->model.solver;
  return 0.5 * mean_rss(moments) + shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
}

static bool solve_locally(Runtime *rt, MomentModel *moments) {
  if (moments->model.settings->solver.from_least_squares)
    start_at_least_squares(moments);
  return descend(rt, &moments->model);
}

// The path is followed on the side, so the result is never worse than SOLVER_LOCAL's.
static bool solve_globally(Runtime *rt, MomentModel *moments, Point *point) {
  Solver *solver = &moments->model.solver;
  const int width = padded(solver->size);
  start_at(solver, moments->followed);
  const bool converged = descend(rt, &moments->model);
  vector_copy(width, solver->theta, moments->followed);
  if (!point)
    return converged;
  const double followed = objective(moments);
  start_at_least_squares(moments);
  descend(rt, &moments->model);
  const bool improved = objective(moments) < followed;
  vector_copy(width, improved ? solver->theta : moments->followed, moments->best);
  if (moments->regular) {
    const Proof proof = global_minimise(rt, moments->search, moments->anchor, &solver->shrinkage,
                                        &moments->budget, moments->best);
    point->certified = proof.certified;
    point->gap = proof.gap;
  }
  start_at(solver, moments->best);
  return descend(rt, &moments->model);
}

static void solve(Model *model, Runtime *rt, double lambda, Point *point) {
  MomentModel *moments = (MomentModel *)model;
  const SolverKind kind = moments->solver_kind;
  const bool searching = kind == SOLVER_AUTO || kind == SOLVER_GLOBAL;
  bool converged = true;
  model_set_lambda(model, lambda);
  if (lambda == 0 && moments->has_least_squares) {
    start_at(&model->solver, moments->anchor);
    if (point && searching) {
      point->certified = true;
      point->gap = 0;
    }
  } else if (searching) {
    converged = solve_globally(rt, moments, point);
  } else {
    converged = kind == SOLVER_LQA ? moments_lqa(rt, moments) : solve_locally(rt, moments);
  }
  if (!point)
    return;
  point->status = converged ? POINT_CONVERGED : POINT_MAX_ITER;
  point->deviance = mean_rss(moments);
  point->objective = 0.5 * point->deviance;
}

static double restart(Model *model, Runtime *rt) {
  MomentModel *moments = (MomentModel *)model;
  Solver *solver = &model->solver;
  const FitSettings *settings = model->settings;
  if (settings->solver.from_least_squares && settings->lambda.kind != LAMBDA_PATH &&
      moments->regular && !moments->search) {
    inverse_copy(&moments->full_inverse, &solver->inverse);
    solver->debt = 0;
    return LAMBDA_UNBOUNDED; // nothing starts from zero, so lambda_max is not needed
  }
  vector_zero(padded(solver->size), solver->theta);
  vector_copy(padded(solver->size), solver->linear, solver->gradient);
  if (settings_follow_path(settings))
    solver_visit_steepest(rt, solver);
  solver_forget(solver);
  model_set_lambda(model, LAMBDA_UNBOUNDED);
  if (model->free_count > 0)
    descend(rt, model);
  if (moments->search)
    vector_copy(padded(solver->size), solver->theta, moments->followed);
  double lambda_max = 0;
  for (int j = 0; j < solver->size; j++)
    lambda_max = larger(lambda_max, model_entry_lambda(model, solver->gradient[j], solver->norm[j],
                                                       model->factor[j]));
  return lambda_max;
}

static void resume(Model *model, Runtime *rt, const Coefficients *coefficients) {
  (void)rt;
  double *theta = ((MomentModel *)model)->followed;
  for (int j = 0, k = 0; j < model->solver.size; j++) {
    const bool nonzero = k < coefficients->count && coefficients->column[k] == model->column[j];
    theta[j] = nonzero ? coefficients->value[k++] / model->unit[model->column[j]] : 0;
  }
  start_at(&model->solver, theta);
}

const MomentModel *moments_of_model(const Model *model) {
  return model->solve == solve ? (const MomentModel *)model : NULL;
}

bool settings_search(const FitSettings *settings, int size) {
  return settings->solver.kind == SOLVER_GLOBAL ||
         (settings->solver.kind == SOLVER_AUTO && size <= AUTO_SEARCH_LIMIT);
}

MomentModel *moment_model_new(Runtime *rt, int size, const int *column,
                              const FitSettings *settings) {
  MomentModel *moments = ALLOCATE(rt, MomentModel, 1);
  const int *order = identity_order(rt, size);
  Model *model = &moments->model;
  *model = (Model){.settings = settings,
                   .family = family_named("gaussian"),
                   .solver = solver_new(rt, size, size),
                   .column = column ? column : order,
                   .order = order,
                   .candidates = size,
                   .informative = 1,
                   .penalty_curvature =
                       isnan(settings->penalty.curvature) ? 1 : settings->penalty.curvature,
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
  return moments;
}

void moments_standardize(MomentModel *moments, double *unit) {
  const int size = moments->model.solver.size;
  const ptrdiff_t stride = moments->model.solver.inverse.stride;
  for (int j = 0; j < size; j++)
    unit[j] = moments->model.settings->standardize ? 1 / sqrt(moments->gram[j + j * stride]) : 1;
  for (int k = 0; k < size; k++) {
    double *column = moments->gram + k * stride;
    const double scale = unit[k];
    SIMD for (int j = 0; j < size; j++) column[j] *= unit[j] * scale;
  }
}

void moments_set_gram(MomentModel *moments, double n) {
  Solver *solver = &moments->model.solver;
  moments->model.n = n;
  for (int j = 0; j < solver->size; j++) {
    solver->diagonal[j] = moments->gram[j + j * solver->inverse.stride];
    solver->norm[j] = sqrt(solver->diagonal[j]);
  }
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
  model->y_scale = model->gradient_scale = mean_square > 0 ? sqrt(mean_square) : 1;
  model->null_deviance = moments->anchor_rss = mean_square;
  model->deviance_noise = 1e-14 * mean_square;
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
  model->deviance_noise = 1e-14 * model->y_scale * larger(sqrt(mean_rss), 1e-12 * model->y_scale);
}
