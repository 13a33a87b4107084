// The deviation is the largest |log x| over the eigenvalues x of S = Z'Z / n, where Z is n x k and
// standard normal, with a column of ones before it if there is an intercept.
//
// Count the eigenvalues beyond a point with alternating signs, from the outermost. The count is 1
// whenever exactly one is beyond, and in a tail two hardly ever are. Rice's formula gives the
// density of that count. With t = n x, m = k - 1 and f_n the density of chi-squared, it is
//
//     C (2 pi t)^(-m / 2) f_n(t) D(m, n - 1),        C = pi^(k / 2) / Gamma(k / 2),
//
// where D(m, v) = E det(W - t I) for a Wishart W of order m on v degrees of freedom:
// D(m + 1, v) = (v - m - t) D(m, v) - m t D(m - 1, v). With an intercept, let s be the tangent of
// the eigenvector's angle from the plane of the k variables, and c = 1 / (1 + s^2). In place of
// f_n(t) D(m, n - 1) stands the integral over s of
//
//     sqrt(n) phi(sqrt(n) (1 - x) s) f_(n-1)(t + t (1 - x) s^2) c^(m / 2 - 1)
//         * |(x - 1) D(m, n - 2) + x c m D(m - 1, n - 2)|.
#include "srm/gaussian.h"

#include "runtime/elementary.h"
#include "runtime/vector.h"

#include <float.h>

// The quadrature and the chance of two eigenvalues take less than a hundredth of the probability,
// which is held back for them. That is so up to LARGEST_TAIL, and with SPARE_ROWS to spare.
static const double HELD_BACK = 0.01, LARGEST_TAIL = 0.1;
enum { SPARE_ROWS = 3 };

// The integration starts where exp(-FAR) of the tail lies beyond. Its steps change the log density
// by FINE_STEP, and by STEP_GROWTH more for each factor of e by which the tail is still too small.
static const double FAR = 7, FINE_STEP = 0.2, STEP_GROWTH = 0.3;

// The trapezoid rule in asinh(s) converges geometrically: this step, in widths of the integrand,
// and this last term leave four digits.
static const double ANGLE_STEP = 0.6, LAST_TERM = 1e-5;

typedef struct {
  double n, df; // df = n - intercept
  int m;
  bool intercept;
  double log_constant; // of C and of f_df(df)
} Pivot;

// The integral over s, but for its factors at s = 0. `ratio` is D(m - 1) / D(m).
static double angle_integral(const Pivot *pivot, double log_x, double ratio) {
  const double n = pivot->n, gap = -expm1(log_x), second = exp(log_x) * pivot->m * ratio;
  const double step = ANGLE_STEP / sqrt(pivot->m + 2 + 3 * fabs(gap) * sqrt(n));
  double sum = fabs(second - gap) / 2, term = sum;
  for (int i = 1; term > LAST_TERM * sum; i++) {
    const double grown = exp(i * step), s = (grown - 1 / grown) / 2, y = gap * s * s;
    const double log_c = -log1p(s * s);
    term = y > -1 ? exp(((n - 3) * log1p(y) - n * y + (pivot->m - 3) * log_c) / 2) : 0;
    sum += term *= fabs(second / (1 + s * s) - gap);
  }
  return 2 * step * sum * sqrt(n / (2 * PI));
}

// The logarithm of the density of log x.
static double log_density(const Pivot *pivot, double log_x) {
  const double n = pivot->n, df = pivot->df, log_t = log(n) + log_x, t = exp(log_t);
  const double below = df - 1 - n - n * expm1(log_x); // v - t, without cancellation
  double ratio = 0, product = 1, value = pivot->log_constant;
  for (int j = 0; j < pivot->m; j++) {
    const double next = below - j - j * t * ratio;
    ratio = 1 / next;
    product *= next;
    if (j % LANES == 0) { // before it can overflow
      value += log(fabs(product));
      product = 1;
    }
  }
  value += log(fabs(product)) + log_t - pivot->m / 2.0 * (log(2 * PI) + log_t);
  value += (df / 2 - 1) * (log_x + log1p((n - df) / df)) + (below + 1) / 2;
  return value + (pivot->intercept ? log(angle_integral(pivot, log_x, ratio)) : 0);
}

// Of the deviation. The upper tail falls doubly exponentially, and would soon overflow.
static double log_two_sided(const Pivot *pivot, double deviation) {
  const double lower = log_density(pivot, -deviation);
  return deviation < FAR ? lower + log1p(exp(log_density(pivot, deviation) - lower)) : lower;
}

// log f_df(df). Stirling's series takes over before lgamma() cancels.
static double log_chi_squared_peak(double df) {
  const double a = df / 2;
  return (a < 1e3 ? a * log(a) - a - lgamma(a) : log(a / (2 * PI)) / 2 - 1 / (12 * a)) - log(df);
}

double gaussian_deviation_quantile(double n, int k, bool intercept, double log_odds) {
  const double df = n - intercept, log_tail = smaller(-log_odds, log(LARGEST_TAIL)) - HELD_BACK;
  if (df - k < SPARE_ROWS)
    return INFINITY;
  const Pivot pivot = {n, df, k - 1, intercept,
                       k / 2.0 * log(PI) - lgamma(k / 2.0) + log_chi_squared_peak(df) - log_tail};
  const double edge = -2 * log1p(-sqrt((k + intercept) / n));
  double beyond = sqrt(2 * (FAR - log_tail) / (df - k)), at = edge + beyond, outer;
  while ((outer = log_two_sided(&pivot, at)) + log(beyond) > -FAR)
    at = edge + (beyond *= 1.2);
  // Inwards, with the log density linear over each step, until the tail has its probability.
  double step = beyond / (FAR - log_tail), mass = 0;
  for (;;) {
    const double inner = log_two_sided(&pivot, at - step), slope = (inner - outer) / step;
    const double added = (exp(inner) - exp(outer)) / slope;
    if (!(slope > 0) || mass + added >= 1)
      return slope > 0 ? at - log1p((1 - mass) * slope * exp(-outer)) / slope : at;
    mass += added;
    at -= step;
    outer = inner;
    step = smaller((FINE_STEP - STEP_GROWTH * log(mass + DBL_MIN)) / slope, at / 4);
  }
}
