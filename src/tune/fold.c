#include "tune/fold.h"

#include "runtime/order.h"
#include "tune/choice.h"

void deal_folds(Runtime *rt, int size, const int *shuffle, const double *key, int count,
                int *fold) {
  const ArenaMark mark = arena_mark(rt);
  int *order = RESERVE(rt, int, size);
  for (int k = 0; k < size; k++)
    order[k] = shuffle[k] - 1;
  if (key)
    order_by(rt, size, key, order);
  for (int k = 0; k < size; k++)
    fold[order[k]] = k % count + 1;
  arena_release(rt, mark);
}

// Less than this share of a weight is the rounding of a subtraction. A share of successes is then
// divided by the weight that is left, and rounds worse.
static const double NOTHING = 1e-13, NO_SHARE = 1e-10;

static const double *repeats_left(Runtime *rt, const Design *whole, const double *weight) {
  const Data *data = whole->data;
  double *repeats = data->repeats ? ALLOCATE(rt, double, data->x.n) : NULL;
  for (int i = 0; repeats && i < data->x.n; i++)
    if (weight[i] > 0)
      repeats[i] = larger(round(data->repeats[i] * (weight[i] / whole->weight[i])), 1);
  return repeats;
}

// False if no row is left.
static bool take_training_rows(Runtime *rt, Fold *fold) {
  const Design *whole = fold->whole;
  const Parts *held = fold->held;
  const int n = whole->data->x.n;
  double *weight = RESERVE(rt, double, n), *y = NULL;
  fold->data = *whole->data;
  vector_copy(n, whole->weight, weight);
  for (int k = 0; k < held->count; k++) {
    const int i = held->row[k];
    const double left = weight[i] - held->weight[k];
    weight[i] = left > NOTHING * weight[i] ? left : 0;
    if (weight[i] == 0 || held->y[k] == whole->data->y[i])
      continue;
    if (!y) {
      vector_copy(n, whole->data->y, y = RESERVE(rt, double, n));
      fold->data.y = y;
    }
    // Successes and failures were dealt apart.
    const double share = y[i] + (y[i] - held->y[k]) * held->weight[k] / left;
    y[i] = share < NO_SHARE ? 0 : share > 1 - NO_SHARE ? 1 : share;
  }
  const double kept = vector_sum(n, weight);
  fold->data.weights = weight;
  fold->data.repeats = repeats_left(rt, whole, weight);
  fold->data.copies = NULL;
  fold->data.rough = whole->rough;
  // A partial likelihood depends on the scale of the weights, so that is kept.
  if (whole->data->count > 0 || whole->data->family->has_baseline)
    fold->data.count = kept * whole->count;
  return kept > 0;
}

// A fold may have too few rows for the least squares that the settings need.
static Model *model_of_rows(Runtime *rt, Design *design) {
  FitStatus status;
  Model *model = model_of_design(rt, design, &status);
  if (model)
    return model;
  FitSettings *local = RESERVE(rt, FitSettings, 1);
  *local = *design->settings;
  local->solver.kind = SOLVER_LOCAL;
  local->solver.from_least_squares = false;
  design->settings = local;
  return model_of_design(rt, design, &status);
}

// A fold's own risk sets are too small, so under a baseline its loss is the whole sample's less
// the training rows'.
static void prepare_loss(Runtime *rt, Fold *fold) {
  const Design *whole = fold->whole;
  const Parts *held = fold->held;
  Data parts = *whole->data;
  parts.x.n = held->count;
  parts.offset = NULL;
  fold->loss = parts.family->has_baseline
                   ? loss_new(rt, whole->data, whole->data->y, whole->weight, whole->count)
                   : loss_new(rt, &parts, held->y, held->weight, whole->count);
  fold->eta = RESERVE(rt, double, (ptrdiff_t)held->count *data_predictors(&parts));
  fold->score = RESERVE(rt, double, fold->loss->n);
}

Fold *fold_open(Runtime *rt, const Design *whole, const HeldMoments *sums,
                const FitSettings *settings, const Parts *held) {
  Fold *fold = ALLOCATE(rt, Fold, 1);
  *fold = (Fold){.whole = whole, .held = held, .sums = sums};
  if (held->count == 0)
    return fold;
  if (sums) {
    const ArenaMark mark = arena_mark(rt);
    fold->rescale = ALLOCATE(rt, double, padded(whole->kept));
    if ((fold->model = training_moments(rt, sums, settings, fold->rescale)))
      return fold;
    arena_release(rt, mark);
  }
  if (!take_training_rows(rt, fold))
    return fold;
  fold->design = design_of_data(rt, &fold->data, settings);
  if (fold->design.bad_column >= 0)
    return fold;
  fold->model = model_of_rows(rt, &fold->design);
  fold->unseen = unseen_new(rt, whole, &fold->design);
  prepare_loss(rt, fold);
  return fold;
}

// Every row's eta. A model from rows has it at hand, but for a response with a scale that is less
// its centre and offset: then `*shifted` is set.
static const double *predict_all(Runtime *rt, const Fold *fold, const Point *point, bool *shifted) {
  *shifted = fold->model->eta && !fold->unseen;
  if (*shifted) {
    *shifted = fold->data.family->has_scale;
    return fold->model->eta;
  }
  const Columns columns = design_predictors(rt, &fold->design);
  double *eta = RESERVE(rt, double, columns.x.n);
  coefficients_predict(&point->coefficients, &columns, fold->data.offset, eta);
  runtime_poll(rt, matrix_column_cost(&columns.x) * point->coefficients.count);
  return eta;
}

static double loss_on_rows(Runtime *rt, const Fold *fold, const Point *point) {
  const Data *data = &fold->data;
  Loss *loss = fold->loss;
  bool shifted;
  const double *eta = predict_all(rt, fold, point, &shifted);
  if (data->family->has_baseline) {
    const double all = loss->evaluate(loss, eta, fold->score) + loss->constant;
    return 2 * (all - point->objective * fold->design.count / fold->whole->count);
  }
  double *out = fold->eta;
  for (ptrdiff_t block = 0; block < data_predictors(data); block++, eta += data->x.n)
    for (const int *i = fold->held->row; i < fold->held->row + fold->held->count; i++)
      *out++ =
          eta[*i] + (shifted ? fold->model->y_center + (data->offset ? data->offset[*i] : 0) : 0);
  if (fold->model->settings->tune.measure == MEASURE_CLASS)
    return data->family->misclassified(loss, fold->eta);
  return 2 * loss->evaluate(loss, fold->eta, fold->score);
}

double fold_loss(Runtime *rt, const Fold *fold, const Point *point) {
  runtime_poll(rt, fold->loss ? 20.0 * fold->loss->n
                              : (double)fold->model->solver.size * point->coefficients.count);
  if (!fold->loss)
    return held_squares(fold->sums, fold->model, fold->rescale);
  const ArenaMark mark = arena_mark(rt);
  const double loss = loss_on_rows(rt, fold, point);
  arena_release(rt, mark);
  return loss;
}
