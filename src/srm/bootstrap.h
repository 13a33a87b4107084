// Penalties that cover all models at once in the bootstrap world, where the sample is the
// population. vignette("srm") states the rule.
#ifndef SCADRISK_SRM_BOOTSTRAP_H
#define SCADRISK_SRM_BOOTSTRAP_H

#include "runtime/random.h"
#include "srm/models.h"

typedef struct {
  int resamples;
  double level;
  Replicate key; // with the number of a resample, fixes its rows
} Bootstrap;

// `member_of` is NULL for linear classes. For fixed predictors it gives the model of each, and the
// sample's x is their dense matrix of losses.
void bootstrap_penalties(Runtime *rt, const Bootstrap *bootstrap, const Models *models,
                         const Observations *sample, const int *member_of, double *penalty);

#endif
