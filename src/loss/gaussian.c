// Least squares.
#include "loss/loss.h"

VECTORISED static double gaussian_evaluate(Loss *loss, const double *eta, double *score) {
  const double *y = loss->y, *weight = loss->weight;
  const int n = loss->n;
  double sum = 0;
  SIMD_REDUCE(+ : sum)
  for (int i = 0; i < n; i++) {
    score[i] = weight[i] * (y[i] - eta[i]);
    sum += score[i] * (y[i] - eta[i]);
  }
  return 0.5 * sum;
}

static Loss *make(Runtime *rt, const Data *data, Loss *loss) {
  (void)rt, (void)data;
  vector_copy(loss->n, loss->weight, loss->curvature);
  loss->evaluate = gaussian_evaluate;
  return loss;
}

static double respond(double eta, double error) {
  return eta + error;
}

const Family gaussian_family = {
    .name = "gaussian", .quadratic = true, .has_scale = true, .loss = make, .respond = respond};
