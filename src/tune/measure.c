#include "tune/measure.h"

#include "loss/loss.h"

#include <stdlib.h>

typedef struct {
  double eta;
  int row;
} Ranked;

struct Judge {
  const Data *data;
  Measure measure;
  const double *held;
  double held_weight;
  Loss *loss, *training_loss;
  double *score;
  // For the rank measures: the held-out rows in the order in which they join the comparison set.
  int count, *order, *rank;
  Ranked *ranked;
  double *tree;
};

static void prepare_ranks(Runtime *rt, Judge *judge) {
  const Data *data = judge->data;
  if (data->family->has_baseline) {
    judge->order = cox_order(rt, data, judge->held, &judge->count);
  } else {
    judge->order = RESERVE(rt, int, data->x.n);
    for (int i = 0; i < data->x.n; i++)
      if (judge->held[i] > 0)
        judge->order[judge->count++] = i;
  }
  judge->ranked = RESERVE(rt, Ranked, judge->count);
  judge->rank = RESERVE(rt, int, data->x.n);
  judge->tree = ALLOCATE(rt, double, judge->count + 1);
}

Judge *judge_new(Runtime *rt, const Design *design, Measure measure, const double *held,
                 const double *training) {
  const Data *data = design->data;
  Judge *judge = ALLOCATE(rt, Judge, 1);
  *judge = (Judge){.data = data, .measure = measure, .held = held};
  judge->held_weight = vector_sum(data->x.n, held);
  if (measure == MEASURE_AUC || measure == MEASURE_CONCORDANCE) {
    prepare_ranks(rt, judge);
  } else if (measure == MEASURE_DEVIANCE) {
    // A fold's own risk sets are too small, so Cox takes the whole sample's partial likelihood
    // less the training rows'.
    const bool cox = data->family->has_baseline;
    judge->score = RESERVE(rt, double, data->x.n);
    judge->loss = loss_new(rt, data, data->y, cox ? design->weight : held, design->n);
    judge->training_loss = cox ? loss_new(rt, data, data->y, training, design->n) : NULL;
  }
  return judge;
}

static double deviance(Judge *judge, const double *eta) {
  Loss *loss = judge->loss, *training = judge->training_loss;
  double value = loss->evaluate(loss, eta, judge->score);
  if (training)
    value += loss->constant - training->evaluate(training, eta, judge->score) - training->constant;
  return 2 * value / judge->held_weight;
}

static double misclassification(const Judge *judge, const double *eta) {
  const double *y = judge->data->y;
  double sum = 0;
  for (int i = 0; i < judge->data->x.n; i++)
    sum += judge->held[i] * (eta[i] > 0 ? 1 - y[i] : y[i]);
  return sum / judge->held_weight;
}

static int compare_ranked(const void *left, const void *right) {
  const double a = ((const Ranked *)left)->eta, b = ((const Ranked *)right)->eta;
  return (a > b) - (a < b);
}

// Ranks start at 1, and equal predictions share one.
static void rank_predictions(Judge *judge, const double *eta) {
  Ranked *ranked = judge->ranked;
  for (int k = 0; k < judge->count; k++)
    ranked[k] = (Ranked){eta[judge->order[k]], judge->order[k]};
  qsort(ranked, (size_t)judge->count, sizeof(Ranked), compare_ranked);
  for (int k = 0, rank = 0; k < judge->count; k++)
    judge->rank[ranked[k].row] = rank += k == 0 || ranked[k].eta != ranked[k - 1].eta;
}

// The comparison set is a Fenwick tree of weights by rank.
static void tree_add(Judge *judge, int row, double weight) {
  for (int at = judge->rank[row]; at <= judge->count; at += at & -at)
    judge->tree[at] += weight;
}

static double tree_up_to(const Judge *judge, int rank) {
  double sum = 0;
  for (int at = rank; at > 0; at -= at & -at)
    sum += judge->tree[at];
  return sum;
}

typedef struct {
  double concordant, all;
} Pairs;

// The row should rank above everything in the comparison set; a tie counts half.
static void compare_row(const Judge *judge, int row, double weight, Pairs *pairs) {
  const int rank = judge->rank[row];
  pairs->concordant += weight * 0.5 * (tree_up_to(judge, rank - 1) + tree_up_to(judge, rank));
  pairs->all += weight * tree_up_to(judge, judge->count);
}

static Pairs binomial_pairs(Judge *judge) {
  const double *y = judge->data->y;
  const int *order = judge->order;
  Pairs pairs = {0, 0};
  vector_zero(judge->count + 1, judge->tree);
  for (int k = 0; k < judge->count; k++)
    tree_add(judge, order[k], judge->held[order[k]] * (1 - y[order[k]]));
  for (int k = 0; k < judge->count; k++)
    compare_row(judge, order[k], judge->held[order[k]] * y[order[k]], &pairs);
  return pairs;
}

// Harrell's: an event is compared with the rows of its stratum that are known to outlast it.
static Pairs survival_pairs(Judge *judge) {
  const Data *data = judge->data;
  const int *order = judge->order, *strata = data->strata;
  Pairs pairs = {0, 0};
  for (int k = 0, opened = 0, joined = 0; k <= judge->count; k++) {
    if (k == judge->count || (strata && strata[order[k]] != strata[order[opened]])) {
      for (; opened < k; opened++)
        for (int at = judge->rank[order[opened]]; at <= judge->count; at += at & -at)
          judge->tree[at] = 0;
      joined = k;
    }
    if (k == judge->count || data->event[order[k]] == 0)
      continue;
    for (; data->event[order[joined]] == 0 || data->y[order[joined]] > data->y[order[k]]; joined++)
      tree_add(judge, order[joined], judge->held[order[joined]]);
    compare_row(judge, order[k], judge->held[order[k]], &pairs);
  }
  return pairs;
}

double judge_score(Judge *judge, const double *eta) {
  if (judge->measure == MEASURE_DEVIANCE)
    return deviance(judge, eta);
  if (judge->measure == MEASURE_CLASS)
    return misclassification(judge, eta);
  rank_predictions(judge, eta);
  const Pairs pairs = judge->measure == MEASURE_AUC ? binomial_pairs(judge) : survival_pairs(judge);
  return pairs.all > 0 ? 1 - pairs.concordant / pairs.all : NAN;
}
