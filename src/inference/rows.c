#include "inference/rows.h"

#include "linalg/rank.h"
#include "linalg/triangle.h"

// A chunk has about this many numbers, which fit in the cache, but enough rows for the BLAS's full
// speed.
enum { CHUNK_ENTRIES = 1 << 16, LEAST_ROWS = 512 };

// Rows out of order, and those in risk sets, take a pass over whole columns for each chunk. So
// their chunks have 32 MB, or as much more as bounds the passes. Merely to reorder, fewer do: with
// ENTRIES_PER_ROW for each row of the data, the passes cost little beside the solves.
enum { PASS_ENTRIES = 1 << 22, MOST_PASSES = 16, ENTRIES_PER_ROW = 64 };

// A sparse product takes this many times as long over an entry as a dense solve does, and as long
// over a column as one does with this many coordinates.
enum { SPARSE_SLOWNESS = 40, LEAST_SPARSE_SIZE = 200 };

// The Hessian joins only the same row of each block, so a block of ones draws out a column of each
// row's own. Its diagonal is raised by its rounding, or a tiny pivot would magnify that.
static double *row_roots(Runtime *rt, const Information *information, double *in, double *out) {
  const Loss *loss = information->loss;
  const ptrdiff_t blocks = information->blocks, n = loss->n / blocks;
  const double rounding = RANK_SPANNED_SHARE * (double)blocks;
  double *roots = RESERVE(rt, double, (n * blocks * blocks));
  for (ptrdiff_t c = 0; c < blocks; c++) {
    for (ptrdiff_t i = 0; i < loss->n; i++)
      in[i] = i >= c * n && i < (c + 1) * n;
    loss->apply(rt, loss, in, out);
    for (ptrdiff_t i = 0; i < n; i++)
      for (ptrdiff_t b = 0; b <= c; b++)
        roots[b + (c + i * blocks) * blocks] =
            out[i + b * n] + (b == c ? rounding * loss->weight[i] : 0);
    runtime_poll(rt, 10.0 * loss->n);
  }
  for (double *root = roots; root < roots + n * blocks * blocks; root += blocks * blocks)
    triangle_factor(rt, (int)blocks, (int)blocks, root, root);
  return roots;
}

Chunk chunk_new(Runtime *rt, const Information *information, const int *order) {
  const int n = information->loss->n, size = information->size;
  const bool coupled = information->loss->apply != NULL;
  double wanted = larger(larger(LEAST_ROWS, size), CHUNK_ENTRIES / larger(size, 1));
  const double entries =
      coupled ? PASS_ENTRIES : smaller(PASS_ENTRIES, (double)ENTRIES_PER_ROW * n);
  if (coupled || order)
    wanted = larger(larger(wanted, entries / larger(size, 1)), ceil((double)n / MOST_PASSES));
  const int capacity = (int)smaller(information->blocks * ceil(wanted / information->blocks), n);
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
  const Submodel *model = information->model;
  chunk.sparse = !coupled && !order && size > LEAST_SPARSE_SIZE &&
                 SPARSE_SLOWNESS * matrix_column_cost(&model->data->x) < n;
  if (coupled && information->blocks > 1)
    chunk.row_roots = row_roots(rt, information, chunk.whole[0], chunk.whole[1]);
  if (chunk.row_roots || chunk.sparse)
    chunk.whitening =
        triangle_inverse(rt, size, information->root.stride, information->root.values);
  return chunk;
}

VECTORISED static void load_plain(Runtime *rt, const Chunk *chunk, const RowBlock *out) {
  const Submodel *model = chunk->information->base;
  const Columns columns = information_columns(chunk->information);
  const int height = out->height, *row = chunk->row;
  int low = row[0], high = row[height - 1];
  for (int i = 0; i < height && chunk->order; i++) {
    low = smaller_int(low, row[i]);
    high = row[i] > high ? row[i] : high;
  }
  double *values = chunk->whole[0];
  for (int k = 0; k < model->count; k++) {
    double *z = block_column(out, k);
    columns_load(&columns, model->index[k], low, high - low + 1, values);
    if (chunk->order)
      for (int i = 0; i < height; i++)
        z[i] = chunk->scale[i] * values[row[i] - low];
    else
      SIMD for (int i = 0; i < height; i++) z[i] = chunk->scale[i] * values[i];
    runtime_poll(rt, 4.0 * (high - low));
  }
  if (model->intercept)
    vector_copy(height, chunk->scale, block_column(out, model->count));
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

// With F'F a row's Hessian and x its columns, place b has z = (row b of F) (x) x. Whitening x in
// each block first costs no more than whitening one place.
static void load_stacked(Runtime *rt, Chunk *chunk, int first) {
  const Information *information = chunk->information;
  const int blocks = information->blocks, width = information->size / blocks;
  const ptrdiff_t n = information->loss->n / blocks, height = chunk->z.height / blocks;
  for (int i = 0, place = first / blocks; i < height; i++, place++) {
    const int row = chunk->row[i] = chunk->order ? chunk->order[place] : place;
    const double copies = information->base->copies[row];
    chunk->scale[i] = copies > 0 ? 1 / sqrt(information->curvature * copies) : 0;
  }
  const ArenaMark mark = arena_mark(rt);
  const RowBlock rows = block_new(rt, (int)height, width);
  load_plain(rt, chunk, &rows);
  const RowBlock x = block_transposed(rt, &rows);
  for (int c = 0; c < blocks; c++) {
    const RowBlock part = block_slice(&chunk->whitening, c * width, width);
    const RowBlock white = block_cross(rt, &x, &part);
    for (int j = 0; j < white.width; j++)
      for (ptrdiff_t i = 0; i < height; i++) {
        const double value = block_column(&white, j)[i];
        const double *root = chunk->row_roots + (c + (ptrdiff_t)chunk->row[i] * blocks) * blocks;
        double *z = block_column(&chunk->z, j) + i * blocks;
        z[c] = 0;
        for (int b = 0; b <= c; b++)
          z[b] += root[b] * value;
        block_column(&chunk->u, j)[c + i * blocks] =
            information->score[chunk->row[i] + c * n] * chunk->scale[i] * value;
      }
    runtime_poll(rt, (double)height * white.width * blocks);
  }
  arena_release(rt, mark);
  for (int place = chunk->z.height - 1; place >= 0; place--)
    chunk->row[place] = chunk->row[place / blocks];
}

void chunk_multiply(Runtime *rt, const Chunk *chunk, const RowBlock *by, const RowBlock *out) {
  const Submodel *model = chunk->information->model;
  const ArenaMark mark = arena_mark(rt);
  Columns rows = chunk->information->columns;
  rows.x = matrix_rows(rt, &rows.x, out->height, chunk->row, NULL);
  for (int j = 0; j < out->width; j++) {
    const double *own = block_column(by, j);
    columns_combine(&rows, model->count, model->index, own,
                    model->intercept ? own[model->count] : 0, block_column(out, j));
    runtime_poll(rt, (10 + matrix_column_cost(&rows.x)) * model->count);
  }
  block_scale_rows(out, chunk->scale);
  arena_release(rt, mark);
}

void chunk_load(Runtime *rt, Chunk *chunk, int first, int height) {
  const Information *information = chunk->information;
  chunk->z.height = chunk->u.height = height;
  if (chunk->row_roots) {
    load_stacked(rt, chunk, first);
    return;
  }
  for (int i = 0; i < height; i++) {
    const int row = chunk->row[i] = chunk->order ? chunk->order[first + i] : first + i;
    const double copies = information->model->copies[row];
    const double scale = chunk->scale[i] = copies > 0 ? sqrt(information->share[row] / copies) : 0;
    chunk->residual[i] =
        scale > 0 ? information->score[row] / (information->curvature * copies * scale) : 0;
  }
  if (chunk->sparse)
    chunk_multiply(rt, chunk, &chunk->whitening, &chunk->z);
  else if (information->loss->apply)
    load_coupled(rt, chunk);
  else
    load_plain(rt, chunk, &chunk->z);
  if (!chunk->sparse)
    block_forward(rt, information->root.values, information->root.stride, &chunk->z);
  block_row_products(&chunk->z, &chunk->z, chunk->leverage);
}
