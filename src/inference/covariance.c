#include "inference/covariance.h"

#include "inference/influence.h"
#include "linalg/triangle.h"

void influence_loadings(Runtime *rt, const Information *information, const RowBlock *rows) {
  block_backward(rt, information->root.values, information->root.stride, rows);
  information_uncentre(information, rows);
}

VECTORISED void covariance_add(Runtime *rt, const RowBlock *changes, const Covariance *out) {
  for (int j = 0; j < changes->width; j++)
    out->diagonal[j] +=
        vector_dot(changes->height, block_column(changes, j), block_column(changes, j));
  if (out->matrix)
    triangle_add_cross(rt, changes->width, changes->width, 1, changes->height, changes->values,
                       changes->stride, out->matrix);
}

// The rows of a root of I stand in for the data's. With no shift, their loadings are R'^-1.
void covariance_by_model(Runtime *rt, const Information *information, bool shifted,
                         const Covariance *out) {
  const ArenaMark mark = arena_mark(rt);
  const RowBlock *root = &information->root;
  RowBlock rows;
  if (shifted) {
    rows = block_new(rt, root->width, root->width);
    triangle_factor(rt, root->width, rows.stride, information->matrix.values, rows.values);
    block_forward(rt, root->values, root->stride, &rows);
    block_backward(rt, root->values, root->stride, &rows);
  } else {
    const RowBlock inverse = triangle_inverse(rt, root->width, root->stride, root->values);
    rows = block_transposed(rt, &inverse);
  }
  information_uncentre(information, &rows);
  covariance_add(rt, &rows, out);
  arena_release(rt, mark);
}

// What rows contribute whether or not they are in clusters.
VECTORISED static void add_loadings(const Influence *influence, const Chunk *chunk) {
  const Information *information = influence->information;
  const int height = chunk->z.height;
  double *copies = influence->by_row[0], *skewed = influence->by_row[1];
  for (int i = 0; i < height; i++) {
    const int row = chunk->row[i];
    const double held = information->model->total * information->loss->curvature[row];
    copies[i] = information->model->copies[row];
    const double slope = influence->slope[row];
    skewed[i] = slope != 0 && held > 0 ? copies[i] * slope * sqrt(copies[i] / held) : 0;
  }
  for (int j = 0; j < information->size; j++) {
    const double *a = block_column(&influence->loadings, j);
    double model = 0, third = 0;
    SIMD_REDUCE(+ : model, third)
    for (int i = 0; i < height; i++) {
      model += copies[i] * a[i] * a[i];
      third += skewed[i] * a[i] * a[i] * a[i];
    }
    influence->model[j] += model;
    influence->third[j] += third;
  }
}

// Under the log link a fit's bias is undone by adding half of each row's leverage to its score
// (Kosmidis and Firth, 2009). Jeffreys' penalty adds only the share `slope` of that.
static void add_link_bias(const Influence *influence, const Chunk *chunk) {
  const Information *information = influence->information;
  const Loss *loss = information->loss;
  const double size = 2 * information->model->total * information->curvature;
  double *pull = influence->by_row[0];
  for (int i = 0; i < chunk->z.height; i++) {
    const int row = chunk->row[i];
    const double lacking = 1 - loss->expected(loss, information->eta[row]).slope;
    const double leverage = information->model->copies[row] * chunk->leverage[i];
    pull[i] = chunk->scale[i] > 0 ? lacking * leverage / (size * chunk->scale[i]) : 0;
  }
  for (int j = 0; j < information->size; j++)
    influence->out->bias[j] -=
        vector_dot(chunk->z.height, pull, block_column(&influence->loadings, j));
}

void influence_add_bias(const Influence *influence, const RowBlock *loadings, const double *pull) {
  for (int j = 0; influence->information->loss->apply && j < loadings->width; j++)
    influence->out->bias[j] -= vector_dot(loadings->height, pull, block_column(loadings, j));
}

VECTORISED static void add_row_units(Influence *influence, const Chunk *chunk) {
  const int height = chunk->z.height;
  double *copies = influence->by_row[0], *boosts = influence->by_row[1], spare = 0;
  for (int i = 0; i < height; i++) {
    copies[i] = influence->information->model->copies[chunk->row[i]];
    boosts[i] = leverage_boost(chunk->leverage[i]);
    spare += copies[i] * (1 - chunk->leverage[i]);
    influence->units += boosts[i] > 0 ? copies[i] : 0;
  }
  for (int j = 0; j < chunk->z.width; j++) {
    const double *a = block_column(&influence->loadings, j);
    double mean = 0, square = 0, fourth = 0, pinned = 0;
    SIMD_REDUCE(+ : mean, square, fourth, pinned)
    for (int i = 0; i < height; i++) {
      const double v = a[i] * a[i] * boosts[i];
      mean += copies[i] * v;
      square += copies[i] * v * v;
      fourth += copies[i] * v * v * v * v;
      pinned += boosts[i] == 0 ? a[i] * a[i] : 0;
    }
    influence->mean[j] += mean;
    influence->square[j] += square;
    influence->fourth[j] += fourth;
    influence->spare[j] += spare;
    influence->out->pinned[j] += pinned;
  }
}

// The copies of a row differ only in their responses.
static void add_row_changes(Runtime *rt, const Influence *influence, const Chunk *chunk) {
  const Information *information = influence->information;
  const Submodel *model = information->model;
  double *size = influence->by_row[0];
  for (int i = 0; i < chunk->z.height; i++) {
    const int row = chunk->row[i];
    double square = model->copies[row] * chunk->residual[i] * chunk->residual[i];
    if (model->within && chunk->scale[i] > 0)
      square += model->within[row] * pow(model->weight[row] / information->curvature, 2) /
                information->share[row];
    size[i] = sqrt(square) * leverage_boost(chunk->leverage[i]);
  }
  block_scale_rows(&influence->loadings, size);
  covariance_add(rt, &influence->loadings, &influence->out->covariance);
}

// By Sherman and Morrison's formula, (1 - z z')^-1 u = u + z * pull, with pull = z'u / (1 - h).
static void add_coupled_changes(Runtime *rt, const Influence *influence, const Chunk *chunk) {
  double *root = influence->by_row[0], *pull = influence->by_row[1],
         *total_pull = influence->by_row[2];
  block_row_products(&chunk->z, &chunk->u, pull);
  for (int i = 0; i < chunk->z.height; i++) {
    const double copies = influence->information->model->copies[chunk->row[i]];
    root[i] = sqrt(copies);
    pull[i] *= leverage_boost(chunk->leverage[i]);
    total_pull[i] = copies * pull[i];
  }
  influence_add_bias(influence, &influence->loadings, total_pull);
  for (int j = 0; j < chunk->z.width; j++) {
    double *u = block_column(&chunk->u, j);
    const double *z = block_column(&chunk->z, j);
    for (int i = 0; i < chunk->z.height; i++)
      u[i] = root[i] * (u[i] + z[i] * pull[i]);
  }
  influence_loadings(rt, influence->information, &chunk->u);
  covariance_add(rt, &chunk->u, &influence->out->covariance);
}

void influence_add_chunk(Runtime *rt, Influence *influence, Chunk *chunk, int first, int height) {
  chunk_load(rt, chunk, first, height);
  influence->loadings.height = height;
  if (influence->loadings.width == 0)
    return;
  if (chunk->sparse) {
    chunk_multiply(rt, chunk, &influence->bread, &influence->loadings);
  } else {
    block_copy(&chunk->z, &influence->loadings);
    influence_loadings(rt, influence->information, &influence->loadings);
  }
  add_loadings(influence, chunk);
  if (influence->information->loss->expected)
    add_link_bias(influence, chunk);
}

static void leave_out_rows(Runtime *rt, Influence *influence, Chunk *chunk) {
  const int n = influence->information->loss->n;
  for (int first = 0; first < n; first += chunk->z.height) {
    influence_add_chunk(rt, influence, chunk, first, smaller_int(chunk->capacity, n - first));
    add_row_units(influence, chunk);
    if (influence->information->loss->apply)
      add_coupled_changes(rt, influence, chunk);
    else
      add_row_changes(rt, influence, chunk);
  }
}

// Satterthwaite's degrees are (sum v)^2 over the sum of the changes' squared covariances. Through
// the coefficient itself, two changes have the covariance -v v' / sum a^2; the other coefficients
// use up degrees as in least squares. The result is exact wherever all units weigh alike, and
// nearly so for a group's mean.
static double degrees_of_freedom(const Influence *influence, int j) {
  const double mean = influence->mean[j], square = influence->square[j],
               model = influence->model[j];
  const double shared = larger(square * square - influence->fourth[j], 0) / (model * model);
  const double used = larger(1 / influence->spare[j] - 1 / (influence->units - 1), 0);
  const double df = 1 / ((square + shared) / (mean * mean) + used);
  return df > 1 ? df : 1;
}

// With several predictors a row is a cluster of its places.
static const Clusters *by_places(Runtime *rt, const Information *information,
                                 const Clusters *given) {
  const int count = given ? given->count : information->base->data->x.n;
  int *start = RESERVE(rt, int, count + 1L);
  for (int g = 0; g <= count; g++)
    start[g] = information->blocks * (given ? given->start[g] : g);
  Clusters *clusters = RESERVE(rt, Clusters, 1);
  *clusters = (Clusters){count, start, given ? given->order : NULL, !given};
  return clusters;
}

void covariance_by_jackknife(Runtime *rt, Information *information, const Clusters *clusters,
                             const Jackknife *out) {
  const int size = information->size;
  if (size == 0)
    return;
  const ArenaMark mark = arena_mark(rt);
  if (information->blocks > 1)
    clusters = by_places(rt, information, clusters);
  Chunk chunk = chunk_new(rt, information, clusters ? clusters->order : NULL);
  Influence influence = {
      .information = information,
      .out = out,
      .model = ALLOCATE(rt, double, size),
      .third = ALLOCATE(rt, double, size),
      .mean = ALLOCATE(rt, double, size),
      .square = ALLOCATE(rt, double, size),
      .fourth = ALLOCATE(rt, double, size),
      .spare = ALLOCATE(rt, double, size),
      .slope = information_curvature_slopes(rt, information, true),
      .loadings = block_new(rt, chunk.capacity, information->blocks > 1 ? 0 : size),
  };
  for (int k = 0; k < 3; k++)
    influence.by_row[k] = RESERVE(rt, double, chunk.capacity);
  if (chunk.sparse) {
    influence.bread = block_new(rt, size, size);
    block_copy(&chunk.whitening, &influence.bread);
    influence_loadings(rt, information, &influence.bread);
  }
  if (clusters)
    leave_out_clusters(rt, &influence, &chunk, clusters);
  else
    leave_out_rows(rt, &influence, &chunk);
  for (int j = 0; j < size; j++) {
    const double model = influence.model[j];
    out->inflation[j] = influence.mean[j] / model;
    out->df[j] = degrees_of_freedom(&influence, j);
    out->skewness[j] = influence.third[j] / (model * sqrt(model));
    out->pinned[j] /= model;
  }
  arena_release(rt, mark);
}
