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
  OUTCOME_EXCESS, // from the true mean, at the sample's x
  OUTCOME_EXCESS_BOUND,
  OUTCOME_COUNT
} Outcome;

typedef struct {
  const Sampling *design; // gaussian, with random regressors and errors of variance sigma^2
  Law population;         // of (x, e)
  const Batch *batch;
  const double *truths; // p + 1 for each, the baseline first
  int truth_count;
  const Models *models;
  const double *penalty; // NULL: from the bootstrap
  Bootstrap bootstrap;
  const double *excess_factor,
      *excess_cost; // NULL, or each model's terms in the bound on the excess
} Coverage;

// Fills an array indexed by replicate (fastest), truth and outcome.
void coverage_run(Runtime *rt, const Coverage *study, double *outcomes);

#endif
