// The design of a model with several linear predictors: a block of rows for each, and in each block
// a copy of another matrix's columns and then a column of ones. A column is zero outside its own
// block, centred or not.
#include "matrix/stacked.h"

#include "matrix/storage.h"
#include "runtime/vector.h"

// A list of columns is taken this many at a time. A group's are together in it, so each column of
// the other matrix is still in the cache when the next block needs it.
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

// The columns of one batch that lie in one block, with their places in the list.
typedef struct {
  int done; // pairs of a batch and a block
  Place block;
  int count, column[BATCH], place[BATCH];
  int ones; // the place of the block's column of ones, or -1
} ColumnBatch;

static bool next_batch(const Columns *columns, int count, const int *index, ColumnBatch *batch) {
  const StackedStorage *stack = stack_of(&columns->x);
  const int p = stack->base.p, from = batch->done / stack->blocks * BATCH;
  const int start = batch->done++ % stack->blocks * (p + 1);
  int held = 0;
  batch->block = place_of(columns, start);
  batch->ones = -1;
  for (int k = from; k < smaller_int(from + BATCH, count); k++) {
    const int j = batch->column[held] = index[k] - start;
    batch->ones = j == p ? k : batch->ones;
    batch->place[held] = k;
    held += j >= 0 && j < p;
  }
  batch->count = held;
  return from < count;
}

static double stacked_entries(const Matrix *x) {
  return matrix_column_cost(&stack_of(x)->base) * x->p;
}

int stacked_block(const Matrix *x, int j) {
  return j / (stack_of(x)->base.p + 1);
}

void stacked_load_block(const Columns *columns, int j, double *out) {
  const Place at = place_of(columns, j);
  for (int i = 0; i < at.columns.x.n && at.ones; i++)
    out[i] = 1;
  if (!at.ones)
    columns_load(&at.columns, at.j, 0, at.columns.x.n, out);
}

// Nothing takes only some of the rows.
static void stacked_load(const Columns *columns, int j, int first, int count, double *out) {
  (void)first;
  vector_zero(count, out);
  stacked_load_block(columns, j, out + place_of(columns, j).first);
}

static void stacked_dots(const Columns *columns, int count, const int *index, const double *r,
                         double r_sum, double *out) {
  const StackedStorage *stack = stack_of(&columns->x);
  for (ColumnBatch batch = {0}; next_batch(columns, count, index, &batch);) {
    const double *own = r + batch.block.first;
    double products[BATCH];
    if (batch.ones >= 0 || (batch.count > 0 && stack->storage.sparse))
      r_sum = vector_sum(stack->base.n, own);
    storage_of(&stack->base)
        ->dots(&batch.block.columns, batch.count, batch.column, own, r_sum, products);
    for (int k = 0; k < batch.count; k++)
      out[batch.place[k]] = products[k];
    if (batch.ones >= 0)
      out[batch.ones] = r_sum;
  }
}

static double stacked_square(const Columns *columns, int j, const double *weight,
                             double weight_sum) {
  const Place at = place_of(columns, j);
  weight_sum = vector_sum(at.columns.x.n, weight + at.first);
  return at.ones ? weight_sum : columns_square(&at.columns, at.j, weight + at.first, weight_sum);
}

static double stacked_combine(const Columns *columns, int count, const int *index,
                              const double *coefficient, double *out) {
  const Matrix *base = &stack_of(&columns->x)->base;
  for (ColumnBatch batch = {0}; next_batch(columns, count, index, &batch);) {
    double own[BATCH], *part = out + batch.block.first;
    for (int k = 0; k < batch.count; k++)
      own[k] = coefficient[batch.place[k]];
    const double constant =
        storage_of(base)->combine(&batch.block.columns, batch.count, batch.column, own, part) +
        (batch.ones >= 0 ? coefficient[batch.ones] : 0);
    for (int i = 0; i < base->n && constant != 0; i++)
      part[i] += constant;
  }
  return 0;
}

// The other matrix's columns that some listed ones repeat, in the order of their first use. The
// column of ones comes after them.
typedef struct {
  int count, first_new, *column;
  int *place, *block; // by listed column
} Repeated;

static Repeated find_repeated(Runtime *rt, int p, int known, int count, const int *index) {
  Repeated own = {0, count, RESERVE(rt, int, count), RESERVE(rt, int, count),
                  RESERVE(rt, int, count)};
  int *seen = ALLOCATE(rt, int, p + 1L); // places, from 1
  for (int k = 0; k < count; k++) {
    const int j = index[k] % (p + 1);
    if (j < p && !seen[j]) {
      own.column[own.count] = j;
      seen[j] = ++own.count;
    }
    own.block[k] = index[k] / (p + 1);
  }
  seen[p] = own.count + 1;
  for (int k = 0; k < count; k++) {
    own.place[k] = seen[index[k] % (p + 1)] - 1;
    if (k >= known)
      own.first_new =
          smaller_int(own.first_new, own.place[k] < own.count ? own.place[k] : own.count);
  }
  return own;
}

// Their Gram matrix under these weights, in the columns from `first_new` on.
static void repeated_gram(Runtime *rt, const Columns *base, const Repeated *own,
                          const double *weight, double *out, ptrdiff_t stride) {
  double *ones = out + own->count * stride;
  if (own->first_new < own->count)
    columns_gram(rt, base, &(Weighting){.diagonal = weight}, own->first_new, own->count,
                 own->column, out, stride);
  columns_dots(base, own->count, own->column, weight, ones);
  ones[own->count] = vector_sum(base->x.n, weight);
  for (ptrdiff_t k = 0; k < own->count; k++)
    out[own->count + k * stride] = ones[k];
}

// W joins only the same row of each block, so between two blocks it is diagonal, and their part of
// the result is a Gram matrix of the other matrix.
void stacked_gram(Runtime *rt, const Columns *columns, const Weighting *weighting, int known,
                  int count, const int *index, double *gram, ptrdiff_t stride) {
  const StackedStorage *stack = stack_of(&columns->x);
  const ptrdiff_t n = stack->base.n;
  const int blocks = stack->blocks;
  const ArenaMark mark = arena_mark(rt);
  const Columns base = {stack->base, columns->center, columns->unit};
  const Repeated own = find_repeated(rt, stack->base.p, known, count, index);
  const ptrdiff_t own_stride = padded_stride(own.count + 1);
  double *part = RESERVE(rt, double, own_stride *(own.count + 1));
  double *ones = ALLOCATE(rt, double, columns->x.n), *weight = RESERVE(rt, double, columns->x.n);
  int *start = ALLOCATE(rt, int, blocks + 2L), *by_block = RESERVE(rt, int, count);
  for (int k = 0; k < count; k++)
    start[own.block[k] + 2]++;
  for (int block = 0; block < blocks; block++)
    start[block + 2] += start[block + 1];
  for (int k = 0; k < count; k++)
    by_block[start[own.block[k] + 1]++] = k;
  for (int k = 0; k < count; k++)
    vector_zero(padded(count) - count, gram + k * stride + count);
  for (int one = 0; one < blocks; one++) {
    for (ptrdiff_t i = 0; i < n; i++)
      ones[i + one * n] =
          weighting->apply || !weighting->diagonal ? 1 : weighting->diagonal[i + one * n];
    if (weighting->apply)
      weighting->apply(rt, weighting->context, ones, weight);
    else
      vector_copy(columns->x.n, ones, weight);
    vector_zero(n, ones + one * n);
    for (int other = 0; other <= one; other++) {
      repeated_gram(rt, &base, &own, weight + other * n, part, own_stride);
      for (int turn = 0; turn <= (other < one); turn++) {
        const int *across = start + (turn ? one : other), *down = start + (turn ? other : one);
        for (const int *m = by_block + across[0]; m < by_block + across[1]; m++) {
          const double *from = part + own.place[*m] * own_stride;
          double *to = gram + *m * stride;
          for (const int *k = by_block + down[0]; k < by_block + down[1] && *m >= known; k++)
            to[*k] = from[own.place[*k]];
        }
      }
      runtime_poll(rt, 4.0 * own.count * own.count);
    }
  }
  for (ptrdiff_t k = 0; k < known; k++)
    for (ptrdiff_t m = known; m < count; m++)
      gram[m + k * stride] = gram[k + m * stride];
  arena_release(rt, mark);
}

Matrix stacked_matrix(Runtime *rt, const Matrix *x, int blocks) {
  if ((double)x->n * blocks > INT_MAX || (x->p + 1.0) * blocks > INT_MAX)
    runtime_fail(rt, STATUS_NO_MEMORY);
  StackedStorage *stack = RESERVE(rt, StackedStorage, 1);
  *stack = (StackedStorage){{.entries = stacked_entries,
                             .load = stacked_load,
                             .dots = stacked_dots,
                             .square = stacked_square,
                             .combine = stacked_combine,
                             .sparse = matrix_is_sparse(x),
                             .base = &stack->base,
                             .room = storage_of(x)->room},
                            *x,
                            blocks};
  return (Matrix){.storage = &stack->storage, .n = x->n * blocks, .p = (x->p + 1) * blocks};
}
