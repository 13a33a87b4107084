// Frank and Friedman's bridge penalty, level * t^q, with q in the place of a.
#include "penalty/penalty.h"

static double value(double q, double level, double t) {
  return level * power_of(t, q);
}

static double slope(double q, double level, double t) {
  if (t > 0)
    return level * q * (q == 1 ? 1 : q == 0.5 ? 1 / sqrt(t) : power_of(t, q - 1));
  return level == 0 || q > 1 ? 0 : q == 1 ? level : INFINITY;
}

static double curvature(double q, double level, double t) {
  return (q - 1) * slope(q, level, t) / t;
}

// One step toward the root of t + k q t^(q - 1) = u, as a change in -log t.
static double log_step(double t, double u, double k, double q) {
  const double pull = slope(q, k, t), rate = t + (q - 1) * pull;
  return rate > 0 ? (t + pull - u) / rate : INFINITY;
}

// A Newton step of relative size s leaves an error of s^2.
static const double GOOD_GUESS = 1e-3, CLOSE_STEP = 1e-4, LAST_STEP = 1e-7;
enum { MOST_STEPS = 100 }; // a guard: the descent is monotone

static double threshold(double q, double level, double z, double h, double guess) {
  const double u = z / h, k = level / h;
  if (u == 0 || k == 0 || q == 1)
    return larger(u - k, 0);
  if (q == 2)
    return u / (1 + 2 * k);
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
    t *= step < CLOSE_STEP ? 1 - step : exp(-step);
    if (step < LAST_STEP)
      break;
  }
  return t;
}

static const Curve curve = {value, slope, curvature, threshold};

static Penalty make(double q) {
  return (Penalty){.concavity = q < 1 ? INFINITY : 0};
}

const PenaltyKind power_penalty = {"power", make, &curve};
