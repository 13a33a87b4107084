#include "loss/survival.h"

#include <math.h>

// Totals of weight * risk, and of that times z.
typedef struct {
  double risk, z;
} RiskSum;

// The rows order[first..end) that share a time, and the sums over their Efron steps.
typedef struct {
  int first, end;
  double rise, rise_for_events; // of z_k times the hazard's increment
  double mean;
  double log_likelihood;
} Tie;

// Where one pass over the data writes; NULL is skipped.
typedef struct {
  double *log_hazard, *mean, *expected;
} Output;

static double row_weight(const Data *data, int row) {
  return data->weights ? data->weights[row] : 1;
}

static bool is_event(const Data *data, int row) {
  return data->event[row] > 0 && row_weight(data, row) > 0;
}

static int stratum_end(const Survival *model, int first) {
  const int *strata = model->data->strata, *order = model->order;
  int end = first + 1;
  while (end < model->data->x.n && (!strata || strata[order[end]] == strata[order[first]]))
    end++;
  return end;
}

// Risks are taken relative to the largest, so that they cannot overflow.
static double largest_eta(const Survival *model, int first, int end) {
  double largest = -INFINITY;
  for (int i = first; i < end; i++)
    if (row_weight(model->data, model->order[i]) > 0)
      largest = fmax(largest, model->eta[model->order[i]]);
  return isfinite(largest) ? largest : 0;
}

// Adds the tie's rows to the risk set, and sums over its steps.
static void join_tie(const Survival *model, const double *z, double shift, RiskSum *at_risk,
                     Tie *tie) {
  RiskSum dying = {0, 0};
  double event_weight = 0;
  int events = 0;
  for (int i = tie->first; i < tie->end; i++) {
    const int row = model->order[i];
    const double weight = row_weight(model->data, row), eta = model->eta[row] - shift;
    const double risk = weight > 0 ? weight * exp(eta) : 0, risk_z = z ? risk * z[row] : risk;
    *at_risk = (RiskSum){at_risk->risk + risk, at_risk->z + risk_z};
    if (is_event(model->data, row)) {
      dying = (RiskSum){dying.risk + risk, dying.z + risk_z};
      event_weight += weight;
      events++;
      tie->log_likelihood += weight * eta;
    }
  }
  for (int k = 0; k < events; k++) {
    const double gone = (double)k / events, weight = event_weight / events;
    const double total = at_risk->risk - gone * dying.risk;
    const double mean = (at_risk->z - gone * dying.z) / total;
    tie->rise += mean * weight / total;
    tie->rise_for_events += (1 - gone) * mean * weight / total;
    tie->mean += mean / events;
    tie->log_likelihood -= weight * log(total);
  }
}

// Risk sets grow backwards in time, and the hazard accumulates forwards.
static double pass_stratum(const Survival *model, const double *z, int first, int end, Tie *ties,
                           const Output *out) {
  const double *time = model->data->y, shift = largest_eta(model, first, end);
  const int *order = model->order;
  RiskSum at_risk = {0, 0};
  int count = 0;
  for (int last = end; last > first; last = ties[count++].first) {
    int start = last - 1;
    while (start > first && time[order[start - 1]] == time[order[start]])
      start--;
    ties[count] = (Tie){.first = start, .end = last};
    join_tie(model, z, shift, &at_risk, &ties[count]);
  }
  double before = 0, log_likelihood = 0;
  while (count-- > 0) {
    const Tie *tie = &ties[count];
    for (int i = tie->first; i < tie->end; i++) {
      const int row = order[i];
      const double rise = is_event(model->data, row) ? tie->rise_for_events : tie->rise;
      out->expected[row] = exp(model->eta[row] - shift) * (before + rise);
      if (out->mean)
        out->mean[row] = tie->mean;
      if (out->log_hazard)
        out->log_hazard[row] = log(before + tie->rise) - shift;
    }
    before += tie->rise;
    log_likelihood += tie->log_likelihood;
  }
  return log_likelihood;
}

// z = NULL stands for a column of ones.
static double pass(Runtime *rt, const Survival *model, const double *z, const Output *out) {
  const int n = model->data->x.n;
  const ArenaMark mark = arena_mark(rt);
  Tie *ties = RESERVE(rt, Tie, n);
  double log_likelihood = 0;
  for (int first = 0; first < n;) {
    const int end = stratum_end(model, first);
    log_likelihood += pass_stratum(model, z, first, end, ties, out);
    runtime_poll(rt, 50.0 * (end - first));
    first = end;
  }
  arena_release(rt, mark);
  return log_likelihood;
}

double survival_hazard(Runtime *rt, const Survival *model, double *log_hazard, double *expected) {
  return pass(rt, model, NULL, &(Output){.log_hazard = log_hazard, .expected = expected});
}

void survival_means(Runtime *rt, const Survival *model, const double *z, double *mean,
                    double *expected_mean) {
  pass(rt, model, z, &(Output){.mean = mean, .expected = expected_mean});
}
