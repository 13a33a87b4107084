// Cox's partial likelihood, with Efron's ties and weights as in survival::coxph(). In the terms of
// risk-set.h the loss is sum_e m_e log(D_e) less the events' weighted eta.
#include "loss/loss.h"
#include "loss/survival.h"

typedef struct {
  Loss loss;
  const double *event, *time;
  RiskSets sets;
  Risks latest, held;
  double *held_curvature, *by_step, *scratch;
} CoxLoss;

VECTORISED static double cox_evaluate(Loss *loss, const double *eta, double *score) {
  CoxLoss *cox = (CoxLoss *)loss;
  const RiskSets *sets = &cox->sets;
  const double *weight = loss->weight, *event = cox->event, *total = cox->latest.total;
  double *hazard = cox->by_step, *curvature = loss->curvature;
  risks_set(sets, eta, cox->scratch, &cox->latest);
  SIMD for (int e = 0; e < sets->step_count; e++) hazard[e] = sets->step_weight[e] / total[e];
  risks_scatter(sets, &cox->latest, hazard, cox->scratch, curvature);
  SIMD for (int i = 0; i < loss->n; i++) {
    curvature[i] *= weight[i];
    score[i] = weight[i] * event[i] - curvature[i];
  }
  return -risks_log_likelihood(sets, &cox->latest, eta) - cox->loss.saturated;
}

static void hold(Loss *loss) {
  CoxLoss *cox = (CoxLoss *)loss;
  risks_copy(&cox->sets, &cox->latest, &cox->held);
  vector_copy(loss->n, loss->curvature, cox->held_curvature);
}

// The Hessian is diag(curvature) less, for each step, m u u' / D^2 with u_i = a_ei w_i exp(eta_i).
VECTORISED static void cox_apply(Runtime *rt, const void *loss, const double *in, double *out) {
  const CoxLoss *cox = loss;
  const RiskSets *sets = &cox->sets;
  const double *weight = sets->weight, *total = cox->held.total, *curvature = cox->held_curvature;
  const ArenaMark mark = arena_mark(rt);
  double *mean = RESERVE(rt, double, sets->step_count);
  double *scratch = RESERVE(rt, double, sets->link_count);
  SIMD for (int i = 0; i < sets->n; i++) out[i] = weight[i] * in[i];
  risks_gather(sets, &cox->held, out, scratch, mean);
  SIMD for (int e = 0; e < sets->step_count; e++) {
    const double reciprocal = 1 / total[e];
    mean[e] = (mean[e] * reciprocal) * (sets->step_weight[e] * reciprocal);
  }
  risks_scatter(sets, &cox->held, mean, scratch, out);
  SIMD for (int i = 0; i < sets->n; i++) out[i] = curvature[i] * in[i] - weight[i] * out[i];
  arena_release(rt, mark);
}

static void row_scores(Runtime *rt, const void *loss, const double *z, double *out) {
  const CoxLoss *cox = loss;
  const RiskSets *sets = &cox->sets;
  const ArenaMark mark = arena_mark(rt);
  double *mean = RESERVE(rt, double, sets->n);
  survival_means(rt, &(Survival){cox->time, NULL, *sets, cox->held, 0}, z, mean, out);
  for (int i = 0; i < sets->n; i++)
    out[i] = sets->weight[i] * (out[i] + cox->event[i] * (z[i] - mean[i])) -
             cox->held_curvature[i] * z[i];
  arena_release(rt, mark);
}

// Where each event time is predicted perfectly, only the events themselves are at risk: D_e is m
// times those of its tie that are left.
static double saturated_loss(const RiskSets *sets) {
  double sum = 0;
  for (int e = 0; e < sets->step_count; e++)
    sum += sets->step_weight[e] * log(sets->step_weight[e]);
  for (const Tie *tie = sets->ties; tie < sets->ties + sets->tie_count; tie++)
    for (int e = tie->first; e < tie->end; e++)
      sum += sets->step_weight[e] * log(tie->end - e);
  return sum;
}

static Loss *make(Runtime *rt, const Data *data, Loss *base) {
  CoxLoss *cox = RESERVE(rt, CoxLoss, 1);
  *cox =
      (CoxLoss){*base, data->event, data->y, .sets = risk_sets_new(rt, data, base->weight, false)};
  const RiskSets *sets = &cox->sets;
  cox->latest = risks_new(rt, sets);
  cox->held = risks_new(rt, sets);
  cox->held_curvature = RESERVE(rt, double, sets->n);
  cox->by_step = RESERVE(rt, double, sets->step_count);
  cox->scratch = RESERVE(rt, double, sets->link_count);
  cox->loss.saturated = saturated_loss(sets);
  Loss *loss = &cox->loss;
  const double events = vector_sum(sets->step_count, sets->step_weight);
  loss->informative = sets->step_count / loss->count;
  loss->constant = cox->loss.saturated + events * log(loss->count);
  loss->evaluate = cox_evaluate;
  loss->hold = hold;
  loss->apply = cox_apply;
  loss->row_scores = row_scores;
  return loss;
}

const Family cox_family = {.name = "cox", .has_baseline = true, .can_separate = true, .loss = make};
