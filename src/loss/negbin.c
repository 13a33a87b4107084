// Negative binomial regression with the log link: the variance is mean + mean^2 / theta.
#include "loss/loss.h"

#include "runtime/elementary.h"

typedef struct {
  Loss loss;
  double theta, log_theta;
} Negbin;

// The loss is the logistic one of y successes and theta failures, at the log odds t = eta - log
// theta. In that form no term is large where the loss is small, however far y is from theta.
VECTORISED static double negbin_evaluate(Loss *loss, const double *eta, double *score) {
  const Negbin *own = (const Negbin *)loss;
  const double *y = loss->y, *weight = loss->weight, theta = own->theta, shift = own->log_theta;
  double *curvature = loss->curvature, sum = 0;
  const int n = loss->n;
  SIMD for (int i = 0; i < n; i++) curvature[i] = simd_exp(-fabs(eta[i] - shift));
  SIMD_REDUCE(+ : sum)
  for (int i = 0; i < n; i++) {
    const double t = eta[i] - shift, sign = copysign(1, t), trials = y[i] + theta;
    const double e = curvature[i], likely = 1 / (1 + e), rare = e * likely;
    const double rare_count = 0.5 * ((1 + sign) * theta + (1 - sign) * y[i]);
    score[i] = weight[i] * sign * (trials * rare - rare_count);
    curvature[i] = weight[i] * trials * rare * likely;
    sum += weight[i] * (trials * simd_log1p(e) + rare_count * fabs(t));
  }
  return sum - loss->saturated;
}

static Expected expected(const Loss *loss, double eta) {
  const double mean = simd_exp(eta), share = 1 / (1 + mean / ((const Negbin *)loss)->theta);
  return (Expected){mean * share, share, 2 * share - 1};
}

// Poisson's loss is the limit as theta grows, and gives the start.
static Loss *make(Runtime *rt, const Data *data, Loss *loss) {
  const double theta = data->theta;
  loss = family_named("poisson")->loss(rt, data, loss);
  loss->constant = 0;
  if (isinf(theta))
    return loss;
  Negbin *own = RESERVE(rt, Negbin, 1);
  *own = (Negbin){*loss, theta, log(theta)};
  loss = &own->loss;
  loss->saturated = 0;
  for (int i = 0; i < loss->n; i++) {
    const double y = loss->y[i];
    if (y > 0)
      loss->saturated += loss->weight[i] * (y * log1p(theta / y) + theta * log1p(y / theta));
  }
  loss->gradient_scale /= 1 + loss->gradient_scale / theta;
  loss->evaluate = negbin_evaluate;
  loss->expected = expected;
  return loss;
}

const Family negbin_family = {.name = "negbin", .can_separate = true, .loss = make};
