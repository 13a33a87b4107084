// Poisson regression with the log link.
#include "loss/loss.h"

#include "runtime/elementary.h"

VECTORISED static double poisson_evaluate(Loss *loss, const double *eta, double *score) {
  const double *y = loss->y, *weight = loss->weight, *log_y = loss->by_row;
  double *curvature = loss->curvature, sum = 0;
  const int n = loss->n;
  SIMD_REDUCE(+ : sum)
  for (int i = 0; i < n; i++) {
    const double mean = simd_exp(eta[i]);
    score[i] = weight[i] * (y[i] - mean);
    curvature[i] = weight[i] * mean;
    sum += weight[i] * y[i] * (log_y[i] - eta[i]) - score[i];
  }
  return sum;
}

static Loss *make(Runtime *rt, const Data *data, Loss *loss) {
  double *log_y = RESERVE(rt, double, loss->n);
  loss->by_row = log_y;
  double mean = 0, exposure = 0;
  for (int i = 0; i < loss->n; i++) {
    const double y = loss->y[i], weight = loss->weight[i];
    log_y[i] = y > 0 ? log(y) : 0;
    loss->constant += weight * y * (1 - log_y[i]);
    mean += weight * y;
    exposure += weight * (data->offset ? simd_exp(data->offset[i]) : 1);
  }
  loss->start = mean > 0 ? log(mean) - log(exposure) : 0;
  loss->gradient_scale = mean > 0 ? mean : 1;
  loss->is_amount = true;
  loss->evaluate = poisson_evaluate;
  return loss;
}

// The Poisson quantile at the normal score z. The sum starts where the mass does, and a huge mean
// takes the Cornish-Fisher expansion, which is then off by under a hundredth of a count. Further
// out than TAIL_DEVIATIONS the mass is under NO_MASS, which no sum of doubles feels.
static const double LARGE_MEAN = 150, HUGE_MEAN = 1e4, TAIL_DEVIATIONS = 9, NO_MASS = 1e-17;

static double respond(double eta, double z) {
  const double mean = exp(eta), two_pi = 6.283185307179586;
  if (mean > HUGE_MEAN)
    return round(mean + z * sqrt(mean) + (z * z - 1) / 6);
  double k = mean > LARGE_MEAN ? floor(mean - TAIL_DEVIATIONS * sqrt(mean)) : 0, mass = exp(-mean);
  if (k > 0) // Stirling's series for k!
    mass = exp(k * log(mean / k) + k - mean - (1 - 1 / (30 * k * k)) / (12 * k)) / sqrt(two_pi * k);
  double left = erfc(-z * sqrt(0.5)) / 2 - mass;
  while (left > 0 && (k < mean || mass > NO_MASS)) {
    mass *= mean / ++k;
    left -= mass;
  }
  return k;
}

const Family poisson_family = {
    .name = "poisson", .can_separate = true, .loss = make, .respond = respond};
