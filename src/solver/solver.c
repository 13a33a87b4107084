#include "linalg/rank.h"
#include "runtime/order.h"
#include "solver/steps.h"

enum { VECTORS = 12 };

Solver solver_new(Runtime *rt, int capacity, int gram_capacity) {
  const ptrdiff_t stride = padded_stride(capacity);
  Solver solver = {.inverse = inverse_new(rt, gram_capacity)};
  double **const vectors[VECTORS] = {
      &solver.linear,          &solver.diagonal,  &solver.norm,     &solver.shrinkage.level,
      &solver.shrinkage.ridge, &solver.theta,     &solver.gradient, &solver.residual,
      &solver.shift,           &solver.direction, &solver.product,  &solver.scratch};
  double *block = RESERVE(rt, double, VECTORS *stride);
  solver.list = RESERVE(rt, int, stride + 1);
  solver.visit = RESERVE(rt, int, stride);
  for (int k = 0; k < VECTORS; k++)
    *vectors[k] = block + k * stride;
  return solver;
}

void solver_grow(Solver *solver, int size) {
  for (int j = solver->size; j < padded(size); j++) {
    solver->theta[j] = solver->gradient[j] = solver->linear[j] = 0;
    solver->shrinkage.level[j] = solver->shrinkage.ridge[j] = 0;
    solver->diagonal[j] = solver->norm[j] = 1;
    solver->visit[j] = j;
  }
  solver->size = size;
  if (solver->gram)
    inverse_grow(&solver->inverse, size);
}

void solver_forget(Solver *solver) {
  inverse_reset(&solver->inverse, solver->gram ? solver->size : 0);
  solver->debt = 0;
}

void solver_visit_steepest(Runtime *rt, Solver *solver) {
  for (int j = 0; j < solver->size; j++) {
    solver->visit[j] = j;
    solver->scratch[j] = -fabs(solver->gradient[j]) / solver->norm[j];
  }
  order_by(rt, solver->size, solver->scratch, solver->visit);
}

void solver_flat_part(const Solver *solver, const double *origin, double *out) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  for (int j = 0; j < solver->size; j++) {
    const double slope =
        penalty_slope(&shrinkage->penalty, shrinkage->level[j], fabs(solver->theta[j]));
    out[j] = slope + shrinkage->ridge[j] > 0 ? 0 : solver->theta[j] - (origin ? origin[j] : 0);
  }
}

bool solver_singular(const Solver *solver) {
  for (int j = 0; j < solver->size && solver->gram; j++)
    if (solver->theta[j] != 0 && solver->inverse.shift[j] == INFINITY)
      return true;
  // A hundred times the least pivot that is resolved at all leaves a step five digits.
  return solver->gram && !rank_resolved(solver->inverse.least_pivot, 100);
}

VECTORISED void solver_refresh(Solver *solver) {
  if (solver->gram) {
    refresh_gram(solver, solver->size);
  } else {
    const RowQuadratic *rows = &solver->rows;
    columns_dots(rows->columns, solver->size, rows->index, rows->residual, solver->gradient);
  }
}

VECTORISED void solver_set_linear(Solver *solver) {
  vector_copy(padded(solver->size), solver->gradient, solver->linear);
  padded_multiply(solver->size, 1, solver->gram, solver->inverse.stride, solver->theta,
                  solver->linear);
}

VECTORISED Kkt solver_kkt(const Solver *solver, const double *gradient) {
  const Solver s = *solver;
  double worst[LANES] = {0}, excess[LANES] = {0};
  FOR_PADDED(j, s.size, {
    const double violation = fabs(downhill(&s, j, gradient[j]));
    worst[lane_] = larger(worst[lane_], violation);
    excess[lane_] += violation <= solver_allowance(&s, s.norm[j]) ? 0 : 1;
  })
  return (Kkt){lanes_max(worst), lanes_sum(excess) == 0};
}

// One pass of coordinate descent. Returns how many coordinates entered or left zero.
INLINE int sweep(Solver *solver, int size) {
  int switches = 0;
  for (int k = 0; k < size; k++) {
    const int j = solver->visit[k];
    const bool was_zero = solver->theta[j] == 0;
    coordinate_step(solver, j, size);
    switches += was_zero != (solver->theta[j] == 0);
  }
  return switches;
}

// Bringing one coordinate of the inverse up to date costs about two sweeps. We pay for it once
// the sweeps made without it have cost as much.
enum { SWEEPS_PER_UPDATE = 2, USUAL_SWEEPS = 40, MOST_SWEEPS_IN_A_ROW = 4, LONGEST_GLIDE = 300 };

INLINE bool minimise(Runtime *rt, Solver *solver, int *sweeps, int size) {
  for (int in_a_row = 1; *sweeps > 0; in_a_row++) {
    --*sweeps;
    const int switches = sweep(solver, size);
    runtime_poll(rt, coordinate_cost(solver) * solver->size);
    if (solver->gram && switches > LANES && in_a_row < MOST_SWEEPS_IN_A_ROW)
      continue;
    in_a_row = 0;
    if (!solver->gram)
      solver_refresh(solver);
    const Pieces pieces = classify(solver, size);
    const int price = solver->gram
                          ? SWEEPS_PER_UPDATE * pieces.pending - USUAL_SWEEPS - solver->debt
                          : LONGEST_GLIDE;
    if (price <= 0) {
      solver->debt = 0;
      if (solver_newton(rt, solver, pieces))
        return true;
    } else if (pieces.stationary) {
      return true;
    } else if (!pieces.settled) {
      const int made = solver_glide(
          rt, solver, smaller_int(*sweeps, smaller_int(price + USUAL_SWEEPS, LONGEST_GLIDE)));
      *sweeps -= made;
      solver->debt += solver->gram ? made + 1 : 0;
      if (solver_kkt(solver, solver->gradient).stationary)
        return true;
    } else {
      solver->debt += solver->gram != NULL;
    }
  }
  return false;
}

VECTORISED bool solver_minimise(Runtime *rt, Solver *solver, int *sweeps) {
  if (solver->size > 0)
    return WITH_SIZE(solver->size, minimise, rt, solver, sweeps);
  --*sweeps;
  return true;
}
