// Convex envelopes of d t^2 / 2 + p(|t|) on an interval, for 0 <= d <= the concavity.
// The function is least at 0, so each side of 0 has its own envelope: the function itself, but for
// one straight bridge over the concave part.
#include "search/global-node.h"

// A tangent to a parabola of curvature d, from a point `depth` below it, touches this far away.
static double tangent_reach(double depth, double d) {
  return d > 0 ? sqrt(2 * larger(depth, 0) / d) : INFINITY;
}

Interval envelope_bridge(const Penalty *penalty, double level, double d, double from, double to) {
  const double inner = penalty->inner * level, outer = penalty->outer * level;
  if (to <= inner || from >= outer)
    return (Interval){to, to};
  if (d >= penalty->concavity)
    return (Interval){larger(from, inner), smaller(to, outer)};
  // The common tangent of the two convex parts touches at middle -+ half.
  const double middle = 0.5 * (inner + outer), half = d > 0 ? 0.5 * level / d : INFINITY;
  Interval bridge = {middle - half, middle + half};
  if (bridge.from <= from) {
    const double depth = level * middle - penalty_value(penalty, level, from);
    bridge = (Interval){from, larger(from + tangent_reach(depth, d), outer)};
  }
  if (bridge.to >= to) {
    const double depth = level * to - penalty_value(penalty, level, to);
    bridge = (Interval){larger(from, smaller(to - tangent_reach(depth, d), inner)), to};
  }
  return bridge;
}

static void add_piece(Envelope *envelope, double to, double slope, double bend) {
  const int i = envelope->pieces;
  if (to <= envelope->knot[i])
    return;
  envelope->slope[i] = slope;
  envelope->bend[i] = bend;
  envelope->knot[++envelope->pieces] = to;
}

// The slope of p's chord over an interval, as the mean of p' so that a short one loses no digits.
static double chord_slope(const Penalty *penalty, double level, Interval span) {
  const double from = larger(span.from, penalty->inner * level);
  const double to = smaller(span.to, penalty->outer * level);
  const double tapered = (to - from) * penalty_slope(penalty, level, 0.5 * (from + to));
  return (level * (from - span.from) + tapered) / (span.to - span.from);
}

static void add_side(Envelope *envelope, const Penalty *penalty, double level, double d,
                     Interval side, bool negative) {
  const Interval bridge = envelope_bridge(penalty, level, d, side.from, side.to);
  const double length = bridge.to - bridge.from;
  const double chord = length > 0 ? chord_slope(penalty, level, bridge) : 0;
  const double outer = penalty->outer * level, first = side.from >= outer ? 0 : level;
  if (negative) {
    add_piece(envelope, -bridge.to, 0, 0);
    add_piece(envelope, -bridge.from, 0.5 * d * length - chord, -d);
    add_piece(envelope, -side.from, -first, 0);
  } else {
    add_piece(envelope, bridge.from, first, 0);
    add_piece(envelope, bridge.to, 0.5 * d * length + chord, -d);
    add_piece(envelope, side.to, 0, 0);
  }
}

void envelope_build(const GlobalSearch *search, const Node *node, int j, Envelope *envelope) {
  const double low = node->low[j], high = node->high[j];
  const double level = search->level[j], d = node->diagonal[j];
  envelope->pieces = 0;
  envelope->knot[0] = low;
  if (node->paid[j] != 0) {
    add_piece(envelope, high, 0, 0);
    return;
  }
  if (low < 0)
    add_side(envelope, &search->penalty, level, d, (Interval){larger(-high, 0), -low}, true);
  if (high > 0)
    add_side(envelope, &search->penalty, level, d, (Interval){larger(low, 0), high}, false);
}

double envelope_loss(const GlobalSearch *search, const Node *node, int j) {
  const Envelope *envelope = &search->envelopes[j];
  const Penalty *penalty = &search->penalty;
  const double level = search->level[j], x = node->x[j];
  const double exact = penalty_value(penalty, level, fabs(x));
  if (node->paid[j] != 0)
    return exact - penalty_value(penalty, level, INFINITY);
  if (envelope->place % 2 == 0)
    return 0;
  const int i = envelope->place / 2;
  const double run = x - envelope->knot[i];
  return exact - penalty_value(penalty, level, fabs(envelope->knot[i])) -
         run * (envelope->slope[i] + 0.5 * envelope->bend[i] * run);
}
