// Coordinate descent with Nesterov's momentum, restarted whenever a sweep opposes it. Large
// nonconvex fits travel far along nearly flat valleys, and momentum, unlike conjugate gradients,
// is not lost each time a coefficient meets zero on the way.
#include "solver/steps.h"

#include <stdint.h>

// The nonzero coordinates, and those close to leaving zero.
INLINE int list_movers(Solver *solver) {
  int count = 0;
  for (int k = 0; k < solver->size; k++) {
    const int j = solver->list[count] = solver->visit[k];
    count += solver->theta[j] != 0 || fabs(solver->gradient[j]) > 0.9 * solver->shrinkage.level[j];
  }
  return count;
}

// A fixed order makes momentum oscillate when the columns are all correlated.
INLINE void shuffle(int count, int *list, uint64_t *state) {
  for (int k = count - 1; k > 0; k--) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    const int other = (int)((*state >> 32) * (uint64_t)(k + 1) >> 32), held = list[k];
    list[k] = list[other];
    list[other] = held;
  }
}

INLINE void extrapolate(int n, double momentum, double *restrict now, double *restrict earlier) {
  SIMD for (int i = 0; i < n; i++) {
    const double value = now[i];
    now[i] += momentum * (value - earlier[i]);
    earlier[i] = value;
  }
}

VECTORISED int solver_glide(Runtime *rt, Solver *solver, int most_sweeps) {
  RowQuadratic *rows = &solver->rows;
  const int size = solver->size, count = list_movers(solver);
  // The gradient and the residual are linear in theta, so they are extrapolated along with it.
  const int length = solver->gram ? size : rows->columns->x.n;
  double *state = solver->gram ? solver->gradient : rows->residual;
  double *earlier_state = solver->gram ? solver->product : rows->earlier_residual;
  double *theta = solver->theta, *earlier = solver->direction;
  vector_copy(size, theta, earlier);
  vector_copy(length, state, earlier_state);
  // Very sparse columns barely overlap, and are cheaper to read in the order of their storage.
  const bool shuffled = solver->gram || matrix_column_cost(&rows->columns->x) > 0.02 * length;
  uint64_t random = (uint64_t)count;
  int sweeps = 0;
  for (int run = 0, moving = 1; moving && sweeps < most_sweeps; sweeps++) {
    extrapolate(size, run / (run + 3.0), theta, earlier);
    extrapolate(length, run / (run + 3.0), state, earlier_state);
    if (!solver->gram)
      rows->residual_sum = vector_sum(length, state);
    if (shuffled)
      shuffle(count, solver->list, &random);
    double agreement = 0;
    moving = 0;
    for (int k = 0; k < count; k++) {
      const int j = solver->list[k];
      const double start = theta[j];
      coordinate_step(solver, j, size);
      const double pull = (theta[j] - start) * solver->diagonal[j];
      agreement += pull * (theta[j] - earlier[j]);
      moving |= fabs(pull) > 0.7 * solver_allowance(solver, solver->norm[j]);
    }
    run = agreement < 0 ? 0 : run + 1;
    runtime_poll(rt, coordinate_cost(solver) * count + length);
  }
  solver_refresh(solver);
  return sweeps;
}
