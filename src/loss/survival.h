// The baseline hazard of a Cox model at a given linear predictor, and the sums behind its
// residuals, with Efron's ties.
//
// The d events at one time, of mean weight w, leave the risk set in d equal steps. At step k its
// total risk is S_k = S - (k / d) D, D being the events' own, and the hazard rises by w / S_k. A
// tied event is still at risk for the share 1 - k / d of that step.
#ifndef SCADRISK_LOSS_SURVIVAL_H
#define SCADRISK_LOSS_SURVIVAL_H

#include "loss/family.h"

typedef struct {
  const Data *data;
  const double *eta;
  const int *order; // the rows, from 0, by stratum and then by increasing time
} Survival;

// For each row, the log cumulative baseline hazard at its time and its expected number of events.
// Returns the log partial likelihood.
double survival_hazard(Runtime *rt, const Survival *model, double *log_hazard, double *expected);

// With z_k the risk-weighted mean of z at step k: for each row, z_k averaged over the steps at its
// own time (0 if there are none), and z_k integrated against its expected events.
void survival_means(Runtime *rt, const Survival *model, const double *z, double *mean,
                    double *expected_mean);

#endif
