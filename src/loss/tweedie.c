// Amounts with the log link and a variance proportional to mean^power, for a power in (1, 2].
// Gamma regression is the power 2.
#include "loss/loss.h"

#include "runtime/elementary.h"

typedef struct {
  Loss loss;
  double power;
  double *log_y, *size; // size is y^(2 - power); a y of 0 has those of 1
} Tweedie;

// With r = y / mean, half the deviance is size * ((r^(p - 1) - 1) / (p - 1) + (r^(p - 2) - 1) /
// (2 - p)). expm1 keeps its digits as p nears 1 or 2. At y = 0 it is mean^(2 - p) / (2 - p).
VECTORISED static double tweedie_evaluate(Loss *loss, const double *eta, double *score) {
  const Tweedie *own = (const Tweedie *)loss;
  const double *y = loss->y, *weight = loss->weight, *log_y = own->log_y, *size = own->size;
  const double above = own->power - 1, below = 2 - own->power;
  const double per_above = 1 / above, per_below = 1 / below;
  double *curvature = loss->curvature, sum = 0;
  const int n = loss->n;
  SIMD_REDUCE(+ : sum)
  for (int i = 0; i < n; i++) {
    const double gap = log_y[i] - eta[i], positive = y[i] > 0 ? 1 : 0, scale = weight[i] * size[i];
    const Exponential seen = simd_exponential(above * gap), fitted = simd_exponential(-below * gap);
    score[i] = scale * (positive * seen.value - fitted.value);
    curvature[i] = scale * (positive * above * seen.value + below * fitted.value);
    sum += scale * (positive * (seen.less_one * per_above + fitted.less_one * per_below) +
                    (1 - positive) * fitted.value * per_below);
  }
  return sum;
}

// Its limit at p = 2.
VECTORISED static double gamma_evaluate(Loss *loss, const double *eta, double *score) {
  const double *weight = loss->weight, *log_y = ((const Tweedie *)loss)->log_y;
  double *curvature = loss->curvature, sum = 0;
  const int n = loss->n;
  SIMD_REDUCE(+ : sum)
  for (int i = 0; i < n; i++) {
    const double gap = log_y[i] - eta[i];
    const Exponential ratio = simd_exponential(gap);
    score[i] = weight[i] * ratio.less_one;
    curvature[i] = weight[i] * ratio.value;
    sum += weight[i] * (ratio.less_one - gap);
  }
  return sum;
}

static Expected expected(const Loss *loss, double eta) {
  const double power = ((const Tweedie *)loss)->power;
  return (Expected){simd_exp((2 - power) * eta), 2 - power, 3 - 2 * power};
}

static Loss *make(Runtime *rt, const Data *data, Loss *loss) {
  const double power = data->power;
  Tweedie *own = RESERVE(rt, Tweedie, 1);
  *own = (Tweedie){*loss, power, RESERVE(rt, double, loss->n), RESERVE(rt, double, loss->n)};
  loss = &own->loss;
  double seen = 0, exposure = 0;
  for (int i = 0; i < loss->n; i++) {
    const double y = loss->y[i], offset = data->offset ? data->offset[i] : 0;
    own->log_y[i] = y > 0 ? log(y) : 0;
    own->size[i] = simd_exp((2 - power) * own->log_y[i]);
    seen += loss->weight[i] * y * (offset == 0 ? 1 : simd_exp((1 - power) * offset));
    exposure += loss->weight[i] * (offset == 0 ? 1 : simd_exp((2 - power) * offset));
  }
  if (seen > 0) {
    loss->start = log(seen) - log(exposure);
    loss->gradient_scale = exposure * simd_exp((2 - power) * loss->start);
  }
  loss->is_amount = true;
  loss->evaluate = power == 2 ? gamma_evaluate : tweedie_evaluate;
  loss->expected = expected;
  return loss;
}

// Only responses of 0 can be separated.
const Family tweedie_family = {.name = "tweedie", .can_separate = true, .loss = make};
const Family gamma_family = {.name = "gamma", .loss = make};
