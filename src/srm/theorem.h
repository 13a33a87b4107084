// The selection rule of structural risk minimisation, and its oracle inequality. Risks are always
// on the risk scale; deviations and penalties are on the log scale when `log_scale` is set.
#ifndef SCADRISK_SRM_THEOREM_H
#define SCADRISK_SRM_THEOREM_H

#include <stdbool.h>

// risk + allowance, or risk * exp(allowance)
double srm_inflate(double risk, double allowance, bool log_scale);

// The model whose inflated empirical risk is least. Ties go to the smaller penalty, then the first.
int srm_select(int count, const double *emp_risk, const double *penalty, bool log_scale);

typedef struct {
  int count;
  const double *best_risk, *deviation, *delta, *penalty;
  bool log_scale;
  double risk, null_risk; // of the selected predictor, and of predicting nothing
} Evidence;

typedef struct {
  bool event, penalty_ok; // the conditions: every deviation <= delta, and every delta <= penalty
  double benchmark, bound_sharp, bound_simple;
  int oracle; // the model that attains the benchmark
  bool holds, vacuous;
} Verdict;

typedef struct {
  int *event, *penalty_ok;
  double *bound;
} ModelVerdicts;

// `each` may be NULL.
Verdict srm_verdict(const Evidence *evidence, const ModelVerdicts *each);

// risk <= bound, up to rounding
bool srm_within(double risk, double bound);

#endif
