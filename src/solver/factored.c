// Newton steps from a new factorisation, where an inverse is not worth keeping: a group's curvature
// changes with every move, and a ridge with every lambda.
#include "linalg/rank.h"
#include "solver/steps.h"

enum { MOST_HALVINGS = 10, MOST_STEPS = 8 };

// Where the Hessian is singular this much of its diagonal, just enough to be resolved, sends the
// step along the flat direction until it meets a boundary.
static const double DAMPING = 1e-10;

// A step may raise the objective by this share of the penalty's terms, which is its rounding. In a
// group of nearly collinear columns those are far larger than their sum.
static const double PENALTY_ROUNDING = 1e-14;

// Without groups this needs a fresh classify().
int factored_list(const Solver *solver) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  int count = 0;
  for (int j = 0; j < solver->size && !shrinkage->groups; j++) {
    solver->list[count] = j;
    count += solver->shift[j] < INFINITY;
  }
  for (const Group *group = shrinkage->groups; group && group < groups_end(shrinkage); group++)
    if (group_is_active(group, solver->theta))
      for (int j = 0; j < group->size; j++)
        solver->list[count++] = group->first + j;
  return count;
}

static double cost_in_columns(const Solver *solver, int count) {
  if (solver->gram)
    return cost_of_factoring(count);
  if (count > solver->rows.most_gathered)
    return INFINITY;
  return cost_of_gram(quadratic_entries(solver), count) + cost_of_factoring(count);
}

static double cost_in_rows(const Solver *solver, int count) {
  const RowQuadratic *rows = &solver->rows;
  if (solver->gram || !rows->kernel || solver->ridge_unit == 0)
    return INFINITY;
  return cost_of_factoring(rows->columns->x.n) + cost_of_pass(quadratic_entries(solver), count);
}

// It usually takes two steps.
double factored_price(const Solver *solver) {
  const int count = factored_list(solver);
  return 2 * smaller(cost_in_columns(solver, count), cost_in_rows(solver, count));
}

// Of a coordinate that is in no group.
INLINE double shift_of(const Solver *solver, int j, CurvatureKind kind) {
  return kind == CURVATURE_EXACT ? solver->shift[j] : solver->shrinkage.ridge[j];
}

// Steps only ever shorten the list, so G is built from the rows once for them all.
typedef struct {
  double *gram; // NULL if it is not kept
  ptrdiff_t stride;
  int *place; // by coordinate
} Gathered;

static Gathered gather_once(Runtime *rt, Solver *solver) {
  const int count = factored_list(solver);
  if (solver->gram || cost_in_rows(solver, count) < cost_in_columns(solver, count))
    return (Gathered){0};
  const ptrdiff_t stride = padded_stride(count);
  const Gathered kept = {RESERVE(rt, double, stride *padded(count)), stride,
                         RESERVE(rt, int, solver->size)};
  quadratic_gather(rt, solver, count, solver->list, kept.gram, stride);
  solver->work.cost += cost_of_gram(quadratic_entries(solver), count);
  for (int k = 0; k < count; k++)
    kept.place[solver->list[k]] = k;
  return kept;
}

// `root` holds G over the list.
static int add_penalty_and_factor(Runtime *rt, Solver *solver, int count, CurvatureKind kind,
                                  double *root, double *downhill) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const ptrdiff_t stride = padded_stride(count);
  for (ptrdiff_t k = 0; k < count; k++) {
    const int j = solver->list[k];
    downhill[k] = shrinkage->groups ? solver->gradient[j] : solver->residual[j];
    root[k + k * stride] *= kind == CURVATURE_CONVEX ? 1 + DAMPING : 1;
    root[k + k * stride] += shrinkage->groups ? 0 : shift_of(solver, j, kind);
  }
  ptrdiff_t at = 0;
  for (const Group *group = shrinkage->groups; group && at < count; group++)
    if (group->first == solver->list[at]) {
      group_expand(shrinkage, group, solver->theta, kind, downhill + at, root + at + at * stride,
                   stride);
      at += group->size;
    }
  return triangle_factor(rt, count, (int)stride, root, root);
}

int factored_hessian(Runtime *rt, Solver *solver, int count, CurvatureKind kind, double *root,
                     double *downhill) {
  quadratic_gather(rt, solver, count, solver->list, root, padded_stride(count));
  return add_penalty_and_factor(rt, solver, count, kind, root, downhill);
}

// Each of these two writes the step, and says if the Hessian allowed one.
static bool step_in_columns(Runtime *rt, Solver *solver, const Gathered *kept, int count,
                            CurvatureKind kind, double *step) {
  const ptrdiff_t stride = padded_stride(count);
  double *root = RESERVE(rt, double, stride *padded(count));
  work_note(&solver->work, WORK_FACTORINGS, 1, cost_of_factoring(count));
  if (!kept->gram)
    quadratic_gather(rt, solver, count, solver->list, root, stride);
  for (ptrdiff_t k = 0; k < count && kept->gram; k++) {
    const double *column = kept->gram + kept->place[solver->list[k]] * kept->stride;
    for (ptrdiff_t i = 0; i <= k; i++)
      root[i + k * stride] = column[kept->place[solver->list[i]]];
  }
  if (add_penalty_and_factor(rt, solver, count, kind, root, step) < count &&
      kind == CURVATURE_EXACT)
    return false;
  for (ptrdiff_t k = 0; k < count && kind == CURVATURE_CONVEX; k++)
    solver->singular |= !rank_resolved(pow(root[k + k * stride], 2),
                                       USABLE_PIVOT * solver->diagonal[solver->list[k]]);
  triangle_solve(count, (int)stride, root, step);
  return true;
}

static bool step_in_rows(Runtime *rt, Solver *solver, int count, CurvatureKind kind, double *step) {
  double *shift = RESERVE(rt, double, count);
  for (int k = 0; k < count; k++) {
    shift[k] = shift_of(solver, solver->list[k], kind);
    step[k] = solver->residual[solver->list[k]];
  }
  return kernel_solve(rt, solver, count, shift, step);
}

// Where the exact Hessian is not positive definite, the penalty's concavity is left out.
static bool find_step(Runtime *rt, Solver *solver, const Gathered *kept, int count, double *step) {
  const bool in_rows = !solver->gram && !kept->gram;
  bool found = false;
  solver->singular = false;
  for (CurvatureKind kind = CURVATURE_EXACT; !found && kind <= CURVATURE_CONVEX; kind++) {
    const ArenaMark mark = arena_mark(rt);
    found = in_rows ? step_in_rows(rt, solver, count, kind, step)
                    : step_in_columns(rt, solver, kept, count, kind, step);
    arena_release(rt, mark);
  }
  return found;
}

// A step over the listed coordinates. Each goes no further than its `reach`, a share of the step,
// where it stays at `stop`.
typedef struct {
  int count;
  double *step, *reach, *stop;
  double *origin, *origin_gradient; // by coordinate
  double first;                     // the least reach
} Course;

// Returns the least reach.
INLINE double find_reach(const Solver *solver, const Course *course) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  double least = INFINITY;
  for (int k = 0, at = 0; at < course->count; k++) {
    const Group unit = solver_unit(solver, k);
    if (unit.first != solver->list[at])
      continue;
    double stop = 0;
    const double reach =
        unit.metric ? group_reach(shrinkage, &unit, solver->theta, course->step + at)
                    : single_reach(shrinkage, &unit, solver->theta, course->step[at], &stop);
    least = smaller(least, reach);
    for (int j = 0; j < unit.size; j++, at++) {
      course->reach[at] = reach;
      course->stop[at] = stop;
    }
  }
  return least;
}

// Returns the change in the quadratic.
INLINE double move_along(Solver *solver, const Course *course, double share) {
  const double *origin = course->origin, *origin_gradient = course->origin_gradient;
  double *next = solver->direction, change[LANES] = {0};
  FOR_PADDED(j, solver->size, next[j] = origin[j])
  for (int k = 0; k < course->count; k++) {
    const int j = solver->list[k];
    next[j] = share < course->reach[k] ? origin[j] + share * course->step[k] : course->stop[k];
  }
  quadratic_move_all(solver, next);
  const double *gradient = solver->gradient;
  FOR_PADDED(j, solver->size,
             change[lane_] -= 0.5 * (next[j] - origin[j]) * (origin_gradient[j] + gradient[j]))
  return lanes_sum(change);
}

// Tries the whole step, then only as far as the first boundary, then less. Returns the share that
// it took, and says whether that met a boundary.
VECTORISED static double follow_course(Runtime *rt, Solver *solver, const Course *course,
                                       bool *cut) {
  vector_copy(padded(solver->size), solver->theta, course->origin);
  vector_copy(padded(solver->size), solver->gradient, course->origin_gradient);
  const double before = shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
  double terms = before;
  for (int j = 0; j < solver->size; j++)
    terms += fabs(solver->theta[j] * solver->gradient[j]);
  const double rounding = PENALTY_ROUNDING * terms, first = course->first;
  double share = 1;
  for (int tries = 0; tries <= MOST_HALVINGS; tries++) {
    const double change = move_along(solver, course, share);
    work_note(&solver->work, WORK_NEWTON_STEPS, 1, quadratic_sweep_cost(solver));
    runtime_poll(rt, quadratic_sweep_cost(solver));
    const double after = shrinkage_value(&solver->shrinkage, solver->size, solver->theta);
    if (change + after <= before + rounding)
      break;
    share = tries + 1 == MOST_HALVINGS ? 0 : first < share ? first : share / 2;
  }
  *cut = share >= first;
  return share;
}

// A whole step of a convex problem is taken unseen, if seeing it would cost a pass over the rows
// that the caller is about to make anyway.
INLINE bool ends_the_solve(Solver *solver, const Course *course) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  if (!USES(PROVISIONAL) || !solver->provisional || solver->gram || shrinkage->groups ||
      course->first <= 1)
    return false;
  for (int k = 0; k < course->count && shrinkage->penalty.concavity > 0; k++)
    if (shrinkage->ridge[solver->list[k]] <= shrinkage->penalty.concavity)
      return false;
  for (int k = 0; k < course->count; k++)
    solver->theta[solver->list[k]] += course->step[k];
  return true;
}

// Single coordinates go on until their pieces hold. A group's step is never exact, so it is
// repeated only if a boundary cut it short.
VECTORISED Outcome factored_newton(Runtime *rt, Solver *solver) {
  const ArenaMark mark = arena_mark(rt);
  const ptrdiff_t width = padded(solver->size);
  double *room = RESERVE(rt, double, 5 * width);
  Course course = {0, room, room + width, room + 2 * width, room + 3 * width, room + 4 * width, 0};
  const Gathered kept = gather_once(rt, solver);
  bool done = false, moved = true;
  for (int steps = 0; !done && moved && steps < MOST_STEPS; steps++) {
    bool cut = false;
    if ((course.count = factored_list(solver)) > 0 &&
        (moved = find_step(rt, solver, &kept, course.count, course.step))) {
      course.first = find_reach(solver, &course);
      if (ends_the_solve(solver, &course)) {
        arena_release(rt, mark);
        return NEWTON_STATIONARY;
      }
      moved = follow_course(rt, solver, &course, &cut) > 0;
    }
    done = solver->shrinkage.groups ? moved && !cut : classify(solver, solver->size).settled;
  }
  arena_release(rt, mark);
  // Under an infinite slope at zero only a sweep can tell that a zero should stay one.
  if (solver->shrinkage.penalty.concavity < INFINITY &&
      solver_kkt(solver, solver->gradient).stationary)
    return NEWTON_STATIONARY;
  return done ? NEWTON_SETTLED : NEWTON_STALLED;
}
