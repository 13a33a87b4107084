// A sample or a population as squared loss sees it: the first two moments of (x, y).
#ifndef SCADRISK_SRM_LAW_H
#define SCADRISK_SRM_LAW_H

#include "matrix/matrix.h"

typedef struct {
  int p;
  const double *mean;   // p + 1, y last
  const double *spread; // the full covariance matrix
} Law;

// The columns index[0..p) of x, and y.
typedef struct {
  Matrix x;
  int p;
  const int *index;
  const double *y;
} Sample;

// The law that puts `weight`, which sums to 1, on the rows; NULL for equal weights. It lives in the
// arena. A column with values that are not finite, or are out of range, gets a mean of NAN.
Law law_of_sample(Runtime *rt, const Sample *sample, const double *weight);

// The second moments of (1, x - origin, y - origin), of order p + 2. A NULL origin is zero.
double *law_second_moments(Runtime *rt, const Law *law, const double *origin);

// E (y - b_0 - x'b)^2, for p + 1 coefficients with the intercept first.
double law_risk(const Law *law, const double *coefficients);

// The risk of predicting nothing: the best constant if there is an intercept, and otherwise zero.
double law_null_risk(const Law *law, bool intercept);

#endif
