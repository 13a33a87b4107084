// Cox's partial likelihood, with Efron's handling of ties and weights as in survival::coxph().
//
// With u = weight * exp(eta), a time with d events of mean weight m contributes
//   m * sum_l log(D_l),   D_l = S - (l / d) E,   l = 0, ..., d - 1,
// where S sums u over the risk set and E over the events.
#include "loss/loss.h"

#include "runtime/elementary.h"

#include <stdlib.h>

// The rows from one event time up to the next later one: they join the risk set together.
typedef struct {
  int first, events_from, end; // in the order; the events come last
  bool opens_stratum;
  double mean_weight;
} Group;

typedef struct {
  double first[2];  // m sum_l (l / d)^k / D_l
  double second[3]; // m sum_l (l / d)^k / D_l^2
  double carry;     // turns the previous group's risks into this one's units; 0 in a new stratum
} Sums;

typedef struct {
  double *risk, *curvature;
  Sums *sums;
} Hessian;

typedef struct {
  Loss loss;
  const double *row_event;
  double *weight, *event; // these and the Hessians are in the order
  int count, *order, group_count;
  Group *groups;
  double saturated; // the loss where each event time is predicted perfectly
  Hessian latest, held;
} CoxLoss;

typedef struct {
  double time;
  int stratum, event, row;
} Key;

static int compare_keys(const void *left, const void *right) {
  const Key *a = left, *b = right;
  if (a->stratum != b->stratum)
    return a->stratum < b->stratum ? -1 : 1;
  if (a->time != b->time)
    return a->time > b->time ? -1 : 1;
  return a->event != b->event ? a->event - b->event : a->row - b->row;
}

int *cox_order(Runtime *rt, const Data *data, const double *weight, int *count) {
  int *order = RESERVE(rt, int, data->x.n);
  const ArenaMark mark = arena_mark(rt);
  Key *keys = RESERVE(rt, Key, data->x.n);
  *count = 0;
  for (int i = 0; i < data->x.n; i++)
    if (weight[i] > 0)
      keys[(*count)++] =
          (Key){data->y[i], data->strata ? data->strata[i] : 0, data->event[i] > 0, i};
  qsort(keys, (size_t)*count, sizeof(Key), compare_keys);
  for (int k = 0; k < *count; k++)
    order[k] = keys[k].row;
  arena_release(rt, mark);
  return order;
}

INLINE double sum_over(int from, int to, const double *values) {
  double sum = 0;
  for (int k = from; k < to; k++)
    sum += values[k];
  return sum;
}

// Returns m sum_l log(D_l).
INLINE double tie_sums(const Group *group, double survivors, double dying, Sums *sums) {
  const int d = group->end - group->events_from;
  double log_sum = 0;
  Sums total = {.carry = sums->carry};
  for (int l = 0; l < d; l++) {
    const double share = l ? (double)l / d : 0, at_risk = survivors + (1 - share) * dying;
    const double reciprocal = 1 / at_risk;
    const double first = group->mean_weight * reciprocal, second = first * reciprocal;
    log_sum += log(at_risk);
    total.first[0] += first;
    total.first[1] += first * share;
    total.second[0] += second;
    total.second[1] += second * share;
    total.second[2] += second * share * share;
  }
  *sums = total;
  return group->mean_weight * log_sum;
}

// Takes eta relative to a reference, which rises whenever a row that joins the risk set is far
// above it. So no spread of eta overflows, and no risk set underflows.
INLINE void take_off_references(CoxLoss *cox, double *eta) {
  const double headroom = 30;
  double reference = 0;
  for (int g = 0; g < cox->group_count; g++) {
    const Group *group = cox->groups + g;
    double top = -INFINITY, carry = 1;
    for (int k = group->first; k < group->end; k++)
      top = larger(top, eta[k]);
    if (group->opens_stratum || top > reference + headroom) {
      carry = group->opens_stratum ? 0 : exp(reference - top);
      reference = top;
    }
    cox->latest.sums[g].carry = carry;
    for (int k = group->first; k < group->end; k++)
      eta[k] -= reference;
  }
}

VECTORISED static double evaluate(Loss *loss, const double *eta, double *score) {
  CoxLoss *cox = (CoxLoss *)loss;
  const double *weight = cox->weight, *event = cox->event;
  const int count = cox->count, *order = cox->order;
  double *risk = cox->latest.risk, *curvature = cox->latest.curvature, value = 0;
  Sums *sums = cox->latest.sums;
  for (int k = 0; k < count; k++)
    risk[k] = eta[order[k]];
  take_off_references(cox, risk);
  SIMD_REDUCE(+ : value)
  for (int k = 0; k < count; k++) {
    value -= weight[k] * event[k] * risk[k];
    risk[k] = weight[k] * simd_exp(risk[k]);
  }
  double at_risk = 0, hazard = 0;
  for (int g = 0; g < cox->group_count; g++) {
    const Group *group = cox->groups + g;
    at_risk = at_risk * sums[g].carry + sum_over(group->first, group->events_from, risk);
    const double dying = sum_over(group->events_from, group->end, risk);
    value += tie_sums(group, at_risk, dying, sums + g);
    at_risk += dying;
  }
  for (int g = cox->group_count - 1; g >= 0; g--) {
    const Group *group = cox->groups + g;
    hazard += sums[g].first[0];
    for (int k = group->first; k < group->end; k++)
      loss->curvature[order[k]] = curvature[k] = risk[k] * (hazard - event[k] * sums[g].first[1]);
    hazard *= sums[g].carry;
  }
  const double *row_event = cox->row_event;
  const int n = loss->n;
  SIMD for (int i = 0; i < n; i++) score[i] = loss->weight[i] * row_event[i] - loss->curvature[i];
  return value - cox->saturated;
}

static void hold(Loss *loss) {
  CoxLoss *cox = (CoxLoss *)loss;
  vector_copy(cox->count, cox->latest.risk, cox->held.risk);
  vector_copy(cox->count, cox->latest.curvature, cox->held.curvature);
  memcpy(cox->held.sums, cox->latest.sums, (size_t)cox->group_count * sizeof(Sums));
}

// The Hessian is diag(curvature) less, for each D_l, m a a' / D_l^2, where a is u on the risk set
// with the events' entries scaled by 1 - l / d. Two running sums apply it.
VECTORISED static void apply(const void *loss, const double *in, double *out) {
  const CoxLoss *cox = loss;
  const int *order = cox->order;
  const double *risk = cox->held.risk, *curvature = cox->held.curvature;
  double running = 0;
  vector_zero(cox->loss.n, out);
  for (int g = 0; g < cox->group_count; g++) {
    const Group *group = cox->groups + g;
    double joining = 0;
    for (int k = group->first; k < group->end; k++)
      joining += risk[k] * in[order[k]];
    running = running * cox->held.sums[g].carry + joining;
    out[order[group->first]] = running; // kept here until the second pass
  }
  running = 0;
  for (int g = cox->group_count - 1; g >= 0; g--) {
    const Group *group = cox->groups + g;
    const double *second = cox->held.sums[g].second, all = out[order[group->first]];
    double dying = 0;
    for (int k = group->events_from; k < group->end; k++)
      dying += risk[k] * in[order[k]];
    running += all * second[0] - dying * second[1];
    const double spared = all * second[1] - dying * second[2];
    for (int k = group->first; k < group->end; k++)
      out[order[k]] = curvature[k] * in[order[k]] - risk[k] * (running - cox->event[k] * spared);
    running *= cox->held.sums[g].carry;
  }
}

static Hessian hessian_new(Runtime *rt, const CoxLoss *cox) {
  return (Hessian){ALLOCATE(rt, double, cox->count), ALLOCATE(rt, double, cox->count),
                   RESERVE(rt, Sums, cox->group_count)};
}

// Rows censored before their stratum's first event are in no risk set, and in no group.
static void find_groups(CoxLoss *cox, const Data *data) {
  const int *order = cox->order;
  bool opens_stratum = true;
  for (int k = 0, first = 0; k < cox->count;) {
    const int row = order[k], stratum = data->strata ? data->strata[row] : 0;
    if (k > 0 && data->strata && stratum != data->strata[order[k - 1]]) {
      opens_stratum = true;
      first = k;
    }
    const int events_from = k++;
    if (data->event[row] == 0)
      continue;
    while (k < cox->count && data->y[order[k]] == data->y[row] &&
           (!data->strata || data->strata[order[k]] == stratum))
      k++;
    const double total = sum_over(events_from, k, cox->weight);
    Group *group = cox->groups + cox->group_count++;
    *group = (Group){first, events_from, k, opens_stratum, total / (k - events_from)};
    Sums unused = {0};
    cox->saturated += tie_sums(group, 0, total, &unused);
    cox->loss.information += k - events_from;
    opens_stratum = false;
    first = k;
  }
}

static Loss *make(Runtime *rt, const Data *data, const Loss *base, int rows) {
  CoxLoss *cox = ALLOCATE(rt, CoxLoss, 1);
  Loss *loss = &cox->loss;
  const int n = base->n;
  *loss = *base;
  cox->row_event = data->event;
  cox->order = cox_order(rt, data, loss->weight, &cox->count);
  cox->weight = RESERVE(rt, double, cox->count);
  cox->event = RESERVE(rt, double, cox->count);
  for (int k = 0; k < cox->count; k++) {
    cox->weight[k] = loss->weight[cox->order[k]];
    cox->event[k] = data->event[cox->order[k]];
  }
  cox->groups = RESERVE(rt, Group, cox->count);
  find_groups(cox, data);
  cox->latest = hessian_new(rt, cox);
  cox->held = hessian_new(rt, cox);
  // The likelihood is that of weights summing to the number of rows.
  loss->constant = cox->saturated + vector_dot(n, loss->weight, data->event) * log(rows);
  loss->evaluate = evaluate;
  loss->hold = hold;
  loss->apply = apply;
  return loss;
}

const Family cox_family = {.name = "cox", .has_baseline = true, .loss = make};
