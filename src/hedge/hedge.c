#include "hedge/hedge.h"

#include "hedge/sets.h"

double correlated_product(const Droppable *pool, const double *x, const double *y) {
  double sum = 0;
  for (ptrdiff_t j = 0; j < pool->size; j++)
    sum += x[j] * vector_dot(pool->size, pool->correlation + j * pool->size, y);
  return sum;
}

// Writes the columns that may be dropped, term by term.
static Droppable order_terms(Runtime *rt, int p, const int *term, int *column) {
  int *start = ALLOCATE(rt, int, p + 1);
  Droppable pool = {.start = start};
  for (;; start[++pool.terms] = pool.size) {
    for (int j = 0; j < p; j++)
      if (term[j] == pool.terms + 1)
        column[pool.size++] = j;
    if (pool.size == start[pool.terms])
      return pool;
  }
}

// Returns each column's 1 / sqrt(shape_jj).
static const double *standardise(Runtime *rt, const FullModel *full, double sigma,
                                 const int *column, Droppable *pool) {
  const ptrdiff_t size = pool->size, p = full->p;
  double *unit = RESERVE(rt, double, size), *t_values = RESERVE(rt, double, size);
  double *correlation = RESERVE(rt, double, (size * size));
  for (int j = 0; j < size; j++) {
    unit[j] = 1 / sqrt(full->shape[column[j] * (p + 1)]);
    t_values[j] = full->slopes[column[j]] * unit[j] / sigma;
  }
  for (int j = 0; j < size; j++)
    for (int k = 0; k < size; k++)
      correlation[k + j * size] = full->shape[column[k] + column[j] * p] * unit[j] * unit[k];
  pool->t_values = t_values;
  pool->correlation = correlation;
  return unit;
}

static double excess_risk(const Droppable *pool, const SetSums *mean, double df) {
  if (isinf(df))
    return mean->measure[SET_LAPLACIAN];
  vector_add(pool->size, -mean->measure[SET_DECAY], mean->pull, mean->drift);
  return mean->measure[SET_LAPLACIAN] -
         2 * correlated_product(pool, mean->pull, mean->drift) / (df + 2);
}

Hedge hedge_estimate(Runtime *rt, const FullModel *full, const HedgeSettings *settings) {
  const ptrdiff_t p = full->p;
  int *column = RESERVE(rt, int, p);
  Droppable pool = order_terms(rt, full->p, settings->term, column);
  pool.prior = settings->prior;
  Hedge hedge = {.slopes = RESERVE(rt, double, p), .inclusion = RESERVE(rt, double, pool.terms)};
  vector_copy(p, full->slopes, hedge.slopes);
  for (int term = 0; term < pool.terms; term++)
    hedge.inclusion[term] = 1;
  if (pool.size < FEWEST_DROPPED || full->dispersion == 0)
    return hedge;
  const double sigma = sqrt(full->dispersion / (1 + 2 / full->df));
  const double *unit = standardise(rt, full, sigma, column, &pool);
  const SetSums mean = settings->sweeps > 0
                           ? sample_sets(rt, &pool, settings->sweeps, &hedge.sampling_error)
                           : sum_all_sets(rt, &pool);
  for (int j = 0; j < pool.size; j++)
    vector_add(p, -sigma * unit[j] * mean.pull[j], full->covariance + column[j] * p, hedge.slopes);
  for (int term = 0; term < pool.terms; term++)
    hedge.inclusion[term] = larger(1 - mean.dropped[term], 0);
  hedge.excess_risk = excess_risk(&pool, &mean, full->df);
  return hedge;
}
