// Under a ridge part, each coefficient is a linear function of its own gradient for as long as it
// stays on one piece of the penalty. So the loss itself, and not only its expansion, can be
// minimised in the rows' space, with one pass over the columns for each guess at their pieces.
// README.md has the steps.
#ifndef SCADRISK_SOLVER_DUAL_H
#define SCADRISK_SOLVER_DUAL_H

#include "loss/loss.h"
#include "solver/solver.h"

// The point that the solver's theta stands for. The loss's Hessian must be diagonal, and the last
// that it evaluated must be `eta`.
typedef struct {
  Loss *loss;
  const double *offset, *eta, *gradient;
} DualStart;

// Moves theta to a guess at a stationary point, which the caller must check, and returns the
// weighted mean of eta less the offset there. NAN if it found none. The solver needs a kernel.
double dual_guess(Runtime *rt, Solver *solver, const DualStart *start);

#endif
