#include "matrix/rough.h"

#include "runtime/vector.h"

// gcc uses the instruction that multiplies and adds 16-bit pairs only in a loop that it vectorises
// unasked, and before version 12 it does that only under this option.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("tree-vectorize")
#endif

static const double LENGTH = INT16_MAX;
// Covers the rounding of the doubles on the way.
static const double MARGIN = 1.001;
// A smaller sum of squares may have lost terms to underflow.
static const double LEAST_SQUARE = 1e-280;
enum { PER_VECTOR = 4 * LANES, COLUMNS_PER_TASK = 256 };

typedef struct {
  const Columns *columns;
  Rough rough;
} Rounding;

VECTORISED static void round_columns(Runtime *rt, void *data, ptrdiff_t task) {
  const Rounding *job = data;
  const int n = job->rough.n, stride = job->rough.stride, first = (int)task * COLUMNS_PER_TASK;
  double *column = ALLOCATE(rt, double, stride);
  for (int j = first; j < first + smaller_int(COLUMNS_PER_TASK, job->columns->x.p - first); j++) {
    int16_t *out = job->rough.values + (ptrdiff_t)j * stride;
    columns_load(job->columns, j, 0, n, column);
    double square[LANES] = {0};
    FOR_PADDED(i, n, square[lane_] += column[i] * column[i])
    const bool known = lanes_sum(square) > LEAST_SQUARE && lanes_sum(square) < INFINITY;
    const double scale = known ? LENGTH / sqrt(lanes_sum(square)) : 0;
    vector_zero(known ? 0 : n, column);
    SIMD for (int i = 0; i < stride; i++) {
      out[i] = (int16_t)(int32_t)(scale * column[i] + copysign(0.5, column[i]));
    }
    job->rough.step[j] = 1 / scale / job->columns->unit[j];
    runtime_poll(rt, 4.0 * n);
  }
}

Rough rough_copy(Runtime *rt, const Columns *columns) {
  const int n = columns->x.n, stride = (n + PER_VECTOR - 1) / PER_VECTOR * PER_VECTOR;
  const ptrdiff_t p = columns->x.p;
  Rounding job = {
      columns,
      {n, stride, RESERVE(rt, int16_t, (stride * p)), columns->center, RESERVE(rt, double, p)}};
  parallel_for_work(rt, 4.0 * n * (double)p, (p + COLUMNS_PER_TASK - 1) / COLUMNS_PER_TASK,
                    round_columns, &job);
  return job.rough;
}

// Short columns with gaps between them defeat the processor's own reading ahead.
enum { COLUMNS_AHEAD = 16, READ_AHEAD = 256 };

VECTORISED void rough_dots(const Rough *x, const Columns *columns, int count, const int *index,
                           const Rough *r, double r_sum, double *out) {
  const int stride = x->stride / PER_VECTOR * PER_VECTOR;
  const double slack = MARGIN * (LENGTH * sqrt(x->n) + x->n / 4.0);
  const int16_t *by = r->values;
  for (int k = 0; k < count; k++) {
    const int j = index[k];
    const int16_t *column = x->values + (ptrdiff_t)j * stride;
    for (int i = 0; i < smaller_int(stride, READ_AHEAD) && k + COLUMNS_AHEAD < count;
         i += PER_VECTOR)
      __builtin_prefetch(x->values + (ptrdiff_t)index[k + COLUMNS_AHEAD] * stride + i);
    int32_t sum = 0;
    for (int i = 0; i < stride; i++)
      sum += column[i] * by[i];
    const double step = x->step[j] * columns->unit[j] * *r->step;
    const double dot = step * sum + (x->center[j] - columns->center[j]) * columns->unit[j] * r_sum;
    out[k] = dot + copysign(step * slack, dot);
  }
}
