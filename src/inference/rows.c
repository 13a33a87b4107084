#include "inference/rows.h"

// A chunk has about this many numbers, which fit in the cache, but enough rows for the BLAS's full
// speed.
enum { CHUNK_ENTRIES = 1 << 16, LEAST_ROWS = 512 };

// Rows out of order, and those in risk sets, take a pass over whole columns for each chunk. So
// their chunks have 32 MB, or as much more as bounds the passes. Merely to reorder, fewer do: with
// ENTRIES_PER_ROW for each row of the data, the passes cost little beside the solves.
enum { PASS_ENTRIES = 1 << 22, MOST_PASSES = 16, ENTRIES_PER_ROW = 64 };

Chunk chunk_new(Runtime *rt, const Information *information, const int *order) {
  const int n = information->loss->n, size = information->size;
  const bool coupled = information->loss->apply != NULL;
  double wanted = larger(larger(LEAST_ROWS, size), CHUNK_ENTRIES / larger(size, 1));
  const double entries =
      coupled ? PASS_ENTRIES : smaller(PASS_ENTRIES, (double)ENTRIES_PER_ROW * n);
  if (coupled || order)
    wanted = larger(larger(wanted, entries / larger(size, 1)), ceil((double)n / MOST_PASSES));
  const int capacity = (int)smaller(wanted, n);
  Chunk chunk = {
      .information = information,
      .order = order,
      .capacity = capacity,
      .row = RESERVE(rt, int, capacity),
      .z = block_new(rt, capacity, size),
      .leverage = RESERVE(rt, double, capacity),
      .residual = RESERVE(rt, double, capacity),
      .u = block_new(rt, capacity, coupled ? size : 0),
      .scale = RESERVE(rt, double, capacity),
  };
  for (int k = 0; k < (coupled ? 3 : 1); k++)
    chunk.whole[k] = ALLOCATE(rt, double, n);
  return chunk;
}

VECTORISED static void load_plain(Runtime *rt, const Chunk *chunk) {
  const Submodel *model = chunk->information->model;
  const int height = chunk->z.height, *row = chunk->row;
  int low = row[0], high = row[height - 1];
  for (int i = 0; i < height && chunk->order; i++) {
    low = smaller_int(low, row[i]);
    high = row[i] > high ? row[i] : high;
  }
  double *values = chunk->whole[0];
  for (int k = 0; k < model->count; k++) {
    double *z = block_column(&chunk->z, k);
    columns_load(&chunk->information->columns, model->index[k], low, high - low + 1, values);
    if (chunk->order)
      for (int i = 0; i < height; i++)
        z[i] = chunk->scale[i] * values[row[i] - low];
    else
      SIMD for (int i = 0; i < height; i++) z[i] = chunk->scale[i] * values[i];
    runtime_poll(rt, 4.0 * (high - low));
  }
  if (model->intercept)
    vector_copy(height, chunk->scale, block_column(&chunk->z, model->count));
}

// Entry i of Hx is row i's distance from the risk set's centre, summed over its expected events.
// Its score is the same distance at its own event, less that sum.
static void load_coupled(Runtime *rt, const Chunk *chunk) {
  const Information *information = chunk->information;
  const Submodel *model = information->model;
  const Loss *loss = information->loss;
  double *x = chunk->whole[0], *hx = chunk->whole[1], *score = chunk->whole[2];
  for (int k = 0; k < model->count; k++) {
    double *z = block_column(&chunk->z, k), *u = block_column(&chunk->u, k);
    columns_load(&information->columns, model->index[k], 0, loss->n, x);
    loss->apply(rt, loss, x, hx);
    loss->row_scores(rt, loss, x, score);
    for (int i = 0; i < chunk->z.height; i++) {
      const int row = chunk->row[i];
      const bool informative = chunk->scale[i] > 0;
      z[i] = informative ? chunk->scale[i] * hx[row] / loss->curvature[row] : 0;
      u[i] =
          model->copies[row] > 0 ? score[row] / (information->curvature * model->copies[row]) : 0;
    }
  }
  block_forward(rt, information->root.values, information->root.stride, &chunk->u);
}

void chunk_load(Runtime *rt, Chunk *chunk, int first, int height) {
  const Information *information = chunk->information;
  chunk->z.height = chunk->u.height = height;
  for (int i = 0; i < height; i++) {
    const int row = chunk->row[i] = chunk->order ? chunk->order[first + i] : first + i;
    const double copies = information->model->copies[row];
    const double scale = chunk->scale[i] = copies > 0 ? sqrt(information->share[row] / copies) : 0;
    chunk->residual[i] =
        scale > 0 ? information->score[row] / (information->curvature * copies * scale) : 0;
  }
  (information->loss->apply ? load_coupled : load_plain)(rt, chunk);
  block_forward(rt, information->root.values, information->root.stride, &chunk->z);
  block_row_products(&chunk->z, &chunk->z, chunk->leverage);
}
