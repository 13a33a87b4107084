#include "runtime/select.h"

#include "runtime/random.h"
#include "runtime/vector.h"

#include <stdint.h>

INLINE void swap(double *values, ptrdiff_t i, ptrdiff_t j) {
  const double value = values[i];
  values[i] = values[j];
  values[j] = value;
}

// Moves the values below the pivot, or not above it, to the front, without branching on them.
INLINE ptrdiff_t partition(double *values, double *weights, ptrdiff_t from, ptrdiff_t to,
                           double pivot, bool equal) {
  ptrdiff_t front = from;
  for (ptrdiff_t i = from; i < to; i++) {
    const double value = values[i];
    swap(values, i, front);
    if (weights)
      swap(weights, i, front);
    front += (value < pivot) | (equal & (value == pivot));
  }
  return front;
}

INLINE double weight_of(const double *weights, ptrdiff_t from, ptrdiff_t to) {
  return weights ? vector_sum(to - from, weights + from) : (double)(to - from);
}

double select_value(Runtime *rt, ptrdiff_t count, double *values, double *weights, double below) {
  ptrdiff_t from = 0, to = count;
  for (uint64_t random = 1;;) { // a pivot from a fixed place would be slow on some patterns
    const uint64_t place = (quick_random(&random) >> 16) % (uint64_t)(to - from);
    const double pivot = values[from + (ptrdiff_t)place];
    runtime_poll(rt, 4.0 * (double)(to - from));
    const ptrdiff_t less = partition(values, weights, from, to, pivot, false);
    if (less > from && below < weight_of(weights, from, less)) {
      to = less;
      continue;
    }
    const ptrdiff_t past = partition(values, weights, less, to, pivot, true);
    below -= weight_of(weights, from, past);
    if (below < 0 || past == to || isnan(pivot))
      return pivot;
    from = past;
  }
}

// Of a sum of weights.
static const double SUM_ROUNDING = 1e-12;

double weighted_median(Runtime *rt, int count, const double *values, const double *weights) {
  const ArenaMark mark = arena_mark(rt);
  double *own = RESERVE(rt, double, 2 * (ptrdiff_t)count);
  vector_copy(count, values, own);
  vector_copy(count, weights, own + count);
  const double half = vector_sum(count, weights) / 2;
  const double lower = select_value(rt, count, own, own + count, half * (1 - SUM_ROUNDING));
  double reached = 0, upper = INFINITY;
  for (int i = 0; i < count; i++) {
    reached += own[i] <= lower ? own[count + i] : 0;
    upper = own[i] > lower && own[count + i] > 0 ? smaller(upper, own[i]) : upper;
  }
  arena_release(rt, mark);
  return reached <= half * (1 + SUM_ROUNDING) && upper < INFINITY ? lower / 2 + upper / 2 : lower;
}
