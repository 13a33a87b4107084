// Coordinate descent with Nesterov's momentum, restarted whenever a sweep opposes it. Large
// nonconvex fits travel far along nearly flat valleys, and momentum, unlike conjugate gradients,
// is not lost each time a coefficient meets zero on the way.
#include "solver/steps.h"

#include "runtime/random.h"

#include <stdint.h>

// A zero whose gradient is within this share of its level may leave while the others move. Over
// the rows each visit costs a product, so fewer are watched.
static const double CLOSE_TO_LEAVING = 0.9, CLOSE_OVER_ROWS = 0.97;

// The sweeps stop a little inside the allowance, since a move overstates what is left of it only
// roughly.
static const double SETTLED = 0.7;

// The coordinates or groups that are nonzero, or close to leaving zero.
INLINE int list_movers(Solver *solver, bool grouped) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const double close = quadratic_keeps_gradient(solver) ? CLOSE_TO_LEAVING : CLOSE_OVER_ROWS;
  int count = 0;
  for (int k = 0; k < (grouped ? shrinkage->group_count : solver->size); k++) {
    const int unit = solver->list[count] = solver->visit[k];
    const Group *group = grouped ? shrinkage->groups + unit : NULL;
    const int j = grouped ? group->first : unit;
    const bool nonzero = grouped ? !group_is_zero(group, solver->theta) : solver->theta[j] != 0;
    count += nonzero || solver_pull(solver, unit) > close * shrinkage->level[j];
  }
  return count;
}

// A fixed order makes momentum oscillate when the columns are all correlated.
INLINE void shuffle(int count, int *list, uint64_t *state) {
  for (int k = count - 1; k > 0; k--) {
    const int other = (int)((quick_random(state) >> 32) * (uint64_t)(k + 1) >> 32), held = list[k];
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

// Each of these two adds to how far the move agrees with the momentum, and says if it was large.
INLINE bool step_coordinate(Solver *solver, int j, const double *earlier, double *agreement) {
  const double start = solver->theta[j];
  coordinate_step(solver, j, solver->size);
  const double pull = (solver->theta[j] - start) * solver->diagonal[j];
  *agreement += pull * (solver->theta[j] - earlier[j]);
  return fabs(pull) > SETTLED * solver_allowance(solver, solver->norm[j]);
}

static bool step_group(Solver *solver, const Group *group, const double *earlier,
                       double *agreement) {
  const double pull = group_step(solver, group);
  if (pull == 0)
    return false;
  const double *theta = solver->theta + group->first, *move = solver->scratch;
  double *course = solver->shift, along = 0;
  for (int j = 0; j < group->size; j++)
    course[j] = theta[j] - earlier[group->first + j];
  metric_whiten(group->metric, course);
  for (int j = 0; j < group->size; j++)
    along += move[j] * course[j];
  *agreement += group->stiffness * along;
  return pull > SETTLED * group_allowance(solver, group);
}

INLINE int sweep_with_momentum(Runtime *rt, Solver *solver, int most_sweeps, bool grouped) {
  const int size = solver->size, count = list_movers(solver, grouped);
  const QuadraticState state = quadratic_state(solver);
  double *earlier = solver->direction;
  vector_copy(size, solver->theta, earlier);
  vector_copy(state.length, state.now, state.earlier);
  const double cost = quadratic_sweep_cost(solver) * count / solver_units(solver) + state.length;
  uint64_t random = (uint64_t)count;
  int sweeps = 0;
  for (int run = 0, moving = 1; moving && sweeps < most_sweeps; sweeps++) {
    extrapolate(size, run / (run + 3.0), solver->theta, earlier);
    extrapolate(state.length, run / (run + 3.0), state.now, state.earlier);
    quadratic_state_changed(solver);
    if (state.overlapping &&
        USES(SHUFFLING)) // otherwise columns are cheaper to read in a fixed order
      shuffle(count, solver->list, &random);
    double agreement = 0;
    moving = 0;
    for (int k = 0; k < count; k++)
      moving |= grouped ? step_group(solver, solver->shrinkage.groups + solver->list[k], earlier,
                                     &agreement)
                        : step_coordinate(solver, solver->list[k], earlier, &agreement);
    run = agreement < 0 ? 0 : run + 1;
    work_note(&solver->work, WORK_SWEEPS, 1, cost);
    runtime_poll(rt, cost);
  }
  if (!grouped || !solver->gram || !solver->provisional) // see quadratic_move_all()
    solver_refresh(solver);
  return sweeps;
}

VECTORISED int solver_momentum(Runtime *rt, Solver *solver, int most_sweeps) {
  return solver->shrinkage.groups ? sweep_with_momentum(rt, solver, most_sweeps, true)
                                  : sweep_with_momentum(rt, solver, most_sweeps, false);
}
