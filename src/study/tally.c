#include "study/tally.h"

#include "runtime/vector.h"

typedef struct {
  double mse, me;
} SquaredError;

// Writes the scaled error s. Exact zeros in it, which sparse fits have many of, cost nothing.
INLINE SquaredError measure_loss(const RiskTally *tally, const double *theta, const double *slopes,
                                 double *s, double *image) {
  const ptrdiff_t p = tally->p, rows = tally->metric_rows;
  const double root = sqrt(tally->n);
  SIMD for (int j = 0; j < p; j++) s[j] = root * (slopes[j] - theta[j]);
  SIMD for (int i = 0; i < rows; i++) image[i] = s[0] * tally->metric[i];
  for (int j = 1; j < p; j++)
    if (p <= 2L * LANES || s[j] != 0)
      vector_add(rows, s[j], tally->metric + j * rows, image);
  return (SquaredError){vector_dot(p, s, s), vector_dot(rows, image, image)};
}

INLINE void measure_selection(const RiskTally *tally, const double *theta, const double *slopes,
                              const double *errors, const double *critical, double *values) {
  const int p = tally->p, terms = p + tally->contrast_count;
  double *zero = values + TOTAL_COUNT + (ptrdiff_t)TERM_ZERO * terms;
  double *covered = values + TOTAL_COUNT + (ptrdiff_t)TERM_COVERAGE * terms;
  int zeros = 0, correct = 0, true_zeros = 0;
  for (int j = 0; j < p; j++) {
    zero[j] = slopes[j] == 0;
    zeros += slopes[j] == 0;
    true_zeros += theta[j] == 0;
    correct += (slopes[j] == 0) & (theta[j] == 0);
  }
  values[TOTAL_CORRECT_ZEROS] = correct;
  values[TOTAL_INCORRECT_ZEROS] = zeros - correct;
  values[TOTAL_ALL_ZEROS] = correct == true_zeros;
  values[TOTAL_EXACT_MODEL] = (correct == true_zeros) & (zeros == correct);
  if (!errors)
    return;
  for (int j = 0; j < p; j++)
    covered[j] = fabs(slopes[j] - theta[j]) <= critical[p - zeros] * errors[j];
  values[TOTAL_COVERAGE] = vector_sum(p, covered) / p;
}

INLINE void measure_terms(const RiskTally *tally, double *values) {
  const ptrdiff_t p = tally->p, terms = p + tally->contrast_count;
  double *s = values + TOTAL_COUNT + TERM_BIAS * terms;
  double *size = values + TOTAL_COUNT + TERM_ABS_ERROR * terms;
  double *square = values + TOTAL_COUNT + TERM_MSE * terms;
  for (int c = 0; c < tally->contrast_count; c++)
    s[p + c] = vector_dot(p, tally->contrasts + c * p, s);
  SIMD for (int j = 0; j < terms; j++) {
    size[j] = fabs(s[j]);
    square[j] = s[j] * s[j];
  }
}

// One point's cells. Each is summed in the order of its replicates, whatever the thread count.
VECTORISED static void tally_point(Runtime *rt, void *data, ptrdiff_t point) {
  const RiskTally *tally = data;
  const ptrdiff_t p = tally->p, width = tally_width(tally), count = tally->replicates;
  const double *theta = tally->truths + point * p;
  double *image = RESERVE(rt, double, tally->metric_rows);
  SquaredError *base = RESERVE(rt, SquaredError, count);
  for (int e = 0; e < tally->estimator_count; e++) {
    const Scored *all = &tally->estimates[e];
    const ptrdiff_t cell = (ptrdiff_t)e * tally->points + point;
    double *values = ALLOCATE(rt, double, padded(width)), *s = values + TOTAL_COUNT;
    double *sums = ALLOCATE(rt, double, padded(width));
    double *squares = ALLOCATE(rt, double, padded(width));
    if (tally->earlier_sums) {
      vector_copy(width, tally->earlier_sums + cell * width, sums);
      vector_copy(width, tally->earlier_squares + cell * width, squares);
    }
    double counted = 0, *ratios = tally->ratios + cell * count;
    for (int r = 0; r < count; r++) {
      const ptrdiff_t start = ((ptrdiff_t)r * tally->points + point) * p;
      if (e == 0)
        base[r] = measure_loss(tally, theta, tally->base + start, s, image);
      const SquaredError loss = measure_loss(tally, theta, all->slopes + start, s, image);
      runtime_poll(rt, 4.0 * p * tally->metric_rows);
      ratios[r] = NAN;
      if (!isfinite(loss.mse + base[r].mse))
        continue;
      ratios[r] = loss.me == base[r].me ? 1 : loss.me / base[r].me;
      values[TOTAL_MSE] = loss.mse;
      values[TOTAL_ME] = loss.me;
      values[TOTAL_BASE_MSE] = base[r].mse;
      values[TOTAL_BASE_ME] = base[r].me;
      values[TOTAL_MSE_PRODUCT] = loss.mse * base[r].mse;
      values[TOTAL_ME_PRODUCT] = loss.me * base[r].me;
      measure_selection(tally, theta, all->slopes + start, all->errors ? all->errors + start : NULL,
                        all->critical, values);
      measure_terms(tally, values);
      FOR_PADDED(k, width, sums[k] += values[k]; squares[k] += values[k] * values[k])
      counted++;
    }
    tally->counts[cell] = counted;
    vector_copy(width, sums, tally->sums + cell * width);
    vector_copy(width, squares, tally->squares + cell * width);
  }
}

void tally_run(Runtime *rt, const RiskTally *tally) {
  RiskTally shared = *tally;
  parallel_for(rt, tally->points, tally_point, &shared);
}
