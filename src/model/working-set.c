#include "model/working-set.h"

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

// Joins the columns column[size..count) to the working set.
static void admit(Runtime *rt, WorkingSet *set, int count) {
  Model *model = &set->model;
  Solver *solver = &model->solver;
  const int known = solver->size;
  if (count == known)
    return;
  const bool outgrown = solver->gram && count > set->gram_limit;
  if (outgrown)
    solver->gram = NULL;
  solver_grow(solver, count);
  for (int j = known; j < padded(count); j++)
    model->factor[j] = set->gradient[j] = 0;
  for (int j = known; j < count; j++) {
    const int column = set->column[j];
    model->factor[j] = settings_factor(model->settings, column);
    solver->norm[j] = set->design->norm[column];
    set->screen.threshold[column] = INFINITY;
  }
  merge_order(rt, set, known, count);
  columns_dots(&set->design->columns, count - known, set->column + known, set->score,
               set->gradient + known);
  expansion_extend(rt, set, outgrown ? 0 : known);
}

// Admits the freshly scanned columns whose gradient exceeds lambda * threshold. The steepest go
// first, so that the order of the user's columns decides nothing.
static bool admit_above(Runtime *rt, WorkingSet *set, double lambda) {
  const Screen *screen = &set->screen;
  const int known = set->model.solver.size;
  int count = known;
  for (int k = 0; k < screen->fresh_count; k++) {
    const int column = screen->fresh[k];
    const double norm = set->design->norm[column], size = fabs(screen->gradient[column]);
    if (screen->threshold[column] < INFINITY &&
        size > larger(lambda * screen->threshold[column], set->model.solver.noise * norm)) {
      screen->products[column] = -size / norm;
      set->column[count++] = column;
    }
  }
  order_by(rt, count - known, screen->products, set->column + known);
  admit(rt, set, count);
  return count > known;
}

static void move_to_theta(Runtime *rt, WorkingSet *set) {
  expansion_evaluate(set);
  expansion_gradient(rt, set);
  expansion_renew(rt, set);
}

static void clear(Runtime *rt, WorkingSet *set) {
  Solver *solver = &set->model.solver;
  const Design *design = set->design;
  set->separation = SEPARATION_NONE;
  solver->size = 0;
  solver->gram = set->gram;
  for (int k = 0; k < LANES && set->gram_limit > 0; k++)
    vector_zero(LANES, set->gram + k * solver->inverse.stride);
  set->model.intercept = set->null_intercept;
  const FitSettings *settings = set->model.settings;
  for (int j = 0; j < design->columns.x.p; j++) {
    const double level = settings->penalty.alpha * settings_factor(settings, j);
    set->screen.threshold[j] = design->state[j] == COLUMN_KEPT
                                   ? level * model_entry(&set->model, design->norm[j])
                                   : INFINITY;
  }
  screen_forget(&set->screen);
  move_to_theta(rt, set);
}

static PointStatus minimise_at(Runtime *rt, WorkingSet *set, double lambda, int *sweeps) {
  model_set_lambda(&set->model, lambda);
  return expansion_minimise(rt, set, sweeps);
}

// At lambda = 0 nothing decides between aliased columns, so the later ones are left out.
static PointStatus solve_unpenalised(Runtime *rt, WorkingSet *set, int *sweeps) {
  const Design *design = set->design;
  LeastSquares fit = {0};
  if (set->model.family->quadratic)
    fit = qr_least_squares(rt, &design->columns, design->kept, design->index, design->weight,
                           design->response);
  else
    fit.aliased = design_aliased(rt, design, design->kept, design->index);
  clear(rt, set);
  int count = 0;
  for (int k = 0; k < design->kept; k++)
    if (!fit.aliased[k])
      set->column[count++] = design->index[k];
  admit(rt, set, count);
  if (fit.coefficient) {
    for (int k = 0, j = 0; k < design->kept; k++)
      if (!fit.aliased[k])
        set->model.solver.theta[j++] = fit.coefficient[k];
    expansion_evaluate(set);
    expansion_gradient(rt, set);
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
  model->curvature = vector_sum(set->loss->n, set->loss->curvature);
  point->status = status;
  point->separated = set->separation == SEPARATION_PARTIAL;
  point->deviance = mean_deviance(set);
  point->objective = set->value + set->loss->constant;
  point->kkt = fabs(set->score_sum);
}

static void resume(Model *model, Runtime *rt, const Coefficients *coefficients) {
  WorkingSet *set = (WorkingSet *)model;
  double *wanted = set->screen.products;
  int count = model->solver.size;
  vector_zero(set->design->columns.x.p, wanted);
  for (int k = 0; k < coefficients->count; k++) {
    const int column = coefficients->column[k];
    wanted[column] = -fabs(coefficients->value[k] / model->unit[column]);
    if (set->screen.threshold[column] < INFINITY)
      set->column[count++] = column;
  }
  order_by(rt, count - model->solver.size, wanted, set->column + model->solver.size);
  admit(rt, set, count);
  for (int k = 0; k < coefficients->count; k++)
    wanted[coefficients->column[k]] = coefficients->value[k];
  for (int j = 0; j < count; j++)
    model->solver.theta[j] = wanted[set->column[j]] / model->unit[set->column[j]];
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
  const double mean = model->family->quadratic ? 1 : vector_sum(set->loss->n, set->loss->curvature);
  model->penalty_curvature = isnan(given) ? larger(mean, 1e-100) : given;
}

static double restart(Model *model, Runtime *rt) {
  WorkingSet *set = (WorkingSet *)model;
  const Design *design = set->design;
  int sweeps = model->settings->solver.max_iter;
  clear(rt, set);
  set->separation = set->null_separation;
  model_set_lambda(model, LAMBDA_UNBOUNDED);
  if (model->free_count > 0 && set->separation != SEPARATION_COMPLETE) {
    for (int k = 0, count = 0; k < design->kept; k++)
      if (settings_factor(model->settings, design->index[k]) == 0)
        set->column[count++] = design->index[k];
    admit(rt, set, model->free_count);
    minimise_at(rt, set, LAMBDA_UNBOUNDED, &sweeps);
  }
  screen_scan(rt, &set->screen, set->score, 0);
  double lambda_max = 0;
  for (int k = 0; k < set->screen.fresh_count; k++) {
    const int column = set->screen.fresh[k];
    lambda_max = larger(lambda_max, model_entry_lambda(model, set->screen.gradient[column],
                                                       design->norm[column],
                                                       settings_factor(model->settings, column)));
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
  set->tangent = RESERVE(rt, double, width);
  set->center = RESERVE(rt, double, design->columns.x.p);
  set->centred = (Columns){design->columns.x, set->center, design->columns.unit};
  set->gram = RESERVE(rt, double, solver->inverse.stride *padded(set->gram_limit));
  solver->rows.columns = &set->centred;
  solver->rows.index = set->column;
  solver->rows.weight = set->curvature;
}

Model *working_set_model(Runtime *rt, const Design *design, const FitSettings *settings) {
  const Data *data = design->data;
  const bool scaled = data->family->has_scale;
  WorkingSet *set = ALLOCATE(rt, WorkingSet, 1);
  set->design = design;
  set->loss = loss_new(rt, data, design->response, design->weight, design->count);
  set->offset = scaled ? NULL : data->offset;
  set->deviance_scale = data->trials > 0 && data->count == 0 ? data->trials / design->n : 1;
  set->screen = screen_new(rt, design);
  set->column = RESERVE(rt, int, design->kept);
  set->order = RESERVE(rt, int, design->kept);
  set->gram_limit = smaller_int(design_gram_limit(design), design->kept);
  const double y_scale = design->y_scale > 0 ? design->y_scale : 1;
  Model *model = &set->model;
  *model = (Model){.settings = settings,
                   .family = data->family,
                   .solver = solver_new(rt, design->kept, set->gram_limit),
                   .column = set->column,
                   .order = set->order,
                   .center = design->columns.center,
                   .unit = design->columns.unit,
                   .n = design->count,
                   .informative = set->loss->informative,
                   .candidates = design->kept,
                   .y_center = design->y_center,
                   .y_scale = y_scale,
                   .gradient_scale = y_scale * set->loss->gradient_scale,
                   .sigma = NAN,
                   .deviance_noise = scaled ? 1e-14 * design->y_scale * design->y_scale : 0,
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
