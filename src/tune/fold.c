#include "tune/fold.h"

#include "model/choice.h"
#include "runtime/order.h"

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

// Less than this share of a weight is the rounding of a subtraction.
static const double NOTHING = 1e-13;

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
    y[i] = share < 1e3 * NOTHING ? 0 : share > 1 - 1e3 * NOTHING ? 1 : share;
  }
  const double kept = vector_sum(n, weight);
  fold->data.weights = weight;
  fold->data.trials = 0;
  // A partial likelihood depends on the scale of the weights, so that is kept.
  if (whole->data->count > 0 || whole->data->family->has_baseline)
    fold->data.count = kept * whole->count;
  return kept > 0;
}

// A fold may have too few rows for the least squares that the settings need.
static Model *model_of_rows(Runtime *rt, const Design *design, const FitSettings *settings) {
  FitStatus status;
  Model *model = model_of_design(rt, design, settings, &status);
  if (model)
    return model;
  FitSettings *local = RESERVE(rt, FitSettings, 1);
  *local = *settings;
  local->solver.kind = SOLVER_LOCAL;
  local->solver.from_least_squares = false;
  return model_of_design(rt, design, local, &status);
}

// A fold's own risk sets are too small, so under a baseline its loss is the whole sample's less
// the training rows'.
static void prepare_loss(Runtime *rt, Fold *fold) {
  const Design *whole = fold->whole;
  const Parts *held = fold->held;
  const Data parts = {.family = whole->data->family, .x.n = held->count, .y = held->y};
  fold->loss = parts.family->has_baseline
                   ? loss_new(rt, whole->data, whole->data->y, whole->weight, whole->count)
                   : loss_new(rt, &parts, held->y, held->weight, whole->count);
  fold->eta = RESERVE(rt, double, held->count);
  fold->score = RESERVE(rt, double, fold->loss->n);
}

Fold *fold_open(Runtime *rt, const Design *whole, const MomentModel *moments,
                const FitSettings *settings, const Parts *held) {
  Fold *fold = ALLOCATE(rt, Fold, 1);
  *fold = (Fold){.whole = whole, .held = held};
  if (held->count == 0)
    return fold;
  if (moments) {
    const ArenaMark mark = arena_mark(rt);
    fold->sums = held_moments(rt, whole, moments, held->count, held->row, held->weight);
    if ((fold->model = training_moments(rt, &fold->sums, settings)))
      return fold;
    arena_release(rt, mark);
  }
  if (!take_training_rows(rt, fold))
    return fold;
  fold->design = design_of_data(rt, &fold->data, settings);
  if (fold->design.bad_column < 0)
    fold->model = model_of_rows(rt, &fold->design, settings);
  prepare_loss(rt, fold);
  return fold;
}

static void predict_held(Runtime *rt, const Fold *fold, const Point *point) {
  const Data *data = &fold->data;
  const ArenaMark mark = arena_mark(rt);
  const double *eta = fold->model->eta;
  if (!eta) {
    double *computed = RESERVE(rt, double, data->x.n);
    const Columns columns = columns_unscaled(rt, &data->x, fold->design.columns.center);
    coefficients_predict(&point->coefficients, &columns, data->offset, computed);
    runtime_poll(rt, matrix_column_cost(&data->x) * point->coefficients.count);
    eta = computed;
  }
  // A response with a scale is fitted less its centre and offset.
  const bool centred = fold->model->eta && data->family->has_scale;
  for (int k = 0; k < fold->held->count; k++) {
    const int i = fold->held->row[k];
    fold->eta[k] = eta[i] + (centred ? fold->model->y_center : 0) +
                   (centred && data->offset ? data->offset[i] : 0);
  }
  arena_release(rt, mark);
}

static double misclassified(const Parts *held, const double *eta) {
  double sum = 0;
  for (int k = 0; k < held->count; k++)
    sum += held->weight[k] * (eta[k] > 0 ? 1 - held->y[k] : held->y[k]);
  return sum;
}

double fold_loss(Runtime *rt, const Fold *fold, const Point *point) {
  Loss *loss = fold->loss;
  if (!loss) {
    runtime_poll(rt, (double)fold->model->solver.size * point->coefficients.count);
    return held_squares(&fold->sums, &point->coefficients);
  }
  runtime_poll(rt, 20.0 * loss->n);
  if (fold->data.family->has_baseline) {
    const double all = loss->evaluate(loss, fold->model->eta, fold->score) + loss->constant;
    return 2 * (all - point->objective * fold->design.count / fold->whole->count);
  }
  predict_held(rt, fold, point);
  if (fold->model->settings->tune.measure == MEASURE_CLASS)
    return misclassified(fold->held, fold->eta);
  return 2 * loss->evaluate(loss, fold->eta, fold->score);
}
