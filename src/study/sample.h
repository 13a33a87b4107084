// A gaussian replicate as least squares sees it, with or without an intercept.
#ifndef SCADRISK_STUDY_SAMPLE_H
#define SCADRISK_STUDY_SAMPLE_H

#include "study/draws.h"

typedef struct {
  int p;
  double n;
  bool intercept;
  bool regular;        // false: X'X is singular, and the rest is of no use
  double *xx, *factor; // X'X / n, and its Cholesky factor
  double *noise;       // least squares minus the truth
  double mean_rss;     // RSS / n
  double df;           // of the residuals
  const Data *errors;  // the rows at the truth 0, for the estimators that are `robust`
  double *variance;    // see sample_variances()
  bool has_factor, has_variance;
} Sample;

Sample sample_new(Runtime *rt, int p, double n, bool intercept);

// Returns whether X'X changed, which in a fixed design it does only the first time.
bool sample_load(Runtime *rt, Sample *sample, const Sampling *design, const Moments *moments);

// The diagonal of (X'X / n)^-1. Times mean_rss / df, it gives squared standard errors.
const double *sample_variances(Runtime *rt, Sample *sample);

// (a - b)' (X'X / n) (a - b)
double sample_distance(const Sample *sample, const double *a, const double *b);

#endif
