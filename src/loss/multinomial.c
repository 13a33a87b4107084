// The multinomial logit. y is a class, from 0. The classes' linear predictors sum to zero, so they
// are Q eta for the orthonormal Helmert contrasts Q, and eta has one block of rows for each of
// those. Contrast k, from 0, gives the classes 0..k the entry -c_k and class k + 1 the entry
// (k + 1) c_k, with c_k = 1 / sqrt((k + 1)(k + 2)).
#include "loss/loss.h"

#include "runtime/elementary.h"

typedef struct {
  Loss loss;
  int rows, classes;
  double *probability, *held; // rows x classes
  double *top, *rest;
  double *unit; // the c_k
} MultinomialLoss;

INLINE double contrast_unit(ptrdiff_t k) {
  return 1 / sqrt((k + 1.0) * (k + 2.0));
}

// by_class = Q by_contrast
INLINE void to_classes(ptrdiff_t n, int classes, const double *by_contrast, double *by_class) {
  double *below = by_class; // class 0 gathers every -c_k
  vector_zero(n, below);
  for (ptrdiff_t k = classes - 2; k >= 0; k--) {
    const double unit = contrast_unit(k), *in = by_contrast + k * n;
    double *out = by_class + (k + 1) * n;
    SIMD for (ptrdiff_t i = 0; i < n; i++) {
      out[i] = below[i] + (k + 1.0) * unit * in[i];
      below[i] -= unit * in[i];
    }
  }
}

// by_contrast = Q' by_class. Destroys by_class.
INLINE void to_contrasts(ptrdiff_t n, int classes, double *by_class, double *by_contrast) {
  double *below = by_class;
  for (ptrdiff_t k = 0; k < classes - 1; k++) {
    const double unit = contrast_unit(k), *in = by_class + (k + 1) * n;
    double *out = by_contrast + k * n;
    SIMD for (ptrdiff_t i = 0; i < n; i++) {
      out[i] = unit * ((k + 1.0) * in[i] - below[i]);
      below[i] += in[i];
    }
  }
}

// Turns the classes' predictors into their odds against the likeliest, and returns the weighted
// sum of how far the observed class lies below it. `rest` sums the odds of the other classes.
INLINE double to_odds(MultinomialLoss *self) {
  const ptrdiff_t n = self->rows;
  const double *y = self->loss.y, *weight = self->loss.weight;
  double *top = self->top, *rest = self->rest, sum = 0;
  vector_copy(n, self->probability, top);
  for (ptrdiff_t k = 1; k < self->classes; k++) {
    const double *eta = self->probability + k * n;
    SIMD for (ptrdiff_t i = 0; i < n; i++) top[i] = larger(top[i], eta[i]);
  }
  vector_zero(n, rest);
  for (ptrdiff_t k = 0; k < self->classes; k++) {
    double *eta = self->probability + k * n;
    const double own = (double)k;
    SIMD_REDUCE(+ : sum)
    for (ptrdiff_t i = 0; i < n; i++) {
      sum += weight[i] * (y[i] == own ? top[i] - eta[i] : 0);
      rest[i] += eta[i] = simd_exp(eta[i] - top[i]);
    }
  }
  return sum;
}

VECTORISED static double multinomial_evaluate(Loss *loss, const double *eta, double *score) {
  MultinomialLoss *self = (MultinomialLoss *)loss;
  const ptrdiff_t n = self->rows;
  const double *y = loss->y, *weight = loss->weight;
  double *total = self->rest, *bound = self->top, *residual = self->held + n * self->classes;
  to_classes(n, self->classes, eta, self->probability);
  double sum = to_odds(self), trace = 0;
  SIMD_REDUCE(+ : sum)
  for (ptrdiff_t i = 0; i < n; i++) {
    sum += weight[i] * simd_log(total[i]);
    total[i] = 1 / total[i];
    bound[i] = 0;
  }
  for (ptrdiff_t k = 0; k < self->classes; k++) {
    double *p = self->probability + k * n, *out = residual + k * n;
    const double own = (double)k;
    SIMD_REDUCE(+ : trace)
    for (ptrdiff_t i = 0; i < n; i++) {
      p[i] *= total[i];
      out[i] = weight[i] * ((y[i] == own ? 1 : 0) - p[i]);
      trace += weight[i] * p[i] * (1 - p[i]);
      bound[i] = larger(bound[i], p[i] * (1 - p[i]));
    }
  }
  to_contrasts(n, self->classes, residual, score);
  // The eigenvalues of diag(p) - p p' are at most the largest p, and by Gershgorin's discs at most
  // twice the largest p (1 - p).
  SIMD for (ptrdiff_t i = 0; i < n; i++) bound[i] = weight[i] * smaller(total[i], 2 * bound[i]);
  for (ptrdiff_t k = 0; k < self->classes - 1; k++)
    vector_copy(n, bound, loss->curvature + k * n);
  loss->mean_curvature = trace / (self->classes - 1);
  return sum;
}

static void hold(Loss *loss) {
  MultinomialLoss *self = (MultinomialLoss *)loss;
  vector_copy((ptrdiff_t)self->rows * self->classes, self->probability, self->held);
}

// Rows at a time: few enough for their running sums to stay in registers.
enum { STRIP = 4 * LANES };

// Runs the statement for i below a constant count, unrolled into whole vectors.
#define FOR_FEW(i, count, ...)                                                                     \
  UNROLL for (int block = 0; block < (count); block += LANES) {                                    \
    LANES_THAT_STORE for (int i = block; i < block + ((count) < LANES ? (count) : LANES); i++) {   \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
  }

// Each row's Hessian is weight * Q' (diag(p) - p p') Q. With d = Q change, class c's entry of the
// product is v_c = z weight p_c (d_c - p'd). These sum to zero, so contrast k takes
// c_k ((k + 1) v_(k + 1) + the sum of the v from class k + 1 up). Adding a constant to d changes
// nothing, and here class 0 has none.
INLINE void couple_strip(const MultinomialLoss *self, ptrdiff_t first, const double *z,
                         const double *d, double *out, int count) {
  const ptrdiff_t n = self->rows, last = self->classes - 2;
  const double *weight = self->loss.weight + first, *held = self->held + n + first;
  double mean[STRIP], above[STRIP], scaled[STRIP];
  FOR_FEW(i, count, mean[i] = above[i] = 0)
  for (ptrdiff_t k = 0; k <= last; k++)
    FOR_FEW(i, count, mean[i] += held[i + k * n] * d[k])
  FOR_FEW(i, count, mean[i] *= scaled[i] = weight[i] * z[first + i])
  for (ptrdiff_t k = last; k >= 0; k--) {
    const double unit = self->unit[k], own_unit = (k + 1.0) * unit, own_d = d[k];
    double *own = out + first + k * n;
    FOR_FEW(i, count, const double v = held[i + k * n] * (scaled[i] * own_d - mean[i]);
            above[i] += v; own[i] = own[i] + own_unit * v + unit * above[i])
  }
}

VECTORISED static void multinomial_couple(const void *loss, const double *z, double *change,
                                          double *out) {
  const MultinomialLoss *self = loss;
  double below = 0;
  for (int k = 0; k < self->classes - 1; k++) {
    const double step = self->unit[k] * change[k];
    change[k] = below + (k + 2) * step;
    below += step;
  }
  int first = 0;
  for (; first + STRIP <= self->rows; first += STRIP)
    couple_strip(self, first, z, change, out, STRIP);
  for (; first + LANES <= self->rows; first += LANES)
    couple_strip(self, first, z, change, out, LANES);
  for (; first < self->rows; first++)
    couple_strip(self, first, z, change, out, 1);
}

// A block at a time. A column of the design fills only one.
static void multinomial_apply(Runtime *rt, const void *loss, const double *in, double *out) {
  const MultinomialLoss *self = loss;
  const ptrdiff_t n = self->rows;
  const ArenaMark mark = arena_mark(rt);
  vector_zero(self->loss.n, out);
  double *change = RESERVE(rt, double, self->classes);
  for (ptrdiff_t k = 0; k < self->classes - 1; k++) {
    vector_zero(self->classes, change);
    change[k] = 1;
    if (!vector_is_zero(n, in + k * n))
      multinomial_couple(loss, in + k * n, change, out);
  }
  arena_release(rt, mark);
}

static Loss *make(Runtime *rt, const Data *data, Loss *base) {
  const ptrdiff_t n = data->x.n, classes = data->predictors + 1;
  double *weight = RESERVE(rt, double, base->n);
  for (ptrdiff_t k = 0; k < data->predictors; k++)
    vector_copy(n, base->weight, weight + k * n);
  MultinomialLoss *self = RESERVE(rt, MultinomialLoss, 1);
  *self = (MultinomialLoss){.loss = *base, .rows = (int)n, .classes = (int)classes};
  self->probability = RESERVE(rt, double, n *classes);
  self->held = RESERVE(rt, double, 2 * n * classes); // and room for the residuals
  self->top = RESERVE(rt, double, n);
  self->rest = RESERVE(rt, double, n);
  self->unit = RESERVE(rt, double, classes);
  for (ptrdiff_t k = 0; k < classes; k++)
    self->unit[k] = contrast_unit(k);
  self->loss.weight = weight;
  self->loss.couple = multinomial_couple;
  self->loss.evaluate = multinomial_evaluate;
  self->loss.hold = hold;
  self->loss.apply = multinomial_apply;
  return &self->loss;
}

// The first of the likeliest classes is predicted.
static double misclassified(Loss *loss, const double *eta) {
  MultinomialLoss *self = (MultinomialLoss *)loss;
  const ptrdiff_t n = self->rows;
  const double *by_class = self->probability;
  double sum = 0;
  to_classes(n, self->classes, eta, self->probability);
  for (ptrdiff_t i = 0; i < n; i++) {
    ptrdiff_t best = 0;
    for (ptrdiff_t k = 1; k < self->classes; k++)
      best = by_class[i + k * n] > by_class[i + best * n] ? k : best;
    sum += loss->y[i] == (double)best ? 0 : loss->weight[i];
  }
  return sum;
}

const Family multinomial_family = {
    .name = "multinomial", .can_separate = true, .loss = make, .misclassified = misclassified};
