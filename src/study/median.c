#include "study/median.h"

#include "runtime/vector.h"

// Moves the values below the pivot, or not above it, to the front, without branching on them.
static ptrdiff_t partition(double *values, ptrdiff_t from, ptrdiff_t to, double pivot, bool equal) {
  ptrdiff_t front = from;
  for (ptrdiff_t i = from; i < to; i++) {
    const double value = values[i];
    values[i] = values[front];
    values[front] = value;
    front += (value < pivot) | (equal & (value == pivot));
  }
  return front;
}

// Puts the value of this rank in its sorted place within [from, to). The values are independent
// draws, so the one at a fixed place is a random pivot.
static double select_rank(Runtime *rt, double *values, ptrdiff_t from, ptrdiff_t to,
                          ptrdiff_t rank) {
  for (;;) {
    const double pivot = values[from + (to - from) / 2];
    runtime_poll(rt, 4.0 * (double)(to - from));
    const ptrdiff_t below = partition(values, from, to, pivot, false);
    if (rank < below)
      to = below;
    else if (rank < (from = partition(values, below, to, pivot, true)))
      return pivot;
  }
}

// The number of values below the true median is Binomial(m, 1/2), with deviation sqrt(m) / 2. So
// the standard error is the rise of the order statistics over that many ranks, here measured
// over two deviations on either side.
static void median_with_error(Runtime *rt, ptrdiff_t count, double *values, double *median,
                              double *error) {
  const ptrdiff_t m = partition(values, 0, count, INFINITY, true);
  *median = *error = NAN;
  if (m == 0)
    return;
  const ptrdiff_t low = (ptrdiff_t)larger((double)m / 2 - sqrt((double)m), 0), high = m - 1 - low;
  const double top = select_rank(rt, values, 0, m, high);
  const double bottom = select_rank(rt, values, 0, high + 1, low);
  const double upper = select_rank(rt, values, low, high + 1, m / 2);
  *median = (select_rank(rt, values, low, m / 2 + 1, (m - 1) / 2) + upper) / 2;
  if (m > 1)
    *error = (top - bottom) / (double)(high - low) * sqrt((double)m) / 2;
}

typedef struct {
  const Matrix *blocks;
  int count;
  ptrdiff_t rows;
  double *results;
} StackedRatios;

static void column_median(Runtime *rt, void *data, ptrdiff_t column, int thread) {
  (void)thread;
  const StackedRatios *stack = data;
  double *values = RESERVE(rt, double, stack->rows), *next = values;
  for (int b = 0; b < stack->count; b++) {
    const Matrix *block = &stack->blocks[b];
    vector_copy(block->n, block->values + column * block->n, next);
    next += block->n;
  }
  double *result = stack->results + 2 * column;
  median_with_error(rt, stack->rows, values, result, result + 1);
}

void column_medians(Runtime *rt, const Matrix *blocks, int count, double *results) {
  StackedRatios stack = {.blocks = blocks, .count = count};
  stack.results = results;
  for (int b = 0; b < count; b++)
    stack.rows += blocks[b].n;
  parallel_for(rt, blocks[0].p, column_median, &stack);
}
