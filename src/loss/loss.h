// A family's loss as a function of the linear predictor eta: half the mean deviance.
#ifndef SCADRISK_LOSS_LOSS_H
#define SCADRISK_LOSS_LOSS_H

#include "loss/family.h"
#include "runtime/vector.h"

struct Loss {
  int n;
  const double *y, *weight; // the weights sum to 1
  double *curvature;        // by row, at the last eta evaluated
  bool quadratic;           // then the curvature never changes
  double constant;          // the objective less the loss; log(y!) is in neither
  double gradient_scale;    // the size of the score's terms
  double start;             // a first guess at the intercept
  double information;       // BIC's sample size; 0 for the number of rows

  // Returns the loss, and writes score = -d loss / d eta.
  double (*evaluate)(Loss *loss, const double *eta, double *score);
  // Both NULL when the Hessian in eta is diag(curvature); otherwise that is an upper bound on it.
  // hold() keeps the Hessian at the last eta evaluated, and apply() multiplies by it.
  void (*hold)(Loss *loss);
  void (*apply)(const void *loss, const double *in, double *out);
};

// `y` stands in for the data's response. `rows` is how many rows have weight.
Loss *loss_new(Runtime *rt, const Data *data, const double *y, const double *weight, int rows);

// The rows of positive weight by stratum, and latest time first within each.
int *cox_order(Runtime *rt, const Data *data, const double *weight, int *count);

#endif
