// The register of penalties, and what they share.
#include "penalty/group.h"

#define PENALTIES(X) X(scad_penalty) X(mcp_penalty) X(lasso_penalty) X(power_penalty)

#define DECLARE(kind) extern const PenaltyKind kind;
#define ADDRESS(kind) &(kind),
PENALTIES(DECLARE)

const PenaltyKind *penalty_named(const char *name) {
  static const PenaltyKind *const kinds[] = {PENALTIES(ADDRESS) NULL};
  const PenaltyKind *const *kind = kinds;
  while (*kind && strcmp((*kind)->name, name) != 0)
    kind++;
  return *kind;
}

Penalty penalty_make(const PenaltyKind *kind, double a, double curvature) {
  Penalty penalty = isinf(a) ? penalty_lasso() : kind->make(a);
  penalty.curve = penalty.reach > 0 ? NULL : kind->curve;
  penalty.a = a;
  penalty.scale = curvature;
  penalty.unit = 1 / curvature;
  if (penalty.concavity > 0) {
    penalty.concavity *= curvature;
    penalty.inner /= curvature;
    penalty.outer /= curvature;
  }
  return penalty;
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
  if (shrinkage->groups) {
    for (const Group *group = shrinkage->groups; group < groups_end(shrinkage); group++)
      sum += group_value(shrinkage, group, theta);
    return sum;
  }
  SIMD_REDUCE(+ : sum)
  for (int j = 0; j < size; j++)
    sum += penalty_value(&penalty, level[j], fabs(theta[j])) + 0.5 * ridge[j] * theta[j] * theta[j];
  return sum;
}
