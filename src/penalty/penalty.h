// A penalty p(t) on the size t >= 0 of a coefficient or a group, at a level that stands for lambda.
//
// SCAD, MCP and the lasso are tapered: p'(t) = min(level, max(0, reach * level - concavity * t)).
// They are linear up to `inner` * level, taper, and are flat beyond `outer` * level. The penalty_
// functions are theirs, and vectorise. Any other penalty is a Curve; the curve_ functions take
// both.
#ifndef SCADRISK_PENALTY_PENALTY_H
#define SCADRISK_PENALTY_PENALTY_H

#include "runtime/vector.h"

#include <stdbool.h>

// Each function takes the shape parameter a and the level.
typedef struct {
  double (*value)(double a, double level, double t);
  double (*slope)(double a, double level, double t);
  double (*curvature)(double a, double level, double t);
  // The t >= 0 that minimises h t^2 / 2 - z t + p(t), for z >= 0. It is often near `guess`.
  double (*threshold)(double a, double level, double z, double h, double guess);
} Curve;

typedef struct {
  double reach, concavity, inner, outer; // a Curve has only the concavity: the largest -p''
  const Curve *curve;
  double a, scale, unit; // a Curve's: it is p(scale * t) * unit, and unit = 1 / scale
} Penalty;

typedef struct {
  const char *name;
  Penalty (*make)(double a);
  const Curve *curve; // NULL if it is tapered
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

INLINE double curve_value(const Penalty *p, double level, double t) {
  return p->curve ? p->curve->value(p->a, level, p->scale * t) * p->unit
                  : penalty_value(p, level, t);
}

INLINE double curve_slope(const Penalty *p, double level, double t) {
  return p->curve ? p->curve->slope(p->a, level, p->scale * t) : penalty_slope(p, level, t);
}

INLINE double curve_curvature(const Penalty *p, double level, double t) {
  return p->curve ? p->curve->curvature(p->a, level, p->scale * t) * p->scale
                  : penalty_curvature(p, level, t);
}

// For z >= 0.
INLINE double curve_threshold(const Penalty *p, double level, double z, double h, double guess) {
  return p->curve ? p->curve->threshold(p->a, level, z, h * p->unit, p->scale * guess) * p->unit
                  : penalty_threshold(p, level, z, h);
}

// t^q, with the usual exponents spared a call to pow().
INLINE double power_of(double t, double q) {
  return q == 1 ? t : q == 2 ? t * t : q == 0.5 ? sqrt(t) : q == 1.5 ? t * sqrt(t) : pow(t, q);
}

typedef struct Group Group;

// A whole vector's penalty: sum of p(|theta_j|) at level[j], plus ridge[j] theta_j^2 / 2.
// Both arrays are padded. A level of 0 leaves a coefficient free. With `groups`, which then cover
// every coordinate in order, the sum is over those: see group.h.
typedef struct {
  Penalty penalty;
  double *level, *ridge;
  int group_count;
  Group *groups;
  double *scratch; // twice the largest group
} Shrinkage;

double shrinkage_value(const Shrinkage *shrinkage, int size, const double *theta);

#endif
