// The solver's way with groups, bounds and penalties of any curve: a group at a time, and Newton
// steps from a new factorisation, since the penalty's curvature changes with every move.
#include "linalg/rank.h"
#include "solver/steps.h"

// A Newton step that costs at most CHEAP_NEWTON sweeps is always taken, and one that a boundary
// cuts short is repeated.
enum { CHEAP_NEWTON = 8, MOST_HALVINGS = 10, MOST_CUTS = 8 };

// Where the Hessian is singular this much of its diagonal, just enough to be resolved, sends the
// step along the flat direction until it meets a boundary.
static const double DAMPING = 1e-10;

// A step may raise the objective by this share of the penalty, which is its rounding.
static const double PENALTY_ROUNDING = 1e-14;

// Where its penalty is flat no move of a group can raise that, so each column may take a step of
// its own. Without Newton steps this is what moves a level whose curvature is far below the
// group's stiffness, as it is when the level's outcomes are all alike.
static void step_columns(Solver *solver, const Group *group) {
  for (int j = group->first; j < group->first + group->size; j++) {
    const double next = solver->theta[j] + quadratic_gradient(solver, j) / solver->diagonal[j];
    quadratic_group_move(solver, &(Group){.first = j, .size = 1}, &next);
  }
}

static bool is_flat(const Solver *solver, const Group *group) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  return shrinkage->ridge[group->first] == 0 && group_slope(shrinkage, group, solver->theta) == 0;
}

double group_step(Solver *solver, const Group *group) {
  const int first = group->first;
  double *next = solver->residual + first;
  quadratic_group_gradient(solver, group);
  const bool jump =
      solver->jumps < (group_is_active(group, solver->theta) ? JUMPS_NONE : JUMPS_NONZERO);
  const double moved = group_minimum(&solver->shrinkage, group, solver->theta, solver->gradient,
                                     jump, next, solver->scratch);
  if (moved > 0)
    quadratic_group_move(solver, group, next);
  if (!solver->gram && group->metric && group->metric->size > 1 && moved > 0 &&
      is_flat(solver, group))
    step_columns(solver, group);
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
  for (ptrdiff_t k = 0; k < count && kind == CURVATURE_CONVEX; k++)
    root[k + k * stride] *= 1 + DAMPING;
  ptrdiff_t at = 0;
  for (const Group *group = shrinkage->groups; at < count; group++)
    if (group->first == solver->list[at]) {
      group_expand(shrinkage, group, solver->theta, kind, downhill + at, root + at + at * stride,
                   stride);
      at += group->size;
    }
  return triangle_factor(rt, count, (int)stride, root, root);
}

// Moves by this share of the step from `origin`; a group that reaches zero or a bound stops there.
// Returns the change in the quadratic.
INLINE double move_from(Solver *solver, const double *origin, const double *origin_gradient,
                        int count, const double *step, const double *reach, double share) {
  const Group *group = solver->shrinkage.groups;
  double *next = solver->residual, change = 0;
  FOR_PADDED(j, solver->size, next[j] = origin[j])
  for (int k = 0; k < count; k++) {
    const int j = solver->list[k];
    next[j] += share * step[k];
    if (share < reach[k])
      continue;
    while (group->first + group->size <= j)
      group++;
    const double bound = step[k] > 0 ? group->upper : group->lower;
    next[j] = !group->metric && reach[k] == (bound - origin[j]) / step[k] ? bound : 0;
  }
  quadratic_move_all(solver, next);
  for (int j = 0; j < solver->size; j++)
    change -= 0.5 * (next[j] - origin[j]) * (origin_gradient[j] + solver->gradient[j]);
  return change;
}

// Writes each active coordinate's reach, and returns the least.
static double find_reach(const Solver *solver, int count, const double *step, double *reach) {
  double least = INFINITY;
  int at = 0;
  for (const Group *group = solver->shrinkage.groups; at < count; group++)
    if (group->first == solver->list[at]) {
      const double own = group_reach(&solver->shrinkage, group, solver->theta, step + at);
      least = smaller(least, own);
      for (int j = 0; j < group->size; j++)
        reach[at++] = own;
    }
  return least;
}

// Tries the whole step, then only as far as the first boundary, then less. Says whether it stopped
// at a boundary.
VECTORISED static bool groups_newton_step(Runtime *rt, Solver *solver, int count) {
  const ArenaMark mark = arena_mark(rt);
  const int stride = (int)padded_stride(count);
  double *root = RESERVE(rt, double, (ptrdiff_t)stride *padded(count)), *reach = solver->shift;
  double *step = solver->direction, *origin = solver->scratch, *origin_gradient = solver->product;
  solver->singular = false;
  if (factor_active(rt, solver, count, CURVATURE_EXACT, root, step) < count) {
    factor_active(rt, solver, count, CURVATURE_CONVEX, root, step);
    for (ptrdiff_t k = 0; k < count; k++)
      solver->singular |= !rank_resolved(pow(root[k + k * stride], 2),
                                         USABLE_PIVOT * solver->diagonal[solver->list[k]]);
  }
  triangle_solve(count, stride, root, step);
  arena_release(rt, mark);
  FOR_PADDED(j, solver->size, origin[j] = solver->theta[j];
             origin_gradient[j] = solver->gradient[j])
  const double before = shrinkage_value(&solver->shrinkage, solver->size, origin);
  const double first = find_reach(solver, count, step, reach);
  double share = 1;
  for (int tries = 0; tries <= MOST_HALVINGS; tries++) {
    const double change = move_from(solver, origin, origin_gradient, count, step, reach, share);
    runtime_poll(rt, 2.0 * solver->size * count);
    const double after = shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
    if (change + after <= before * (1 + PENALTY_ROUNDING))
      break;
    share = tries + 1 == MOST_HALVINGS ? 0 : first < share ? first : share / 2;
  }
  return share >= first;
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
  const bool possible = solver->gram || count <= solver->rows.most_gathered;
  const int price =
      possible ? solver_factoring_sweeps(solver, count) - solver->sweeps_spent : LONGEST_MOMENTUM;
  if (price > CHEAP_NEWTON)
    return smaller_int(price, LONGEST_MOMENTUM);
  solver->sweeps_spent = 0;
  for (int left = count, steps = 0;
       left > 0 && groups_newton_step(rt, solver, left) && ++steps < MOST_CUTS;)
    left = list_active(solver);
  return 0;
}

static bool is_feasible(const Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  bool feasible = true;
  for (const Group *group = shrinkage->groups; group < groups_end(shrinkage); group++)
    feasible &=
        solver->theta[group->first] >= group->lower && solver->theta[group->first] <= group->upper;
  return feasible;
}

// A convex problem may begin with its Newton step. Otherwise only a sweep can find a jump, so one
// comes first, and under an infinite slope at zero also last.
bool groups_minimise(Runtime *rt, Solver *solver, int *sweeps) {
  const double concavity = solver->shrinkage.penalty.concavity;
  bool stationary = concavity == 0 && solver->gram && is_feasible(solver) &&
                    try_newton(rt, solver) == 0 && groups_kkt(solver, solver->gradient).stationary;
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
  if (stationary) // otherwise the next solve goes on with this one's work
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
static double largest_curvature(Runtime *rt, const Solver *solver, const Group *group,
                                double *square) {
  const ptrdiff_t size = group->size;
  double *row = solver->scratch, sum = 0, squares = 0;
  for (ptrdiff_t j = 0; j < size; j++)
    metric_whiten_dual(group->metric, square + j * size);
  for (ptrdiff_t i = 0; i < size; i++) {
    for (ptrdiff_t j = 0; j < size; j++)
      row[j] = square[i + j * size];
    metric_whiten_dual(group->metric, row);
    sum += row[i];
    squares += vector_dot(size, row, row);
    runtime_poll(rt, 4.0 * size * size);
  }
  const double mean = sum / size;
  return mean + sqrt(larger(squares / size - mean * mean, 0) * (size - 1));
}

// A bound from the rows' weights serves where it is exact, or G's own square is not at hand.
static double stiffness_of(Runtime *rt, const Solver *solver, const Group *group, double most) {
  const double norm = solver->norm[group->first];
  const double bound = group->metric ? most * norm * norm : solver->diagonal[group->first];
  if (most == 1 || (solver->gram && !group->metric))
    return bound;
  const ArenaMark mark = arena_mark(rt);
  double *square = quadratic_group_square(rt, solver, group), own = 0;
  if (square)
    own = group->metric ? largest_curvature(rt, solver, group, square) : *square;
  arena_release(rt, mark);
  return own > 0 ? smaller(own, bound) : bound;
}

void solver_set_stiffness(Runtime *rt, Solver *solver, int from, double most) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  for (Group *group = shrinkage->groups; group < groups_end(shrinkage); group++)
    if (group->first >= from)
      group->stiffness = stiffness_of(rt, solver, group, most);
}
