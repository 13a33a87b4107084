#include "inference/information.h"

#include "linalg/rank.h"
#include "linalg/triangle.h"
#include "matrix/stacked.h"

// A spanned column is a combination of the others; smaller weights in it are rounding.
static const double NEGLIGIBLE_WEIGHT = 1e-6;

// A central difference over this step in eta is good to about nine digits.
static const double SLOPE_STEP = 1e-4;

static const Submodel *stacked_model(Runtime *rt, const Submodel *base) {
  const int p = base->data->x.p, blocks = base->data->predictors;
  int *index = RESERVE(rt, int, (blocks * (base->count + 1L)));
  Submodel *model = RESERVE(rt, Submodel, 1);
  *model = *base;
  model->count = 0;
  model->intercept = false;
  model->index = index;
  for (int block = 0; block < blocks; block++)
    for (int k = 0; k < base->count + base->intercept; k++)
      index[model->count++] = block * (p + 1) + (k < base->count ? base->index[k] : p);
  return model;
}

Information information_new(Runtime *rt, const Submodel *base) {
  const Data *data = base->data;
  const int blocks = data_predictors(data), size = blocks * (base->count + base->intercept);
  const Matrix x = blocks > 1 ? stacked_matrix(rt, &data->x, blocks) : data->x;
  const int positive = row_weights(data->x.n, base->weight).positive;
  Information made = {
      .base = base,
      .model = blocks > 1 ? stacked_model(rt, base) : base,
      .size = size,
      .blocks = blocks,
      .loss = loss_new(rt, data, data->y, base->weight, positive),
      .eta = RESERVE(rt, double, x.n),
      .score = ALLOCATE(rt, double, x.n),
      .share = RESERVE(rt, double, data->x.n),
      .center = ALLOCATE(rt, double, x.p),
      .unit = ALLOCATE(rt, double, x.p),
      .matrix = block_new(rt, size, padded(size) + LANES),
      .root = block_new(rt, size, size),
  };
  made.matrix.width = size;
  made.columns = (Columns){x, made.center, made.unit};
  for (int j = data->x.p; j < x.p; j += data->x.p + 1)
    made.unit[j] = 1;
  for (int i = 0; i < x.n; i++)
    made.eta[i] = (base->intercept ? made.loss->start : 0) + (data->offset ? data->offset[i] : 0);
  return made;
}

void information_evaluate(Information *information) {
  Loss *loss = information->loss;
  information->value = loss->evaluate(loss, information->eta, information->score);
  for (int i = 0; loss->expected && !information->observed && i < loss->n; i++)
    loss->curvature[i] = loss->weight[i] * loss->expected(loss, information->eta[i]).curvature;
  if (loss->hold)
    loss->hold(loss);
}

static void set_coordinates(Runtime *rt, Information *information) {
  const Submodel *model = information->base;
  const double *curvature = information->loss->curvature;
  const int n = model->data->x.n;
  const double total = information->curvature = vector_sum(n, curvature);
  SIMD for (int i = 0; i < n; i++) information->share[i] = curvature[i] / total;
  const RowWeights rows = row_weights(n, information->share);
  const bool centred = model->intercept || model->data->family->has_baseline;
  for (int k = 0; k < model->count; k++) {
    const Profile profile = matrix_profile(&model->data->x, model->index[k], &rows, centred);
    for (int j = model->index[k]; j < information->columns.x.p; j += model->data->x.p + 1) {
      information->center[j] = profile.center;
      information->unit[j] = profile.spread > 0 ? 1 / profile.spread : 0;
    }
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

void information_damp(const Information *information) {
  for (int k = 0; k < information->size; k++)
    block_column(&information->matrix, k)[k] += 10 * RANK_RESOLVED_SHARE;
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
  const int count = information->base->count;
  for (int first = 0; information->base->intercept && first < rows->width; first += count + 1)
    for (int k = 0; k < count; k++)
      vector_add(rows->height, -scaled_mean(information, k), block_column(rows, first + k),
                 block_column(rows, first + count));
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

double *information_curvature_slopes(Runtime *rt, Information *information, bool skew) {
  Loss *loss = information->loss;
  const int n = loss->n;
  double *slope = RESERVE(rt, double, n), *moved = RESERVE(rt, double, n);
  for (int i = 0; i < n; i++)
    slope[i] = loss->apply ? 1 : 0;
  for (int i = 0; loss->expected && i < n; i++) {
    const Expected row = loss->expected(loss, information->eta[i]);
    slope[i] = skew ? row.skew : row.slope;
  }
  if (loss->apply || loss->expected || information->model->data->family->has_scale)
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
