// The lasso, which never tapers.
#include "penalty/penalty.h"

Penalty penalty_lasso(void) {
  const double never = 1e100; // finite, so that it is still 0 at level 0
  return (Penalty){.reach = 1, .concavity = 0, .inner = never, .outer = never};
}

static Penalty make(double a) {
  (void)a;
  return penalty_lasso();
}

const PenaltyKind lasso_penalty = {.name = "lasso", .make = make};
