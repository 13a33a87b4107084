// Newton steps on the current pieces of the penalty.
//
// A linear or flat piece, extended, lies above the concave penalty, so a step may run past its
// ends and still descend. A step is cut only at zero, at a bound, and at the ends of the tapered
// piece.
#include "solver/steps.h"

// Puts a coordinate cut at a knot just inside the next piece.
static const double PAST_KNOT = 1e-13;

// A large problem that needs more steps than this has stalled.
enum { MOST_LARGE_STEPS = 6 };

// Steps enough for each coordinate to cross two boundaries, and a few more.
enum { STEPS_PER_COORDINATE = 2, SPARE_STEPS = 20 };

// This many full steps that change no piece and still fall short mean that the inverse has drifted.
enum { DRIFTED = 3 };

// Of each diagonal term of a quadratic form.
static const double TERM_ROUNDING = 1e-15;

// Brings the inverse up to date, stiffening before softening so that it stays positive definite.
// Returns the least stationary coordinate that could not be a member, or -1.
INLINE int update_inverse(Runtime *rt, Solver *solver, int size) {
  Inverse *inverse = &solver->inverse;
  const double *shift = solver->shift, *held = inverse->shift;
  int *list = solver->list, count = 0, blocked = -1;
  UNROLL for (int k = 0; k < size; k++) {
    const int j = list[count] = solver->visit[k];
    count += shift[j] != held[j];
  }
  work_note(&solver->work, WORK_UPDATES, count, cost_of_square(size));
  double worst = 0;
  for (int softening = 0; softening < 2; softening++) {
    int left = 0;
    for (int k = 0; k < count; k++) {
      const int j = list[left] = list[k];
      if (!softening && shift[j] < held[j]) {
        left++;
      } else if (!inverse_set(inverse, solver->gram, j, shift[j])) {
        const double excess = fabs(solver->residual[j]) / solver->norm[j];
        blocked = excess >= worst ? j : blocked;
        worst = larger(worst, excess);
      }
      runtime_poll(rt, (double)size * size);
    }
    count = left;
  }
  return blocked;
}

// The boundary that coordinate j meets, moving by `outward` away from zero, times its sign.
INLINE double boundary(const Coordinates *s, ptrdiff_t j, double outward) {
  const double theta = s->theta[j], level = s->level[j], lower = s->lower[j], upper = s->upper[j];
  const double inner = s->penalty.inner * level * (1 - PAST_KNOT);
  const double outer = s->penalty.outer * level * (1 + PAST_KNOT);
  const bool tapered = penalty_curvature(&s->penalty, level, fabs(theta)) < 0;
  const double most = theta < 0 ? -lower : upper, least = theta < 0 ? -upper : lower;
  const double above = smaller(tapered ? outer : INFINITY, most), zero = level > 0 ? 0 : least;
  const double below = tapered ? inner : zero;
  return outward > 0 ? above : below;
}

// Rounding must not take a coordinate past its bound.
INLINE double within_bounds(const Coordinates *s, ptrdiff_t j, double theta) {
  return smaller(s->upper[j], larger(s->lower[j], theta));
}

// Moves along `direction` by at most `step`. Returns whether a boundary cut the move short.
INLINE bool advance(Solver *solver, double step, int size) {
  const Coordinates s = coordinates_of(solver);
  const double *direction = solver->direction;
  double *theta = solver->theta, *end = solver->product, *room = solver->scratch;
  double reached[LANES] = {0};
  FOR_PADDED(j, size, {
    const double sign = theta[j] < 0 ? -1 : 1, outward = direction[j] * sign;
    end[j] = sign * boundary(&s, j, outward);
    room[j] = fabs(end[j] - theta[j]);
    reached[lane_] = larger(step * fabs(outward) - room[j], reached[lane_]);
  })
  if (lanes_max(reached) == 0) {
    if (step < INFINITY)
      FOR_PADDED(j, size, theta[j] = within_bounds(&s, j, theta[j] + step * direction[j]))
    return false;
  }
  double *urgency = room, most_urgent[LANES] = {0}; // 1 / the step that reaches the boundary
  FOR_PADDED(j, size, urgency[j] = fabs(direction[j]) / (room[j] + 1e-300);
             most_urgent[lane_] = larger(most_urgent[lane_], urgency[j]))
  const double most = lanes_max(most_urgent);
  FOR_PADDED(j, size, {
    const double moved = within_bounds(&s, j, theta[j] + direction[j] / most), stopped = end[j];
    theta[j] = urgency[j] >= most ? stopped : moved;
  })
  return true;
}

// Where the curvature is zero or negative there is no Newton step: go downhill to a boundary.
static double escape_step(Solver *solver, int j) {
  const double curvature = inverse_border(&solver->inverse, solver->gram, j, solver->shift[j]);
  const double *border = solver->inverse.border;
  const double slope = vector_dot(solver->size, solver->residual, border);
  double rounding = 0;
  for (int k = 0; k < padded(solver->size); k++) {
    solver->direction[k] = slope < 0 ? -border[k] : border[k];
    rounding += TERM_ROUNDING * solver->diagonal[k] * border[k] * border[k];
  }
  return curvature < -rounding ? INFINITY : fabs(slope) / larger(curvature, rounding);
}

INLINE Outcome newton(Runtime *rt, Solver *solver, Standing standing, int size) {
  double *direction = solver->direction;
  bool at_minimum = false; // over the members
  bool stalled = false;
  int repeats = 0;
  for (int steps = 0; steps < STEPS_PER_COORDINATE * size + SPARE_STEPS; steps++) {
    const int blocked = standing.pending ? update_inverse(rt, solver, size) : -1;
    const bool escaping = blocked >= 0 && at_minimum;
    double step = 1;
    if (escaping) {
      step = escape_step(solver, blocked);
    } else {
      FOR_PADDED(j, size, direction[j] = 0)
      inverse_multiply(&solver->inverse, 1, solver->residual, direction, size);
    }
    const bool cut = advance(solver, step, size);
    gram_refresh(solver, size);
    work_note(&solver->work, WORK_NEWTON_STEPS, 1, 2 * cost_of_square(size));
    runtime_poll(rt, 2.0 * size * size);
    standing = classify(solver, size);
    if (standing.settled && !cut)
      break;
    if ((stalled = size > SOLVER_SMALL && steps == MOST_LARGE_STEPS && USES(STALLING)))
      break;
    at_minimum = !cut && !escaping;
    repeats += !cut && (standing.pending == 0 || escaping);
    if (repeats == DRIFTED) {
      solver_forget(solver);
      break;
    }
  }
  return standing.stationary ? NEWTON_STATIONARY : stalled ? NEWTON_STALLED : NEWTON_SETTLED;
}

VECTORISED Outcome solver_newton(Runtime *rt, Solver *solver, Standing standing) {
  return WITH_SIZE(solver->size, newton, rt, solver, standing);
}
