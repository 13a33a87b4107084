#include "model/fold-moments.h"

// The training rows must keep at least this share of every variance.
static const double LEAST_SHARE = 1e-3;

HeldMoments held_moments(Runtime *rt, const Design *design, const MomentModel *whole, int count,
                         const int *rows, const double *weight) {
  const int size = design->kept;
  const ptrdiff_t stride = whole->model.solver.inverse.stride;
  double *block = ALLOCATE(rt, double, stride *(size + 4));
  HeldMoments sums = {.whole = whole,
                      .rows = count,
                      .x = block,
                      .xy = block + stride,
                      .theta = block + 2 * stride,
                      .product = block + 3 * stride,
                      .xx = block + 4 * stride};
  const ArenaMark mark = arena_mark(rt);
  double *weighted_y = RESERVE(rt, double, count);
  for (int k = 0; k < count; k++) {
    const double y = design->response[rows[k]];
    sums.weight += weight[k];
    sums.y += weighted_y[k] = weight[k] * y;
    sums.yy += weight[k] * y * y;
  }
  columns_row_moments(rt, &design->columns, &(RowSample){count, rows, weight, weighted_y}, size,
                      design->index, sums.xx, stride, sums.x, sums.xy);
  arena_release(rt, mark);
  return sums;
}

VECTORISED Model *training_moments(Runtime *rt, const HeldMoments *held,
                                   const FitSettings *settings, double *rescale) {
  const Model *whole = &held->whole->model;
  const int size = whole->solver.size;
  const ptrdiff_t stride = whole->solver.inverse.stride;
  const double share = 1 / (1 - held->weight);
  const double to_mean = settings->intercept ? -share : 0; // the whole sample's means are zero
  const double y_mean = to_mean * held->y;
  const double y_square = (whole->null_deviance - held->yy) * share - y_mean * y_mean;
  if (!(y_square > LEAST_SHARE * share * whole->null_deviance))
    return NULL;

  MomentModel *moments = moment_model_new(rt, size, whole->column, settings);
  Model *model = &moments->model;
  const double *x = held->x;
  for (int k = 0; k < size; k++) {
    const double *all = held->whole->gram + k * stride, *out = held->xx + k * stride;
    double *column = moments->gram + k * stride;
    FOR_PADDED(j, size, column[j] = (all[j] - out[j]) * share - to_mean * to_mean * (x[j] * x[k]))
    if (!(column[k] > LEAST_SHARE * share * all[k]))
      return NULL;
  }
  const int columns = size > 0 ? whole->column[whole->order[size - 1]] + 1 : 0;
  double *center = RESERVE(rt, double, columns), *unit = RESERVE(rt, double, columns);
  moments_standardize(moments, rescale);
  for (int j = 0; j < size; j++) {
    const int column = whole->column[j];
    const double mean = to_mean * x[j];
    center[column] = whole->center[column] + mean / whole->unit[column];
    unit[column] = whole->unit[column] * rescale[j];
    model->solver.linear[j] =
        ((whole->solver.linear[j] - held->xy[j]) * share - mean * y_mean) * rescale[j];
  }
  model->center = center;
  model->unit = unit;
  model->y_center = whole->y_center + y_mean;
  if (!moments_set_gram(rt, moments, whole->n - held->rows))
    return NULL;
  moments_set_response(moments, y_square);
  return model;
}

VECTORISED double held_squares(const HeldMoments *held, const Model *training,
                               const double *rescale) {
  const int size = training->solver.size;
  const Model *whole = &held->whole->model;
  const double *own = training->solver.theta, *x = held->x, *xy = held->xy;
  double *theta = held->theta, *product = held->product, fitted[LANES] = {0}, form[LANES] = {0};
  FOR_PADDED(j, size, theta[j] = own[j] * rescale[j]; product[j] = -2 * xy[j])
  padded_multiply(size, 1, held->xx, whole->solver.inverse.stride, theta, product);
  FOR_PADDED(j, size, fitted[lane_] += theta[j] * x[j]; form[lane_] += theta[j] * product[j])
  // The training residuals have mean zero, which fixes the intercept without cancellation.
  const double sum = held->y - lanes_sum(fitted);
  const double level = whole->settings->intercept ? -sum / (1 - held->weight) : 0;
  return larger(held->yy + lanes_sum(form) - 2 * level * sum + held->weight * level * level, 0);
}
