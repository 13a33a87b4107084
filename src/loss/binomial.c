// Logistic regression.
#include "loss/loss.h"

#include "runtime/elementary.h"

// With e = exp(-|eta|), the rarer outcome has probability e / (1 + e). Working with it keeps the
// score and the loss accurate for a row that is fitted almost surely.
VECTORISED static double binomial_evaluate(Loss *loss, const double *eta, double *score) {
  const double *y = loss->y, *weight = loss->weight;
  double *curvature = loss->curvature, sum = 0;
  const int n = loss->n;
  // In one loop, the chain from exp to log is too long for the processor to overlap the rows.
  SIMD for (int i = 0; i < n; i++) curvature[i] = simd_exp(-fabs(eta[i]));
  SIMD_REDUCE(+ : sum)
  for (int i = 0; i < n; i++) {
    const double size = fabs(eta[i]), sign = copysign(1, eta[i]);
    const double e = curvature[i], likely = 1 / (1 + e), rare = e * likely;
    const double rare_share = 0.5 * (1 + sign) - sign * y[i];
    score[i] = weight[i] * sign * (rare - rare_share);
    curvature[i] = weight[i] * rare * likely;
    sum += weight[i] * (simd_log1p(e) + rare_share * size);
  }
  return sum - loss->saturated;
}

static double x_log_x(double x) {
  return x > 0 && x != 1 ? x * log(x) : 0;
}

static Loss *make(Runtime *rt, const Data *data, Loss *loss) {
  (void)rt;
  const double *y = loss->y, *weight = loss->weight, mean = vector_dot(loss->n, weight, y);
  for (int i = 0; i < loss->n; i++)
    loss->constant -= weight[i] * (x_log_x(y[i]) + x_log_x(1 - y[i]));
  loss->is_amount = loss->constant > 0; // some response is a share
  loss->saturated = loss->constant;
  loss->start = mean > 0 && mean < 1 ? log(mean / (1 - mean)) : 0;
  if (data->offset)
    loss->start -= vector_dot(loss->n, weight, data->offset);
  loss->evaluate = binomial_evaluate;
  return loss;
}

// The error is logistic.
static double respond(double eta, double error) {
  return eta + error > 0;
}

static double misclassified(Loss *loss, const double *eta) {
  double sum = 0;
  for (int i = 0; i < loss->n; i++)
    sum += loss->weight[i] * (eta[i] > 0 ? 1 - loss->y[i] : loss->y[i]);
  return sum;
}

const Family binomial_family = {.name = "binomial",
                                .can_separate = true,
                                .loss = make,
                                .respond = respond,
                                .misclassified = misclassified};
