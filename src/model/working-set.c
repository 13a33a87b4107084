#include "model/working-set.h"

#include "model/descent.h"
#include "model/expansion.h"
#include "model/groups.h"
#include "model/members.h"

// Where a penalty holds back a fit that would separate, the scores shrink with the loss, and so
// does their rounding; but to no less than this share.
static const double LEAST_NOISE_SHARE = 0.02;

static PointStatus minimise_at(Runtime *rt, WorkingSet *set, double lambda, int *sweeps) {
  model_set_lambda(&set->model, lambda);
  if (set->model.family->can_separate && lambda > 0 && lambda < LAMBDA_UNBOUNDED &&
      set->value < set->null_loss)
    set->model.solver.noise *= larger(set->value / set->null_loss, LEAST_NOISE_SHARE);
  return descent_minimise(rt, set, sweeps);
}

// At lambda = 0 nothing decides between aliased columns, so the later ones are left out; except
// under bounds, where a later one may reach what an earlier one cannot.
static PointStatus solve_unpenalised(Runtime *rt, WorkingSet *set, int *sweeps) {
  const Design *design = set->design;
  LeastSquares fit = {0};
  if (design->settings->penalty.lower || design->base)
    fit.aliased = ALLOCATE(rt, bool, design->kept);
  else if (set->model.family->quadratic)
    fit = qr_least_squares(rt, &design->columns, design->kept, design->index, design->weight,
                           design->response);
  else
    fit.aliased = design_aliased(rt, design, design->kept, design->index);
  bool *wanted = RESERVE(rt, bool, design->kept);
  for (int k = 0; k < design->kept; k++)
    wanted[k] = !fit.aliased[k];
  members_clear(rt, set);
  members_admit_singly(rt, set, wanted);
  if (fit.coefficient) {
    for (int k = 0, j = 0; k < design->kept; k++)
      if (!fit.aliased[k])
        set->model.solver.theta[j++] = fit.coefficient[k];
    expansion_evaluate(rt, set, NULL);
  }
  return minimise_at(rt, set, 0, sweeps);
}

// For Cox, as is usual, -2 log partial likelihood.
static double mean_deviance(const WorkingSet *set) {
  const double half =
      set->model.family->has_baseline ? set->value + set->loss->constant : set->value;
  return 2 * larger(half, 0);
}

// From this many on, sweeps cost more than the passes over the rows that may spare some.
enum { MANY_SWEEPS = 15 };

// A step in lambda to under this ratio brings many columns of a wide matrix close to entering.
static const double LONG_STEP = 0.9;

// A convex fit is nearly linear in lambda, or under a likelihood in its logarithm. Going on in a
// straight line spares sweeps, and shows which columns will really be needed.
static bool worth_extrapolating(const WorkingSet *set, double from, double to) {
  const Model *model = &set->model;
  const bool crowded = to < LONG_STEP * from && model->candidates > model->n;
  return USES(EXTRAPOLATION) && model_is_convex(model, to) && to < from &&
         (crowded || (set->sweeps_used >= MANY_SWEEPS && USES(SWEEP_EXTRAPOLATION))) &&
         set->separation == SEPARATION_NONE;
}

// Says whether it tried.
static bool extrapolate(Runtime *rt, WorkingSet *set, double lambda) {
  Model *model = &set->model;
  const double *theta = model->solver.theta, last = set->lambda, earlier = set->earlier.lambda;
  const bool worth = last < earlier && worth_extrapolating(set, last, lambda);
  const double share = !worth                        ? 0
                       : model->family->can_separate ? log(lambda / last) / log(last / earlier)
                                                     : (lambda - last) / (last - earlier);
  const double intercept_change = share * (model->intercept - set->earlier.intercept);
  for (int j = 0; j < model->solver.size && worth; j++)
    set->tangent[j] = share * (theta[j] - set->earlier.theta[j]);
  vector_copy(model->solver.size, theta, set->earlier.theta);
  set->earlier.intercept = model->intercept;
  set->earlier.lambda = last;
  set->lambda = lambda;
  if (worth) {
    model_set_lambda(model, lambda);
    descent_try(rt, set, set->tangent, intercept_change);
  }
  return worth;
}

// A scan looks ahead to the next lambda, which is taken to fall as the last did, but no further.
static const double LEAST_RATIO = 0.85;

static PointStatus solve_penalised(Runtime *rt, WorkingSet *set, double lambda, int *sweeps) {
  Model *model = &set->model;
  if (extrapolate(rt, set, lambda))
    members_scan(rt, set, lambda);
  members_review(rt, set, lambda);
  const double last = set->earlier.lambda;
  const bool looks_ahead = last > lambda && !worth_extrapolating(set, last, lambda);
  const double ratio = looks_ahead ? larger(lambda / last, LEAST_RATIO) : 1;
  for (;;) {
    const PointStatus status = minimise_at(rt, set, lambda, sweeps);
    if (status == POINT_SATURATED || model->solver.size == model->candidates)
      return status;
    members_scan(rt, set, ratio * lambda);
    if (!members_admit_above(rt, set, lambda))
      return status;
  }
}

static void solve(Model *model, Runtime *rt, double lambda, Point *point) {
  WorkingSet *set = (WorkingSet *)model;
  if (set->separation == SEPARATION_COMPLETE)
    return;
  int sweeps = model->settings->solver.max_iter;
  const PointStatus status =
      lambda == 0 ? solve_unpenalised(rt, set, &sweeps) : solve_penalised(rt, set, lambda, &sweeps);
  set->sweeps_used = model->settings->solver.max_iter - sweeps;
  if (!point || status == POINT_SATURATED)
    return;
  vector_copy(padded(model->solver.size), set->gradient, model->solver.gradient);
  model->curvature = loss_mean_curvature(set->loss);
  point->status = status;
  point->separated = set->separation == SEPARATION_PARTIAL;
  point->deviance = mean_deviance(set);
  point->objective = set->value + set->loss->constant;
  point->kkt = fabs(set->score_sum);
}

static void resume(Model *model, Runtime *rt, const Coefficients *coefficients) {
  WorkingSet *set = (WorkingSet *)model;
  double *wanted = set->screen.products;
  int count = 0;
  vector_zero(set->design->columns.x.p, wanted);
  for (int k = 0; k < coefficients->count; k++) {
    const int column = coefficients->column[k];
    wanted[column] = -fabs(coefficients->value[k] / model->unit[column]);
    if (set->screen.threshold[column] < INFINITY)
      set->leaders[count++] = column;
  }
  members_admit_leaders(rt, set, count, wanted);
  for (int k = 0; k < coefficients->count; k++)
    wanted[coefficients->column[k]] = coefficients->value[k];
  double moved = 0;
  for (int k = 0; k < model->solver.size; k++) { // undoes model_coefficients()
    const int j = model->order[k], column = set->column[j];
    model->solver.theta[j] =
        wanted[column] / model->unit[column] + (j < model->intercepts ? moved : 0);
    moved = j < model->intercepts ? 0 : moved + wanted[column] * model->center[column];
  }
  if (model->settings->intercept)
    model->intercept = coefficients_at_center(coefficients, model->center) - model->y_center;
  set->screen.fresh_count = 0;
  expansion_evaluate(rt, set, NULL);
  expansion_renew(rt, set);
}

// With an intercept and an offset alone.
static void fit_null_model(Runtime *rt, WorkingSet *set) {
  Model *model = &set->model;
  int sweeps = model->settings->solver.max_iter;
  model->solver.shrinkage.penalty = penalty_lasso();
  set->null_loss = 1;
  set->null_intercept = model->settings->intercept ? set->loss->start : 0;
  members_clear(rt, set);
  minimise_at(rt, set, LAMBDA_UNBOUNDED, &sweeps);
  set->null_separation = set->separation;
  set->null_loss = set->value;
  set->null_intercept = model->intercept;
  model->null_deviance = mean_deviance(set);
  const double given = model->settings->penalty.curvature;
  const double mean = model->family->has_scale ? 1 : loss_mean_curvature(set->loss);
  model->penalty_curvature = isnan(given) ? larger(mean, LEAST_CURVATURE) : given;
}

static double restart(Model *model, Runtime *rt) {
  WorkingSet *set = (WorkingSet *)model;
  const Design *design = set->design;
  int sweeps = model->settings->solver.max_iter;
  members_clear(rt, set);
  set->separation = set->null_separation;
  model_set_lambda(model, LAMBDA_UNBOUNDED);
  if (model->free_count > 0 && set->separation != SEPARATION_COMPLETE) {
    bool *unpenalised = RESERVE(rt, bool, design->kept);
    for (int k = 0; k < design->kept; k++)
      unpenalised[k] = settings_factor(model->settings, design->index[k]) == 0;
    members_admit_singly(rt, set, unpenalised);
    minimise_at(rt, set, LAMBDA_UNBOUNDED, &sweeps);
  }
  screen_scan(rt, &set->screen, set->score, 0);
  return members_entry_lambda(set);
}

static void allocate_expansion(Runtime *rt, WorkingSet *set) {
  const Design *design = set->design;
  const int n = design->columns.x.n, width = padded(design->kept);
  Solver *solver = &set->model.solver;
  double **const by_row[] = {
      &set->eta,       &set->previous_eta,     &set->score,
      &set->curvature, &solver->rows.residual, &solver->rows.earlier_residual};
  for (size_t k = 0; k < sizeof by_row / sizeof *by_row; k++)
    *by_row[k] = RESERVE(rt, double, n);
  set->gradient = RESERVE(rt, double, width);
  set->previous_theta = RESERVE(rt, double, width);
  set->previous_gradient = RESERVE(rt, double, width);
  set->secants = secants_new(rt, set->model.family->quadratic ? 0 : set->gram_room);
  set->earlier.theta = RESERVE(rt, double, width);
  set->tangent = RESERVE(rt, double, width);
  set->center = RESERVE(rt, double, design->columns.x.p);
  set->centred = (Columns){design->columns.x, set->center, design->columns.unit};
  set->gram = RESERVE(rt, double, solver->inverse.stride *padded(set->gram_room));
  solver->rows.columns = &set->centred;
  solver->provisional = !set->model.family->quadratic;
  solver->rows.centred = design->centred;
  solver->rows.index = set->column;
  solver->rows.weight = set->curvature;
  solver->rows.most_gathered = design_gram_room(design);
  if (design_has_kernel(design))
    solver->rows.kernel = kernel_new(rt, n, design->kept);
  if (design_has_factor(design) && USES(ARROW))
    solver->rows.arrow = arrow_new(rt, design->kept, smaller_int(design->kept, FEW_COLUMNS));
  if (set->loss->couple)
    solver->rows.coupled =
        coupled_new(rt, &design->columns, set->column, set->model.predictors,
                    (Weighting){NULL, set->loss->apply, set->loss}, set->loss->couple);
}

// Whether the independent observations differ in weight by more than rounding.
static bool is_uneven(const Design *design) {
  const Data *data = design->data;
  double least = INFINITY, most = 0;
  for (int i = 0; data->weights && i < data->x.n; i++)
    if (design->weight[i] > 0) {
      const double own = design->weight[i] / (data->copies ? data->copies[i] : 1);
      least = smaller(least, own);
      most = larger(most, own);
    }
  return most > (1 + 1e-9) * least;
}

static bool has_trials(const Data *data) {
  for (int i = 0; data->copies && i < data->x.n; i++)
    if (data->copies[i] > data_repeats(data, i))
      return true;
  return false;
}

// Independent trials vary as the model says, or more if they are unevenly weighted or alike within
// a row. Amounts may vary by as little as their rounding.
static double least_dispersion(const Design *design, const Loss *loss) {
  if (design->data->family->has_scale)
    return NAN;
  if (loss->is_amount && !design->data->tabulated)
    return has_trials(design->data) ? 1 : 1e-12 * loss->gradient_scale;
  return is_uneven(design) ? 1 : NAN;
}

Model *working_set_model(Runtime *rt, const Design *design) {
  const FitSettings *settings = design->settings;
  const Data *data = design->data;
  const bool scaled = data->family->has_scale;
  WorkingSet *set = ALLOCATE(rt, WorkingSet, 1);
  set->design = design;
  set->loss = loss_new(rt, data, design->response, design->weight, design->count);
  set->offset = scaled ? NULL : data->offset;
  set->screen = screen_new(rt, design);
  set->column = RESERVE(rt, int, design->kept);
  set->leaders = RESERVE(rt, int, design->kept);
  set->order = RESERVE(rt, int, design->kept);
  set->gram_limit = smaller_int(design_gram_limit(design), design->kept);
  // Groups and kernels build what their Newton steps need as they go.
  const bool grouped = design->groups || settings_need_groups(settings);
  set->gram_room = grouped || design_has_kernel(design)
                       ? set->gram_limit
                       : smaller_int(design_gram_room(design), design->kept);
  const double y_scale = design->y_scale > 0 ? design->y_scale : 1;
  Model *model = &set->model;
  *model = (Model){.settings = settings,
                   .family = data->family,
                   .design = design,
                   .solver = solver_new(rt, design->kept, set->gram_room, grouped),
                   .column = set->column,
                   .order = set->order,
                   .center = design->columns.center,
                   .unit = design->columns.unit,
                   .n = design->count,
                   .informative = set->loss->informative,
                   .predictors = data_predictors(data),
                   .intercepts = design->intercepts,
                   .candidates = design->kept,
                   .y_center = design->y_center,
                   .y_scale = data->family->quadratic ? y_scale : sqrt(set->loss->dispersion),
                   .dispersion = data->family->quadratic ? 0 : set->loss->dispersion,
                   .least_dispersion = least_dispersion(design, set->loss),
                   .gradient_scale = y_scale * set->loss->gradient_scale,
                   .sigma = NAN,
                   .deviance_noise = data->family->quadratic
                                         ? SQUARES_ROUNDING * design->y_scale * design->y_scale
                                         : 0,
                   .restart = restart,
                   .resume = resume,
                   .solve = solve};
  model->factor = RESERVE(rt, double, padded(design->kept));
  for (int k = 0; k < design->kept; k++)
    model->free_count += settings_factor(settings, design->index[k]) == 0;
  allocate_expansion(rt, set);
  model->eta = set->eta;
  model->score = set->score;
  model->loss = set->loss;
  fit_null_model(rt, set);
  return model;
}
