// The jackknife over clusters. Along its principal axes, a cluster acts as so many separate rows.
#include "inference/influence.h"
#include "linalg/eigen.h"
#include "linalg/triangle.h"

// Adds some rows' scores to `score`, and makes their z stand for all of their copies.
static RowBlock gather_rows(const Influence *influence, const Chunk *chunk, int first, int height,
                            double *score) {
  const RowBlock z = block_rows(&chunk->z, first, height);
  const bool coupled = influence->information->loss->apply != NULL;
  double *weight = influence->by_row[0], *root = influence->by_row[1];
  for (int i = 0; i < height; i++) {
    const double copies = influence->information->model->copies[chunk->row[first + i]];
    weight[i] = copies * (coupled ? 1 : chunk->residual[first + i]);
    root[i] = sqrt(copies);
  }
  for (int j = 0; j < z.width; j++)
    score[j] +=
        vector_dot(height, weight, block_column(coupled ? &chunk->u : &chunk->z, j) + first);
  block_scale_rows(&z, root);
  return z;
}

// The eigenvectors, as columns, of a matrix whose upper triangle is set.
static RowBlock eigenvectors(Runtime *rt, const RowBlock *matrix, double *values) {
  const int size = matrix->width;
  const RowBlock vectors = block_new(rt, size, size);
  triangle_mirror(0, size, matrix->stride, matrix->values);
  symmetric_eigen(rt, size, matrix->values, matrix->stride, values, vectors.values,
                  ALLOCATE(rt, double, 4 * padded(size)));
  return vectors;
}

// A cluster's principal axes: orthogonal rows with its cross-products, whose squared lengths are
// its leverages. One more row is left free.
static RowBlock axes_of_rows(Runtime *rt, const RowBlock *z, double *leverage) {
  const RowBlock columns = block_new(rt, z->width, z->height);
  const RowBlock hat = block_new(rt, z->height, z->height);
  for (int j = 0; j < z->width; j++)
    for (int i = 0; i < z->height; i++)
      block_column(&columns, i)[j] = block_column(z, j)[i];
  triangle_add_cross(rt, hat.width, hat.stride, 1, columns.height, columns.values, columns.stride,
                     hat.values);
  const RowBlock vectors = eigenvectors(rt, &hat, leverage);
  const RowBlock axes = block_new(rt, z->height + 1, z->width);
  block_cross(rt, &vectors, z, &axes);
  return axes;
}

static RowBlock axes_of_cross(Runtime *rt, const RowBlock *cross, double *leverage) {
  const RowBlock vectors = eigenvectors(rt, cross, leverage);
  const RowBlock axes = block_new(rt, cross->width + 1, cross->width);
  for (int r = 0; r < cross->width; r++) {
    const double length = sqrt(larger(leverage[r], 0));
    for (int j = 0; j < cross->width; j++)
      block_column(&axes, j)[r] = length * block_column(&vectors, r)[j];
  }
  return axes;
}

// The change is u + sum over axes w of w (w'u) / (1 - h).
static void add_cluster(Runtime *rt, Influence *influence, const RowBlock *axes,
                        const double *leverage, const double *score) {
  const int count = axes->height - 1;
  double *pull = ALLOCATE(rt, double, count), *boosts = RESERVE(rt, double, count);
  for (int j = 0; j < axes->width; j++)
    vector_add(count, score[j], block_column(axes, j), pull);
  for (int r = 0; r < count; r++) {
    boosts[r] = leverage_boost(leverage[r]);
    pull[r] *= boosts[r];
  }
  for (int j = 0; j < axes->width; j++)
    block_column(axes, j)[count] = score[j] + vector_dot(count, pull, block_column(axes, j));
  influence_loadings(rt, influence->information, axes);
  const RowBlock change = block_rows(axes, count, 1);
  covariance_add(rt, &change, &influence->out->covariance);
  const RowBlock loadings = block_rows(axes, 0, count);
  influence_add_bias(influence, &loadings, pull);
  influence->units++;
  for (int j = 0; j < axes->width; j++) {
    const double *a = block_column(axes, j);
    double v = 0, boosted = 0;
    for (int r = 0; r < count; r++) {
      v += a[r] * a[r] * boosts[r];
      boosted += a[r] * a[r] * boosts[r] * boosts[r];
      influence->out->pinned[j] += boosts[r] == 0 ? a[r] * a[r] : 0;
    }
    influence->mean[j] += v;
    influence->square[j] += v * v;
    influence->fourth[j] += v * v * v * v;
    influence->spare[j] += boosted > 0 ? v / boosted : 1;
  }
}

// A chunk holds whole clusters, or part of one that is too large for it.
typedef struct {
  Chunk *chunk;
  const Clusters *clusters;
  int first, end; // the places in the order that it holds
  int last;       // how many clusters have been read to their end
} ClusterChunk;

// Up to `count` rows from `first` on: all of them if they fit in a chunk.
static RowBlock next_rows(Runtime *rt, Influence *influence, ClusterChunk *held, int first,
                          int count, double *score) {
  Chunk *chunk = held->chunk;
  if (first == held->end) {
    const Clusters *clusters = held->clusters;
    int end = first + smaller_int(chunk->capacity, clusters->start[clusters->count] - first);
    while (held->last < clusters->count && clusters->start[held->last + 1] <= end)
      held->last++;
    if (clusters->start[held->last] > first)
      end = clusters->start[held->last];
    influence_add_chunk(rt, influence, chunk, first, end - first);
    held->first = first;
    held->end = end;
  }
  return gather_rows(influence, chunk, first - held->first, smaller_int(count, held->end - first),
                     score);
}

// A cluster's axes come from the smaller of its two cross-product matrices.
void leave_out_clusters(Runtime *rt, Influence *influence, Chunk *chunk, const Clusters *clusters) {
  const int size = influence->information->size;
  ClusterChunk held = {.chunk = chunk, .clusters = clusters};
  for (int g = 0; g < clusters->count; g++) {
    const ArenaMark mark = arena_mark(rt);
    const int first = clusters->start[g], end = clusters->start[g + 1];
    double *score = ALLOCATE(rt, double, size), *leverage = ALLOCATE(rt, double, padded(size));
    RowBlock axes;
    if (end - first <= size) {
      const RowBlock z = next_rows(rt, influence, &held, first, end - first, score);
      axes = axes_of_rows(rt, &z, leverage);
    } else {
      const RowBlock cross = block_new(rt, size, size);
      for (int at = first; at < end;) {
        const RowBlock z = next_rows(rt, influence, &held, at, end - at, score);
        triangle_add_cross(rt, size, cross.stride, 1, z.height, z.values, z.stride, cross.values);
        at += z.height;
      }
      axes = axes_of_cross(rt, &cross, leverage);
    }
    add_cluster(rt, influence, &axes, leverage, score);
    arena_release(rt, mark);
  }
}
