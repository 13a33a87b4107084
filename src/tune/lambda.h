// The values of lambda that a path visits, and where it ends.
#ifndef SCADRISK_TUNE_LAMBDA_H
#define SCADRISK_TUNE_LAMBDA_H

#include "tune/unexplained.h"

// An open-ended path may go on to this many times its length.
enum { LONGEST_PATH = 4 };

INLINE int lambda_capacity(const LambdaSettings *settings) {
  return settings->count * (settings->open_ended ? LONGEST_PATH : 1);
}

// Multiples of `unit`: the given values, or powers of a ratio.
typedef struct {
  const double *values;
  double unit, log_ratio;
} Lambdas;

INLINE double lambda_at(const Lambdas *lambdas, int k) {
  return lambdas->unit * (lambdas->values ? lambdas->values[k] : exp(k * lambdas->log_ratio));
}

// May move the model.
Lambdas lambda_values(Runtime *rt, Model *model);

// The k-th value on the way to given ones; 0 past the last.
double lambda_via(const LambdaSettings *settings, double lambda_max, int k);

typedef struct {
  const Model *model;
  int patience; // how many values past the best the path goes
  int best;
  FullFit *full;
} Ending;

Ending ending_new(const Model *model, FullFit *full);

// Whether an open-ended path may stop after these points, at the last of which the model stands.
bool ending_reached(Runtime *rt, Ending *ending, int count, const Point *points, bool at_length);

// How many values of lambda the next `stretch` fits may each move on by, without
// passing over a best one that the criterion could tell from them. Unless the criterion is
// `gentle`, as it is under a convex penalty, they do so only while the best is far off.
int ending_stride(const Ending *ending, int count, const Point *points, int stretch, bool gentle);

#endif
