// The penalties, as one family. For t >= 0,
//   p'(t) = min(level, max(0, reach * level - concavity * t)),
// which is linear up to `inner` * level, tapers, and is flat beyond `outer` * level.
//            reach        concavity    inner   outer
//   SCAD     a / (a - 1)  1 / (a - 1)  1       a
//   MCP      1            1 / a        0       a
//   lasso    1            0            huge    huge
#ifndef SCADRISK_PENALTY_PENALTY_H
#define SCADRISK_PENALTY_PENALTY_H

#include "runtime/vector.h"

#include <stdbool.h>

typedef struct {
  double reach, concavity, inner, outer;
} Penalty;

typedef struct {
  const char *name;
  Penalty (*make)(double a);
} PenaltyKind;

// NULL if there is none.
const PenaltyKind *penalty_named(const char *name);

// p(v t) / v for the curvature v, which has the same slope at zero. An infinite a is the lasso.
Penalty penalty_make(const PenaltyKind *kind, double a, double curvature);
Penalty penalty_lasso(void);

INLINE double penalty_value(const Penalty *penalty, double level, double t) {
  const double capped = smaller(t, penalty->outer * level);
  const double tapered = larger(capped - penalty->inner * level, 0);
  return level * capped - 0.5 * penalty->concavity * tapered * tapered;
}

INLINE double penalty_slope(const Penalty *penalty, double level, double t) {
  const double slope = smaller(level, penalty->reach * level - penalty->concavity * t);
  return larger(slope, 0);
}

INLINE double penalty_curvature(const Penalty *penalty, double level, double t) {
  const double inside = smaller(t - penalty->inner * level, penalty->outer * level - t);
  const double tapered = -penalty->concavity;
  return inside > 0 ? tapered : 0;
}

// Zero minimises h t^2 / 2 - z t + p(|t|) exactly when |z| <= level * penalty_entry(h).
INLINE double penalty_entry(const Penalty *penalty, double h) {
  const double squared = h * (penalty->inner + penalty->outer);
  return squared < 1 ? sqrt(squared) : 1;
}

double penalty_threshold_concave(const Penalty *penalty, double level, double z, double h);

// The global minimiser of h t^2 / 2 - z t + p(|t|), for h > 0.
INLINE double penalty_threshold(const Penalty *penalty, double level, double z, double h) {
  if (h <= penalty->concavity)
    return penalty_threshold_concave(penalty, level, z, h);
  const double size = fabs(z), flat = 1 / h, steep = 1 / (h - penalty->concavity);
  const double shrunk = larger((size - level) * flat, (size - penalty->reach * level) * steep);
  return copysign(smaller(size * flat, larger(shrunk, 0)), z);
}

// A whole vector's penalty: sum of p(|theta_j|) at level[j], plus ridge[j] theta_j^2 / 2.
// Both arrays are padded. A level of 0 leaves a coefficient free.
typedef struct {
  Penalty penalty;
  double *level, *ridge;
} Shrinkage;

double shrinkage_value(const Shrinkage *shrinkage, int size, const double *theta);

#endif
