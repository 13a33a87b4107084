// The parts of solver_minimise(). `size` is the solver's, or LANES if that is less: see WITH_SIZE.
#ifndef SCADRISK_SOLVER_STEPS_H
#define SCADRISK_SOLVER_STEPS_H

#include "solver/quadratic.h"

// This many times the least pivot that is resolved at all leaves a step five digits.
static const double USABLE_PIVOT = 100;

// What the vector loops read. In a local copy the compiler can see that their stores leave it
// alone.
typedef struct {
  Penalty penalty;
  const double *theta, *gradient, *level, *ridge, *lower, *upper, *norm;
  double tolerance, noise;
} Coordinates;

INLINE Coordinates coordinates_of(const Solver *s) {
  return (Coordinates){s->shrinkage.penalty, s->theta, s->gradient, s->shrinkage.level,
                       s->shrinkage.ridge,   s->lower, s->upper,    s->norm,
                       s->tolerance,         s->noise};
}

INLINE double allowance_of(const Coordinates *s, ptrdiff_t j) {
  return allowed_violation(s->tolerance, s->noise, s->norm[j]);
}

// The objective's downhill gradient in coordinate j; at zero, how far it exceeds the level. It is 0
// if a bound is in its way.
INLINE double downhill(const Coordinates *s, ptrdiff_t j, double gradient) {
  const double theta = s->theta[j], side = theta != 0 ? theta : gradient;
  const double slope = penalty_slope(&s->penalty, s->level[j], fabs(theta));
  const double off = gradient - copysign(slope, side) - s->ridge[j] * theta;
  const double pull = theta != 0 ? off : larger(0, off * copysign(1, side));
  const double lower = s->lower[j], upper = s->upper[j];
  return theta == (off > 0 ? upper : lower) ? 0 : pull;
}

// Where a solve stands. A coordinate is free if it is neither zero nor at a bound.
typedef struct {
  int pending;     // coordinates whose shift the inverse does not hold
  bool settled;    // the free coordinates are stationary
  bool stationary; // all are
  double price;    // of Newton's steps, INFINITY if there can be none; not set by classify()
} Standing;

// Sets the solver's `residual` and `shift`.
INLINE Standing classify(Solver *solver, int size) {
  const Coordinates s = coordinates_of(solver);
  const double *held = solver->gram ? solver->inverse.shift : s.level;
  double *residual = solver->residual, *shifts = solver->shift;
  double pending[LANES] = {0}, trouble[LANES] = {0};
  FOR_PADDED(j, size, {
    const double t = free_size(s.theta[j], s.lower[j], s.upper[j]);
    const double pull = downhill(&s, j, s.gradient[j]);
    const double curvature = penalty_curvature(&s.penalty, s.level[j], t);
    const double shift = s.ridge[j] + curvature + (t > 0 ? 0 : INFINITY);
    const double unsettled = fabs(pull) <= allowance_of(&s, j) ? 0 : 1;
    pending[lane_] += shift != held[j] ? 1 : 0;
    trouble[lane_] = larger(trouble[lane_], unsettled * (t > 0 ? 2 : 1));
    residual[j] = t > 0 ? pull : 0;
    shifts[j] = shift;
  })
  const double worst = lanes_max(trouble);
  return (Standing){(int)lanes_sum(pending), worst < 2, worst < 1, NAN};
}

// The minimiser in coordinate j, given its gradient; without a jump, under the tangent penalty.
INLINE double coordinate_minimum(const Solver *solver, int j, double gradient) {
  const double theta = solver->theta[j], level = solver->shrinkage.level[j];
  const double z = gradient + solver->diagonal[j] * theta;
  const double h = solver->diagonal[j] + solver->shrinkage.ridge[j];
  const Penalty *penalty = &solver->shrinkage.penalty;
  const bool jump = solver->jumps < (theta == 0 ? JUMPS_NONZERO : JUMPS_NONE);
  const double next =
      h <= penalty->concavity && !jump
          ? copysign(larger(fabs(z) - penalty_slope(penalty, level, fabs(theta)), 0) / h, z)
          : penalty_threshold(penalty, level, z, h);
  if (next >= solver->lower[j] && next <= solver->upper[j])
    return next;
  const Group unit = solver_unit(solver, j);
  return single_minimum(&solver->shrinkage, &unit, theta, gradient, jump);
}

INLINE void coordinate_step(Solver *solver, int j, int size) {
  quadratic_move(solver, j, coordinate_minimum(solver, j, quadratic_gradient(solver, j)), size);
}

// Both kinds of Newton steps start from a fresh standing, and leave the gradient current.
typedef enum { NEWTON_STATIONARY, NEWTON_SETTLED, NEWTON_STALLED } Outcome;
Outcome solver_newton(Runtime *rt, Solver *solver, Standing standing);
Outcome factored_newton(Runtime *rt, Solver *solver);
double factored_price(const Solver *solver);

// Puts the free coordinates in the solver's list, and counts them.
int factored_list(const Solver *solver);

// Over those: factors G + the penalty's curvature, and writes the objective's downhill gradient.
// Returns the rank.
int factored_hessian(Runtime *rt, Solver *solver, int count, CurvatureKind kind, double *root,
                     double *downhill);

// Sweeps with momentum, from a current gradient to another. Returns how many it made.
int solver_momentum(Runtime *rt, Solver *solver, int most_sweeps);

// What schedule.c asks of single coordinates. Only a sweep lets one leave zero or a bound, or jump.
// Marks those that may with a positive entry in the scratch.
INLINE bool scalar_needs_sweep(const Solver *solver, int size) {
  const Coordinates s = coordinates_of(solver);
  const double stiff = solver->jumps == JUMPS_NONE ? 0 : s.penalty.concavity;
  const double *diagonal = solver->diagonal;
  double *need = solver->scratch, needs[LANES] = {0};
  FOR_PADDED(j, size, {
    const double room = smaller(s.theta[j] - s.lower[j], s.upper[j] - s.theta[j]);
    const double pull = fabs(downhill(&s, j, s.gradient[j]));
    needs[lane_] += need[j] = (smaller(room, fabs(s.theta[j])) > 0 ? 0 : pull) +
                              (room < 0 ? 1 : 0) + (diagonal[j] + s.ridge[j] > stiff ? 0 : 1);
  })
  return lanes_sum(needs) > 0;
}

// Steps the marked coordinates alone.
INLINE void scalar_sweep_marked(Solver *solver, int size) {
  for (int k = 0; k < solver->size; k++)
    if (solver->scratch[solver->visit[k]] > 0)
      coordinate_step(solver, solver->visit[k], size);
  quadratic_settle(solver);
}

INLINE void scalar_sweep(Solver *solver, int size) {
  for (int k = 0; k < solver->size; k++)
    coordinate_step(solver, solver->visit[k], size);
}

INLINE Standing scalar_standing(Solver *solver, int size) {
  Standing standing = classify(solver, size);
  standing.price = solver_holds_inverse(solver) ? standing.pending * cost_of_square(solver->size)
                   : solver->ridge_unit > 0     ? factored_price(solver)
                                                : INFINITY;
  return standing;
}

// The same of groups (groups.c). A sweep says whether every move was within the allowance.
bool groups_sweep(Solver *solver);
Standing groups_standing(const Solver *solver, bool settled);

INLINE double group_allowance(const Solver *solver, const Group *group) {
  return solver_allowance(solver, solver->norm[group->first]);
}
// Returns the pull that it answered, and leaves group_minimum()'s `move` in the scratch.
double group_step(Solver *solver, const Group *group);
Kkt groups_kkt(const Solver *solver, const double *gradient);
double groups_trace(Runtime *rt, Solver *solver);

#endif
