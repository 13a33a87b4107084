// Fan and Li's iteration as they ran it: theta_A <- (G_A + S)^-1 X_A'y / n, with a coefficient
// dropped for good once it is below half its least-squares standard error.
#include "solver/solver.h"

// The rounding of a solution, before collinearity magnifies it.
static const double SOLVE_ROUNDING = 1e-14;

bool solver_lqa(Runtime *rt, Solver *solver, const double *error, double y_scale, double tol,
                int max_iter) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const int size = solver->size;
  double *theta = solver->theta, *next = solver->direction;
  bool settled = false;
  for (int iteration = 0; !settled && iteration < max_iter; iteration++) {
    solver_forget(solver);
    for (int j = 0; j < size; j++) {
      const double t = fabs(theta[j]), level = shrinkage->level[j];
      if (level == 0)
        inverse_set(&solver->inverse, solver->gram, j, shrinkage->ridge[j]);
      else if (t > 0 && t >= 0.5 * error[j])
        inverse_set(&solver->inverse, solver->gram, j,
                    penalty_slope(&shrinkage->penalty, level, t) / t + shrinkage->ridge[j]);
      runtime_poll(rt, 2.0 * size * size);
    }
    vector_zero(padded(size), next);
    inverse_multiply(&solver->inverse, 1, solver->linear, next, size);
    settled = true;
    for (int j = 0; j < size; j++) {
      const double rounding = SOLVE_ROUNDING * (fabs(theta[j]) + y_scale / solver->norm[j]);
      settled &=
          fabs(next[j] - theta[j]) <= tol * error[j] + rounding / solver->inverse.least_pivot;
      theta[j] = next[j];
    }
  }
  solver_forget(solver);
  solver_refresh(solver);
  return settled;
}
