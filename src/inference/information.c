#include "inference/information.h"

#include "linalg/rank.h"
#include "linalg/triangle.h"

// A spanned column is a combination of the others; smaller weights in it are rounding.
static const double NEGLIGIBLE_WEIGHT = 1e-6;

// A central difference over this step in eta is good to about nine digits.
static const double SLOPE_STEP = 1e-4;

Information information_new(Runtime *rt, const Submodel *model) {
  const Data *data = model->data;
  const int n = data->x.n, size = model->count + model->intercept;
  Information made = {
      .model = model,
      .size = size,
      .loss = loss_new(rt, data, data->y, model->weight, row_weights(n, model->weight).positive),
      .eta = RESERVE(rt, double, n),
      .score = ALLOCATE(rt, double, n),
      .share = RESERVE(rt, double, n),
      .center = ALLOCATE(rt, double, data->x.p),
      .unit = ALLOCATE(rt, double, data->x.p),
      .matrix = block_new(rt, size, padded(size) + LANES),
      .root = block_new(rt, size, size),
  };
  made.matrix.width = size;
  made.columns = (Columns){data->x, made.center, made.unit};
  for (int i = 0; i < n; i++)
    made.eta[i] = (model->intercept ? made.loss->start : 0) + (data->offset ? data->offset[i] : 0);
  return made;
}

void information_evaluate(Information *information) {
  Loss *loss = information->loss;
  information->value = loss->evaluate(loss, information->eta, information->score);
  if (loss->hold)
    loss->hold(loss);
}

static void set_coordinates(Runtime *rt, Information *information) {
  const Submodel *model = information->model;
  const Loss *loss = information->loss;
  information->curvature = vector_sum(loss->n, loss->curvature);
  for (int i = 0; i < loss->n; i++)
    information->share[i] = loss->curvature[i] / information->curvature;
  const RowWeights rows = row_weights(loss->n, information->share);
  const bool centred = model->intercept || model->data->family->has_baseline;
  for (int k = 0; k < model->count; k++) {
    const int j = model->index[k];
    const Profile profile = matrix_profile(&model->data->x, j, &rows, centred);
    information->center[j] = profile.center;
    information->unit[j] = profile.spread > 0 ? 1 / profile.spread : 0;
    runtime_poll(rt, 4 * matrix_column_cost(&model->data->x));
  }
}

// The diagonal is at most 1. Where it is only rounding, the baseline spans the column, as it does
// one that is constant within strata.
static void scale_coupled(const Information *information) {
  const RowBlock *matrix = &information->matrix;
  for (int j = 0; j < matrix->width; j++) {
    double *column = block_column(matrix, j);
    const bool resolved = rank_resolved(column[j], information->curvature);
    for (int i = 0; i < matrix->width; i++) {
      column[i] = resolved ? column[i] / information->curvature : 0;
      block_column(matrix, i)[j] *= resolved;
    }
  }
}

void information_update(Runtime *rt, Information *information) {
  const Submodel *model = information->model;
  const Loss *loss = information->loss;
  const RowBlock *matrix = &information->matrix;
  information_evaluate(information);
  set_coordinates(rt, information);
  const Weighting hessian = {information->share, loss->apply, loss};
  if (model->count > 0)
    columns_gram(rt, &information->columns, &hessian, 0, model->count, model->index, matrix->values,
                 matrix->stride);
  if (loss->apply)
    scale_coupled(information);
  if (model->intercept)
    block_column(matrix, model->count)[model->count] = 1;
}

void information_factor(Runtime *rt, Information *information, const RowBlock *shift) {
  const RowBlock *root = &information->root;
  block_copy(&information->matrix, root);
  for (int k = 0; shift && k < shift->width; k++)
    vector_add(shift->height, 1, block_column(shift, k), block_column(root, k));
  information->rank = triangle_factor(rt, root->width, root->stride, root->values, root->values);
}

static double scaled_mean(const Information *information, int k) {
  const int j = information->model->index[k];
  return information->center[j] * information->unit[j];
}

VECTORISED void information_uncentre(const Information *information, const RowBlock *rows) {
  const int count = information->model->count;
  for (int k = 0; information->model->intercept && k < count; k++)
    vector_add(rows->height, -scaled_mean(information, k), block_column(rows, k),
               block_column(rows, count));
}

void information_determined(Runtime *rt, const Information *information, int *determined) {
  const RowBlock *root = &information->root;
  const int count = information->model->count;
  double *weight = RESERVE(rt, double, count), largest_mean = 1;
  for (int k = 0; k < information->size; k++)
    determined[k] = block_column(root, k)[k] > 0;
  for (int k = 0; k < count; k++)
    largest_mean = larger(largest_mean, fabs(scaled_mean(information, k)));
  for (int j = 0; j < count; j++) {
    if (block_column(root, j)[j] > 0)
      continue;
    vector_copy(j, block_column(root, j), weight);
    triangle_backward(j, root->stride, root->values, weight);
    double constant = scaled_mean(information, j);
    for (int k = 0; k < j; k++) {
      determined[k] &= fabs(weight[k]) <= NEGLIGIBLE_WEIGHT;
      constant -= weight[k] * scaled_mean(information, k);
    }
    if (information->model->intercept)
      determined[count] &= fabs(constant) <= NEGLIGIBLE_WEIGHT * largest_mean;
    runtime_poll(rt, (double)j * j);
  }
}

double *information_curvature_slopes(Runtime *rt, Information *information) {
  Loss *loss = information->loss;
  const int n = loss->n;
  double *slope = RESERVE(rt, double, n), *moved = RESERVE(rt, double, n);
  for (int i = 0; i < n; i++)
    slope[i] = loss->apply ? 1 : 0;
  if (loss->apply || information->model->data->family->has_scale)
    return slope;
  for (int side = -1; side <= 1; side += 2) {
    for (int i = 0; i < n; i++)
      moved[i] = information->eta[i] + side * SLOPE_STEP;
    loss->evaluate(loss, moved, information->score);
    vector_add(n, side / (2 * SLOPE_STEP), loss->curvature, slope);
  }
  information_evaluate(information);
  for (int i = 0; i < n; i++)
    slope[i] = loss->curvature[i] > 0 ? slope[i] / loss->curvature[i] : 0;
  return slope;
}
