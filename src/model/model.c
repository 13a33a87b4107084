#include "model/model.h"

VECTORISED void model_set_lambda(Model *model, double lambda) {
  Solver *solver = &model->solver;
  const FitSettings *settings = model->settings;
  const bool unbounded = lambda >= LAMBDA_UNBOUNDED;
  const double level = unbounded ? lambda : settings->alpha * lambda;
  const double ridge = unbounded ? 0 : (1 - settings->alpha) * lambda / model->y_scale;
  const double *factor = model->factor;
  const Shrinkage shrinkage = solver->shrinkage;
  FOR_PADDED(j, solver->size, shrinkage.level[j] = smaller(level * factor[j], LAMBDA_UNBOUNDED);
             shrinkage.ridge[j] = ridge * factor[j])
  // Half of what is promised, so that the promise survives being checked in other arithmetic.
  solver->noise = 0.5e-12 * model->gradient_scale;
  solver->tolerance = unbounded ? 0 : 0.5 * settings->tol * smaller(lambda, model->gradient_scale);
}

double model_entry_lambda(const Model *model, double gradient, double norm, double factor) {
  const Solver *solver = &model->solver;
  if (factor == 0 || fabs(gradient) <= solver->noise * norm)
    return 0;
  const double alpha = larger(model->settings->alpha, 1e-3); // ridge alone has no lambda_max
  return (1 + 1e-9) * fabs(gradient) / (alpha * factor * model_entry(model, norm));
}

double model_restart(Runtime *rt, Model *model, int a_index) {
  const FitSettings *settings = model->settings;
  model->solver.shrinkage.penalty = penalty_make(settings->penalty, settings->a[a_index]);
  return model->restart(model, rt);
}
