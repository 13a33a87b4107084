// A sample or a population as squared loss sees it: the first two moments of (x, y). The covariance
// is held as a triangular root, which keeps the digits that lm()'s QR keeps.
#ifndef SCADRISK_SRM_LAW_H
#define SCADRISK_SRM_LAW_H

#include "matrix/matrix.h"

typedef struct {
  int p;
  const double *mean; // p + 1, y last
  const double *root; // the upper triangle R of the covariance R'R, by columns, with zeros below
} Law;

// The columns index[0..p) of x, and y.
typedef struct {
  Matrix x;
  int p;
  const int *index;
  const double *y;
} Observations;

// The law that puts `weight`, which sums to 1, on the rows; NULL for equal weights. It lives in the
// arena. A column with values that are not finite, or are out of range, gets a mean of NAN.
Law law_of_sample(Runtime *rt, const Observations *sample, const double *weight);

Law law_of_moments(Runtime *rt, int p, const double *mean, const double *covariance);

// The law of x and b_0 + x'b + weight * y, for p + 1 coefficients with the intercept first.
Law law_with_response(Runtime *rt, const Law *law, const double *coefficients, double weight);

// E (y - b_0 - x'b)^2, or 0 if that is only rounding.
double law_risk(Runtime *rt, const Law *law, const double *coefficients);

// The risk of predicting nothing: the best constant if there is an intercept, and otherwise zero.
double law_null_risk(const Law *law, bool intercept);

// (1, x - origin, y - origin) as p + 2 padded vectors, whose dot products are the second moments.
typedef struct {
  int order, stride;
  double *vector;
  double *rounding; // the length that rounding can leave in a residual, per unit of coefficient
} Variables;

// A NULL origin is zero.
Variables law_variables(Runtime *rt, const Law *law, const double *origin);

// The full matrix of second moments of `count` variables, from `first` on.
double *variables_moments(Runtime *rt, const Variables *variables, int first, int count);

#endif
