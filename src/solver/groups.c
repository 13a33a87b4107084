// The solver's way with groups, and with penalties of any curve: a group at a time.
#include "solver/steps.h"

// Where its penalty is flat no move of a group can raise that, so each column may take a step of
// its own. Without Newton steps this is what moves a level whose curvature is far below the
// group's stiffness, as it is when the level's outcomes are all alike.
static void step_columns(Solver *solver, const Group *group) {
  if (arrow_holds(&solver->rows.arrow, group)) {
    double *next = solver->residual + group->first;
    arrow_solve(&solver->rows.arrow, solver->gradient + group->first, next);
    vector_add(group->size, 1, solver->theta + group->first, next);
    quadratic_group_move(solver, group, next);
    return;
  }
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

bool groups_sweep(Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  bool settled = true;
  for (int k = 0; k < shrinkage->group_count; k++) {
    const Group *group = shrinkage->groups + solver->visit[k];
    settled &= group_step(solver, group) <= group_allowance(solver, group);
  }
  return settled;
}

Standing groups_standing(const Solver *solver, bool settled) {
  return (Standing){.settled = settled,
                    .stationary = settled && groups_kkt(solver, solver->gradient).stationary,
                    .price = factored_price(solver)};
}

// tr[(G + S)^-1 G] = count - tr[(G + S)^-1 S], with S = R' (p'(t) / t + ridge) R on each group.
double groups_trace(Runtime *rt, Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const int count = factored_list(solver), stride = (int)padded_stride(count);
  const ArenaMark mark = arena_mark(rt);
  double *root = RESERVE(rt, double, (ptrdiff_t)stride *padded(count)), *x = solver->direction;
  double *diagonal = solver->product;
  double trace = factored_hessian(rt, solver, count, CURVATURE_LQA, root, x);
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
// From coupled rows that is dear, and a concave path renews it before most zeros could use it.
static double stiffness_of(Runtime *rt, const Solver *solver, const Group *group, double most) {
  const double norm = solver->norm[group->first];
  const double bound = group->metric ? most * norm * norm : solver->diagonal[group->first];
  const bool idle = !solver->gram && solver->rows.coupled && group->metric &&
                    solver->shrinkage.penalty.concavity > 0 && group_is_zero(group, solver->theta);
  if (most == 1 || (solver->gram && !group->metric) || idle)
    return bound;
  if (arrow_holds(&solver->rows.arrow, group))
    return smaller(arrow_stiffness(&solver->rows.arrow, group->metric, solver->scratch), bound);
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
