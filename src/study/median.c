#include "study/median.h"

#include "runtime/select.h"
#include "runtime/vector.h"

// The number of values below the true median is Binomial(m, 1/2), with deviation sqrt(m) / 2. So
// the standard error is the rise of the order statistics over that many ranks, here measured
// over two deviations on either side.
static void median_with_error(Runtime *rt, ptrdiff_t count, double *values, double *median,
                              double *error) {
  ptrdiff_t m = 0;
  for (ptrdiff_t i = 0; i < count; i++)
    m += !isnan(values[m] = values[i]);
  *median = *error = NAN;
  if (m == 0)
    return;
  const ptrdiff_t low = (ptrdiff_t)larger((double)m / 2 - sqrt((double)m), 0), high = m - 1 - low;
  const ptrdiff_t above = m / 2 - low, below = (m - 1) / 2 - low; // the middle ranks, from `low`
  const double top = select_value(rt, m, values, NULL, (double)high);
  const double bottom = select_value(rt, high + 1, values, NULL, (double)low);
  const double upper = select_value(rt, high + 1 - low, values + low, NULL, (double)above);
  *median = (select_value(rt, above + 1, values + low, NULL, (double)below) + upper) / 2;
  if (m > 1)
    *error = (top - bottom) / (double)(high - low) * sqrt((double)m) / 2;
}

typedef struct {
  const Matrix *blocks;
  int count;
  ptrdiff_t rows;
  double *results;
} StackedRatios;

static void column_median(Runtime *rt, void *data, ptrdiff_t column) {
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
