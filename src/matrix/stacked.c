// The design of a model with several linear predictors: a block of rows for each, and in each block
// a copy of another matrix's columns and then a column of ones. A column is zero outside its own
// block, centred or not.
#include "matrix/stacked.h"

#include "matrix/storage.h"
#include "runtime/vector.h"

// Columns are handed to the other storage this many at a time.
enum { BATCH = 64 };

typedef struct {
  Storage storage; // first, so that the matrix's pointer leads here
  Matrix base;
  int blocks;
} StackedStorage;

static const StackedStorage *stack_of(const Matrix *x) {
  return (const StackedStorage *)x->storage;
}

// Where a column's entries are.
typedef struct {
  Columns columns;
  int j;
  ptrdiff_t first;
  bool ones;
} Place;

INLINE Place place_of(const Columns *columns, int column) {
  const Matrix *base = &stack_of(&columns->x)->base;
  const int block = column / (base->p + 1), j = column % (base->p + 1);
  const Columns own = {*base, columns->center + (column - j), columns->unit + (column - j)};
  return (Place){own, j, (ptrdiff_t)block * base->n, j == base->p};
}

// The listed columns that lie in one block, a batch at a time, with their places in the list.
typedef struct {
  int next, count, column[BATCH], place[BATCH];
  int ones; // the place of the block's column of ones, or -1
} ColumnBatch;

static bool next_batch(const StackedStorage *stack, int block, int count, const int *index,
                       ColumnBatch *batch) {
  const int p = stack->base.p;
  const bool any = batch->next < count;
  batch->ones = -1;
  for (batch->count = 0; batch->next < count && batch->count < BATCH; batch->next++) {
    const int j = index[batch->next] - block * (p + 1);
    batch->ones = j == p ? batch->next : batch->ones;
    batch->column[batch->count] = j;
    batch->place[batch->count] = batch->next;
    batch->count += j >= 0 && j < p;
  }
  return any;
}

static double stacked_entries(const Matrix *x) {
  return matrix_column_cost(&stack_of(x)->base) * x->p;
}

static void stacked_load(const Columns *columns, int j, int first, int count, double *out) {
  const Place at = place_of(columns, j);
  const int from = (int)larger(first, (double)at.first);
  const int to = smaller_int(first + count, (int)at.first + at.columns.x.n);
  vector_zero(count, out);
  for (int i = from; i < to && at.ones; i++)
    out[i - first] = 1;
  if (from < to && !at.ones)
    columns_load(&at.columns, at.j, from - (int)at.first, to - from, out + (from - first));
}

static void stacked_dots(const Columns *columns, int count, const int *index, const double *r,
                         double r_sum, double *out) {
  (void)r_sum;
  const StackedStorage *stack = stack_of(&columns->x);
  if (count == 1) { // as a sweep asks
    const Place at = place_of(columns, *index);
    const double sum =
        at.ones || stack->storage.sparse ? vector_sum(stack->base.n, r + at.first) : 0;
    *out = at.ones ? sum : columns_dot(&at.columns, at.j, r + at.first, sum);
    return;
  }
  for (int block = 0; block < stack->blocks; block++) {
    const Place at = place_of(columns, block * (stack->base.p + 1));
    double products[BATCH], sum = NAN;
    for (ColumnBatch batch = {0}; next_batch(stack, block, count, index, &batch);) {
      if (isnan(sum) && (batch.ones >= 0 || (batch.count > 0 && stack->storage.sparse)))
        sum = vector_sum(stack->base.n, r + at.first);
      storage_of(&stack->base)
          ->dots(&at.columns, batch.count, batch.column, r + at.first, sum, products);
      for (int k = 0; k < batch.count; k++)
        out[batch.place[k]] = products[k];
      if (batch.ones >= 0)
        out[batch.ones] = sum;
    }
  }
}

static double stacked_square(const Columns *columns, int j, const double *weight,
                             double weight_sum) {
  const Place at = place_of(columns, j);
  weight_sum = vector_sum(at.columns.x.n, weight + at.first);
  return at.ones ? weight_sum : columns_square(&at.columns, at.j, weight + at.first, weight_sum);
}

// What the other storage leaves out is constant in one block only, so it is added here.
static double stacked_add(const Columns *columns, int j, double a, const double *weight,
                          double *out) {
  const Place at = place_of(columns, j);
  const double shift =
      at.ones ? 1 : columns_add(&at.columns, at.j, a, weight + at.first, out + at.first);
  if (shift != 0)
    vector_add(at.columns.x.n, a * shift, weight + at.first, out + at.first);
  return 0;
}

static double stacked_combine(const Columns *columns, int count, const int *index,
                              const double *coefficient, double *out) {
  const StackedStorage *stack = stack_of(&columns->x);
  for (int block = 0; block < stack->blocks; block++) {
    const Place at = place_of(columns, block * (stack->base.p + 1));
    double own[BATCH], constant = 0;
    for (ColumnBatch batch = {0}; next_batch(stack, block, count, index, &batch);) {
      for (int k = 0; k < batch.count; k++)
        own[k] = coefficient[batch.place[k]];
      constant += batch.ones >= 0 ? coefficient[batch.ones] : 0;
      constant += storage_of(&stack->base)
                      ->combine(&at.columns, batch.count, batch.column, own, out + at.first);
    }
    for (int i = 0; i < stack->base.n; i++)
      out[at.first + i] += constant;
  }
  return 0;
}

// The panel has every row.
static void stacked_cross(const Columns *columns, int count, const int *index, const Panel *panel,
                          double *out, ptrdiff_t stride) {
  const StackedStorage *stack = stack_of(&columns->x);
  const int n = stack->base.n;
  for (int block = 0; block < stack->blocks; block++) {
    const Place at = place_of(columns, block * (stack->base.p + 1));
    for (ColumnBatch batch = {0}; next_batch(stack, block, count, index, &batch);)
      for (int from = 0; from < panel->width; from += TILE) {
        const Panel part = {panel->values + at.first + from * panel->stride, panel->stride, 0, n,
                            smaller_int(TILE, panel->width - from)};
        double products[TILE][BATCH] = {{0}};
        storage_of(&stack->base)
            ->cross(&at.columns, batch.count, batch.column, &part, products[0], BATCH);
        for (ptrdiff_t m = 0; m < part.width; m++) {
          for (int k = 0; k < batch.count; k++)
            out[batch.place[k] + (from + m) * stride] += products[m][k];
          if (batch.ones >= 0)
            out[batch.ones + (from + m) * stride] += vector_sum(n, part.values + m * part.stride);
        }
      }
  }
}

Matrix stacked_matrix(Runtime *rt, const Matrix *x, int blocks) {
  if ((double)x->n * blocks > INT_MAX || (x->p + 1.0) * blocks > INT_MAX)
    runtime_fail(rt, STATUS_NO_MEMORY);
  StackedStorage *stack = RESERVE(rt, StackedStorage, 1);
  *stack = (StackedStorage){{.entries = stacked_entries,
                             .load = stacked_load,
                             .dots = stacked_dots,
                             .square = stacked_square,
                             .add = stacked_add,
                             .combine = stacked_combine,
                             .cross = stacked_cross,
                             .panel_height = INT_MAX,
                             .sparse = matrix_is_sparse(x),
                             .room = storage_of(x)->room},
                            *x,
                            blocks};
  return (Matrix){.storage = &stack->storage, .n = x->n * blocks, .p = (x->p + 1) * blocks};
}
