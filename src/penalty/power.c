// Frank and Friedman's bridge penalty, level * t^q, with q in the place of a.
#include "penalty/penalty.h"

static double value(double q, double level, double t) {
  return level * power_of(t, q);
}

INLINE double slope(double q, double level, double t) {
  if (t > 0)
    return level * q * (q == 0.5 ? sqrt(t) * (1 / t) : power_of(t, q - 1));
  return level == 0 || q > 1 ? 0 : INFINITY;
}

static double curvature(double q, double level, double t) {
  return slope(q, level, t) * ((q - 1) / t);
}

// One step toward the root of t + k q t^(q - 1) = u, as a change in -log t.
INLINE double log_step(double t, double u, double k, double q) {
  const double pull = slope(q, k, t), rate = t + (q - 1) * pull;
  return rate > 0 ? (t + pull - u) / rate : INFINITY;
}

// A Newton step of relative size s leaves an error of s^2. Below SHORT_STEP, three terms of its
// series stand in for exp(-s), and do not pass it.
static const double GOOD_GUESS = 1e-3, SHORT_STEP = 0.5, LAST_STEP = 1e-6;
enum { MOST_STEPS = 100 }; // a guard: the descent is monotone

VECTORISED static double power_threshold(double q, double level, double z, double h, double guess) {
  const double u = z / h, k = level / h;
  if (u == 0 || k == 0)
    return u;
  // For q < 1 the minimiser jumps from 0 to (2 k (1 - q))^(1 / (2 - q)), which is u (2 - 2q) /
  // (2 - q) at the u where it does.
  const double jump = u * (2 - 2 * q) / (2 - q);
  if (q < 1 && jump * jump <= 2 * k * (1 - q) * power_of(jump, q))
    return 0;
  const double nudge = guess > 0 ? log_step(guess, u, k, q) : INFINITY;
  if (fabs(nudge) < GOOD_GUESS)
    return guess * (1 - nudge);
  // The left side is convex in log t, so Newton's method descends to the root from above.
  double t = q < 1 ? u : smaller(u, pow(u / (k * q), 1 / (q - 1)));
  for (int i = 0; i < MOST_STEPS && t > 0; i++) {
    const double step = log_step(t, u, k, q);
    t *= step < SHORT_STEP ? 1 - step * (1 - step / 2) : exp(-step);
    if (step < LAST_STEP)
      break;
  }
  return t;
}

static const Curve curve = {value, slope, curvature, power_threshold};

static Penalty make(double q) {
  return q == 1 ? penalty_lasso() : (Penalty){.concavity = q < 1 ? INFINITY : 0};
}

const PenaltyKind power_penalty = {"power", make, &curve};
