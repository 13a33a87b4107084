#include "penalty/penalty.h"

Penalty penalty_make(PenaltyKind kind, double a) {
  const double never = 1e100; // finite, so that it is still 0 at level 0
  switch (kind) {
  case PENALTY_SCAD:
    return (Penalty){.reach = a / (a - 1), .concavity = 1 / (a - 1), .inner = 1, .outer = a};
  case PENALTY_MCP:
    return (Penalty){.reach = 1, .concavity = 1 / a, .inner = 0, .outer = a};
  default:
    return (Penalty){.reach = 1, .concavity = 0, .inner = never, .outer = never};
  }
}

// The tapered piece is concave, so the minimum is the better of the two other pieces' minima.
double penalty_threshold_concave(const Penalty *penalty, double level, double z, double h) {
  const double size = fabs(z);
  const double near = smaller(larger((size - level) / h, 0), penalty->inner * level);
  const double far = larger(size / h, penalty->outer * level);
  const double at_near = near * (0.5 * h * near - size) + penalty_value(penalty, level, near);
  const double at_far = far * (0.5 * h * far - size) + penalty_value(penalty, level, far);
  return copysign(at_far < at_near ? far : near, z);
}

VECTORISED double shrinkage_value(const Shrinkage *shrinkage, int size, const double *theta) {
  const Penalty penalty = shrinkage->penalty;
  const double *level = shrinkage->level, *ridge = shrinkage->ridge;
  double sum = 0;
  SIMD_REDUCE(+ : sum)
  for (int j = 0; j < size; j++)
    sum += penalty_value(&penalty, level[j], fabs(theta[j])) + 0.5 * ridge[j] * theta[j] * theta[j];
  return sum;
}
