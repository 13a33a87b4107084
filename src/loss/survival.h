// The baseline hazard of a Cox model at a given linear predictor, and the sums behind its
// residuals. In the terms of risk-set.h, the hazard rises by m_e / D_e at step e.
#ifndef SCADRISK_LOSS_SURVIVAL_H
#define SCADRISK_LOSS_SURVIVAL_H

#include "loss/risk-set.h"

typedef struct {
  const double *time;
  const int *strata;
  RiskSets sets;
  Risks risks;
  double log_likelihood; // at the weights as given
} Survival;

Survival survival_at(Runtime *rt, const Data *data, const double *eta);

// For each row, the log cumulative baseline hazard at its time and its expected number of events.
void survival_hazard(Runtime *rt, const Survival *model, double *log_hazard, double *expected);

// With z_e the risk-weighted mean of z at step e: for each row, z_e averaged over the steps at its
// own time (0 if there are none), and z_e integrated against its expected events.
void survival_means(Runtime *rt, const Survival *model, const double *z, double *mean,
                    double *expected_mean);

#endif
