// The parts of solver_minimise(). `size` is the solver's, or LANES if that is less: see WITH_SIZE.
#ifndef SCADRISK_SOLVER_STEPS_H
#define SCADRISK_SOLVER_STEPS_H

#include "solver/quadratic.h"

// This many times the least pivot that is resolved at all leaves a step five digits.
static const double USABLE_PIVOT = 100;

// The objective's downhill gradient in coordinate j; at zero, how far it exceeds the level.
INLINE double downhill(const Solver *solver, ptrdiff_t j, double gradient) {
  const Shrinkage *shrinkage = &solver->shrinkage;
  const double theta = solver->theta[j], side = theta != 0 ? theta : gradient;
  const double slope = penalty_slope(&shrinkage->penalty, shrinkage->level[j], fabs(theta));
  const double off = gradient - copysign(slope, side) - shrinkage->ridge[j] * theta;
  return theta != 0 ? off : larger(0, off * copysign(1, side));
}

typedef struct {
  int pending;     // coordinates whose shift the inverse does not hold
  bool settled;    // the nonzero coordinates are stationary
  bool stationary; // all are
} Pieces;

// Sets the solver's `residual` and `shift`.
INLINE Pieces classify(Solver *solver, int size) {
  const Solver s = *solver;
  const double *held = s.gram ? s.inverse.shift : s.shrinkage.level;
  double pending[LANES] = {0}, trouble[LANES] = {0};
  FOR_PADDED(j, size, {
    const double t = fabs(s.theta[j]), pull = downhill(&s, j, s.gradient[j]);
    const double curvature = penalty_curvature(&s.shrinkage.penalty, s.shrinkage.level[j], t);
    const double shift = s.shrinkage.ridge[j] + curvature + (t > 0 ? 0 : INFINITY);
    const double unsettled = fabs(pull) <= solver_allowance(&s, s.norm[j]) ? 0 : 1;
    pending[lane_] += shift != held[j] ? 1 : 0;
    trouble[lane_] = larger(trouble[lane_], unsettled * (t > 0 ? 2 : 1));
    s.residual[j] = t > 0 ? pull : 0;
    s.shift[j] = shift;
  })
  const double worst = lanes_max(trouble);
  return (Pieces){(int)lanes_sum(pending), worst < 2, worst < 1};
}

// The minimiser in coordinate j, given its gradient; without a jump, under the tangent penalty.
INLINE double coordinate_minimum(const Solver *solver, int j, double gradient) {
  const double theta = solver->theta[j], level = solver->shrinkage.level[j];
  const double z = gradient + solver->diagonal[j] * theta;
  const double h = solver->diagonal[j] + solver->shrinkage.ridge[j];
  const Penalty *penalty = &solver->shrinkage.penalty;
  if (h <= penalty->concavity && solver->jumps >= (theta == 0 ? JUMPS_NONZERO : JUMPS_NONE))
    return copysign(larger(fabs(z) - penalty_slope(penalty, level, fabs(theta)), 0) / h, z);
  return penalty_threshold(penalty, level, z, h);
}

INLINE void coordinate_step(Solver *solver, int j, int size) {
  quadratic_move(solver, j, coordinate_minimum(solver, j, quadratic_gradient(solver, j)), size);
}

// Starts from a fresh classify(). Leaves the gradient current, and says if it is stationary.
bool solver_newton(Runtime *rt, Solver *solver, Pieces pieces);

// Sweeps with momentum, from a current gradient to another. Returns how many it made.
int solver_momentum(Runtime *rt, Solver *solver, int most_sweeps);
enum { LONGEST_MOMENTUM = 300 }; // sweeps, after which the movers are listed again

// groups.c
INLINE double group_allowance(const Solver *solver, const Group *group) {
  return solver_allowance(solver, solver->norm[group->first]);
}
// Returns the pull that it answered, and leaves group_minimum()'s `move` in the scratch.
double group_step(Solver *solver, const Group *group);
Kkt groups_kkt(const Solver *solver, const double *gradient);
bool groups_minimise(Runtime *rt, Solver *solver, int *sweeps);
double groups_trace(Runtime *rt, Solver *solver);

#endif
