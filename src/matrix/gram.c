// Gram matrices, a strip of columns per task. Each entry is summed by one task in one order, so
// the number of threads cannot change it.
#include "linalg/triangle.h"
#include "matrix/stacked.h"
#include "matrix/storage.h"
#include "runtime/vector.h"

// A wider strip passes over X fewer times, but its panel must stay in the second cache.
enum { WIDEST_STRIP = 32, PANEL_ENTRIES = 1 << 16 };

// The tiles do about this many multiplications in the time of one ordinary operation.
enum { TILE_SPEED = 4 };

typedef struct {
  const Columns *columns;
  const Weighting *weighting;
  const int *index;
  int known, count, strip, height;
  double *gram;
  ptrdiff_t stride;
} GramJob;

VECTORISED static void load_weighted(Runtime *rt, const GramJob *job, int j, int first, int height,
                                     double *scratch, double *out) {
  const Weighting *weighting = job->weighting;
  columns_load(job->columns, j, first, height, weighting->apply ? scratch : out);
  if (weighting->apply) {
    weighting->apply(rt, weighting->context, scratch, out);
  } else if (weighting->diagonal) {
    const double *weight = weighting->diagonal + first;
    SIMD for (int i = 0; i < height; i++) out[i] *= weight[i];
  }
}

// The panel holds the columns from `from` on. Its own square is taken a tile at a time.
static void cross_to_diagonal(const GramJob *job, int from, Panel panel, double *out) {
  const Storage *storage = storage_of(&job->columns->x);
  storage->cross(job->columns, from, job->index, &panel, out, job->stride);
  for (; panel.width > 0; panel.width -= TILE, from += TILE) {
    storage->cross(job->columns, smaller_int(TILE, panel.width), job->index + from, &panel,
                   out + from, job->stride);
    panel.values += TILE * panel.stride;
    out += TILE * job->stride;
  }
}

// Fills a strip down to the diagonal. The tallest strips go first, to balance the threads.
static void fill_strip(Runtime *rt, void *data, ptrdiff_t task) {
  const GramJob *job = data;
  const int n = job->columns->x.n, end = job->count - (int)task * job->strip;
  const int width = smaller_int(job->strip, end - job->known), from = end - width;
  const ptrdiff_t stride = padded_stride(job->height);
  const int spare = (TILE - width % TILE) % TILE;
  double *values = RESERVE(rt, double, stride *(width + spare));
  double *scratch = RESERVE(rt, double, job->height), *out = job->gram + from * job->stride;
  vector_zero(spare * stride, values + width * stride);
  for (int m = 0; m < width; m++)
    vector_zero(padded(job->count), out + m * job->stride);
  for (ptrdiff_t first = 0; first < n; first += job->height) {
    const Panel panel = {values, stride, (int)first, smaller_int(job->height, n - first), width};
    for (int m = 0; m < width; m++)
      load_weighted(rt, job, job->index[from + m], panel.first, panel.height, scratch,
                    values + m * stride);
    cross_to_diagonal(job, from, panel, out);
    runtime_poll(rt, (double)panel.height * width * end / TILE_SPEED);
  }
}

static void mirror(const GramJob *job) {
  double *gram = job->gram;
  for (int k = 0; k < job->known; k++)
    vector_zero(padded(job->count) - job->count, gram + k * job->stride + job->count);
  triangle_mirror(job->known, job->count, job->stride, gram);
}

void columns_gram(Runtime *rt, const Columns *columns, const Weighting *weighting, int known,
                  int count, const int *index, double *gram, ptrdiff_t stride) {
  const Storage *storage = storage_of(&columns->x);
  if (storage->base) {
    stacked_gram(rt, columns, weighting, known, count, index, gram, stride);
    return;
  }
  if (!weighting->apply && storage->gram &&
      storage->gram(rt, columns, weighting->diagonal, known, count, index, gram, stride))
    return;
  const int n = columns->x.n;
  GramJob job = {columns, weighting, index, known, count, WIDEST_STRIP, n, NULL, stride};
  job.gram = gram;
  if (!weighting->apply)
    job.height = smaller_int(n, storage->panel_height);
  while (job.strip > TILE && (double)job.strip * job.height > PANEL_ENTRIES)
    job.strip /= 2;
  const double work = matrix_column_cost(&columns->x) * count * (count - known);
  parallel_for_work(rt, work / 2 / TILE_SPEED, (count - known + job.strip - 1) / job.strip,
                    fill_strip, &job);
  mirror(&job);
}

// A block of rows is about this many numbers, unless that is too few rows to repay adding its Gram
// matrix to the total.
enum { BLOCK_ENTRIES = 1 << 19, LEAST_BLOCK_ROWS = 512 };

void columns_row_moments(Runtime *rt, const Columns *columns, const RowSample *rows, int count,
                         const int *index, double *gram, ptrdiff_t stride, double *sums,
                         double *products) {
  const Matrix *x = &columns->x;
  const double wanted = storage_of(x)->sparse ? INFINITY : BLOCK_ENTRIES / larger(x->p, 1);
  const int height = (int)smaller(larger(wanted, LEAST_BLOCK_ROWS), rows->count);
  const ArenaMark outer = arena_mark(rt);
  double *part = height < rows->count ? RESERVE(rt, double, stride *count) : NULL;
  double *dots = RESERVE(rt, double, count);
  bool *listed = ALLOCATE(rt, bool, x->p);
  for (int k = 0; k < count; k++)
    listed[index[k]] = true;
  vector_zero(count, sums);
  vector_zero(count, products);
  for (ptrdiff_t first = 0; first < rows->count; first += height) {
    const ArenaMark mark = arena_mark(rt);
    Columns block = *columns;
    block.x =
        matrix_rows(rt, x, smaller_int(height, rows->count - first), rows->row + first, listed);
    const Weighting weighting = {.diagonal = rows->weight + first};
    columns_gram(rt, &block, &weighting, 0, count, index, first > 0 ? part : gram, stride);
    for (ptrdiff_t j = 0; j < count && first > 0; j++)
      vector_add(count, 1, part + j * stride, gram + j * stride);
    columns_dots(&block, count, index, rows->weight + first, dots);
    vector_add(count, 1, dots, sums);
    columns_dots(&block, count, index, rows->weighted_y + first, dots);
    vector_add(count, 1, dots, products);
    arena_release(rt, mark);
  }
  arena_release(rt, outer);
}
