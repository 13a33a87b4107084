#include "hedge/scores.h"

#include "inference/rows.h"
#include "linalg/triangle.h"

static void add_cross(Runtime *rt, const RowBlock *rows, const RowBlock *sum) {
  triangle_add_cross(rt, rows->width, sum->stride, 1, rows->height, rows->values, rows->stride,
                     sum->values);
}

// Makes `u` one copy's score in every family.
static void load_scores(Runtime *rt, Chunk *chunk, int first, int height) {
  chunk_load(rt, chunk, first, height);
  if (!chunk->information->loss->apply) {
    block_copy(&chunk->z, &chunk->u);
    block_scale_rows(&chunk->u, chunk->residual);
  }
}

// Rows ------------------------------------------------------------------------------------------

// The copies of a row differ only in their responses, whose variance is `within`.
static void add_within(Runtime *rt, const Chunk *chunk, double y_unit, double *factor,
                       ScoreSums *sums) {
  const Information *information = chunk->information;
  const Submodel *model = information->model;
  for (int i = 0; i < chunk->z.height; i++) {
    const int row = chunk->row[i];
    factor[i] = chunk->scale[i] > 0 ? sqrt(model->within[row] / information->share[row]) *
                                          model->weight[row] / information->curvature / y_unit
                                    : 0;
  }
  block_copy(&chunk->z, &chunk->u);
  block_scale_rows(&chunk->u, factor);
  add_cross(rt, &chunk->u, &sums->meat);
}

static void add_rows(Runtime *rt, const Chunk *chunk, double y_unit, double *factor,
                     ScoreSums *sums) {
  const Submodel *model = chunk->information->model;
  for (int i = 0; i < chunk->z.height; i++)
    factor[i] = sqrt(model->copies[chunk->row[i]]) / y_unit;
  block_scale_rows(&chunk->u, factor);
  add_cross(rt, &chunk->u, &sums->meat);
  if (model->within)
    add_within(rt, chunk, y_unit, factor, sums);
  for (int i = 0; i < chunk->z.height; i++) {
    const double copies = model->copies[chunk->row[i]], leverage = chunk->leverage[i];
    const double level = model->intercept ? block_column(&chunk->z, model->count)[i] : 0;
    const double trace = (leverage - level * level) * larger(1 - leverage, 0);
    sums->trace += copies * trace;
    sums->squared_trace += copies * trace * trace;
    sums->square += copies * trace * trace;
    factor[i] = sqrt(copies * leverage);
  }
  block_scale_rows(&chunk->z, factor);
  add_cross(rt, &chunk->z, &sums->fitted);
}

// Clusters --------------------------------------------------------------------------------------

// The part of a cluster that has been read: rows W with H = W'W, and its score.
typedef struct {
  RowBlock rows, score;
} OpenCluster;

// A Cholesky factor has the same cross-products as the rows, however many those are.
static void compress(Runtime *rt, RowBlock *rows) {
  const ArenaMark mark = arena_mark(rt);
  const RowBlock root = block_new(rt, rows->width, rows->width);
  add_cross(rt, rows, &root);
  triangle_factor(rt, root.width, root.stride, root.values, root.values);
  rows->height = rows->width;
  for (int j = 0; j < rows->width; j++) {
    vector_zero(rows->height, block_column(rows, j));
    vector_copy(j + 1, block_column(&root, j), block_column(rows, j));
  }
  arena_release(rt, mark);
}

static void extend_cluster(Runtime *rt, OpenCluster *cluster, const Chunk *chunk, int i,
                           double y_unit) {
  const double copies = chunk->information->model->copies[chunk->row[i]], root = sqrt(copies);
  RowBlock *rows = &cluster->rows;
  if (rows->height == rows->stride)
    compress(rt, rows);
  for (int j = 0; j < rows->width; j++) {
    block_column(rows, j)[rows->height] = root * block_column(&chunk->z, j)[i];
    *block_column(&cluster->score, j) += copies * block_column(&chunk->u, j)[i] / y_unit;
  }
  rows->height++;
}

// With K = W W', H^2 is W'K W. The slopes' part of C has the traces of (I - K) times their part of
// K.
static void close_cluster(Runtime *rt, OpenCluster *cluster, int slopes, ScoreSums *sums) {
  RowBlock *rows = &cluster->rows;
  if (rows->height > rows->width)
    compress(rt, rows);
  const ArenaMark mark = arena_mark(rt);
  const RowBlock columns = block_transposed(rt, rows), own = block_slice(&columns, 0, slopes);
  const RowBlock hat = block_cross(rt, &columns, &columns), part = block_cross(rt, &own, &own);
  const RowBlock pulled = block_cross(rt, &hat, rows), fitted = block_cross(rt, rows, &pulled);
  const RowBlock lost = block_cross(rt, &hat, &part);
  for (int j = 0; j < rows->width; j++)
    vector_add(rows->width, 1, block_column(&fitted, j), block_column(&sums->fitted, j));
  double trace = 0;
  for (int j = 0; j < rows->height; j++) {
    vector_add(rows->height, -1, block_column(&lost, j), block_column(&part, j));
    trace += block_column(&part, j)[j];
    for (int k = 0; k <= j; k++)
      sums->square += (k < j ? 2 : 1) * block_column(&part, j)[k] * block_column(&part, k)[j];
  }
  sums->trace += trace;
  sums->squared_trace += trace * trace;
  add_cross(rt, &cluster->score, &sums->meat);
  vector_zero((ptrdiff_t)cluster->score.stride * rows->width, cluster->score.values);
  rows->height = 0;
  arena_release(rt, mark);
}

ScoreSums sum_scores(Runtime *rt, const Information *information, const Clusters *clusters,
                     double y_unit) {
  enum { SPARE_ROWS = 64 }; // so that a narrow model's rows are not compressed at every step
  const int size = information->size;
  const int n = clusters ? clusters->start[clusters->count] : information->loss->n;
  ScoreSums sums = {.meat = block_new(rt, size, size), .fitted = block_new(rt, size, size)};
  const ArenaMark mark = arena_mark(rt);
  Chunk chunk = chunk_new(rt, information, clusters ? clusters->order : NULL);
  if (chunk.u.width == 0)
    chunk.u = block_new(rt, chunk.capacity, size);
  double *factor = RESERVE(rt, double, chunk.capacity);
  OpenCluster cluster = {block_new(rt, 2 * size + SPARE_ROWS, size), block_new(rt, 1, size)};
  cluster.rows.height = 0;
  for (int first = 0, closed = 0; first < n; first += chunk.z.height) {
    load_scores(rt, &chunk, first, smaller_int(chunk.capacity, n - first));
    if (!clusters)
      add_rows(rt, &chunk, y_unit, factor, &sums);
    for (int i = 0; clusters && i < chunk.z.height; i++) {
      extend_cluster(rt, &cluster, &chunk, i, y_unit);
      if (first + i + 1 == clusters->start[closed + 1]) {
        close_cluster(rt, &cluster, information->model->count, &sums);
        closed++;
      }
    }
  }
  arena_release(rt, mark);
  return sums;
}
