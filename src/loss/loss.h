// A family's loss as a function of the linear predictor eta: half the mean deviance.
#ifndef SCADRISK_LOSS_LOSS_H
#define SCADRISK_LOSS_LOSS_H

#include "loss/family.h"
#include "runtime/vector.h"

// Of a row of weight 1 whose response is at its mean.
typedef struct {
  double curvature; // Fisher's information
  double slope;     // of its log in eta, as the response follows the mean
  double skew;      // the same as the response stays
} Expected;

struct Loss {
  int n;
  double count;             // the sample size, to which the likelihood's weights sum
  const double *y, *weight; // the weights sum to 1
  const double *by_row;     // whatever else the loss keeps for each row, or NULL
  double saturated;         // what evaluate() takes off its sum, so that a perfect fit has 0
  double *curvature;        // by row, at the last eta evaluated
  double mean_curvature;    // set there too if `curvature` is too loose a bound to give it
  double constant;          // the objective less the loss; log(y!) is in neither
  double gradient_scale;    // the size of the score's terms
  double start;             // a first guess at the intercept
  double dispersion;        // 1, or the square of a scale that is known
  bool is_amount;           // the response has no natural unit, so its dispersion may be anything
  double informative;       // the share of the sample that counts in BIC's sample size

  // Returns the loss, and writes score = -d loss / d eta.
  double (*evaluate)(Loss *loss, const double *eta, double *score);
  // NULL unless the curvature depends on the response, as under a link that is not canonical.
  Expected (*expected)(const Loss *loss, double eta);
  // Both NULL when the Hessian in eta is diag(curvature); otherwise that is an upper bound on it.
  // hold() keeps the Hessian at the last eta evaluated, and apply() multiplies by it.
  void (*hold)(Loss *loss);
  void (*apply)(Runtime *rt, const void *loss, const double *in, double *out);
  Coupling couple; // with several linear predictors: the same product, for one column of X
  // With them: each row's part of the score of the column z, at the eta that is held.
  void (*row_scores)(Runtime *rt, const void *loss, const double *z, double *out);
};

INLINE double loss_mean_curvature(const Loss *loss) {
  return loss->mean_curvature > 0 ? loss->mean_curvature : vector_sum(loss->n, loss->curvature);
}

// As a partial likelihood does.
INLINE bool loss_joins_rows(const Loss *loss) {
  return loss->apply && !loss->couple;
}

// `y` stands in for the data's response.
Loss *loss_new(Runtime *rt, const Data *data, const double *y, const double *weight, double count);

#endif
