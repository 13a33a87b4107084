// The jackknife over clusters. Along its principal axes, a cluster acts as so many separate rows.
#include "inference/influence.h"
#include "linalg/eigen.h"
#include "linalg/triangle.h"

// Some of a cluster's rows, whitened, and their loadings.
typedef struct {
  RowBlock z, loadings;
} LoadedRows;

// Adds some rows' scores to `score`, and makes the rows stand for all of their copies, or for one.
static LoadedRows gather_rows(const Influence *influence, const Chunk *chunk, int first, int height,
                              bool by_copy, double *score) {
  const LoadedRows rows = {block_slice(&chunk->z, first, height),
                           block_slice(&influence->loadings, first, height)};
  const bool coupled = influence->information->loss->apply != NULL;
  double *weight = influence->by_row[0], *root = influence->by_row[1];
  for (int i = 0; i < height; i++) {
    const double copies =
        by_copy ? 1 : influence->information->model->copies[chunk->row[first + i]];
    weight[i] = copies * (coupled ? 1 : chunk->residual[first + i]);
    root[i] = sqrt(copies);
  }
  for (int j = 0; j < rows.z.width; j++)
    score[j] +=
        vector_dot(height, weight, block_column(coupled ? &chunk->u : &chunk->z, j) + first);
  block_scale_rows(&rows.z, root);
  block_scale_rows(&rows.loadings, root);
  return rows;
}

static void add_cross(Runtime *rt, const RowBlock *z, const RowBlock *cross) {
  triangle_add_cross(rt, z->width, cross->stride, 1, z->height, z->values, z->stride,
                     cross->values);
}

// A cluster's principal axes: orthogonal rows with its cross-products, whose squared lengths are
// its leverages. They are a rotation of its rows, and so are their loadings.
static LoadedRows axes_of_rows(Runtime *rt, const LoadedRows *rows, double *leverage) {
  const RowBlock columns = block_transposed(rt, &rows->z);
  const RowBlock hat = block_new(rt, columns.width, columns.width);
  add_cross(rt, &columns, &hat);
  const RowBlock vectors = symmetric_eigen(rt, &hat, leverage);
  return (LoadedRows){block_cross(rt, &vectors, &rows->z),
                      block_cross(rt, &vectors, &rows->loadings)};
}

static LoadedRows axes_of_cross(Runtime *rt, const Information *information, const RowBlock *cross,
                                double *leverage) {
  const RowBlock vectors = symmetric_eigen(rt, cross, leverage);
  const LoadedRows axes = {block_transposed(rt, &vectors), vectors};
  double *length = RESERVE(rt, double, cross->width);
  for (int r = 0; r < cross->width; r++)
    length[r] = sqrt(larger(leverage[r], 0));
  block_scale_rows(&axes.z, length);
  block_copy(&axes.z, &axes.loadings);
  influence_loadings(rt, information, &axes.loadings);
  return axes;
}

// Turns the score u into the whitened change, u + the sum over axes w of w (w'u) / (1 - h).
VECTORISED static void add_cluster(Runtime *rt, Influence *influence, const LoadedRows *axes,
                                   const double *leverage, double *score) {
  const int count = axes->z.height, size = axes->z.width;
  double *pull = ALLOCATE(rt, double, count), *boosts = RESERVE(rt, double, count);
  for (int j = 0; j < size; j++)
    vector_add(count, score[j], block_column(&axes->z, j), pull);
  for (int r = 0; r < count; r++) {
    boosts[r] = leverage_boost(leverage[r]);
    pull[r] *= boosts[r];
  }
  for (int j = 0; j < size; j++)
    score[j] += vector_dot(count, pull, block_column(&axes->z, j));
  influence_add_bias(influence, &axes->loadings, pull);
  influence->units++;
  for (int j = 0; j < influence->loadings.width; j++) {
    const double *a = block_column(&axes->loadings, j);
    double v = 0, boosted = 0, pinned = 0;
    SIMD_REDUCE(+ : v, boosted, pinned)
    for (int r = 0; r < count; r++) {
      v += a[r] * a[r] * boosts[r];
      boosted += a[r] * a[r] * boosts[r] * boosts[r];
      pinned += boosts[r] == 0 ? a[r] * a[r] : 0;
    }
    influence->out->pinned[j] += pinned;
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
static LoadedRows next_rows(Runtime *rt, Influence *influence, ClusterChunk *held, int first,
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
                     held->clusters->by_copy, score);
}

// Writes cluster g's whitened change. Its axes come from the smaller of its two cross-product
// matrices.
static void leave_out_cluster(Runtime *rt, Influence *influence, ClusterChunk *held, int g,
                              double *change) {
  const ArenaMark mark = arena_mark(rt);
  const int size = influence->information->size;
  const int first = held->clusters->start[g], end = held->clusters->start[g + 1];
  double *leverage = RESERVE(rt, double, size);
  LoadedRows axes;
  if (end - first <= size) {
    const LoadedRows rows = next_rows(rt, influence, held, first, end - first, change);
    axes = axes_of_rows(rt, &rows, leverage);
  } else {
    const RowBlock cross = block_new(rt, size, size);
    for (int at = first; at < end;) {
      const RowBlock z = next_rows(rt, influence, held, at, end - at, change).z;
      add_cross(rt, &z, &cross);
      at += z.height;
    }
    axes = axes_of_cross(rt, influence->information, &cross, leverage);
  }
  add_cluster(rt, influence, &axes, leverage, change);
  for (int j = 0; j < size && held->clusters->by_copy; j++)
    change[j] *= sqrt(influence->information->base->copies[g]);
  arena_release(rt, mark);
}

void leave_out_clusters(Runtime *rt, Influence *influence, Chunk *chunk, const Clusters *clusters) {
  enum { BATCH = 256 }; // changes that are solved for at once, so that the BLAS has its full speed
  ClusterChunk held = {.chunk = chunk, .clusters = clusters};
  for (int first = 0; first < clusters->count; first += BATCH) {
    const ArenaMark mark = arena_mark(rt);
    const RowBlock by_cluster =
        block_new(rt, influence->information->size, smaller_int(BATCH, clusters->count - first));
    for (int k = 0; k < by_cluster.width; k++)
      leave_out_cluster(rt, influence, &held, first + k, block_column(&by_cluster, k));
    const RowBlock changes = block_transposed(rt, &by_cluster);
    influence_loadings(rt, influence->information, &changes);
    covariance_add(rt, &changes, &influence->out->covariance);
    arena_release(rt, mark);
  }
}
