// With K the sum's cumulant generating function, K'(t) = limit, w^2 = 2 (t limit - K(t)) and
// v^2 = t^2 K''(t), the tail is about Phi(-w - log(v / w) / w): Barndorff-Nielsen's form of the
// saddlepoint approximation.
#include "inference/tail.h"

#include "runtime/elementary.h"

// Within this many standard deviations of the mean w and v cancel, and the normal tail serves.
static const double CENTRAL = 0.1;

// Chernoff's bound exp(-w^2 / 2) is then below 1e-13.
static const double NEGLIGIBLE_EXPONENT = 30;

// Not a half, which would put the edge of a bin on values such as 1 among 0, 1 and 2.
static const double BIN_EDGE = 0.4973;

// Newton's method ends when w^2 is within this of its limit.
static const double SETTLED = 1e-8;
enum { MOST_STEPS = 60 };

void atoms_add(Atoms *atoms, double value, double mass) {
  atoms->value[atoms->count] = value;
  atoms->mass[atoms->count++] = mass;
  atoms->square += mass * value * value;
}

Atoms atoms_of(int n, const double *value, const double *mass, int bins) {
  double low = INFINITY, high = -INFINITY, square = 0, sum[ATOMS] = {0}, total[ATOMS] = {0};
  for (int i = 0; i < n; i++)
    if (mass[i] > 0) {
      low = smaller(low, value[i]);
      high = larger(high, value[i]);
    }
  for (int i = 0; i < n; i++)
    if (mass[i] > 0) {
      const double place = (value[i] - low) / (high - low); // not a number if they are all equal
      const int bin = place > 0 ? (int)(place * (bins - 1) + BIN_EDGE) : 0;
      sum[bin] += mass[i] * value[i];
      total[bin] += mass[i];
      square += mass[i] * value[i] * value[i];
    }
  Atoms atoms = {0};
  for (int bin = 0; bin < bins; bin++)
    if (total[bin] > 0)
      atoms_add(&atoms, sum[bin] / total[bin], total[bin]);
  atoms.rest = larger(square - atoms.square, 0);
  atoms.square = square;
  return atoms;
}

void atoms_to_law(Atoms *atoms) {
  const double total = vector_sum(ATOMS, atoms->mass);
  const double mean = vector_dot(ATOMS, atoms->mass, atoms->value) / total;
  for (int k = 0; k < atoms->count; k++) {
    atoms->value[k] -= mean;
    atoms->mass[k] /= total;
  }
  atoms->square /= total;
  atoms->rest = atoms->rest / total + mean * mean;
}

typedef struct {
  double value, slope, curvature;
} Cumulants;

VECTORISED static Cumulants product_cumulants(const Atoms *fixed, const Atoms *drawn, double t) {
  const double normal = fixed->rest * drawn->square + (fixed->square - fixed->rest) * drawn->rest;
  Cumulants sum = {normal * t * t / 2, normal * t, normal};
  for (int a = 0; a < fixed->count; a++) {
    const double x = fixed->value[a], s = t * x;
    // Measured from the atom that the tilt favours, nothing overflows. Those of a law are in order.
    const double end = drawn->value[s > 0 ? drawn->count - 1 : 0];
    double total = 0, first = 0, second = 0;
    SIMD_REDUCE(+ : total, first, second) for (int b = 0; b < ATOMS; b++) {
      const double gap = drawn->value[b] - end, tilted = drawn->mass[b] * simd_exp(s * gap);
      total += tilted;
      first += tilted * gap;
      second += tilted * gap * gap;
    }
    const double mean = first / total;
    sum.value += fixed->mass[a] * (s * end + log(total));
    sum.slope += fixed->mass[a] * x * (end + mean);
    sum.curvature += fixed->mass[a] * x * x * (second / total - mean * mean);
  }
  return sum;
}

static double normal_tail(double z) {
  return erfc(z / sqrt(2)) / 2;
}

double product_tail(const Atoms *fixed, const Atoms *drawn, double limit) {
  const double variance = fixed->square * drawn->square, size = fabs(limit);
  const double side = limit > 0 ? 1 : -1, z = size / sqrt(variance);
  if (!isfinite(z))
    return 0;
  if (z < CENTRAL)
    return normal_tail(z);
  // Newton's method on log K', which a long tail makes nearly straight, within a bracket.
  double t = size / variance, low = 0, high = INFINITY, exponent = 0, v = 0;
  for (int step = 0; step < MOST_STEPS; step++) {
    const Cumulants at = product_cumulants(fixed, drawn, side * t);
    const double slope = side * at.slope, gap = size - slope;
    exponent = t * size - at.value;
    v = t * sqrt(larger(at.curvature, 0));
    if (exponent > NEGLIGIBLE_EXPONENT)
      return 0;
    if (gap * gap <= SETTLED * at.curvature)
      break;
    *(gap > 0 ? &low : &high) = t;
    const double next = t + log(size / slope) * slope / at.curvature;
    t = next > low && next < smaller(high, 4 * t) ? next : isinf(high) ? 4 * t : (low + high) / 2;
  }
  // At the end of a bounded sum v vanishes, and Chernoff's bound is exact.
  const double w = sqrt(2 * larger(exponent, 0));
  return fmin(normal_tail(w + log(v / w) / w), exp(-w * w / 2));
}
