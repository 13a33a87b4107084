#include "solver/anderson.h"

#include "runtime/vector.h"

// An older pair counts only for what the newer ones leave of it, and not at all if that is under
// this share of its square: the Jacobian has drifted since, and the difference would be drift.
static const double LEAST_NEWS = 0.02;

Anderson anderson_new(Runtime *rt, int capacity) {
  Anderson anderson = {.step = RESERVE(rt, double, capacity)};
  anderson.proposal = RESERVE(rt, double, capacity);
  for (int k = 0; k < ANDERSON_PAIRS; k++) {
    anderson.step_change[k] = RESERVE(rt, double, capacity);
    anderson.proposal_change[k] = RESERVE(rt, double, capacity);
  }
  return anderson;
}

INLINE void remember(Anderson *anderson, const double *proposal, const double *step) {
  double *of_step = anderson->step_change[ANDERSON_PAIRS - 1];
  double *of_proposal = anderson->proposal_change[ANDERSON_PAIRS - 1];
  for (int k = ANDERSON_PAIRS - 1; k > 0; k--) {
    anderson->step_change[k] = anderson->step_change[k - 1];
    anderson->proposal_change[k] = anderson->proposal_change[k - 1];
  }
  for (int j = 0; j < anderson->length; j++) {
    of_step[j] = step[j] - anderson->step[j];
    of_proposal[j] = proposal[j] - anderson->proposal[j];
  }
  anderson->step_change[0] = of_step;
  anderson->proposal_change[0] = of_proposal;
  anderson->count = smaller_int(anderson->count + 1, ANDERSON_PAIRS);
}

VECTORISED void anderson_correct(Runtime *rt, Anderson *anderson, int length,
                                 const double *proposal, const double *step, double *correction) {
  for (int k = 0; k < anderson->count && length > anderson->length; k++) {
    vector_zero(length - anderson->length, anderson->step_change[k] + anderson->length);
    vector_zero(length - anderson->length, anderson->proposal_change[k] + anderson->length);
  }
  anderson->length = length;
  if (anderson->running)
    remember(anderson, proposal, step);
  vector_copy(length, step, anderson->step);
  vector_copy(length, proposal, anderson->proposal);
  anderson->running = true;

  // Gram-Schmidt on the steps' changes, with the proposals' carried along in the second half.
  const ArenaMark mark = arena_mark(rt);
  const ptrdiff_t both = 2 * (ptrdiff_t)length;
  double *basis = RESERVE(rt, double, both * anderson->count), square[ANDERSON_PAIRS];
  vector_zero(length, correction);
  for (int k = 0, used = 0; k < anderson->count; k++) {
    double *own = basis + used * both;
    vector_copy(length, anderson->step_change[k], own);
    vector_copy(length, anderson->proposal_change[k], own + length);
    const double whole = vector_dot(length, own, own);
    for (int m = 0; m < used; m++)
      vector_add(both, -vector_dot(length, basis + m * both, own) / square[m], basis + m * both,
                 own);
    square[used] = vector_dot(length, own, own);
    if (square[used] > LEAST_NEWS * whole)
      vector_add(length, -vector_dot(length, own, step) / square[used++], own + length, correction);
  }
  arena_release(rt, mark);
}
