// Structural risk minimisation on the replicates of a risk study, judged against the truth.
#ifndef SCADRISK_SRM_COVERAGE_H
#define SCADRISK_SRM_COVERAGE_H

#include "srm/bootstrap.h"
#include "study/draws.h"

typedef enum {
  OUTCOME_EVENT, // every deviation is within its penalty
  OUTCOME_HOLDS,
  OUTCOME_CERTIFIED, // the risk is within the certificate
  OUTCOME_VACUOUS,
  OUTCOME_SIZE,
  OUTCOME_RISK,
  OUTCOME_FULL_RISK, // of least squares on all columns
  OUTCOME_BEST_RISK,
  OUTCOME_BOUND,
  OUTCOME_CERTIFICATE,
  OUTCOME_COUNT
} Outcome;

typedef struct {
  const Sampling *design; // gaussian, with random regressors and errors of variance sigma^2
  const double *sigma_x;
  const Batch *batch;
  const double *truths; // p for each
  int truth_count;
  const Models *models;
  const double *penalty; // NULL: from the bootstrap
  Bootstrap bootstrap;
} Coverage;

// Fills an array indexed by replicate (fastest), truth and outcome.
void coverage_run(Runtime *rt, const Coverage *study, double *outcomes);

#endif
