// Fan and Li's iteration as they ran it: theta_A <- (G_A + S)^-1 X_A'y / n, with a coefficient
// dropped for good once it is below half its least-squares standard error.
#include "model/moments.h"

bool moments_lqa(Runtime *rt, MomentModel *moments) {
  const Model *model = &moments->model;
  Solver *solver = &moments->model.solver;
  const Shrinkage *shrinkage = &solver->shrinkage;
  const Inverse *full = &moments->full_inverse;
  const int size = solver->size;
  double *theta = solver->theta, *next = solver->direction, *error = solver->product;
  for (int j = 0; j < size; j++)
    error[j] = model->sigma * sqrt(full->matrix[j + j * full->stride] / model->n);
  vector_copy(padded(size), moments->anchor, theta);

  bool settled = false;
  for (int iteration = 0; !settled && iteration < model->settings->solver.max_iter; iteration++) {
    solver_forget(solver);
    for (int j = 0; j < size; j++) {
      const double t = fabs(theta[j]), level = shrinkage->level[j];
      if (level == 0)
        inverse_set(&solver->inverse, moments->gram, j, shrinkage->ridge[j]);
      else if (t > 0 && t >= 0.5 * error[j])
        inverse_set(&solver->inverse, moments->gram, j,
                    penalty_slope(&shrinkage->penalty, level, t) / t + shrinkage->ridge[j]);
      runtime_poll(rt, 2.0 * size * size);
    }
    vector_zero(padded(size), next);
    padded_multiply(size, 1, solver->inverse.matrix, full->stride, solver->linear, next);
    settled = true;
    for (int j = 0; j < size; j++) {
      const double rounding = 1e-14 * (fabs(theta[j]) + model->y_scale / solver->norm[j]);
      settled &= fabs(next[j] - theta[j]) <=
                 model->settings->solver.tol * error[j] + rounding / solver->inverse.least_pivot;
      theta[j] = next[j];
    }
  }
  solver_forget(solver);
  solver_refresh(solver);
  return settled;
}
