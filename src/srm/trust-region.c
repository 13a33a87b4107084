// In the eigenvectors of its quadratic part the form is sum(lambda_i z_i^2 - 2 c_i z_i) plus a
// constant. z is a minimiser over the ball exactly when (lambda_i + nu) z_i = c_i for some
// nu >= max(0, -min(lambda)) that is zero unless |z| is the radius.
#include "srm/trust-region.h"

#include "linalg/eigen.h"
#include "runtime/order.h"
#include "runtime/vector.h"

#include <float.h>

// Newton's method needs about ten; the cap only guards against rounding.
enum { MAX_NEWTON_STEPS = 200 };

double form_value(ptrdiff_t k, const double *entry, const double *b) {
  const double *last = entry + k * (k + 1);
  double value = last[k];
  for (int i = 0; i < k; i++)
    value += b[i] * (vector_dot(k, entry + i * (k + 1), b) - 2 * last[i]);
  return value;
}

double form_square(ptrdiff_t k, const double *entry, const double *b) {
  const ptrdiff_t diagonal = k + 2;
  double size = sqrt(entry[k * diagonal]);
  for (int i = 0; i < k; i++)
    size += fabs(b[i]) * sqrt(entry[i * diagonal]);
  const double value = form_value(k, entry, b);
  return value > ROUNDING_SQUARE * size * size ? value : 0;
}

typedef struct {
  int *order; // the coefficient at each position of an eigenvector
  double *lambda, *c;
  RowBlock vectors;
} Spectrum;

// Of the form divided by its largest entry, which has the same extreme points.
static Spectrum decompose(Runtime *rt, Form form, bool semidefinite) {
  const ptrdiff_t k = form.k;
  Spectrum s = {.order = identity_order(rt, form.k),
                .lambda = RESERVE(rt, double, k),
                .c = RESERVE(rt, double, k)};
  double *diagonal = RESERVE(rt, double, k), largest = DBL_MIN;
  for (ptrdiff_t i = 0; i < k * (k + 1); i++)
    largest = larger(largest, fabs(form.entry[i]));
  for (int i = 0; i < k; i++)
    diagonal[i] = fabs(form.entry[i * (k + 2)]);
  order_by(rt, form.k, diagonal, s.order);
  const RowBlock matrix = block_new(rt, form.k, form.k);
  for (int i = 0; i < k; i++)
    for (int j = 0; j < k; j++)
      block_column(&matrix, i)[j] = form.entry[s.order[i] * (k + 1) + s.order[j]] / largest;
  s.vectors = symmetric_eigen(rt, &matrix, s.lambda);
  for (int i = 0; i < k; i++) {
    double c = 0, size = 0;
    for (int j = 0; j < k; j++) {
      const double *row = form.entry + s.order[j] * (k + 1), share = block_column(&s.vectors, i)[j];
      c += share * row[k];
      size += semidefinite ? fabs(share) * sqrt(row[s.order[j]]) : 0;
    }
    const bool null = semidefinite && s.lambda[i] * largest <= ROUNDING_SQUARE * size * size;
    s.c[i] = null ? 0 : c / largest;
    s.lambda[i] = null ? 0 : s.lambda[i];
  }
  return s;
}

// Solves the secular equation |z| = 1 for z_i = c_i / (gap_i + t), t >= 0, and returns |z|^2, which
// is below 1 when there is no root. 1 / |z| is concave in t, so Newton's method rises to the root.
static double solve_secular(int k, const double *gap, const double *c, double *z) {
  double t = 0, square = 0;
  for (int i = 0; i < k; i++)
    t = larger(t, fabs(c[i]) - gap[i]);
  for (int step = 0; step < MAX_NEWTON_STEPS; step++) {
    double slope = square = 0;
    for (int i = 0; i < k; i++) {
      const double inverse = gap[i] + t > DBL_MIN ? 1 / (gap[i] + t) : 0;
      z[i] = c[i] * inverse;
      square += z[i] * z[i];
      slope += z[i] * z[i] * inverse;
    }
    if (square <= 1 + 8 * DBL_EPSILON)
      break;
    t += (sqrt(square) - 1) * square / slope;
  }
  return square;
}

// The minimiser of sign * form.
static void extreme_point(Runtime *rt, const Spectrum *s, double sign, double radius, double *b) {
  const int k = s->vectors.width;
  double *gap = RESERVE(rt, double, k), *c = RESERVE(rt, double, k), *z = RESERVE(rt, double, k);
  int lowest = 0;
  for (int i = 0; i < k; i++)
    lowest = sign * s->lambda[i] < sign * s->lambda[lowest] ? i : lowest;
  const double least_nu = larger(0, -sign * s->lambda[lowest]);
  for (int i = 0; i < k; i++) {
    gap[i] = sign * s->lambda[i] + least_nu;
    c[i] = sign * s->c[i] / radius;
  }
  const double square = solve_secular(k, gap, c, z);
  // The hard case: c has no part along the lowest eigenvector, which takes z to the boundary.
  if (least_nu > 0 && square < 1)
    z[lowest] = copysign(sqrt(1 - square + z[lowest] * z[lowest]), z[lowest]);
  const double scale = radius / sqrt(larger(1, square));
  vector_zero(k, b);
  for (int i = 0; i < k; i++)
    for (int j = 0; j < k; j++)
      b[s->order[j]] += scale * z[i] * block_column(&s->vectors, i)[j];
}

void trust_region(Runtime *rt, Form form, bool semidefinite, double radius, double *minimiser,
                  double *maximiser) {
  if (form.k == 0)
    return;
  const ArenaMark mark = arena_mark(rt);
  const Spectrum spectrum = decompose(rt, form, semidefinite);
  if (minimiser)
    extreme_point(rt, &spectrum, 1, radius, minimiser);
  if (maximiser)
    extreme_point(rt, &spectrum, -1, radius, maximiser);
  arena_release(rt, mark);
}
