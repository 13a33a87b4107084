// The sums of risk-set.h.
#include "loss/risk-set.h"

#include "runtime/elementary.h"

// Risks within exp(+-HEADROOM) of their unit leave room for weights, sums and reciprocals.
static const double HEADROOM = 100;

Risks risks_new(Runtime *rt, const RiskSets *sets) {
  Risks risks = {.link = RESERVE(rt, double, sets->link_count)};
  risks.tap = RESERVE(rt, double, sets->tap_count);
  risks.runs = RESERVE(rt, Run, sets->link_count + 1);
  risks.event = RESERVE(rt, double, sets->step_count);
  risks.reference = RESERVE(rt, double, sets->step_count);
  risks.total = RESERVE(rt, double, sets->step_count);
  return risks;
}

void risks_copy(const RiskSets *sets, const Risks *from, Risks *to) {
  vector_copy(sets->link_count, from->link, to->link);
  vector_copy(sets->tap_count, from->tap, to->tap);
  vector_copy(sets->step_count, from->event, to->event);
  vector_copy(sets->step_count, from->reference, to->reference);
  vector_copy(sets->step_count, from->total, to->total);
  to->run_count = from->run_count;
  memcpy(to->runs, from->runs, ((size_t)from->run_count + 1) * sizeof(Run));
}

// The usual case: every eta is near enough to 0 for that to be the one reference.
INLINE void use_one_reference(const RiskSets *sets, Risks *risks) {
  for (int chain = 0; chain <= sets->chain_count; chain++)
    risks->runs[chain] = (Run){.first = sets->chain_start[chain]};
  risks->run_count = sets->chain_count;
  double *tap = risks->tap;
  SIMD for (int t = 0; t < sets->tap_count; t++) tap[t] = 1;
  vector_zero(sets->step_count, risks->reference);
}

// A chain's reference rises whenever a row far above it joins. Takes it off the links' eta, and
// writes it to `by_link`.
static void find_runs(const RiskSets *sets, Risks *risks, double *by_link) {
  Run *run = risks->runs;
  for (int chain = 0; chain < sets->chain_count; chain++, run++) {
    const int first = sets->chain_start[chain], end = sets->chain_start[chain + 1];
    int counted = first;
    while (counted < end && sets->weight[sets->link_row[counted]] == 0)
      counted++;
    *run = (Run){first, counted < end ? risks->link[counted] : -1e300, 0};
    for (int k = first; k < end; k++) {
      const double eta = risks->link[k];
      if (eta > run->reference + HEADROOM && sets->weight[sets->link_row[k]] > 0) {
        run[1] = (Run){k, eta, exp(run->reference - eta)};
        run++;
      }
      by_link[k] = run->reference;
      risks->link[k] -= run->reference;
    }
  }
  run->first = sets->link_count;
  risks->run_count = (int)(run - risks->runs);
}

// A step takes the largest reference among its taps.
static void use_many_references(const RiskSets *sets, Risks *risks, double *by_link) {
  double *reference = risks->reference;
  find_runs(sets, risks, by_link);
  for (int e = 0; e < sets->step_count; e++)
    reference[e] = -INFINITY;
  for (int t = 0; t < sets->tap_count; t++)
    reference[sets->tap_step[t]] = larger(reference[sets->tap_step[t]], by_link[sets->tap_link[t]]);
  for (int t = 0; t < sets->tap_count; t++)
    risks->tap[t] = exp(by_link[sets->tap_link[t]] - reference[sets->tap_step[t]]);
  for (const Tie *tie = sets->ties; tie < sets->ties + sets->tie_count; tie++)
    for (int e = tie->first + 1; e < tie->end; e++)
      reference[e] = reference[tie->first];
}

VECTORISED void risks_set(const RiskSets *sets, const double *eta, double *scratch, Risks *risks) {
  double *link = risks->link, *event = risks->event, largest[LANES] = {0};
  for (int k = 0; k < sets->link_count; k++)
    link[k] = eta[sets->link_row[k]];
  FOR_ROWS(k, lane, sets->link_count, largest[lane] = larger(largest[lane], fabs(link[k])))
  if (lanes_max(largest) <= HEADROOM)
    use_one_reference(sets, risks);
  else
    use_many_references(sets, risks, scratch);
  SIMD for (int k = 0; k < sets->link_count; k++) link[k] = simd_exp(link[k]);
  if (sets->tie_count > 0) {
    for (int e = 0; e < sets->step_count; e++)
      event[e] = eta[sets->event[e]] - risks->reference[e];
    SIMD for (int e = 0; e < sets->step_count; e++) event[e] = simd_exp(event[e]);
  }
  risks_gather(sets, risks, sets->weight, scratch, risks->total);
}

VECTORISED double risks_log_likelihood(const RiskSets *sets, const Risks *risks,
                                       const double *eta) {
  const double *step_weight = sets->step_weight, *total = risks->total;
  double sum[LANES] = {0};
  const double *share = sets->step_share, *weight = sets->weight, *reference = risks->reference;
  const int *event = sets->event;
  FOR_ROWS(e, lane, sets->step_count,
           sum[lane] += share[e] * weight[event[e]] * (eta[event[e]] - reference[e]))
  FOR_ROWS(e, lane, sets->step_count, sum[lane] -= step_weight[e] * simd_log(total[e]))
  return lanes_sum(sum);
}

void risks_gather(const RiskSets *sets, const Risks *risks, const double *by_row, double *scratch,
                  double *by_step) {
  double running = 0;
  for (const Run *run = risks->runs; run < risks->runs + risks->run_count; run++) {
    running *= run->carry;
    for (int k = run->first, end = run[1].first; k < end; k++)
      scratch[k] = running += risks->link[k] * by_row[sets->link_row[k]];
  }
  vector_zero(sets->step_count, by_step);
  for (int t = 0; t < sets->tap_count; t++)
    by_step[sets->tap_step[t]] += risks->tap[t] * scratch[sets->tap_link[t]];
  for (const Tie *tie = sets->ties; tie < sets->ties + sets->tie_count; tie++) {
    double leaving = 0;
    for (int e = tie->first; e < tie->end; e++)
      leaving += sets->step_share[e] * risks->event[e] * by_row[sets->event[e]];
    leaving /= tie->end - tie->first;
    for (int e = tie->first + 1; e < tie->end; e++)
      by_step[e] = by_step[tie->first] - (e - tie->first) * leaving;
  }
}

void risks_scatter(const RiskSets *sets, const Risks *risks, double *by_step, double *scratch,
                   double *by_row) {
  vector_zero(sets->n, by_row);
  for (const Tie *tie = sets->ties; tie < sets->ties + sets->tie_count; tie++) {
    double missed = 0;
    for (int e = tie->first + 1; e < tie->end; e++) {
      missed += (e - tie->first) * by_step[e];
      by_step[tie->first] += by_step[e];
    }
    missed /= tie->end - tie->first;
    for (int e = tie->first; e < tie->end; e++)
      by_row[sets->event[e]] = -risks->event[e] * missed;
  }
  vector_zero(sets->link_count, scratch);
  for (int t = 0; t < sets->tap_count; t++)
    scratch[sets->tap_link[t]] += risks->tap[t] * by_step[sets->tap_step[t]];
  double running = 0;
  for (int r = risks->run_count - 1; r >= 0; r--) {
    for (int k = risks->runs[r + 1].first - 1, first = risks->runs[r].first; k >= first; k--)
      by_row[sets->link_row[k]] += risks->link[k] * (running += scratch[k]);
    running *= risks->runs[r].carry;
  }
}
