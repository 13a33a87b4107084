// Best-subset least squares from moments, by branch and bound. Safe in worker threads.
//
// A subset is a bit mask of columns. Its size counts the forced columns, aliased or not. No other
// column joins a subset that already spans it, so rank-deficient moments need no preparation.
#ifndef SCADRISK_SEARCH_SUBSETS_H
#define SCADRISK_SEARCH_SUBSETS_H

#include "runtime/runtime.h"

#include <stdint.h>

enum { SUBSETS_MAX_COLUMNS = 64 };

typedef struct {
  const double *xx; // p x p; centred when there is an intercept; any common divisor
  const double *xy;
  double yy;
  uint64_t forced;
} SubsetMoments;

typedef struct {
  uint64_t columns;
  int size;
  double rss; // in the units of yy; INFINITY when there is no such subset
} Subset;

// A workspace for p <= SUBSETS_MAX_COLUMNS. A result never depends on earlier calls.
typedef struct SubsetSearch SubsetSearch;
SubsetSearch *subset_search_new(Runtime *rt, int p, double price);

// The subset of least log(rss) + price * size. Ties, exact fits among them, go to the smaller.
Subset subset_best(Runtime *rt, SubsetSearch *search, const SubsetMoments *moments);

// The subset of least rss for each size in 0..max_size. The price plays no part.
void subset_best_by_size(Runtime *rt, SubsetSearch *search, const SubsetMoments *moments,
                         int max_size, Subset *best);

// The p least-squares slopes on `columns`: zero elsewhere, and for aliased columns.
void subset_slopes(SubsetSearch *search, const SubsetMoments *moments, uint64_t columns,
                   double *slopes);

#endif
