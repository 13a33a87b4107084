// Zhang's minimax concave penalty, which tapers from zero on.
#include "penalty/penalty.h"

static Penalty make(double a) {
  return (Penalty){.reach = 1, .concavity = 1 / a, .inner = 0, .outer = a};
}

const PenaltyKind mcp_penalty = {.name = "mcp", .make = make};
