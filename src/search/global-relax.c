// Minimises a node's relaxation by an active-set homotopy: each (x_j, slope_j) stays on the graph
// of its relaxed penalty's subgradient while the residual, gradient + slope, shrinks to 0. Passing
// a corner of a graph costs one rank-one update, and a child starts from its parent's inverse.
#include "search/global-node.h"

static const double ERROR_MARGIN = 1.05; // for the rounding that updates leave in `spread`
static const double NO_KINK = 1e-12;     // a jump in slope of this share of lambda is rounding
static const double SOLVED_SHARE = 0.01; // of the tolerance: a solve this close costs no nodes

// Limits against cycling. A coordinate has at most 2 * MOST_PIECES corners and seldom passes two. A
// solve that is cut short weakens the bound but does not falsify it.
enum { MOST_ROUNDS = 8, CORNERS_EACH = 10 };

// out = matrix * vector. Unlike padded_multiply() it does not look for zeros, which here fall too
// irregularly to repay the branches.
INLINE void multiply(GlobalSearch *search, const double *matrix, ptrdiff_t stride,
                     const double *vector, double *restrict out) {
  const int size = search->size, width = search->width;
  for (int block = 0; block < width; block += LANES) {
    double even[LANES] = {0}, odd[LANES] = {0};
    for (int k = 0; k + 1 < size; k += 2) {
      padded_add(LANES, vector[k], matrix + k * stride + block, even);
      padded_add(LANES, vector[k + 1], matrix + (k + 1) * stride + block, odd);
    }
    if (size % 2)
      padded_add(LANES, vector[size - 1], matrix + (size - 1) * stride + block, even);
    FOR_PADDED(j, LANES, out[block + j] = even[j] + odd[j])
  }
  spend_on_matrix(search);
}

VECTORISED double quadratic_at(GlobalSearch *search, const double *x) {
  double *offset = search->column, *gradient = search->gradient, twice = 0;
  for (int j = 0; j < search->size; j++)
    offset[j] = x[j] - search->least_squares[j];
  multiply(search, search->gram, search->stride, offset, gradient);
  for (int j = 0; j < search->size; j++) {
    twice += offset[j] * gradient[j] + search->ridge[j] * x[j] * x[j];
    gradient[j] += search->ridge[j] * x[j];
  }
  return 0.5 * twice;
}

INLINE double slope_on(const Envelope *envelope, int piece, double t) {
  return envelope->slope[piece] + envelope->bend[piece] * (t - envelope->knot[piece]);
}

INLINE Interval subgradients(const Envelope *envelope, int knot) {
  return (Interval){knot > 0 ? slope_on(envelope, knot - 1, envelope->knot[knot]) : -INFINITY,
                    knot < envelope->pieces ? envelope->slope[knot] : INFINITY};
}

// The range of what moves at the envelope's place: the slope at a knot, x on a piece.
INLINE Interval moving_range(const Envelope *envelope) {
  const int i = envelope->place / 2;
  return envelope->place % 2 ? (Interval){envelope->knot[i], envelope->knot[i + 1]}
                             : subgradients(envelope, i);
}

INLINE double clamp(double value, Interval range) {
  return smaller(larger(value, range.from), range.to);
}

INLINE double bend_at_place(const Envelope *envelope) {
  return envelope->place % 2 ? envelope->bend[envelope->place / 2] : INFINITY;
}

INLINE void locate(Envelope *envelope, double x) {
  int i = 0;
  while (i < envelope->pieces && envelope->knot[i + 1] <= x)
    i++;
  envelope->place = 2 * i + (x > envelope->knot[i]);
}

INLINE void set_bend(GlobalSearch *search, Node *node, int j, double bend) {
  const double old = node->bend[j];
  if (bend == old)
    return;
  node->bend[j] = bend;
  if (old != INFINITY) {
    inverse_shift(search, node->face, j, bend - old);
    return;
  }
  const double *own = search->gram + j * search->stride;
  double *u = search->column;
  multiply(search, node->face, search->width, own, u);
  const double pivot = hessian_diagonal(search, j) + bend - vector_dot(search->width, own, u);
  u[j] = -1;
  padded_add_outer(search->size, 1 / pivot, u, node->face, search->width);
  spend_on_matrix(search);
}

INLINE void clear_face(const GlobalSearch *search, Node *node) {
  vector_zero((ptrdiff_t)search->size * search->width, node->face);
  for (int j = 0; j < search->size; j++)
    node->bend[j] = INFINITY;
}

// Rises in curvature go first, so that the matrix is positive definite all along.
INLINE void match_face(GlobalSearch *search, Node *node) {
  for (int j = 0; j < search->size; j++)
    set_bend(search, node, j, larger(bend_at_place(&search->envelopes[j]), node->bend[j]));
  for (int j = 0; j < search->size; j++)
    set_bend(search, node, j, bend_at_place(&search->envelopes[j]));
}

// Sets the gradient, the slopes that leave the least residual, and the losses.
INLINE Relaxed measure(GlobalSearch *search, Node *node) {
  double *x = node->x;
  for (int j = 0; j < search->size; j++) {
    x[j] = clamp(x[j], (Interval){node->low[j], node->high[j]});
    locate(&search->envelopes[j], x[j]);
  }
  double value = quadratic_at(search, x);
  for (int j = 0; j < search->size; j++) {
    const Envelope *envelope = &search->envelopes[j];
    const int i = envelope->place / 2;
    search->slope[j] = envelope->place % 2 ? slope_on(envelope, i, x[j])
                                           : clamp(-search->gradient[j], subgradients(envelope, i));
    search->residual[j] = search->gradient[j] + search->slope[j];
    search->loss[j] = envelope_loss(search, node, j);
    value += penalty_value(&search->penalty, search->level[j], fabs(x[j])) - search->loss[j];
  }
  multiply(search, node->spread, search->width, search->residual, search->step);
  search_spend(search, (double)COST_MEASURE * search->size);
  const double squared = vector_dot(search->width, search->residual, search->step);
  return (Relaxed){value, ERROR_MARGIN * sqrt(fabs(squared))};
}

INLINE void set_range(GlobalSearch *search, int j) {
  const Interval range = moving_range(&search->envelopes[j]);
  search->floor[j] = range.from;
  search->ceiling[j] = range.to;
}

// A slope that starts at the end of its range is moved inside, so that no two corners tie.
INLINE void leave_corner(GlobalSearch *search, const Node *node, int j) {
  if (node->bend[j] != INFINITY || search->residual[j] == 0)
    return;
  const double room = 0.5 * (search->ceiling[j] - search->floor[j]);
  const double move = copysign(smaller(room, fabs(search->residual[j])), search->residual[j]);
  search->slope[j] += move;
  search->residual[j] += move;
}

// Moves coordinate j past the corner it has reached, and past a knot that has no kink.
INLINE void turn_corner(GlobalSearch *search, Node *node, int j, int direction) {
  Envelope *envelope = &search->envelopes[j];
  envelope->place += direction;
  if (envelope->place % 2 == 0) {
    const Interval range = moving_range(envelope);
    node->x[j] = envelope->knot[envelope->place / 2];
    search->slope[j] = direction > 0 ? range.from : range.to;
    if (range.to - range.from <= NO_KINK * search->level[j])
      envelope->place += direction;
  }
  set_range(search, j);
  set_bend(search, node, j, bend_at_place(envelope));
}

// Follows the homotopy to its next corner. False at its end.
INLINE bool advance(GlobalSearch *search, Node *node) {
  const int width = search->width;
  double *x = node->x, *slope = search->slope, *residual = search->residual;
  double *step = search->step, *rate = search->rate, *reach = search->column;
  const double *bend = node->bend, *floor = search->floor, *ceiling = search->ceiling;
  multiply(search, node->face, width, residual, step);
  multiply(search, search->gram, search->stride, step, rate);
  FOR_PADDED(j, width, {
    const double of_slope = rate[j] - residual[j], of_x = -step[j], at_x = x[j],
                 at_slope = slope[j];
    const double up = ceiling[j], down = floor[j];
    const double speed = bend[j] == INFINITY ? of_slope : of_x;
    rate[j] = speed;
    reach[j] = ((speed > 0 ? up : down) - (bend[j] == INFINITY ? at_slope : at_x)) / speed;
  })
  double length = 1;
  int first = -1;
  for (int j = 0; j < search->size; j++)
    if (reach[j] < length && rate[j] != 0) {
      length = larger(reach[j], 0);
      first = j;
    }
  FOR_PADDED(j, width, {
    x[j] -= length * step[j];
    slope[j] += length * rate[j]; // read at knots only
    residual[j] *= 1 - length;
  })
  search_spend(search, (double)COST_CORNER * width);
  if (first >= 0)
    turn_corner(search, node, first, rate[first] > 0 ? 1 : -1);
  return first >= 0;
}

VECTORISED Relaxed relaxation_solve(GlobalSearch *search, Node *node) {
  for (int j = 0; j < search->size; j++)
    envelope_build(search, node, j, &search->envelopes[j]);
  Relaxed relaxed = measure(search, node);
  // Later rounds refine away the rounding, every other one with the inverse built afresh.
  for (int round = 0; round < MOST_ROUNDS; round++) {
    const double shortfall = 0.5 * relaxed.error * relaxed.error;
    if (shortfall <= SOLVED_SHARE * search->tolerance ||
        relaxed.value - shortfall >= search->best_value)
      break;
    if (round % 2)
      clear_face(search, node);
    match_face(search, node);
    for (int j = 0; j < search->size; j++) {
      set_range(search, j);
      leave_corner(search, node, j);
    }
    for (int corners = 0; corners < CORNERS_EACH * (search->size + 2) && advance(search, node);)
      corners++;
    relaxed = measure(search, node);
  }
  return relaxed;
}
