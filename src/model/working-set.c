#include "model/working-set.h"

#include "model/groups.h"
#include "runtime/order.h"

// Columns whose gradient was within this share of lambda at the last one are likely to be needed,
// and cost little now; without a Gram matrix to extend, almost nothing.
static const double CLOSE = 0.97, CLOSE_WITHOUT_GRAM = 0.85;

// Keeps `order` sorted by column, as the coordinates from `known` on are added.
static void merge_order(Runtime *rt, WorkingSet *set, int known, int count) {
  const ArenaMark mark = arena_mark(rt);
  const int *column = set->column + known;
  double *key = RESERVE(rt, double, count - known);
  int *fresh = identity_order(rt, count - known);
  for (int k = 0; k < count - known; k++)
    key[k] = column[k];
  order_by(rt, count - known, key, fresh);
  for (int old = known - 1, k = count - known - 1, at = count - 1; k >= 0; at--)
    set->order[at] = old >= 0 && set->column[set->order[old]] > column[fresh[k]]
                         ? set->order[old--]
                         : known + fresh[k--];
  arena_release(rt, mark);
}

// The group that starts at this column. At lambda = 0 nothing is `grouped`.
static Group group_at(const WorkingSet *set, int column, int first, bool grouped) {
  const Design *design = set->design;
  Group group = single_group(design->settings, column, design->columns.unit[column], first);
  if (grouped && design->groups) {
    group.size = design_group_size(design, column);
    group.metric = design->groups[column].metric;
  }
  return group;
}

static double level_factor(const Design *design, int column) {
  return settings_factor(design->settings, column) * sqrt(design_group_size(design, column));
}

// Joins the columns column[size..count) to the working set.
static void admit(Runtime *rt, WorkingSet *set, int count, bool grouped) {
  Model *model = &set->model;
  Solver *solver = &model->solver;
  Shrinkage *shrinkage = &solver->shrinkage;
  const int known = solver->size;
  if (count == known)
    return;
  const bool outgrown = solver->gram && count > set->gram_limit;
  if (outgrown)
    solver->gram = NULL;
  solver_grow(solver, count);
  for (int j = known; j < padded(count); j++)
    model->factor[j] = set->gradient[j] = 0;
  for (int j = known; j < count;) {
    const Group group = group_at(set, set->column[j], j, grouped);
    if (shrinkage->groups)
      shrinkage->groups[shrinkage->group_count++] = group;
    for (; j < group.first + group.size; j++) {
      model->factor[j] = level_factor(set->design, set->column[group.first]);
      solver->norm[j] = set->design->norm[set->column[j]];
      set->screen.threshold[set->column[j]] = INFINITY;
    }
  }
  merge_order(rt, set, known, count);
  columns_dots(&set->design->columns, count - known, set->column + known, set->score,
               set->gradient + known);
  expansion_extend(rt, set, outgrown ? 0 : known);
}

// Admits the groups of the first `count` columns in `leaders`, by increasing key[column].
static void admit_leaders(Runtime *rt, WorkingSet *set, int count, const double *key) {
  const int known = set->model.solver.size;
  if (count > 1)
    order_by(rt, count, key, set->leaders);
  admit(rt, set, known + design_members(set->design, count, set->leaders, set->column + known),
        true);
}

// How hard the last scan's gradient pulls this column's group away from zero.
static double scanned_pull(const WorkingSet *set, int column) {
  const Group own = group_at(set, column, 0, false);
  return group_pull(&own, set->screen.gradient + column, &(double){0});
}

// Admits the freshly scanned columns whose pull exceeds lambda * threshold. The steepest go first,
// so that the order of the user's columns decides nothing.
static bool admit_above(Runtime *rt, WorkingSet *set, double lambda) {
  const Screen *screen = &set->screen;
  int count = 0;
  for (int k = 0; k < screen->fresh_count; k++) {
    const int column = screen->fresh[k];
    const double norm = set->design->norm[column], size = fabs(screen->gradient[column]);
    if (size > lambda * screen->threshold[column] && size > set->model.solver.noise * norm &&
        scanned_pull(set, column) > 0) {
      screen->products[column] = -size / norm;
      set->leaders[count++] = column;
    }
  }
  admit_leaders(rt, set, count, screen->products);
  return count > 0;
}

// Admits, as they come, the kept columns that are not yet in and that `wanted` marks.
static void admit_singly(Runtime *rt, WorkingSet *set, const bool *wanted) {
  int count = set->model.solver.size;
  for (int k = set->design->intercepts; k < set->design->kept; k++)
    if (wanted[k])
      set->column[count++] = set->design->index[k];
  admit(rt, set, count, false);
}

static void move_to_theta(Runtime *rt, WorkingSet *set) {
  expansion_evaluate(rt, set);
  expansion_renew(rt, set);
}

static void clear(Runtime *rt, WorkingSet *set) {
  Solver *solver = &set->model.solver;
  const Design *design = set->design;
  set->separation = SEPARATION_NONE;
  solver->size = solver->shrinkage.group_count = 0;
  solver->gram = set->gram;
  for (int k = 0; k < LANES && set->gram_limit > 0; k++)
    vector_zero(LANES, set->gram + k * solver->inverse.stride);
  set->model.intercept = set->null_intercept;
  for (int j = 0; j < design->columns.x.p; j++)
    set->screen.threshold[j] = INFINITY;
  for (int k = 0; k < design->kept; k += design_group_size(design, design->index[k])) {
    const int j = design->index[k];
    set->screen.threshold[j] = design->settings->penalty.alpha * level_factor(design, j) *
                               model_entry(&set->model, design->norm[j]);
  }
  screen_forget(&set->screen);
  move_to_theta(rt, set);
  memcpy(set->column, design->index, (size_t)design->intercepts * sizeof(int));
  admit(rt, set, design->intercepts, false);
}

static PointStatus minimise_at(Runtime *rt, WorkingSet *set, double lambda, int *sweeps) {
  model_set_lambda(&set->model, lambda);
  return expansion_minimise(rt, set, sweeps);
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
  clear(rt, set);
  admit_singly(rt, set, wanted);
  if (fit.coefficient) {
    for (int k = 0, j = 0; k < design->kept; k++)
      if (!fit.aliased[k])
        set->model.solver.theta[j++] = fit.coefficient[k];
    expansion_evaluate(rt, set);
  }
  return minimise_at(rt, set, 0, sweeps);
}

// For Cox, as is usual, -2 log partial likelihood.
static double mean_deviance(const WorkingSet *set) {
  const double half =
      set->model.family->has_baseline ? set->value + set->loss->constant : set->value;
  return 2 * larger(half, 0) * set->deviance_scale;
}

static PointStatus solve_penalised(Runtime *rt, WorkingSet *set, double lambda, int *sweeps) {
  const Model *model = &set->model;
  PointStatus status;
  admit_above(rt, set, (model->solver.gram ? CLOSE : CLOSE_WITHOUT_GRAM) * lambda);
  do {
    status = minimise_at(rt, set, lambda, sweeps);
    if (status == POINT_SATURATED || model->solver.size == model->candidates)
      break;
    screen_scan(rt, &set->screen, set->score, lambda);
  } while (admit_above(rt, set, lambda));
  return status;
}

static void solve(Model *model, Runtime *rt, double lambda, Point *point) {
  WorkingSet *set = (WorkingSet *)model;
  if (set->separation == SEPARATION_COMPLETE)
    return;
  int sweeps = model->settings->solver.max_iter;
  const PointStatus status =
      lambda == 0 ? solve_unpenalised(rt, set, &sweeps) : solve_penalised(rt, set, lambda, &sweeps);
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
  admit_leaders(rt, set, count, wanted);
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
  move_to_theta(rt, set);
}

// With an intercept and an offset alone.
static void fit_null_model(Runtime *rt, WorkingSet *set) {
  Model *model = &set->model;
  int sweeps = model->settings->solver.max_iter;
  model->solver.shrinkage.penalty = penalty_lasso();
  set->null_loss = 1;
  set->null_intercept = model->settings->intercept ? set->loss->start : 0;
  clear(rt, set);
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
  clear(rt, set);
  set->separation = set->null_separation;
  model_set_lambda(model, LAMBDA_UNBOUNDED);
  if (model->free_count > 0 && set->separation != SEPARATION_COMPLETE) {
    bool *unpenalised = RESERVE(rt, bool, design->kept);
    for (int k = 0; k < design->kept; k++)
      unpenalised[k] = settings_factor(model->settings, design->index[k]) == 0;
    admit_singly(rt, set, unpenalised);
    minimise_at(rt, set, LAMBDA_UNBOUNDED, &sweeps);
  }
  screen_scan(rt, &set->screen, set->score, 0);
  double lambda_max = 0;
  for (int k = 0; k < set->screen.fresh_count; k++) {
    const int column = set->screen.fresh[k];
    lambda_max =
        larger(lambda_max, model_entry_lambda(model, scanned_pull(set, column),
                                              design->norm[column], level_factor(design, column)));
  }
  return lambda_max;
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
  set->anderson = anderson_new(rt, width + 1);
  set->tangent = RESERVE(rt, double, width);
  set->center = RESERVE(rt, double, design->columns.x.p);
  set->centred = (Columns){design->columns.x, set->center, design->columns.unit};
  set->gram = RESERVE(rt, double, solver->inverse.stride *padded(set->gram_limit));
  solver->rows.columns = &set->centred;
  solver->rows.index = set->column;
  solver->rows.weight = set->curvature;
}

Model *working_set_model(Runtime *rt, const Design *design) {
  const FitSettings *settings = design->settings;
  const Data *data = design->data;
  const bool scaled = data->family->has_scale;
  WorkingSet *set = ALLOCATE(rt, WorkingSet, 1);
  set->design = design;
  set->loss = loss_new(rt, data, design->response, design->weight, design->count);
  set->offset = scaled ? NULL : data->offset;
  set->deviance_scale = data->trials > 0 && data->count == 0 ? data->trials / design->n : 1;
  set->screen = screen_new(rt, design);
  set->column = RESERVE(rt, int, design->kept);
  set->leaders = RESERVE(rt, int, design->kept);
  set->order = RESERVE(rt, int, design->kept);
  set->gram_limit = smaller_int(design_gram_limit(design), design->kept);
  const double y_scale = design->y_scale > 0 ? design->y_scale : 1;
  Model *model = &set->model;
  *model = (Model){.settings = settings,
                   .family = data->family,
                   .solver = solver_new(rt, design->kept, set->gram_limit,
                                        design->groups || settings_need_groups(settings)),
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
  fit_null_model(rt, set);
  return model;
}
