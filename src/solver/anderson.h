// Anderson's acceleration of the steps that a stale or a diagonal Hessian proposes.
//
// A proposal is T(x) = x + f(x), and the fit is where f = 0. Differences between earlier steps
// sample f's Jacobian, which changes little from one lambda to the next. The combination of them
// that best cancels the present f corrects the proposal, at no cost in passes over the data.
#ifndef SCADRISK_SOLVER_ANDERSON_H
#define SCADRISK_SOLVER_ANDERSON_H

#include "runtime/runtime.h"

enum { ANDERSON_PAIRS = 8 };

typedef struct {
  int length;   // of the vectors
  int count;    // of the pairs, newest first
  bool running; // `step` and `proposal` are the last ones at this lambda
  double *step, *proposal;
  double *step_change[ANDERSON_PAIRS], *proposal_change[ANDERSON_PAIRS];
} Anderson;

Anderson anderson_new(Runtime *rt, int capacity);

// Call when the Hessian changes, or a corrected step has failed.
INLINE void anderson_forget(Anderson *anderson) {
  anderson->count = 0;
  anderson->running = false;
}

// Takes a proposal and its step, of a length that may have grown, and writes the correction.
void anderson_correct(Runtime *rt, Anderson *anderson, int length, const double *proposal,
                      const double *step, double *correction);

#endif
