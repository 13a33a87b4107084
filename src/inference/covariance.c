#include "inference/covariance.h"

#include "inference/rows.h"
#include "linalg/eigen.h"
#include "linalg/triangle.h"

// A leverage this near 1 is 1, but for the rounding of a poorly conditioned information matrix.
static const double PINNED_GAP = 1e-7;

// With a_g a unit's loading on a coefficient and h_g its leverage, its squared change has the mean
// v_g = a_g^2 / (1 - h_g) when the model is right. A cluster sums this over its principal axes.
typedef struct {
  const Information *information;
  const Jackknife *out;
  double units;
  double *model, *third;          // by coefficient, over rows: a^2, and a^3 times the skewness
  double *mean, *square, *fourth; // over units: v, v^2 and v^4
  double *spare;                  // over units: 1 - h, for the axes that move the coefficient
  const double *slope;            // of the log curvature, by row of the data
  Block loadings;                 // of the chunk's rows
  double *by_row[3];              // scratch for a chunk
} Tally;

// 1 / (1 - h), or 0 for a unit that the fit passes through, whose residual says nothing.
static double boost(double leverage) {
  return leverage < 1 - PINNED_GAP ? 1 / (1 - leverage) : 0;
}

// From whitened rows to the changes that they make in the coefficients.
static void to_coefficients(Runtime *rt, const Information *information, const Block *rows) {
  block_backward(rt, information->root.values, information->root.stride, rows);
  information_uncentre(information, rows);
}

VECTORISED static void add_changes(Runtime *rt, const Block *changes, const Covariance *out) {
  for (int j = 0; j < changes->width; j++)
    out->diagonal[j] +=
        vector_dot(changes->height, block_column(changes, j), block_column(changes, j));
  if (out->matrix)
    triangle_add_cross(rt, changes->width, changes->width, 1, changes->height, changes->values,
                       changes->stride, out->matrix);
}

VECTORISED static void scale_rows(const Block *block, const double *factor) {
  const int height = block->height;
  for (int j = 0; j < block->width; j++) {
    double *column = block_column(block, j);
    SIMD for (int i = 0; i < height; i++) column[i] *= factor[i];
  }
}

// The rows of a root of I stand in for the data's. With no shift, whitening makes them the
// identity.
void covariance_by_model(Runtime *rt, const Information *information, bool shifted,
                         const Covariance *out) {
  const ArenaMark mark = arena_mark(rt);
  const int size = information->size;
  const Block rows = block_new(rt, size, size);
  if (shifted) {
    triangle_factor(rt, size, rows.stride, information->matrix.values, rows.values);
    block_forward(rt, information->root.values, information->root.stride, &rows);
  }
  for (int j = 0; j < size && !shifted; j++)
    block_column(&rows, j)[j] = 1;
  to_coefficients(rt, information, &rows);
  add_changes(rt, &rows, out);
  arena_release(rt, mark);
}

// What rows contribute whether or not they are in clusters.
VECTORISED static void add_loadings(const Tally *tally, const Chunk *chunk) {
  const Information *information = tally->information;
  const int height = chunk->z.height;
  double *copies = tally->by_row[0], *skewed = tally->by_row[1];
  for (int i = 0; i < height; i++) {
    const int row = chunk->row[i];
    const double held = information->model->total * information->loss->curvature[row];
    copies[i] = information->model->copies[row];
    skewed[i] = held > 0 ? copies[i] * sqrt(copies[i]) * tally->slope[row] / sqrt(held) : 0;
  }
  for (int j = 0; j < information->size; j++) {
    const double *a = block_column(&tally->loadings, j);
    double model = 0, third = 0;
    SIMD_REDUCE(+ : model, third)
    for (int i = 0; i < height; i++) {
      model += copies[i] * a[i] * a[i];
      third += skewed[i] * a[i] * a[i] * a[i];
    }
    tally->model[j] += model;
    tally->third[j] += third;
  }
}

// In a risk set a row's information depends on the outcomes, so it is correlated with the score.
// The sum of the changes, beyond what the scores alone would make, measures the bias that follows.
static void add_bias(const Tally *tally, const Block *loadings, const double *pull) {
  for (int j = 0; tally->information->loss->apply && j < loadings->width; j++)
    tally->out->bias[j] -= vector_dot(loadings->height, pull, block_column(loadings, j));
}

VECTORISED static void add_row_units(Tally *tally, const Chunk *chunk) {
  const int height = chunk->z.height;
  double *copies = tally->by_row[0], *boosts = tally->by_row[1], spare = 0;
  for (int i = 0; i < height; i++) {
    copies[i] = tally->information->model->copies[chunk->row[i]];
    boosts[i] = boost(chunk->leverage[i]);
    spare += copies[i] * (1 - chunk->leverage[i]);
    tally->units += boosts[i] > 0 ? copies[i] : 0;
  }
  for (int j = 0; j < chunk->z.width; j++) {
    const double *a = block_column(&tally->loadings, j);
    double mean = 0, square = 0, fourth = 0, pinned = 0;
    SIMD_REDUCE(+ : mean, square, fourth, pinned)
    for (int i = 0; i < height; i++) {
      const double v = a[i] * a[i] * boosts[i];
      mean += copies[i] * v;
      square += copies[i] * v * v;
      fourth += copies[i] * v * v * v * v;
      pinned += boosts[i] == 0 ? a[i] * a[i] : 0;
    }
    tally->mean[j] += mean;
    tally->square[j] += square;
    tally->fourth[j] += fourth;
    tally->spare[j] += spare;
    tally->out->pinned[j] += pinned;
  }
}

// The copies of a row differ only in their responses.
static void add_row_changes(Runtime *rt, const Tally *tally, const Chunk *chunk) {
  const Information *information = tally->information;
  const Submodel *model = information->model;
  double *size = tally->by_row[0];
  for (int i = 0; i < chunk->z.height; i++) {
    const int row = chunk->row[i];
    double square = model->copies[row] * chunk->residual[i] * chunk->residual[i];
    if (model->within && chunk->scale[i] > 0)
      square += model->within[row] * pow(model->weight[row] / information->curvature, 2) /
                information->share[row];
    size[i] = sqrt(square) * boost(chunk->leverage[i]);
  }
  scale_rows(&tally->loadings, size);
  add_changes(rt, &tally->loadings, &tally->out->covariance);
}

// By Sherman and Morrison's formula, (1 - z z')^-1 u = u + z * pull, with pull = z'u / (1 - h).
static void add_coupled_changes(Runtime *rt, const Tally *tally, const Chunk *chunk) {
  double *root = tally->by_row[0], *pull = tally->by_row[1], *total_pull = tally->by_row[2];
  row_products(&chunk->z, &chunk->u, pull);
  for (int i = 0; i < chunk->z.height; i++) {
    const double copies = tally->information->model->copies[chunk->row[i]];
    root[i] = sqrt(copies);
    pull[i] *= boost(chunk->leverage[i]);
    total_pull[i] = copies * pull[i];
  }
  add_bias(tally, &tally->loadings, total_pull);
  for (int j = 0; j < chunk->z.width; j++) {
    double *u = block_column(&chunk->u, j);
    const double *z = block_column(&chunk->z, j);
    for (int i = 0; i < chunk->z.height; i++)
      u[i] = root[i] * (u[i] + z[i] * pull[i]);
  }
  to_coefficients(rt, tally->information, &chunk->u);
  add_changes(rt, &chunk->u, &tally->out->covariance);
}

// Reads a chunk, and adds all that does not depend on the clusters.
static void add_chunk(Runtime *rt, Tally *tally, Chunk *chunk, int first, int height) {
  chunk_load(rt, chunk, first, height);
  tally->loadings.height = height;
  block_copy(&chunk->z, &tally->loadings);
  to_coefficients(rt, tally->information, &tally->loadings);
  add_loadings(tally, chunk);
}

static void leave_out_rows(Runtime *rt, Tally *tally, Chunk *chunk) {
  const int n = tally->information->loss->n;
  for (int first = 0; first < n; first += chunk->z.height) {
    add_chunk(rt, tally, chunk, first, smaller_int(chunk->capacity, n - first));
    add_row_units(tally, chunk);
    if (tally->information->loss->apply)
      add_coupled_changes(rt, tally, chunk);
    else
      add_row_changes(rt, tally, chunk);
  }
}

// Adds some rows' scores to `score`, and makes their z stand for all of their copies.
static Block gather_rows(const Tally *tally, const Chunk *chunk, int first, int height,
                         double *score) {
  const Block z = block_rows(&chunk->z, first, height);
  const bool coupled = tally->information->loss->apply != NULL;
  double *weight = tally->by_row[0], *root = tally->by_row[1];
  for (int i = 0; i < height; i++) {
    const double copies = tally->information->model->copies[chunk->row[first + i]];
    weight[i] = copies * (coupled ? 1 : chunk->residual[first + i]);
    root[i] = sqrt(copies);
  }
  for (int j = 0; j < z.width; j++)
    score[j] +=
        vector_dot(height, weight, block_column(coupled ? &chunk->u : &chunk->z, j) + first);
  scale_rows(&z, root);
  return z;
}

// The eigenvectors, as columns, of a matrix whose upper triangle is set.
static Block eigenvectors(Runtime *rt, const Block *matrix, double *values) {
  const int size = matrix->width;
  const Block vectors = block_new(rt, size, size);
  triangle_mirror(0, size, matrix->stride, matrix->values);
  symmetric_eigen(rt, size, matrix->values, matrix->stride, values, vectors.values,
                  ALLOCATE(rt, double, 4 * padded(size)));
  return vectors;
}

// A cluster's principal axes: orthogonal rows with its cross-products, whose squared lengths are
// its leverages. One more row is left free.
static Block axes_of_rows(Runtime *rt, const Block *z, double *leverage) {
  const Block columns = block_new(rt, z->width, z->height);
  const Block hat = block_new(rt, z->height, z->height);
  for (int j = 0; j < z->width; j++)
    for (int i = 0; i < z->height; i++)
      block_column(&columns, i)[j] = block_column(z, j)[i];
  triangle_add_cross(rt, hat.width, hat.stride, 1, columns.height, columns.values, columns.stride,
                     hat.values);
  const Block vectors = eigenvectors(rt, &hat, leverage);
  const Block axes = block_new(rt, z->height + 1, z->width);
  block_cross(rt, &vectors, z, &axes);
  return axes;
}

static Block axes_of_cross(Runtime *rt, const Block *cross, double *leverage) {
  const Block vectors = eigenvectors(rt, cross, leverage);
  const Block axes = block_new(rt, cross->width + 1, cross->width);
  for (int r = 0; r < cross->width; r++) {
    const double length = sqrt(larger(leverage[r], 0));
    for (int j = 0; j < cross->width; j++)
      block_column(&axes, j)[r] = length * block_column(&vectors, r)[j];
  }
  return axes;
}

// The change is u + sum over axes w of w (w'u) / (1 - h).
static void add_cluster(Runtime *rt, Tally *tally, const Block *axes, const double *leverage,
                        const double *score) {
  const int count = axes->height - 1;
  double *pull = ALLOCATE(rt, double, count), *boosts = RESERVE(rt, double, count);
  for (int j = 0; j < axes->width; j++)
    vector_add(count, score[j], block_column(axes, j), pull);
  for (int r = 0; r < count; r++) {
    boosts[r] = boost(leverage[r]);
    pull[r] *= boosts[r];
  }
  for (int j = 0; j < axes->width; j++)
    block_column(axes, j)[count] = score[j] + vector_dot(count, pull, block_column(axes, j));
  to_coefficients(rt, tally->information, axes);
  const Block change = block_rows(axes, count, 1);
  add_changes(rt, &change, &tally->out->covariance);
  const Block loadings = block_rows(axes, 0, count);
  add_bias(tally, &loadings, pull);
  tally->units++;
  for (int j = 0; j < axes->width; j++) {
    const double *a = block_column(axes, j);
    double v = 0, boosted = 0;
    for (int r = 0; r < count; r++) {
      v += a[r] * a[r] * boosts[r];
      boosted += a[r] * a[r] * boosts[r] * boosts[r];
      tally->out->pinned[j] += boosts[r] == 0 ? a[r] * a[r] : 0;
    }
    tally->mean[j] += v;
    tally->square[j] += v * v;
    tally->fourth[j] += v * v * v * v;
    tally->spare[j] += boosted > 0 ? v / boosted : 1;
  }
}

// A chunk holds whole clusters, or part of one that is too large for it.
typedef struct {
  Chunk *chunk;
  const Clusters *clusters;
  int first, end; // the places in the order that it holds
  int last;       // how many clusters have been read to their end
} Window;

// Up to `count` rows from `first` on: all of them if they fit in a chunk.
static Block next_rows(Runtime *rt, Tally *tally, Window *window, int first, int count,
                       double *score) {
  Chunk *chunk = window->chunk;
  if (first == window->end) {
    const Clusters *clusters = window->clusters;
    int end = first + smaller_int(chunk->capacity, clusters->start[clusters->count] - first);
    while (window->last < clusters->count && clusters->start[window->last + 1] <= end)
      window->last++;
    if (clusters->start[window->last] > first)
      end = clusters->start[window->last];
    add_chunk(rt, tally, chunk, first, end - first);
    window->first = first;
    window->end = end;
  }
  return gather_rows(tally, chunk, first - window->first, smaller_int(count, window->end - first),
                     score);
}

// A cluster's axes come from the smaller of its two cross-product matrices.
static void leave_out_clusters(Runtime *rt, Tally *tally, Chunk *chunk, const Clusters *clusters) {
  const int size = tally->information->size;
  Window window = {.chunk = chunk, .clusters = clusters};
  for (int g = 0; g < clusters->count; g++) {
    const ArenaMark mark = arena_mark(rt);
    const int first = clusters->start[g], end = clusters->start[g + 1];
    double *score = ALLOCATE(rt, double, size), *leverage = ALLOCATE(rt, double, padded(size));
    Block axes;
    if (end - first <= size) {
      const Block z = next_rows(rt, tally, &window, first, end - first, score);
      axes = axes_of_rows(rt, &z, leverage);
    } else {
      const Block cross = block_new(rt, size, size);
      for (int at = first; at < end;) {
        const Block z = next_rows(rt, tally, &window, at, end - at, score);
        triangle_add_cross(rt, size, cross.stride, 1, z.height, z.values, z.stride, cross.values);
        at += z.height;
      }
      axes = axes_of_cross(rt, &cross, leverage);
    }
    add_cluster(rt, tally, &axes, leverage, score);
    arena_release(rt, mark);
  }
}

// Satterthwaite's degrees are (sum v)^2 over the sum of the changes' squared covariances. Through
// the coefficient itself, two changes have the covariance -v v' / sum a^2; the other coefficients
// use up degrees as in least squares. The result is exact wherever all units weigh alike, and
// nearly so for a group's mean.
static double degrees_of_freedom(const Tally *tally, int j) {
  const double mean = tally->mean[j], square = tally->square[j], model = tally->model[j];
  const double shared = larger(square * square - tally->fourth[j], 0) / (model * model);
  const double used = larger(1 / tally->spare[j] - 1 / (tally->units - 1), 0);
  const double df = 1 / ((square + shared) / (mean * mean) + used);
  return df > 1 ? df : 1;
}

void covariance_by_jackknife(Runtime *rt, Information *information, const Clusters *clusters,
                             const Jackknife *out) {
  const int size = information->size;
  if (size == 0)
    return;
  const ArenaMark mark = arena_mark(rt);
  Chunk chunk = chunk_new(rt, information, clusters ? clusters->order : NULL);
  Tally tally = {
      .information = information,
      .out = out,
      .model = ALLOCATE(rt, double, size),
      .third = ALLOCATE(rt, double, size),
      .mean = ALLOCATE(rt, double, size),
      .square = ALLOCATE(rt, double, size),
      .fourth = ALLOCATE(rt, double, size),
      .spare = ALLOCATE(rt, double, size),
      .slope = information_curvature_slopes(rt, information),
      .loadings = block_new(rt, chunk.capacity, size),
  };
  for (int k = 0; k < 3; k++)
    tally.by_row[k] = RESERVE(rt, double, chunk.capacity);
  if (clusters)
    leave_out_clusters(rt, &tally, &chunk, clusters);
  else
    leave_out_rows(rt, &tally, &chunk);
  for (int j = 0; j < size; j++) {
    const double model = tally.model[j];
    out->inflation[j] = tally.mean[j] / model;
    out->df[j] = degrees_of_freedom(&tally, j);
    out->skewness[j] = tally.third[j] / (model * sqrt(model));
    out->pinned[j] /= model;
  }
  arena_release(rt, mark);
}
