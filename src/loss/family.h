// A family of models, and the data that it is fitted to. Code outside this folder asks a family
// for its traits, never for its name.
#ifndef SCADRISK_LOSS_FAMILY_H
#define SCADRISK_LOSS_FAMILY_H

#include "matrix/rough.h"

typedef struct Family Family;
typedef struct Loss Loss;

// A robust loss has its corner at this many scales, which keeps 95% of least squares' efficiency
// under normal errors.
static const double CORNER_PER_SCALE = 1.345;

typedef struct {
  const Family *family;
  Matrix x;
  const double *y;       // binomial: a proportion; Cox: the time
  const double *weights; // NULL: equal
  const double *offset;  // NULL: none
  const double *event;   // Cox: 1 or 0
  const double *entry;   // Cox: the time after which a row is at risk; NULL: always
  const int *strata;     // Cox: codes from 1; NULL: one stratum
  const double *repeats; // how many equal rows each stands for, within its weight; NULL: 1
  const double *copies;  // the same times its whole binomial trials; NULL: 1
  double count;          // the sample size, if that is not the rows of positive weight; or 0
  bool tabulated;        // binomial: the rows are the cells of a table of independent trials
  bool untied;           // Cox: the repeats of an event are one heavier event
  double corner;         // Huber: where the loss turns linear
  double power;          // Tweedie: of the mean, in the variance
  double theta;          // negative binomial; INFINITY for Poisson
  const Rough *rough;    // a copy of x that another fit has made; or NULL
  int predictors;        // linear ones, each with a block of n in eta and the offset; 0 means 1
} Data;

INLINE int data_predictors(const Data *data) {
  return data->predictors > 1 ? data->predictors : 1;
}

INLINE double data_repeats(const Data *data, int row) {
  return data->repeats ? data->repeats[row] : 1;
}

struct Family {
  const char *name;
  bool quadratic;    // the loss is least squares, so moments are enough and the curvature is fixed
  bool has_scale;    // the response has units, and a dispersion to estimate
  bool has_baseline; // adding a constant to every eta changes nothing, so there is no intercept
  bool can_separate; // the loss may have no minimum
  // Completes a loss whose rows, weights and response are set. Returns it, or a larger struct that
  // begins with a copy.
  Loss *(*loss)(Runtime *rt, const Data *data, Loss *loss);
  // A simulated response, from an error of the family's own law. NULL if there is no such law.
  double (*respond)(double eta, double error);
  // The weight of the rows whose class is not the likeliest. NULL if there are no classes.
  double (*misclassified)(Loss *loss, const double *eta);
};

// NULL if there is none.
const Family *family_named(const char *name);
// The one whose loss is least squares.
const Family *quadratic_family(void);

#endif
