#include "linalg/rank.h"
#include "runtime/order.h"
#include "solver/steps.h"

enum { VECTORS = 14 };

Solver solver_new(Runtime *rt, int capacity, int gram_capacity, bool grouped) {
  const ptrdiff_t stride = padded_stride(capacity);
  Solver solver = {.inverse = inverse_new(rt, gram_capacity)};
  solver.shrinkage.groups = grouped ? RESERVE(rt, Group, capacity) : NULL;
  solver.shrinkage.scratch = RESERVE(rt, double, 2 * (grouped ? stride : 1));
  double **const vectors[VECTORS] = {
      &solver.linear,          &solver.diagonal,  &solver.norm,     &solver.shrinkage.level,
      &solver.shrinkage.ridge, &solver.theta,     &solver.gradient, &solver.residual,
      &solver.shift,           &solver.direction, &solver.product,  &solver.scratch,
      &solver.lower,           &solver.upper};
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
    solver->lower[j] = -INFINITY;
    solver->upper[j] = INFINITY;
    solver->visit[j] = j;
  }
  if (solver->size == 0 && solver->rows.kernel)
    solver->rows.kernel->known = 0;
  solver->size = size;
  if (solver->gram && !solver->shrinkage.groups)
    inverse_grow(&solver->inverse, size);
}

void solver_forget(Solver *solver) {
  inverse_reset(&solver->inverse, solver->gram && !solver->shrinkage.groups ? solver->size : 0);
}

void solver_visit_steepest(Runtime *rt, Solver *solver) {
  const int count = solver_units(solver);
  for (int k = 0; k < count; k++) {
    solver->visit[k] = k;
    solver->scratch[k] = -solver_pull(solver, k) / solver->norm[solver_unit(solver, k).first];
  }
  order_by(rt, count, solver->scratch, solver->visit);
}

void solver_nudge(Solver *solver, const double *change) {
  double *theta = solver->theta;
  for (int k = 0; k < solver_units(solver); k++) {
    const Group unit = solver_unit(solver, k);
    const double old = theta[unit.first], next = old + change[unit.first];
    if (!group_is_active(&unit, theta))
      continue;
    if (unit.metric) {
      if (group_reach(&solver->shrinkage, &unit, theta, change + unit.first) > 1)
        vector_add(unit.size, 1, change + unit.first, theta + unit.first);
    } else if (old * next > 0 && next > unit.lower && next < unit.upper)
      theta[unit.first] = next;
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
  for (int j = 0; j < solver->size; j++)
    if (isfinite(out[j] > 0 ? solver->upper[j] : solver->lower[j]))
      out[j] = 0;
}

bool solver_feasible(const Solver *solver, const double *theta) {
  bool feasible = true;
  for (int j = 0; j < solver->size; j++)
    feasible &= theta[j] >= solver->lower[j] && theta[j] <= solver->upper[j];
  return feasible;
}

bool solver_singular(const Solver *solver) {
  if (!solver_holds_inverse(solver))
    return solver->singular;
  for (int j = 0; j < solver->size; j++)
    if (solver_free_size(solver, j) > 0 && solver->inverse.shift[j] == INFINITY)
      return true;
  return !rank_resolved(solver->inverse.least_pivot, USABLE_PIVOT);
}

VECTORISED Kkt solver_kkt(const Solver *solver, const double *gradient) {
  if (solver->shrinkage.groups)
    return groups_kkt(solver, gradient);
  const Coordinates s = coordinates_of(solver);
  double worst[LANES] = {0}, excess[LANES] = {0};
  FOR_PADDED(j, solver->size, {
    const double violation = fabs(downhill(&s, j, gradient[j]));
    worst[lane_] = larger(worst[lane_], violation);
    excess[lane_] += violation <= allowance_of(&s, j) ? 0 : 1;
  })
  return (Kkt){lanes_max(worst), lanes_sum(excess) == 0};
}
