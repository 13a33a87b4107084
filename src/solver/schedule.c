// A solve goes round three phases. A sweep settles who is zero. The standing that it leaves says
// what Newton's steps would cost. They are taken if sweeps have cost as much;
// otherwise sweeps with momentum run until they have.
#include "solver/steps.h"

void schedule_reset(Schedule *schedule) {
  *schedule = (Schedule){0};
}

void schedule_insist(Schedule *schedule) {
  schedule->insisted = true;
}

bool schedule_used_inverse(const Schedule *schedule) {
  return schedule->updated;
}

// Newton's steps are worth at least this many sweeps, as they leave far less than the tolerance. A
// small problem nearly always gets them.
enum { LEAST_WORTH = 8, SMALL_WORTH = 80 };

// Momentum needs some sweeps to build up, and after the longest run its movers are listed again.
// Newton steps that stall are crossing many boundaries, which momentum does far more cheaply.
enum { LEAST_MOMENTUM = 20, LONGEST_MOMENTUM = 300, OWED_AFTER_STALL = 20 };

// How many more sweeps must come before Newton's steps.
INLINE double sweeps_due(const Solver *solver, Standing standing, int size) {
  const Schedule *schedule = &solver->schedule;
  if (standing.price == 0 && schedule->owed == 0)
    return 0;
  if (schedule->insisted && standing.price < INFINITY && solver->rows.arrow.levels == 0)
    return 0;
  const double expected = size <= LARGEST_WHOLE_INVERSE ? SMALL_WORTH : LEAST_WORTH;
  const double credit = schedule->owed > 0 ? -schedule->owed : expected + schedule->swept;
  return standing.price / quadratic_sweep_cost(solver) - credit;
}

INLINE void note_sweeps(Solver *solver, int count, int *sweeps) {
  Schedule *schedule = &solver->schedule;
  const int repaid = smaller_int(count, schedule->owed);
  schedule->owed -= repaid;
  schedule->swept = smaller_int(schedule->swept + count - repaid, INT_MAX / 2);
  *sweeps -= count;
}

INLINE bool newton_phase(Runtime *rt, Solver *solver, Standing standing, bool grouped) {
  Schedule *schedule = &solver->schedule;
  schedule->updated = !grouped && solver_holds_inverse(solver);
  const Outcome outcome =
      schedule->updated ? solver_newton(rt, solver, standing) : factored_newton(rt, solver);
  schedule->swept = 0;
  schedule->insisted = false;
  schedule->owed = outcome == NEWTON_STALLED && solver->size > SOLVER_SMALL ? OWED_AFTER_STALL : 0;
  return outcome == NEWTON_STATIONARY;
}

INLINE Standing sweep_phase(Runtime *rt, Solver *solver, int *sweeps, bool grouped, int size) {
  const double cost = quadratic_sweep_cost(solver);
  const bool settled = grouped && groups_sweep(solver);
  if (!grouped)
    scalar_sweep(solver, size);
  note_sweeps(solver, 1, sweeps);
  work_note(&solver->work, WORK_SWEEPS, 1, cost);
  runtime_poll(rt, cost);
  quadratic_settle(solver);
  return grouped ? groups_standing(solver, settled) : scalar_standing(solver, size);
}

// A sweep over the rows costs as much as a kernel's step, so before one of those only the
// coordinates that may leave zero or jump are swept.
INLINE bool open_with_kernel(Runtime *rt, Solver *solver, int size) {
  if (solver->gram || !solver->rows.kernel || !USES(OPENING))
    return false;
  if (scalar_needs_sweep(solver, size)) {
    scalar_sweep_marked(solver, size);
    solver->work.cost += quadratic_sweep_cost(solver) / 4;
  }
  const Standing standing = scalar_standing(solver, size);
  return sweeps_due(solver, standing, size) <= 0 && newton_phase(rt, solver, standing, false);
}

INLINE bool minimise(Runtime *rt, Solver *solver, int *sweeps, bool grouped, int size) {
  if (*sweeps > 0 && !grouped && open_with_kernel(rt, solver, size)) {
    --*sweeps;
    return true;
  }
  for (bool first = true; *sweeps > 0; first = false) {
    const Standing standing = sweep_phase(rt, solver, sweeps, grouped, size);
    const double due = sweeps_due(solver, standing, size);
    if (standing.stationary && (due > 0 || !first))
      return true;
    if (due <= 0) {
      if (newton_phase(rt, solver, standing, grouped))
        return true;
    } else if (!standing.settled && USES(MOMENTUM)) {
      const int most = (int)smaller(due + LEAST_MOMENTUM, smaller_int(*sweeps, LONGEST_MOMENTUM));
      note_sweeps(solver, solver_momentum(rt, solver, most), sweeps);
      if (solver_kkt(solver, solver->gradient).stationary)
        return true;
    }
  }
  return false;
}

VECTORISED bool solver_minimise(Runtime *rt, Solver *solver, int *sweeps) {
  Schedule *schedule = &solver->schedule;
  if (solver->size == 0) {
    --*sweeps;
    return true;
  }
  schedule->updated = false;
  const bool stationary = solver->shrinkage.groups
                              ? minimise(rt, solver, sweeps, true, solver->size)
                              : WITH_SIZE(solver->size, minimise, rt, solver, sweeps, false);
  // An inverse serves later solves too, so sweeps save up for it. A factorisation does not.
  if (stationary && !solver_holds_inverse(solver))
    schedule->swept = 0;
  schedule->insisted = false;
  return stationary;
}
