// One replicate of a design: its regressors x and errors e, as rows or as their moments. The truth
// is no part of a draw, so one draw serves every theta. Safe in worker threads.
#ifndef SCADRISK_STUDY_DRAWS_H
#define SCADRISK_STUDY_DRAWS_H

#include "loss/family.h"
#include "runtime/random.h"

// All have variance 1, except supplied and wild errors, which are what the caller made them. With
// observed data the caller gives y - eta for a quadratic loss, and otherwise y itself.
typedef enum {
  ERRORS_NORMAL,
  ERRORS_T,
  ERRORS_LAPLACE,
  ERRORS_LOGISTIC,
  ERRORS_SUPPLIED,
  ERRORS_WILD,
  ERRORS_OBSERVED
} ErrorLaw;

// Errors e_i = shared_i v + own_i z_i, with one v for each cluster and a normal z for each row. In
// a wild bootstrap v is a random sign. Otherwise it is normal, and e is the normal score of the
// law.
typedef struct {
  const double *shared, *own; // NULL if the errors are independent draws from their law
  const int *cluster;         // numbered from 1, up to n
} SharedErrors;

// With eta = baseline + offset + x'theta, a gaussian y is eta + e, a binomial y is 1 where that is
// positive, and a Poisson y is the quantile, at the normal score e, for the mean exp(eta).
typedef struct {
  int p;
  const Family *family;
  bool intercept; // whether the full model, which is the comparator, estimates the baseline
  double baseline;
  ErrorLaw errors;
  double sigma, df;
  SharedErrors mixing;
  double
      dispersion; // if positive, a Poisson y is this times a count with the mean exp(eta) over it

  const double *root; // random regressors: the p x p upper triangle R of their covariance R'R

  const double *x;                 // fixed regressors, n x p; NULL when they are random
  const double *weights, *offset;  // may be NULL. Weights have mean 1; var(e_i) = sigma^2 / w_i
  const double *x_mean, *x_spread; // as in Moments; NULL unless n > p
  const double *x_factor;          // from design_prepare()
} Sampling;

// Of the p + 1 columns (x, e), weighted. `spread` is the centred cross-product over n, in full.
typedef struct {
  double *mean, *spread;
} Moments;

void design_prepare(Runtime *rt, Sampling *design);
Moments moments_new(Runtime *rt, int p);

// True when draw_moments() makes no rows, and so costs the same at any n.
bool design_skips_rows(const Sampling *design, double n);

// The two agree: the rows of a replicate have that replicate's moments, to rounding. A fixed
// design needs n > p for moments. Rows need n <= INT_MAX, and live in the arena.
void draw_moments(Runtime *rt, const Sampling *design, const Replicate *replicate,
                  Moments *moments);

typedef struct {
  int n;
  const double *x, *e;
} Rows;

Rows draw_rows(Runtime *rt, const Sampling *design, const Replicate *replicate);
void rows_moments(Runtime *rt, const Sampling *design, const Rows *rows, Moments *moments);
void rows_response(const Sampling *design, const Rows *rows, const double *theta, double *y);

#endif
