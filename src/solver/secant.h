// Corrections of a stale Gram matrix by the changes of gradient that steps have shown: the update
// of Broyden, Fletcher, Goldfarb and Shanno. README.md says how later coordinates join.
#ifndef SCADRISK_SOLVER_SECANT_H
#define SCADRISK_SOLVER_SECANT_H

#include "solver/solver.h"

enum { MOST_SECANTS = 40 };

// Update k took G to (I + v s') G (I + s v'), over the first size[k] coordinates.
typedef struct {
  int count, size[MOST_SECANTS];
  ptrdiff_t stride;
  double *s, *v;
} Secants;

Secants secants_new(Runtime *rt, int capacity);

// Whether an update can be made, and is cheap beside a pass of this cost.
bool secants_pay(const Secants *secants, const Solver *solver, double pass_cost);

// Curvatures along a step that differ by more say little about either of its ends.
INLINE bool secant_is_credible(double seen, double expected) {
  return seen > expected / 2 && seen < 2 * expected;
}

// Makes `gram`, which is the solver's, take `move` to `seen` rather than to `expected`.
void secants_add(Runtime *rt, Secants *secants, Solver *solver, double *gram, const double *move,
                 const double *seen, const double *expected);

// Gives the rows and columns from `known` on, which are uncorrected, the updates that they missed.
void secants_extend(const Secants *secants, int known, int size, double *gram, ptrdiff_t stride);

#endif
