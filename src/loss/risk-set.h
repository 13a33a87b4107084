// Sums over the risk sets of survival data, with strata, entry times and Efron's ties. The partial
// likelihood, its derivatives, the baseline hazard and the residuals are all made of these.
//
// Each event is a step, and so is each of its repeats. The d events at one time, of mean weight m,
// leave the risk set in d equal steps: at the l-th, from 0, each is still at risk for the share 1 -
// l / d. With a_ei the share of row i at step e, the step's total risk is D_e = sum_i a_ei w_i
// exp(eta_i).
//
// Every sum is a running sum along a chain of rows, and nothing is ever taken off one, so no
// spread of eta loses digits. Without entry times a stratum is one chain, from its last time back.
// A row that enters late covers a range of event times. That range is cut in two at its roundest
// index, and each half joins a chain that runs towards the cut.
#ifndef SCADRISK_LOSS_RISK_SET_H
#define SCADRISK_LOSS_RISK_SET_H

#include "loss/family.h"

// Steps [first, end) share a time.
typedef struct {
  int first, end;
} Tie;

typedef struct {
  int n;
  const double *weight;

  int step_count;     // by stratum, and latest time first within each
  int *event;         // the row of each step
  double *step_share; // of that row: one over its repeats
  double *step_weight;
  int *first_step; // by row: that of the last event time up to its own; -1 if there is none
  int tie_count;   // times with more than one event
  Tie *ties;

  // A link puts a row into a chain. A tap adds the running sum at a link to a step.
  int chain_count, *chain_start;
  int link_count, *link_row;
  int tap_count, *tap_link, *tap_step;
} RiskSets;

// Rows of weight zero are in no risk set. They get links too if `every_row` is set.
RiskSets risk_sets_new(Runtime *rt, const Data *data, const double *weight, bool every_row);

// Links [first, the next run's first) share a reference, and `carry` brings the sum so far into
// their unit; it is 0 at the start of a chain.
typedef struct {
  int first;
  double reference, carry;
} Run;

// The risks at one eta. Step e's are in units of exp(reference[e]).
typedef struct {
  double *link, *tap, *event;
  int run_count;
  Run *runs;
  double *reference, *total; // by step; the total is D_e
} Risks;

Risks risks_new(Runtime *rt, const RiskSets *sets);
void risks_copy(const RiskSets *sets, const Risks *from, Risks *to);

// `scratch` has link_count entries, here and below.
void risks_set(const RiskSets *sets, const double *eta, double *scratch, Risks *risks);

// The log partial likelihood at the eta that was set.
double risks_log_likelihood(const RiskSets *sets, const Risks *risks, const double *eta);

// by_step[e] = sum_i a_ei exp(eta_i) by_row[i]
void risks_gather(const RiskSets *sets, const Risks *risks, const double *by_row, double *scratch,
                  double *by_step);

// Its transpose: by_row[i] = sum_e a_ei exp(eta_i) by_step[e]. Destroys by_step.
void risks_scatter(const RiskSets *sets, const Risks *risks, double *by_step, double *scratch,
                   double *by_row);

#endif
