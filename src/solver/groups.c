// The solver's way with groups, bounds and penalties of any curve: a group at a time, and Newton
// steps from a new factorisation, since the penalty's curvature changes with every move.
#include "solver/steps.h"

// Cholesky's factor of k coordinates costs about k^2 / (this * size) sweeps. A Newton step that
// costs at most CHEAP_NEWTON sweeps is always taken.
static const double FACTORING_SPEED = 3;
enum { CHEAP_NEWTON = 8, MOST_HALVINGS = 10 };

double group_step(Solver *solver, const Group *group) {
  const int first = group->first;
  double *next = solver->residual + first;
  for (int j = first; j < first + group->size; j++)
    quadratic_gradient(solver, j);
  const bool jump =
      solver->jumps < (group_is_active(group, solver->theta) ? JUMPS_NONE : JUMPS_NONZERO);
  const double moved =
      group_minimum(&solver->shrinkage, group, solver->theta, solver->gradient, jump, next);
  if (moved > 0)
    solver_move(solver, first, group->size, next);
  return moved * group->stiffness;
}

Kkt groups_kkt(const Solver *solver, const double *gradient) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  Kkt kkt = {0, true};
  for (const Group *group = shrinkage->groups; group < groups_end(shrinkage); group++) {
    const double violation = group_violation(shrinkage, group, solver->theta, gradient);
    kkt.violation = larger(kkt.violation, violation);
    kkt.stationary &= violation <= group_allowance(solver, group);
  }
  return kkt;
}

static int list_active(const Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  int count = 0;
  for (const Group *group = shrinkage->groups; group < groups_end(shrinkage); group++)
    for (int j = 0; j < group->size && group_is_active(group, solver->theta); j++)
      solver->list[count++] = group->first + j;
  return count;
}

// Over the listed, active coordinates: factors G + the penalty's curvature, and writes the
// objective's downhill gradient. Returns the rank.
static int factor_active(Runtime *rt, const Solver *solver, int count, CurvatureKind kind,
                         double *root, double *downhill) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const ptrdiff_t stride = padded_stride(count);
  quadratic_gather(rt, solver, count, solver->list, root, stride);
  for (int k = 0; k < count; k++)
    downhill[k] = solver->gradient[solver->list[k]];
  ptrdiff_t at = 0;
  for (const Group *group = shrinkage->groups; at < count; group++)
    if (group->first == solver->list[at]) {
      group_expand(shrinkage, group, solver->theta, kind, downhill + at, root + at + at * stride,
                   stride);
      at += group->size;
    }
  return triangle_factor(rt, count, (int)stride, root, root);
}

// Moves by this share of the step from `origin`. A single coefficient stops at zero and at its
// bounds. Returns the change in the quadratic.
static double move_from(Solver *solver, const double *origin, const double *origin_gradient,
                        int count, const double *step, double share) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  double *theta = solver->theta, change = 0;
  for (int k = 0; k < count; k++)
    theta[solver->list[k]] = origin[solver->list[k]] + share * step[k];
  for (const Group *group = shrinkage->groups; group < groups_end(shrinkage); group++) {
    const int j = group->first;
    const bool crossed =
        theta[j] * origin[j] < 0 && curve_slope(&shrinkage->penalty, shrinkage->level[j], 0) > 0;
    if (!group->metric)
      theta[j] = crossed ? 0 : smaller(larger(theta[j], group->lower), group->upper);
  }
  solver_refresh(solver);
  for (int j = 0; j < solver->size; j++)
    change -= 0.5 * (theta[j] - origin[j]) * (origin_gradient[j] + solver->gradient[j]);
  return change;
}

static void newton_step(Runtime *rt, Solver *solver, int count) {
  const ArenaMark mark = arena_mark(rt);
  const int stride = (int)padded_stride(count);
  double *root = RESERVE(rt, double, (ptrdiff_t)stride *padded(count));
  double *step = solver->direction, *origin = solver->scratch, *origin_gradient = solver->product;
  solver->singular = factor_active(rt, solver, count, CURVATURE_EXACT, root, step) < count &&
                     factor_active(rt, solver, count, CURVATURE_CONVEX, root, step) < count;
  triangle_solve(count, stride, root, step);
  arena_release(rt, mark);
  vector_copy(solver->size, solver->theta, origin);
  vector_copy(solver->size, solver->gradient, origin_gradient);
  const double before = shrinkage_value(&solver->shrinkage, solver->size, origin);
  for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
    const double share = halvings < MOST_HALVINGS ? 1.0 / (1 << halvings) : 0;
    const double change = move_from(solver, origin, origin_gradient, count, step, share);
    runtime_poll(rt, 2.0 * solver->size * count);
    const double after = shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
    if (change + after <= before * (1 + 1e-14))
      return;
  }
}

// Says whether every move was within the allowance.
static bool sweep_groups(Runtime *rt, Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  bool settled = true;
  for (int k = 0; k < shrinkage->group_count; k++) {
    const Group *group = shrinkage->groups + solver->visit[k];
    settled &= group_step(solver, group) <= group_allowance(solver, group);
  }
  runtime_poll(rt, quadratic_cost(solver) * solver->size);
  quadratic_settle(solver);
  return settled;
}

// Takes a Newton step if the sweeps since the last have paid for it. Otherwise returns its price.
static int try_newton(Runtime *rt, Solver *solver) {
  const int count = list_active(solver);
  const double cost = (double)count * count / (FACTORING_SPEED * solver->size);
  const int price = solver->gram ? (int)cost - solver->sweeps_spent : LONGEST_MOMENTUM;
  if (price > CHEAP_NEWTON)
    return smaller_int(price, LONGEST_MOMENTUM);
  solver->sweeps_spent = 0;
  if (count > 0)
    newton_step(rt, solver, count);
  return 0;
}

// A convex problem may begin with its Newton step. Otherwise only a sweep can find a jump, so one
// comes first, and under an infinite slope at zero also last.
bool groups_minimise(Runtime *rt, Solver *solver, int *sweeps) {
  const double concavity = solver->shrinkage.penalty.concavity;
  bool stationary = concavity == 0 && solver->gram && try_newton(rt, solver) == 0 &&
                    groups_kkt(solver, solver->gradient).stationary;
  *sweeps -= stationary;
  for (bool first = true; !stationary && *sweeps > 0; first = false) {
    --*sweeps;
    const bool settled = sweep_groups(rt, solver);
    // One cheap Newton step is always taken, since it leaves far less than the tolerance.
    if (settled && !first && (stationary = groups_kkt(solver, solver->gradient).stationary))
      break;
    const int price = try_newton(rt, solver);
    if (price > 0 && !settled) {
      const int made = solver_momentum(rt, solver, smaller_int(*sweeps, price));
      *sweeps -= made;
      solver->sweeps_spent += made;
    }
    solver->sweeps_spent += price > 0;
    if (price > 0 || (concavity < INFINITY && (first || settled)))
      stationary = groups_kkt(solver, solver->gradient).stationary;
  }
  solver->sweeps_spent = 0;
  return stationary;
}

// tr[(G + S)^-1 G] = count - tr[(G + S)^-1 S], with S = R' (p'(t) / t + ridge) R on each group.
double groups_trace(Runtime *rt, Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const int count = list_active(solver), stride = (int)padded_stride(count);
  const ArenaMark mark = arena_mark(rt);
  double *root = RESERVE(rt, double, (ptrdiff_t)stride *padded(count)), *x = solver->direction;
  double *diagonal = solver->product;
  double trace = factor_active(rt, solver, count, CURVATURE_LQA, root, x);
  triangle_inverse_diagonal(rt, count, stride, root, diagonal);
  ptrdiff_t at = 0;
  for (const Group *group = shrinkage->groups; at < count; group++) {
    if (group->first != solver->list[at])
      continue;
    const double weight =
        shrinkage->ridge[group->first] +
        group_slope(shrinkage, group, solver->theta) / group_norm(shrinkage, group, solver->theta);
    trace -= group->metric ? 0 : weight * diagonal[at];
    for (int j = 0; j < group->size && group->metric && weight > 0; j++) {
      vector_zero(count - at, x);
      x[j] = 1;
      metric_unwhiten_dual(group->metric, x);
      triangle_forward(count - (int)at, stride, root + at + at * stride, x);
      trace -= weight * vector_dot(count - at, x, x);
      runtime_poll(rt, (double)count * count);
    }
    at += group->size;
  }
  arena_release(rt, mark);
  return trace;
}

// The largest eigenvalue of a symmetric matrix is at most their mean plus sqrt(size - 1) standard
// deviations. That bound, unlike Gershgorin's, does not depend on the group's basis.
static double largest_curvature(Runtime *rt, const Solver *solver, const Group *group) {
  const ptrdiff_t size = group->size, stride = solver->inverse.stride;
  const ArenaMark mark = arena_mark(rt);
  double *half = RESERVE(rt, double, size *size), *row = solver->scratch, sum = 0, squares = 0;
  for (ptrdiff_t j = 0; j < size; j++) {
    vector_copy(size, solver->gram + group->first + (group->first + j) * stride, half + j * size);
    metric_whiten_dual(group->metric, half + j * size);
  }
  for (ptrdiff_t i = 0; i < size; i++) {
    for (ptrdiff_t j = 0; j < size; j++)
      row[j] = half[i + j * size];
    metric_whiten_dual(group->metric, row);
    sum += row[i];
    squares += vector_dot(size, row, row);
    runtime_poll(rt, 4.0 * size * size);
  }
  arena_release(rt, mark);
  const double mean = sum / size;
  return mean + sqrt(larger(squares / size - mean * mean, 0) * (size - 1));
}

static double stiffness_of(Runtime *rt, const Solver *solver, const Group *group, double most) {
  if (!group->metric)
    return solver->diagonal[group->first];
  const double bound = most * solver->norm[group->first] * solver->norm[group->first];
  return solver->gram && most != 1 ? smaller(largest_curvature(rt, solver, group), bound) : bound;
}

void solver_set_stiffness(Runtime *rt, Solver *solver, int from, double most) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  for (Group *group = shrinkage->groups; group < groups_end(shrinkage); group++)
    if (group->first >= from)
      group->stiffness = stiffness_of(rt, solver, group, most);
}
