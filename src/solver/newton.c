// Newton steps on the current pieces of the penalty.
//
// A linear or flat piece, extended, lies above the concave penalty, so a step may run past its
// ends and still descend. A step is cut only at zero and at the ends of the tapered piece.
#include "solver/steps.h"

// Puts a coordinate cut at a knot just inside the next piece.
static const double PAST_KNOT = 1e-13;

// A large problem that needs more steps than this is crossing many boundaries. Sweeps with
// momentum cross them far more cheaply, so they get a turn.
enum { STEPS_BEFORE_MOMENTUM = 12, SWEEPS_OF_MOMENTUM = 60 };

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
  double worst = 0;
  for (int softening = 0; softening < 2; softening++) {
    int left = 0;
    for (int k = 0; k < count; k++) {
      const int j = list[left] = list[k];
      if (!softening && shift[j] < held[j]) {
        left++;
      } else if (!inverse_set_lazily(inverse, solver->gram, j, shift[j])) {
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

// |theta| at the boundary that a coordinate meets, moving by `outward` away from zero.
INLINE double boundary(const Penalty *penalty, double level, double t, double outward) {
  const double inner = penalty->inner * level * (1 - PAST_KNOT);
  const double outer = penalty->outer * level * (1 + PAST_KNOT);
  const bool tapered = penalty_curvature(penalty, level, t) < 0;
  const double above = tapered ? outer : INFINITY, zero = level > 0 ? 0 : -INFINITY;
  const double below = tapered ? inner : zero;
  return outward > 0 ? above : below;
}

// Moves along `direction` by at most `step`. Returns whether a boundary cut the move short.
INLINE bool advance(Solver *solver, double step, int size) {
  const Solver s = *solver;
  const Penalty *penalty = &s.shrinkage.penalty;
  double *end = s.product, *room = s.scratch, reached[LANES] = {0};
  FOR_PADDED(j, size, {
    const double t = fabs(s.theta[j]), outward = s.direction[j] * copysign(1, s.theta[j]);
    end[j] = boundary(penalty, s.shrinkage.level[j], t, outward);
    room[j] = fabs(end[j] - t);
    reached[lane_] = larger(step * fabs(outward) - room[j], reached[lane_]);
  })
  if (lanes_max(reached) == 0) {
    if (step < INFINITY)
      padded_add(size, step, s.direction, s.theta);
    return false;
  }
  double *urgency = room, most_urgent[LANES] = {0}; // 1 / the step that reaches the boundary
  FOR_PADDED(j, size, urgency[j] = fabs(s.direction[j]) / (room[j] + 1e-300);
             most_urgent[lane_] = larger(most_urgent[lane_], urgency[j]))
  const double most = lanes_max(most_urgent);
  FOR_PADDED(j, size, {
    const double moved = s.theta[j] + s.direction[j] / most, stopped = copysign(end[j], s.theta[j]);
    s.theta[j] = urgency[j] >= most ? stopped : moved;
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

INLINE bool newton(Runtime *rt, Solver *solver, Pieces pieces, int size) {
  double *direction = solver->direction;
  bool at_minimum = false; // over the members
  int repeats = 0;
  for (int steps = 0; steps < STEPS_PER_COORDINATE * size + SPARE_STEPS; steps++) {
    const int blocked = pieces.pending ? update_inverse(rt, solver, size) : -1;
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
    runtime_poll(rt, 2.0 * size * size);
    pieces = classify(solver, size);
    if (pieces.settled && !cut)
      break;
    if (size > SOLVER_SMALL && steps == STEPS_BEFORE_MOMENTUM) {
      solver->sweeps_spent = -SWEEPS_OF_MOMENTUM;
      break;
    }
    at_minimum = !cut && !escaping;
    repeats += !cut && (pieces.pending == 0 || escaping);
    if (repeats == DRIFTED) {
      solver_forget(solver);
      break;
    }
  }
  if (size > HOLDING_SIZE)
    inverse_settle(&solver->inverse);
  return pieces.stationary;
}

VECTORISED bool solver_newton(Runtime *rt, Solver *solver, Pieces pieces) {
  return WITH_SIZE(solver->size, newton, rt, solver, pieces);
}
