// The penalty of one group of coefficients: p(t) + ridge t^2 / 2, where t is the group's norm.
// Level and ridge are those of its first coordinate. A group of one has t = |theta|, and may have
// bounds. `theta` and `gradient` are whole vectors; the gradient is the loss's, downhill.
#ifndef SCADRISK_PENALTY_GROUP_H
#define SCADRISK_PENALTY_GROUP_H

#include "linalg/metric.h"
#include "penalty/penalty.h"

struct Group {
  int first, size;
  const Metric *metric; // NULL for one coefficient
  double lower, upper;
  double stiffness; // the loss's curvature in the group's norm is at most this
};

INLINE Group *groups_end(const Shrinkage *shrinkage) {
  return shrinkage->groups + shrinkage->group_count;
}

INLINE bool group_is_zero(const Group *group, const double *theta) {
  return vector_is_zero(group->size, theta + group->first);
}

// Leaves the group's entries in the scratch, in coordinates where this norm is the ordinary one.
double group_metric_norm(const Shrinkage *shrinkage, const Group *group, const double *theta);
INLINE double group_norm(const Shrinkage *shrinkage, const Group *group, const double *theta) {
  return group->metric ? group_metric_norm(shrinkage, group, theta)
                       : fabs(*shrinkage->scratch = theta[group->first]);
}

INLINE double group_value(const Shrinkage *shrinkage, const Group *group, const double *theta) {
  const double t = group_norm(shrinkage, group, theta);
  return t == 0 ? 0
                : curve_value(&shrinkage->penalty, shrinkage->level[group->first], t) +
                      0.5 * shrinkage->ridge[group->first] * t * t;
}

INLINE double group_slope(const Shrinkage *shrinkage, const Group *group, const double *theta) {
  return curve_slope(&shrinkage->penalty, shrinkage->level[group->first],
                     group_norm(shrinkage, group, theta));
}

// How hard its own entries of the gradient pull the group away from zero. `scratch` is as long.
double group_pull(const Group *group, const double *own_gradient, double *scratch);

// The distance to stationarity, in the dual norm.
double group_violation(const Shrinkage *shrinkage, const Group *group, const double *theta,
                       const double *gradient);

// Writes the group's minimiser, were the loss's curvature its stiffness, to `next`, and the move
// there, in coordinates where its norm is the ordinary one, to `move`. Returns that norm. Unless it
// may `jump`, a problem that is not convex takes the penalty's tangent.
double group_minimum(const Shrinkage *shrinkage, const Group *group, const double *theta,
                     const double *gradient, bool jump, double *next, double *move);

// The same for one coefficient, from its own value and gradient.
double single_minimum(const Shrinkage *shrinkage, const Group *group, double theta, double gradient,
                      bool jump);

// Whether the objective is smooth in the group: it is neither zero nor at a bound.
INLINE bool group_is_active(const Group *group, const double *theta) {
  const double first = theta[group->first];
  return group->metric ? !group_is_zero(group, theta)
                       : first != 0 && first > group->lower && first < group->upper;
}

INLINE bool has_corner(const Shrinkage *shrinkage, const Group *group) {
  return curve_slope(&shrinkage->penalty, shrinkage->level[group->first], 0) > 0;
}

// The share of its own entries of a step at which an active group passes zero, under a penalty that
// has a corner there. INFINITY if it never does.
double group_reach(const Shrinkage *shrinkage, const Group *group, const double *theta,
                   const double *own_step);

// The same for one coefficient, which may meet a bound instead. Writes where it stops.
INLINE double single_reach(const Shrinkage *shrinkage, const Group *group, const double *theta,
                           double step, double *stop) {
  const double from = theta[group->first], bound = step > 0 ? group->upper : group->lower;
  *stop = from * step < 0 && has_corner(shrinkage, group) ? 0 : bound;
  return fabs((*stop - from) / step);
}

typedef enum {
  CURVATURE_EXACT,
  CURVATURE_CONVEX, // without the penalty's concavity
  CURVATURE_LQA,    // of Fan and Li's quadratic, p'(t) / t in every direction
  CURVATURE_LEAST,  // the least that the penalty has anywhere
} CurvatureKind;

// The Hessian of p(t) + ridge t^2 / 2, with t^2 = theta'M theta and u = M theta / t, is
// across (M - u u') + along u u'. Its gradient is `across` times M theta, unless it is the least.
typedef struct {
  double across, along;
} Curvatures;

INLINE Curvatures group_curvatures(const Penalty *penalty, double level, double ridge, double t,
                                   CurvatureKind kind) {
  if (kind == CURVATURE_LEAST)
    return (Curvatures){ridge - penalty->concavity, ridge - penalty->concavity};
  const double across = curve_slope(penalty, level, t) / t;
  const double exact = kind == CURVATURE_LQA ? across : curve_curvature(penalty, level, t);
  return (Curvatures){across + ridge,
                      (kind == CURVATURE_CONVEX ? larger(exact, 0) : exact) + ridge};
}

// For an active group: adds the penalty's curvature to the upper triangle at `hessian`, and takes
// its gradient off `own_gradient`.
void group_expand(const Shrinkage *shrinkage, const Group *group, const double *theta,
                  CurvatureKind kind, double *own_gradient, double *hessian, ptrdiff_t stride);

#endif
