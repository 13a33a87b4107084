// Shrinks a node's box without losing a global minimiser that beats the best point known.
#include "search/global-node.h"

// Too large a curvature only narrows the hole, so rounding in `schur` is met from above.
static const double SCHUR_MARGIN = 1.001, LEAST_SCHUR = 1e-12;

// A branch whose bound would not rise still counts for this share of the loss, to order such ties.
static const double LEAST_GAIN = 1e-6;

// An interval cut to this share changes the envelope enough that a new bound beats a branch.
static const double WORTH_REBOUNDING = 0.3;

// Extends the Cholesky factor of H on the paid coordinates by j, which updates `schur`.
INLINE void condition_on(GlobalSearch *search, Node *node, int j) {
  const ptrdiff_t width = search->width;
  double *column = search->paid_factor + node->paid_count * width, *schur = node->schur;
  vector_copy(width, search->gram + j * search->stride, column);
  for (int k = 0; k < node->paid_count; k++) {
    const double *earlier = search->paid_factor + k * width;
    padded_add(width, -earlier[j], earlier, column);
  }
  const double scale = 1 / sqrt(schur[j]);
  for (int k = 0; k < search->size; k++) {
    column[k] *= scale;
    if (schur[k] > 0)
      schur[k] =
          larger(schur[k] - column[k] * column[k], LEAST_SCHUR * hessian_diagonal(search, k));
  }
  schur[j] = 0;
  search_spend(search, (node->paid_count++ + (double)COST_CONDITION) * width);
}

// Paid coordinates can follow theta_j at no further penalty, so at a global minimiser theta_j
// solves a one-coordinate problem of curvature schur_j. No such solution lies under the bridge of
// that problem's envelope. For small curvatures the hole begins at 0: theta_j is zero or paid.
INLINE Interval hole(const GlobalSearch *search, const Node *node, int j) {
  const double curvature = SCHUR_MARGIN * node->schur[j];
  if (curvature >= search->penalty.concavity)
    return (Interval){0, 0};
  return envelope_bridge(&search->penalty, search->level[j], curvature, 0, INFINITY);
}

INLINE double step_over(Interval gap, double t) {
  if (t > gap.from && t < gap.to)
    return gap.to;
  return -t > gap.from && -t < gap.to ? -gap.from : t;
}

VECTORISED bool box_trim(GlobalSearch *search, Node *node) {
  for (int j = 0; j < search->size; j++)
    if (node->paid[j] != 0 && node->schur[j] > 0)
      condition_on(search, node, j);
  for (int j = 0; j < search->size; j++) {
    if (node->paid[j] != 0 || node->low[j] == node->high[j])
      continue;
    const Interval gap = hole(search, node, j);
    node->low[j] = step_over(gap, node->low[j]);
    node->high[j] = -step_over(gap, -node->high[j]);
    if (node->low[j] > node->high[j])
      return false;
  }
  return true;
}

// value + slope (t - at) + curvature (t - at)^2 / 2
typedef struct {
  double at, value, slope, curvature;
} Parabola;

INLINE double parabola_at(Parabola f, double t) {
  return f.value + (t - f.at) * (f.slope + 0.5 * f.curvature * (t - f.at));
}

// Widens `hull` to hold the part of `span` where f <= room, and returns f's minimum on the span.
INLINE double keep_below(Parabola f, Interval span, double room, double sign, Interval *hull) {
  if (span.from > span.to)
    return INFINITY;
  const double left = parabola_at(f, span.from), right = parabola_at(f, span.to);
  double least = smaller(left, right);
  if (f.curvature > 0) {
    const double vertex = f.at - f.slope / f.curvature;
    if (vertex > span.from && vertex < span.to)
      least = parabola_at(f, vertex);
  }
  if (least > room)
    return least;
  if (left > room || right > room) {
    // The roots where f falls to `room` and where it rises to it, each without cancellation.
    const double excess = f.value - room;
    const double root = sqrt(larger(f.slope * f.slope - 2 * f.curvature * excess, 0));
    const double q = -(f.slope + copysign(root, f.slope));
    const double far = f.at + q / f.curvature, near = f.at + 2 * excess / q;
    if (left > room)
      span.from = smaller(larger(q < 0 ? far : near, span.from), span.to);
    if (right > room)
      span.to = larger(smaller(q < 0 ? near : far, span.to), span.from);
  }
  hull->from = smaller(hull->from, sign > 0 ? span.from : -span.to);
  hull->to = larger(hull->to, sign > 0 ? span.to : -span.from);
  return least;
}

// What a point of the box with theta_j = t costs above the relaxation's minimum is at least
//   gradient_j (t - x_j) + h (t - x_j)^2 / 2 + p(|t|) - relaxed p(x_j),  h = d_j + 1 / spread_jj.
// Keeps the t where that is within `room`, and returns its minimum.
INLINE double reduce_concave(GlobalSearch *search, Node *node, int j, double room) {
  const Penalty *penalty = &search->penalty;
  const double level = search->level[j], x = node->x[j], c = penalty->concavity;
  const double inner = penalty->inner * level, outer = penalty->outer * level;
  const double h = node->diagonal[j] + 1 / node->spread[(ptrdiff_t)j * search->width + j];
  const double relaxed = penalty_value(penalty, level, fabs(x)) - search->loss[j];
  const double full = penalty_value(penalty, level, INFINITY);
  const Interval gap = hole(search, node, j);
  Interval hull = {INFINITY, -INFINITY};
  double small = INFINITY, paid = INFINITY;
  for (int side = 0; side < 2; side++) {
    const double sign = side ? -1 : 1, at = sign * x, slope = -sign * search->slope[j];
    const double from = larger(side ? -node->high[j] : node->low[j], 0);
    const double to = side ? -node->low[j] : node->high[j];
    const Parabola linear = {at, level * at - relaxed, slope + level, h};
    const Parabola tapered = {at, linear.value - 0.5 * c * (at - inner) * (at - inner),
                              linear.slope - c * (at - inner), h - c};
    const Parabola flat = {at, full - relaxed, slope, h};
    Interval span = {from, smaller(to, gap.to > 0 ? gap.from : inner)};
    small = smaller(small, keep_below(linear, span, room, sign, &hull));
    span = (Interval){larger(from, inner), smaller(to, outer)};
    if (gap.to == 0)
      small = smaller(small, keep_below(tapered, span, room, sign, &hull));
    span = (Interval){larger(from, larger(outer, gap.to)), to};
    paid = smaller(paid, keep_below(flat, span, room, sign, &hull));
  }
  node->low[j] = hull.from;
  node->high[j] = hull.to;
  node->paid[j] = small > room;
  // The paid branch gains about the loss; the product favours cuts that raise both bounds.
  const double loss = larger(search->loss[j], 0);
  search->score[j] = paid > room ? loss : sqrt(loss) * sqrt(larger(small, LEAST_GAIN * loss));
  search_spend(search, COST_REDUCE);
  return smaller(small, paid);
}

// A coordinate is 0 if its gradient cannot reach the penalty's slope: within the ellipsoid of this
// radius, the gradient moves by at most radius * sqrt(Q_jj) + d_j |theta_j|.
INLINE bool stays_zero(const GlobalSearch *search, const Node *node, int j, double radius) {
  if (node->x[j] != 0 || node->paid[j] != 0 || node->low[j] > 0 || node->high[j] < 0)
    return false;
  const double farthest = larger(-node->low[j], node->high[j]), d = node->diagonal[j];
  const double margin = penalty_slope(&search->penalty, search->level[j], farthest) - d * farthest -
                        fabs(search->gradient[j]);
  return margin > 0 && margin * margin > radius * radius * (hessian_diagonal(search, j) - d);
}

// An inexact solve costs at most error * ||theta - x||_Q, and a better point is within `radius`.
VECTORISED BoxChange box_reduce(GlobalSearch *search, Node *node, Relaxed relaxed) {
  const double error = relaxed.error, above = search->best_value - relaxed.value;
  const double radius = error + sqrt(larger(error * error + 2 * above, 0));
  const double room = above + error * radius + search->tolerance;
  BoxChange change = BOX_SAME;
  for (int j = 0; j < search->size; j++) {
    search->score[j] = 0;
    if (is_concave(search, node, j)) {
      const double before = node->high[j] - node->low[j];
      const double least = reduce_concave(search, node, j, room);
      if (node->low[j] > node->high[j])
        return BOX_EMPTY;
      node->bound = larger(node->bound, relaxed.value - error * radius + least);
      if (!is_concave(search, node, j) || node->high[j] - node->low[j] < WORTH_REBOUNDING * before)
        change = BOX_SMALLER;
    }
    if (stays_zero(search, node, j, radius))
      node->low[j] = node->high[j] = 0;
  }
  return change;
}
