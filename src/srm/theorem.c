#include "srm/theorem.h"

#include "runtime/vector.h"

// Conclusions are given more room for rounding than conditions, so that it cannot break the
// theorem.
static const double CONDITION_ROUNDING = 1e-12, CONCLUSION_ROUNDING = 1e-10;

double srm_inflate(double risk, double allowance, bool log_scale) {
  if (isinf(allowance))
    return INFINITY;
  return log_scale && risk > 0 ? risk * exp(allowance) : log_scale ? 0 : risk + allowance;
}

int srm_select(int count, const double *emp_risk, const double *penalty, bool log_scale) {
  int best = 0;
  double least = INFINITY;
  for (int m = 0; m < count; m++) {
    const double value = srm_inflate(emp_risk[m], penalty[m], log_scale);
    if (value < least || (value == least && penalty[m] < penalty[best])) {
      best = m;
      least = value;
    }
  }
  return best;
}

bool srm_within(double risk, double bound) {
  return risk <= bound + CONCLUSION_ROUNDING * fabs(bound);
}

Verdict srm_verdict(const Evidence *evidence, const ModelVerdicts *each) {
  const bool log_scale = evidence->log_scale;
  Verdict verdict = {.event = true, .penalty_ok = true};
  verdict.bound_sharp = verdict.bound_simple = INFINITY;
  for (int m = 0; m < evidence->count; m++) {
    const double best = evidence->best_risk[m], delta = evidence->delta[m];
    const double penalty = evidence->penalty[m], size = log_scale ? 1 : fabs(best);
    const bool inside = evidence->deviation[m] <= delta + CONDITION_ROUNDING * (size + delta);
    const bool paid = delta <= penalty + CONDITION_ROUNDING * (size + penalty);
    verdict.event &= inside;
    verdict.penalty_ok &= paid;
    const double bound = srm_inflate(best, delta + penalty, log_scale);
    if (each) {
      each->event[m] = inside;
      each->penalty_ok[m] = paid;
      each->bound[m] = bound;
    }
    verdict.bound_sharp = smaller(verdict.bound_sharp, bound);
    verdict.bound_simple = smaller(verdict.bound_simple, srm_inflate(best, 2 * penalty, log_scale));
  }
  const int oracle = srm_select(evidence->count, evidence->best_risk, evidence->penalty, log_scale);
  verdict.oracle = oracle;
  verdict.benchmark =
      srm_inflate(evidence->best_risk[oracle], evidence->penalty[oracle], log_scale);
  verdict.holds = srm_within(evidence->risk, verdict.bound_sharp);
  verdict.vacuous = verdict.bound_sharp >= evidence->null_risk;
  return verdict;
}
