// Runs every estimator on every replicate of a batch, at every truth.
#ifndef SCADRISK_STUDY_SIMULATE_H
#define SCADRISK_STUDY_SIMULATE_H

#include "study/estimator.h"

typedef struct {
  Sampling design;
  Batch batch;
  const double *truths; // p x points
  int points;
  const Estimator *estimators;
  int estimator_count;
  // For each estimator, arrays of p x points x replicates. A failed fit is all NAN.
  const Estimate *results;
} Simulation;

void simulate(Runtime *rt, const Simulation *simulation);

#endif
