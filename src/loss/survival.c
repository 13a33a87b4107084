#include "loss/survival.h"

#include "runtime/vector.h"

Survival survival_at(Runtime *rt, const Data *data, const double *eta) {
  const int n = data->x.n;
  double *weight = RESERVE(rt, double, n);
  for (int i = 0; i < n; i++)
    weight[i] = data->weights ? data->weights[i] : 1;
  Survival model = {data->y, data->strata, .sets = risk_sets_new(rt, data, weight, true)};
  model.risks = risks_new(rt, &model.sets);
  risks_set(&model.sets, eta, RESERVE(rt, double, model.sets.link_count), &model.risks);
  model.log_likelihood = risks_log_likelihood(&model.sets, &model.risks, eta);
  return model;
}

static double log_sum(double a, double b) {
  return larger(a, b) + log1p(exp(-fabs(a - b)));
}

void survival_hazard(Runtime *rt, const Survival *model, double *log_hazard, double *expected) {
  const RiskSets *sets = &model->sets;
  const int *strata = model->strata, last = sets->step_count - 1;
  double *by_step = RESERVE(rt, double, sets->step_count);
  for (int e = last; e >= 0; e--) {
    const bool opens =
        e == last || (strata && strata[sets->event[e]] != strata[sets->event[e + 1]]);
    const double rise =
        log(sets->step_weight[e] / model->risks.total[e]) - model->risks.reference[e];
    by_step[e] = opens ? rise : log_sum(rise, by_step[e + 1]);
  }
  for (int i = 0; i < sets->n; i++)
    log_hazard[i] = sets->first_step[i] < 0 ? -INFINITY : by_step[sets->first_step[i]];
  for (int e = 0; e <= last; e++)
    by_step[e] = sets->step_weight[e] / model->risks.total[e];
  risks_scatter(sets, &model->risks, by_step, RESERVE(rt, double, sets->link_count), expected);
}

void survival_means(Runtime *rt, const Survival *model, const double *z, double *mean,
                    double *expected_mean) {
  const RiskSets *sets = &model->sets;
  const double *time = model->time, *total = model->risks.total;
  const ArenaMark mark = arena_mark(rt);
  double *by_step = RESERVE(rt, double, sets->step_count);
  double *by_time = RESERVE(rt, double, sets->step_count);
  double *scratch = RESERVE(rt, double, sets->link_count);
  for (int i = 0; i < sets->n; i++)
    mean[i] = sets->weight[i] * z[i];
  risks_gather(sets, &model->risks, mean, scratch, by_step);
  for (int e = 0; e < sets->step_count; e++) {
    by_time[e] = by_step[e] / total[e];
    by_step[e] = by_time[e] * (sets->step_weight[e] / total[e]);
  }
  for (const Tie *tie = sets->ties; tie < sets->ties + sets->tie_count; tie++) {
    const int size = tie->end - tie->first;
    by_time[tie->first] = vector_sum(size, by_time + tie->first) / size;
  }
  for (int i = 0; i < sets->n; i++) {
    const int step = sets->first_step[i];
    mean[i] = step >= 0 && time[sets->event[step]] == time[i] ? by_time[step] : 0;
  }
  risks_scatter(sets, &model->risks, by_step, scratch, expected_mean);
  arena_release(rt, mark);
  runtime_poll(rt, 20.0 * sets->n);
}
