#include "linalg/rank.h"
#include "runtime/order.h"
#include "solver/steps.h"

enum { VECTORS = 12 };

Solver solver_new(Runtime *rt, int capacity, int gram_capacity, bool grouped) {
  const ptrdiff_t stride = padded_stride(capacity);
  Solver solver = {.inverse = inverse_new(rt, gram_capacity)};
  if (grouped) {
    solver.shrinkage.groups = RESERVE(rt, Group, capacity);
    solver.shrinkage.scratch = RESERVE(rt, double, 2 * stride);
  }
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
  if (solver->gram && !solver->shrinkage.groups)
    inverse_grow(&solver->inverse, size);
}

void solver_forget(Solver *solver) {
  inverse_reset(&solver->inverse, solver->gram && !solver->shrinkage.groups ? solver->size : 0);
  solver->sweeps_spent = 0;
}

void solver_visit_steepest(Runtime *rt, Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const int count = shrinkage->groups ? shrinkage->group_count : solver->size;
  for (int k = 0; k < count; k++) {
    const int j = shrinkage->groups ? shrinkage->groups[k].first : k;
    solver->visit[k] = k;
    solver->scratch[k] = -solver_pull(solver, k) / solver->norm[j];
  }
  order_by(rt, count, solver->scratch, solver->visit);
}

void solver_nudge(Solver *solver, const double *change) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  double *theta = solver->theta;
  if (!shrinkage->groups) {
    for (int j = 0; j < solver->size; j++)
      theta[j] += theta[j] * (theta[j] + change[j]) > 0 ? change[j] : 0;
    return;
  }
  for (int k = 0; k < shrinkage->group_count; k++) {
    const Group *group = shrinkage->groups + k;
    const double old = theta[group->first], next = old + change[group->first];
    if (group_is_active(group, theta) &&
        (group->metric || (old * next > 0 && next > group->lower && next < group->upper)))
      vector_add(group->size, 1, change + group->first, theta + group->first);
  }
}

void solver_slopes(const Solver *solver, double *out) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  for (int j = 0; j < padded(solver->size); j++)
    out[j] = penalty_slope(&shrinkage->penalty, shrinkage->level[j], fabs(solver->theta[j]));
  for (int k = 0; k < shrinkage->group_count; k++) {
    const Group *group = shrinkage->groups + k;
    const double slope = group_slope(shrinkage, group, solver->theta);
    for (int j = 0; j < group->size; j++)
      out[group->first + j] = slope;
  }
}

void solver_flat_part(const Solver *solver, const double *origin, double *out) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  solver_slopes(solver, out);
  for (int j = 0; j < solver->size; j++)
    out[j] = out[j] + shrinkage->ridge[j] > 0 ? 0 : solver->theta[j] - (origin ? origin[j] : 0);
  for (int k = 0; k < shrinkage->group_count; k++) {
    const Group *group = shrinkage->groups + k;
    if (isfinite(out[group->first] > 0 ? group->upper : group->lower))
      out[group->first] = 0;
  }
}

bool solver_singular(const Solver *solver) {
  if (solver->shrinkage.groups)
    return solver->singular;
  for (int j = 0; j < solver->size && solver->gram; j++)
    if (solver->theta[j] != 0 && solver->inverse.shift[j] == INFINITY)
      return true;
  return solver->gram && !rank_resolved(solver->inverse.least_pivot, USABLE_PIVOT);
}

VECTORISED Kkt solver_kkt(const Solver *solver, const double *gradient) {
  if (solver->shrinkage.groups)
    return groups_kkt(solver, gradient);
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

// Bringing one coordinate of the inverse up to date costs about a sweep. We pay for it once the
// sweeps made without it, and those that this solve will probably need, cost as much. A small
// problem nearly always gets its updates.
enum { SMALL_ALLOWANCE = 80 };

// Momentum needs this many sweeps to build up. Sweeps that still move many coordinates off or onto
// zero are repeated a few times before anything dearer is tried.
enum { LEAST_MOMENTUM = 40, MOST_SWEEPS_IN_A_ROW = 4 };

INLINE int newton_price(const Solver *solver, Pieces pieces, int size) {
  const int usual = size <= HOLDING_SIZE ? SMALL_ALLOWANCE : solver->usual_sweeps;
  const int expected = solver->sweeps_spent < 0 ? 0 : usual;
  return solver->gram ? pieces.pending - expected - solver->sweeps_spent : LONGEST_MOMENTUM;
}

// Only a sweep lets a coordinate leave zero, or jump.
INLINE bool needs_sweep(const Solver *solver, int size) {
  const Solver s = *solver;
  const double stiff = s.jumps == JUMPS_NONE ? 0 : s.shrinkage.penalty.concavity;
  double reasons[LANES] = {0};
  FOR_PADDED(j, size, {
    const double excess = s.theta[j] == 0 ? fabs(s.gradient[j]) - s.shrinkage.level[j] : 0;
    reasons[lane_] += (excess > 0 ? 1 : 0) + (s.diagonal[j] + s.shrinkage.ridge[j] > stiff ? 0 : 1);
  })
  return lanes_sum(reasons) > 0;
}

INLINE bool minimise(Runtime *rt, Solver *solver, int *sweeps, int size) {
  const int allowed = *sweeps;
  solver->took_newton = false;
  if (solver->gram && allowed > 0 && !needs_sweep(solver, size)) {
    const Pieces pieces = classify(solver, size);
    if (pieces.pending == 0) {
      --*sweeps;
      solver->sweeps_spent = 0;
      solver->took_newton = true;
      if (solver_newton(rt, solver, pieces))
        return true;
    }
  }
  for (int in_a_row = 1; *sweeps > 0; in_a_row++) {
    --*sweeps;
    const int switches = sweep(solver, size);
    runtime_poll(rt, quadratic_cost(solver) * solver->size);
    if (solver->gram && switches > LANES && in_a_row < MOST_SWEEPS_IN_A_ROW)
      continue;
    in_a_row = 0;
    quadratic_settle(solver);
    const Pieces pieces = classify(solver, size);
    const int price = newton_price(solver, pieces, size);
    if (price <= 0) {
      solver->sweeps_spent = 0;
      solver->took_newton = true;
      if (solver_newton(rt, solver, pieces))
        return true;
    } else if (pieces.stationary) {
      return true;
    } else if (!pieces.settled) {
      const int made = solver_momentum(
          rt, solver, smaller_int(*sweeps, smaller_int(price + LEAST_MOMENTUM, LONGEST_MOMENTUM)));
      *sweeps -= made;
      solver->sweeps_spent += solver->gram ? made + 1 : 0;
      solver->usual_sweeps = smaller_int(allowed - *sweeps, LONGEST_MOMENTUM);
      if (solver_kkt(solver, solver->gradient).stationary)
        return true;
    } else {
      solver->sweeps_spent += solver->gram != NULL;
    }
  }
  return false;
}

VECTORISED bool solver_minimise(Runtime *rt, Solver *solver, int *sweeps) {
  if (solver->size > 0 && solver->shrinkage.groups)
    return groups_minimise(rt, solver, sweeps);
  if (solver->size > 0)
    return WITH_SIZE(solver->size, minimise, rt, solver, sweeps);
  --*sweeps;
  return true;
}
