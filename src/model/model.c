#include "model/model.h"

// The solver stops inside the promised tolerance, and at half the promised floor of rounding, so
// that the promises survive being checked in other arithmetic.
static const double TOLERANCE_SHARE = 0.9, GRADIENT_ROUNDING = 0.5e-12;

// lambda_max is raised by this share, so that rounding lets no coefficient in there.
static const double ABOVE_ENTRY = 1e-9;

VECTORISED void model_set_lambda(Model *model, double lambda) {
  Solver *solver = &model->solver;
  const FitSettings *settings = model->settings;
  const bool unbounded = lambda >= LAMBDA_UNBOUNDED;
  const double level = unbounded ? lambda : settings->penalty.alpha * lambda;
  const double ridge = unbounded ? 0 : model_ridge(model, lambda);
  const double *factor = model->factor;
  const Shrinkage shrinkage = solver->shrinkage;
  FOR_PADDED(j, solver->size, shrinkage.level[j] = smaller(level * factor[j], LAMBDA_UNBOUNDED);
             shrinkage.ridge[j] = ridge * factor[j])
  solver->ridge_unit = ridge;
  solver->noise = GRADIENT_ROUNDING * model->gradient_scale;
  solver->tolerance =
      unbounded ? 0
                : TOLERANCE_SHARE * settings->solver.tol * smaller(lambda, model->gradient_scale);
}

double model_entry_lambda(const Model *model, double pull, double norm, double factor) {
  const Solver *solver = &model->solver;
  if (factor == 0 || pull <= solver->noise * norm)
    return 0;
  const double alpha = larger(model->settings->penalty.alpha, LEAST_ALPHA);
  return (1 + ABOVE_ENTRY) * pull / (alpha * factor * model_entry(model, norm));
}

double model_restart(Runtime *rt, Model *model, int a_index) {
  const PenaltySettings *penalty = &model->settings->penalty;
  if (model->restarted != a_index + 1) {
    model->solver.shrinkage.penalty =
        penalty_make(penalty->kind, penalty->a[a_index], model->penalty_curvature);
    model->lambda_max = model->restart(model, rt);
    model->restarted = a_index + 1;
  }
  return model->lambda_max;
}

void model_solve(Runtime *rt, Model *model, double lambda, Point *point) {
  model->restarted = 0;
  model->solve(model, rt, lambda, point);
}

int model_nonzero(const Model *model) {
  int count = model->intercepts;
  for (int j = count; j < model->solver.size; j++)
    count += model->solver.theta[j] != 0;
  return count;
}

// A coefficient at its bound is that bound exactly, whatever the rounding of the two scalings.
INLINE double on_user_scale(const Model *model, int column, double theta) {
  const PenaltySettings *penalty = &model->settings->penalty;
  const double unit = model->unit[column];
  if (!penalty->lower)
    return theta * unit;
  const double bound = theta > 0 ? penalty->upper[column] : penalty->lower[column];
  return theta == bound / unit || fabs(theta * unit) > fabs(bound) ? bound : theta * unit;
}

Coefficients model_coefficients(Runtime *rt, const Model *model, int count) {
  const double *theta = model->solver.theta;
  int *column = RESERVE(rt, int, count + 1);
  double *value = RESERVE(rt, double, count + 1), moved = 0;
  for (int k = 0, next = 0; k < model->solver.size; k++) {
    const int j = model->order[k], at = column[next] = model->column[j];
    value[next] = on_user_scale(model, at, theta[j]);
    moved += value[next] * model->center[at];
    if (j < model->intercepts) { // the last of its block's columns
      value[next] -= moved;
      moved = 0;
    }
    next += theta[j] != 0 || j < model->intercepts;
  }
  const double intercept =
      model->settings->intercept ? model->y_center + model->intercept - moved : 0;
  return (Coefficients){count, column, value, intercept};
}

double coefficients_at_center(const Coefficients *coefficients, const double *center) {
  double eta = coefficients->intercept;
  for (int k = 0; k < coefficients->count; k++)
    eta += coefficients->value[k] * center[coefficients->column[k]];
  return eta;
}

void coefficients_predict(const Coefficients *coefficients, const Columns *columns,
                          const double *offset, double *eta) {
  columns_combine(columns, coefficients->count, coefficients->column, coefficients->value,
                  coefficients_at_center(coefficients, columns->center), eta);
  if (offset)
    vector_add(columns->x.n, 1, offset, eta);
}
