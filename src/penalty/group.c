#include "penalty/group.h"

// Copies the group's entries to `out`, in coordinates where its norm is the ordinary one.
INLINE void whiten(const Group *group, const double *own, bool dual, double *out) {
  *out = *own;
  if (!group->metric)
    return;
  for (int j = 1; j < group->size; j++)
    out[j] = own[j] + 0.0; // a call of memcpy() would cost more
  (dual ? metric_whiten_dual : metric_whiten)(group->metric, out);
}

INLINE double length(const Group *group, const double *x) {
  return group->metric ? sqrt(short_dot(group->size, x, x)) : fabs(*x);
}

double group_metric_norm(const Shrinkage *shrinkage, const Group *group, const double *theta) {
  if (group_is_zero(group, theta)) {
    vector_zero(group->size, shrinkage->scratch);
    return 0;
  }
  whiten(group, theta + group->first, false, shrinkage->scratch);
  return length(group, shrinkage->scratch);
}

double group_pull(const Group *group, const double *own_gradient, double *scratch) {
  if (!group->metric && (*own_gradient > 0 ? group->upper : group->lower) == 0)
    return 0;
  whiten(group, own_gradient, true, scratch);
  return length(group, scratch);
}

double group_violation(const Shrinkage *shrinkage, const Group *group, const double *theta,
                       const double *gradient) {
  const int first = group->first;
  double *z = shrinkage->scratch, *pull = z + group->size;
  const double t = group_norm(shrinkage, group, theta);
  const double slope = curve_slope(&shrinkage->penalty, shrinkage->level[first], t);
  if (t == 0)
    return larger(group_pull(group, gradient + first, pull) - slope, 0);
  if (!group->metric) {
    const double off = gradient[first] - copysign(slope, *z) - shrinkage->ridge[first] * *z;
    return *z == (off > 0 ? group->upper : group->lower) ? 0 : fabs(off);
  }
  whiten(group, gradient + first, true, pull);
  vector_add(group->size, -(slope / t + shrinkage->ridge[first]), z, pull);
  return length(group, pull);
}

// The norm that minimises h t^2 / 2 - pull t + p(t), starting from `from`, and at most `most`.
INLINE double shrunk_norm(const Penalty *penalty, double level, double pull, double h, double from,
                          bool jump, double most) {
  const bool convex = h > penalty->concavity;
  if (!convex && !jump)
    return smaller(larger(pull - curve_slope(penalty, level, from), 0) / h, most);
  const double t = curve_threshold(penalty, level, pull, h, from);
  if (t <= most || convex)
    return smaller(t, most);
  // The bound cuts off the far minimum, and competes with the near one.
  const double near = smaller(larger(pull - curve_slope(penalty, level, 0), 0) / h, most);
  const double at_near = near * (0.5 * h * near - pull) + curve_value(penalty, level, near);
  return most * (0.5 * h * most - pull) + curve_value(penalty, level, most) < at_near ? most : near;
}

double single_minimum(const Shrinkage *shrinkage, const Group *group, double theta, double gradient,
                      bool jump) {
  const double z = gradient + group->stiffness * theta;
  const double t = shrunk_norm(&shrinkage->penalty, shrinkage->level[group->first], fabs(z),
                               group->stiffness + shrinkage->ridge[group->first], fabs(theta), jump,
                               z > 0 ? group->upper : -group->lower);
  return t > 0 ? copysign(t, z) : 0;
}

double group_minimum(const Shrinkage *shrinkage, const Group *group, const double *theta,
                     const double *gradient, bool jump, double *next, double *move) {
  const int first = group->first, size = group->size;
  if (!group->metric) {
    *next = single_minimum(shrinkage, group, theta[first], gradient[first], jump);
    return fabs(*move = *next - theta[first]);
  }
  const double *z = shrinkage->scratch, from = group_norm(shrinkage, group, theta);
  whiten(group, gradient + first, true, next);
  for (int j = 0; j < size; j++)
    next[j] += group->stiffness * z[j];
  const double pull = length(group, next);
  const double t = shrunk_norm(&shrinkage->penalty, shrinkage->level[first], pull,
                               group->stiffness + shrinkage->ridge[first], from, jump, INFINITY);
  const double kept = t > 0 ? t / pull : 0;
  for (int j = 0; j < size; j++)
    move[j] = (next[j] = t > 0 ? kept * next[j] : 0) - z[j];
  if (t > 0)
    metric_unwhiten(group->metric, next);
  return length(group, move);
}

double group_reach(const Shrinkage *shrinkage, const Group *group, const double *theta,
                   const double *own_step) {
  double *z = shrinkage->scratch, *step = z + group->size;
  const double t = group_norm(shrinkage, group, theta);
  whiten(group, own_step, false, step);
  const double inward = -short_dot(group->size, z, step);
  return inward > 0 && has_corner(shrinkage, group) ? t * t / inward : INFINITY;
}

void group_expand(const Shrinkage *shrinkage, const Group *group, const double *theta,
                  CurvatureKind kind, double *own_gradient, double *hessian, ptrdiff_t stride) {
  const int size = group->size;
  const double t = group_norm(shrinkage, group, theta);
  const Curvatures own = group_curvatures(&shrinkage->penalty, shrinkage->level[group->first],
                                          shrinkage->ridge[group->first], t, kind);
  double *m_theta = shrinkage->scratch, *column = m_theta + size;
  if (!group->metric) {
    *own_gradient -= own.across * *m_theta;
    *hessian += own.along;
    return;
  }
  metric_unwhiten_dual(group->metric, m_theta);
  vector_add(size, -own.across, m_theta, own_gradient);
  for (ptrdiff_t j = 0; j < size && own.across > 0; j++) {
    vector_zero(size, column);
    column[j] = own.across;
    metric_whiten(group->metric, column);
    metric_unwhiten_dual(group->metric, column);
    vector_add(j + 1, (own.along - own.across) * (m_theta[j] / t) / t, m_theta, column);
    vector_add(j + 1, 1, column, hessian + j * stride);
  }
}
