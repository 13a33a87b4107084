// Huber's loss: r^2 / 2 up to the corner, and linear beyond.
#include "loss/loss.h"

#include "runtime/select.h"

// Beyond the corner the loss has no curvature. This share of reweighted least squares' stands in,
// so that a Newton step exists however few residuals are inside.
static const double OUTER_SHARE = 0.01;

// Tolerances follow the size of the scores, in units of the response's spread, which wild values
// inflate. Below this share of it they would be finer than the rounding of a residual.
static const double LEAST_SCORE_SHARE = 1e-3;

VECTORISED static double huber_evaluate(Loss *loss, const double *eta, double *score) {
  const double *y = loss->y, *weight = loss->weight,
               corner = CORNER_PER_SCALE * sqrt(loss->dispersion);
  double *curvature = loss->curvature, sum = 0;
  const int n = loss->n;
  SIMD_REDUCE(+ : sum)
  for (int i = 0; i < n; i++) {
    const double size = fabs(y[i] - eta[i]), clipped = smaller(size, corner);
    const double outer = OUTER_SHARE * corner / larger(size, corner);
    score[i] = weight[i] * copysign(clipped, y[i] - eta[i]);
    curvature[i] = weight[i] * (size > corner ? outer : 1);
    sum += weight[i] * clipped * (size - 0.5 * clipped);
  }
  return sum;
}

static Loss *make(Runtime *rt, const Data *data, Loss *loss) {
  loss->dispersion = pow(data->corner / CORNER_PER_SCALE, 2);
  loss->evaluate = huber_evaluate;
  loss->start = weighted_median(rt, loss->n, loss->y, loss->weight); // the mean may be wild
  double square = 0;
  for (int i = 0; i < loss->n; i++)
    square += loss->weight[i] * loss->y[i] * loss->y[i];
  if (square > pow(data->corner, 2))
    loss->gradient_scale = larger(data->corner / sqrt(square), LEAST_SCORE_SHARE);
  return loss;
}

const Family huber_family = {.name = "huber", .has_scale = true, .loss = make};
