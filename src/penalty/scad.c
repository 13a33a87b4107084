// Fan and Li's smoothly clipped absolute deviation: linear up to the level, flat beyond a times it.
#include "penalty/penalty.h"

static Penalty make(double a) {
  return (Penalty){.reach = a / (a - 1), .concavity = 1 / (a - 1), .inner = 1, .outer = a};
}

const PenaltyKind scad_penalty = {.name = "scad", .make = make};
