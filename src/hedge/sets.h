// The weight of one set of dropped terms, and the two ways to average over all of them.
//
// With b the free slopes and V their shape, a set D has u = V_DD^-1 b_D and s = b_D'u, and it
// pulls the slopes by their covariance times u. So only u is averaged.
#ifndef SCADRISK_HEDGE_SETS_H
#define SCADRISK_HEDGE_SETS_H

#include "runtime/runtime.h"
#include "runtime/vector.h"

// Toward a submodel with fewer dropped columns, no shrinkage is safe.
enum { FEWEST_DROPPED = 3 };

// The columns that may be dropped, in standard errors and with each term's columns together.
typedef struct {
  int size, terms;
  const int *start;          // term t has the columns from start[t] up to start[t + 1]
  const double *t_values;    // b
  const double *correlation; // V, size x size
  const double *prior;       // as in HedgeSettings
} Droppable;

typedef struct {
  int terms, columns; // that it drops; the latter is q
  double distance;    // s
} DropSet;

// The numbers whose weighted means make the hedge and its risk, in the terms of hedge.h.
enum {
  SET_WEIGHT,    // 1
  SET_PULL,      // a: -g is the mean of a r
  SET_DECAY,     // D log h_S
  SET_DRIFT,     // -(g + Dg) is the mean of this times r, less -g times the mean decay
  SET_LAPLACIAN, // 4 Laplacian(h_S) / h_S
  SET_MEASURES
};

// Weighted sums over sets. One block, from `measure` on, holds them all.
typedef struct {
  double *measure;
  double *pull, *drift; // of those two measures times u
  double *dropped;      // of 1 for each term that the set drops
} SetSums;

INLINE ptrdiff_t sums_length(const Droppable *pool) {
  return SET_MEASURES + 2L * pool->size + pool->terms;
}

INLINE SetSums sums_in(const Droppable *pool, double *block) {
  double *pull = block + SET_MEASURES;
  return (SetSums){block, pull, pull + pool->size, pull + 2L * pool->size};
}

// log(prior_S h_S)
INLINE double set_log_weight(const Droppable *pool, DropSet set) {
  if (set.columns < FEWEST_DROPPED)
    return -INFINITY;
  const double reach = 2.0 * (set.columns - 2);
  const double prior = pool->prior[0] * set.terms + pool->prior[1] * (set.columns - set.terms);
  return prior -
         (set.distance <= reach ? set.distance : reach * (1 + log(set.distance / reach))) / 4;
}

// Adds weight times each measure of a set of at least FEWEST_DROPPED columns.
INLINE void add_measures(DropSet set, double weight, double *measure) {
  const double reach = 2.0 * (set.columns - 2);
  const bool near = set.distance <= reach;
  const double pull = near ? 1 : reach / set.distance, decay = -pull * set.distance / 2;
  measure[SET_WEIGHT] += weight;
  measure[SET_PULL] += weight * pull;
  measure[SET_DECAY] += weight * decay;
  measure[SET_DRIFT] += weight * pull * (decay + 2 * near);
  measure[SET_LAPLACIAN] += weight * near * (set.distance - 2 * set.columns);
}

// The means over every set, in time of order 2^terms.
SetSums sum_all_sets(Runtime *rt, const Droppable *pool);

// Estimates of the same, and the expected squared error of `pull` in the metric V.
SetSums sample_sets(Runtime *rt, const Droppable *pool, int sweeps, double *error);

// x'V y
double correlated_product(const Droppable *pool, const double *x, const double *y);

#endif
