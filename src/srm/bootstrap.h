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

void bootstrap_linear(Runtime *rt, const Bootstrap *bootstrap, const Models *models,
                      const Observations *sample, double *penalty);

// Finite classes: `losses` has a column for each predictor, and model[j] < count is its model.
void bootstrap_finite(Runtime *rt, const Bootstrap *bootstrap, const Matrix *losses,
                      const int *model, int count, bool log_scale, double *penalty);

#endif
