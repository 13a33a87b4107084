// The dispersion of a likelihood whose rows need not vary as it says: counts, amounts, shares of
// trials, and any rows of uneven weight.
//
// It is what a column of noise takes off the deviance on average: the variance of its score over
// its information. Unlike Pearson's estimate, that allows for sampling weights, and is not swayed
// by a row whose mean is tiny.
#ifndef SCADRISK_TUNE_DISPERSION_H
#define SCADRISK_TUNE_DISPERSION_H

#include "model/model.h"

INLINE bool dispersion_is_estimated(const Model *model) {
  return !isnan(model->least_dispersion);
}

// The rows, with their repeats. A row of trials is one.
double dispersion_rows(const Model *model);

// Where `loss` was last evaluated, at a fit with `df` coefficients in all. NAN if they leave no
// residuals.
double dispersion_estimate(Runtime *rt, const Model *model, const Loss *loss, const double *score,
                           double df);

#endif
