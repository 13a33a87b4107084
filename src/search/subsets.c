// A node holds the subsets that contain its included columns and any of its free ones. With the
// free columns ranked by what dropping each costs, those subsets are the prefixes of the ranking
// and, for each j, a child that includes the first j columns and excludes the next. No subset of
// that child fits better than all the node's columns without the excluded one.
#include "search/subsets.h"

#include "linalg/rank.h"
#include "runtime/vector.h"

#include <float.h>

// Criteria within this share of each other tie, and the smaller subset wins.
static const double TIE = 2 * DBL_EPSILON;

// A larger price on the log scale already rules a size out, and its exponential could overflow.
static const double MOST_LOG_PRICE = 100;

enum { NODE_WORK = 200 }; // what a node costs besides its sweeps, in operations

// The moments of the free columns and y, given the included columns.
typedef struct {
  Subset included;
  int count, stride;
  int *column;
  double *cross; // count + 1 padded rows, the last for y
} SubsetNode;

struct SubsetSearch {
  int p;
  SubsetNode *by_depth, scratch;
  double *unit, *pivot_row;
  double *rss_without; // p for each depth
  double least_rss;
  double *weight; // the criterion is weight[size] * rss
  double *cutoff; // a subset must have an rss below this for its size to be of use
  double *reach;  // the largest cutoff from each size on
  Subset best, *by_size;
};

static SubsetNode node_new(Runtime *rt, int p) {
  return (SubsetNode){.column = RESERVE(rt, int, p),
                      .cross = RESERVE(rt, double, (p + 1) * padded(p))};
}

SubsetSearch *subset_search_new(Runtime *rt, int p, double price) {
  SubsetSearch *search = RESERVE(rt, SubsetSearch, 1);
  *search = (SubsetSearch){.p = p,
                           .by_depth = RESERVE(rt, SubsetNode, p + 2),
                           .scratch = node_new(rt, p),
                           .unit = RESERVE(rt, double, p),
                           .pivot_row = RESERVE(rt, double, padded(p)),
                           .rss_without = RESERVE(rt, double, (p + 2) * p),
                           .weight = RESERVE(rt, double, p + 1),
                           .cutoff = RESERVE(rt, double, p + 1),
                           .reach = RESERVE(rt, double, p + 2)};
  for (int depth = 0; depth < p + 2; depth++)
    search->by_depth[depth] = node_new(rt, p);
  for (int size = 0; size <= p; size++)
    search->weight[size] = exp(smaller(price * size, MOST_LOG_PRICE));
  return search;
}

INLINE double *node_row(const SubsetNode *node, int i) {
  return node->cross + (ptrdiff_t)i * node->stride;
}

INLINE void node_copy(const SubsetNode *from, SubsetNode *to) {
  to->included = from->included;
  to->count = from->count;
  to->stride = from->stride;
  memcpy(to->column, from->column, (size_t)from->count * sizeof(int));
  vector_copy((ptrdiff_t)(from->count + 1) * from->stride, from->cross, to->cross);
}

// Keeps the free columns at the given positions, in that order.
INLINE void node_select(const SubsetNode *from, int count, const int *position, SubsetNode *to) {
  to->included = from->included;
  to->count = count;
  to->stride = padded(count);
  for (int i = 0; i <= count; i++) {
    const double *source = node_row(from, i < count ? position[i] : from->count);
    double *row = node_row(to, i);
    FOR_PADDED(j, to->stride, row[j] = 0)
    for (int j = 0; j < count; j++)
      row[j] = source[position[j]];
  }
  for (int j = 0; j < count; j++)
    to->column[j] = from->column[position[j]];
}

INLINE bool is_aliased(const SubsetNode *node, int k) {
  return !rank_resolved(node_row(node, k)[k], 1); // columns have unit sums of squares
}

// The sweep operator on free column k, applied to the rows from `first` on. Once every column is
// swept from row 0, the rows hold minus the inverse, and y's row holds the slopes.
INLINE void sweep(SubsetNode *node, int k, int first, double *restrict pivot_row) {
  double *own = node_row(node, k);
  const double inverse = 1 / own[k], xy = node_row(node, node->count)[k];
  FOR_PADDED(j, node->stride, pivot_row[j] = own[j] - (j == k))
  for (int i = first; i <= node->count; i++) {
    double *row = node_row(node, i);
    padded_add(node->stride, -row[k] * inverse, pivot_row, row);
  }
  FOR_PADDED(j, node->stride, own[j] = (j == k ? -1 : pivot_row[j]) * inverse)
  node->included.rss -= xy * xy * inverse;
  node->included.columns |= (uint64_t)1 << node->column[k];
  node->included.size++;
}

static void update_reach(SubsetSearch *search) {
  search->reach[search->p + 1] = -INFINITY;
  for (int size = search->p; size >= 0; size--)
    search->reach[size] = larger(search->cutoff[size], search->reach[size + 1]);
}

static void record(SubsetSearch *search, Subset subset) {
  if (search->by_size) {
    search->by_size[subset.size] = subset;
  } else {
    search->best = subset;
    const double value = search->weight[subset.size] * subset.rss;
    for (int size = 0; size <= search->p; size++)
      search->cutoff[size] =
          value / search->weight[size] + (size < subset.size ? TIE : -TIE) * value;
  }
  search->cutoff[subset.size] = subset.rss;
  update_reach(search);
}

INLINE void offer(SubsetSearch *search, Subset subset) {
  subset.rss = larger(subset.rss, search->least_rss);
  if (subset.rss < search->cutoff[subset.size])
    record(search, subset);
}

// Ranks the free columns by the rise in rss when each alone is dropped, and writes that rss.
// With aliased columns another may stand in for the dropped one, so no rise is promised.
INLINE void rank_columns(SubsetSearch *search, SubsetNode *node, double *rss_without) {
  SubsetNode *full = &search->scratch;
  node_copy(node, full);
  for (int k = 0; k < node->count; k++)
    if (!is_aliased(full, k))
      sweep(full, k, 0, search->pivot_row);
  const Subset all = full->included;
  int order[SUBSETS_MAX_COLUMNS];
  for (int k = 0; k < node->count; k++) {
    const double slope = node_row(full, node->count)[k];
    const double cost =
        all.columns >> node->column[k] & 1 ? -slope * slope / node_row(full, k)[k] : 0;
    int place = k;
    for (; place > 0 && rss_without[place - 1] < cost; place--) {
      rss_without[place] = rss_without[place - 1];
      order[place] = order[place - 1];
    }
    rss_without[place] = cost;
    order[place] = k;
  }
  const bool full_rank = all.size == node->included.size + node->count;
  for (int k = 0; k < node->count; k++)
    rss_without[k] = larger(all.rss + (full_rank ? rss_without[k] : 0), search->least_rss);
  node_select(node, node->count, order, full);
  node_copy(full, node);
}

// Offers every prefix of the ranking, and writes its size. Returns how many columns it passed
// before no larger subset could be of use. Expects the scratch node to equal the ranked node.
INLINE int offer_prefixes(SubsetSearch *search, int *size_before) {
  SubsetNode *prefix = &search->scratch;
  int k = 0;
  for (; k < prefix->count && search->least_rss < search->reach[prefix->included.size + 1]; k++) {
    size_before[k] = is_aliased(prefix, k) ? -1 : prefix->included.size;
    if (size_before[k] >= 0) {
      sweep(prefix, k, k + 1, search->pivot_row);
      offer(search, prefix->included);
    }
  }
  return k;
}

// The node's included set has been offered already.
VECTORISED static void visit(Runtime *rt, SubsetSearch *search, int depth) {
  SubsetNode *node = &search->by_depth[depth];
  const int count = node->count;
  double *rss_without = search->rss_without + (ptrdiff_t)depth * search->p;
  int size_before[SUBSETS_MAX_COLUMNS], rest[SUBSETS_MAX_COLUMNS];
  runtime_poll(rt, NODE_WORK + (double)count * count * count);
  rank_columns(search, node, rss_without);
  const int passed = offer_prefixes(search, size_before);
  for (int k = 0, swept = 0; k < smaller_int(passed, count - 1); k++) {
    if (size_before[k] < 0 || rss_without[k] >= search->reach[size_before[k] + 1])
      continue;
    for (; swept < k; swept++)
      if (size_before[swept] >= 0)
        sweep(node, swept, swept + 1, search->pivot_row);
    for (int j = k + 1; j < count; j++)
      rest[j - k - 1] = j;
    node_select(node, count - k - 1, rest, node + 1);
    visit(rt, search, depth + 1);
  }
}

// Loads the moments, with columns scaled to unit sums of squares, and sweeps `columns` in.
VECTORISED static SubsetNode *load_moments(SubsetSearch *search, const SubsetMoments *moments,
                                           uint64_t columns) {
  const int p = search->p;
  SubsetNode *node = &search->scratch;
  node->included = (Subset){.rss = moments->yy};
  node->count = p;
  node->stride = padded(p);
  vector_zero((ptrdiff_t)(p + 1) * node->stride, node->cross);
  for (int j = 0; j < p; j++) {
    const double square = moments->xx[(ptrdiff_t)j * p + j];
    search->unit[j] = square > 0 ? 1 / sqrt(square) : 0;
    node->column[j] = j;
  }
  for (int i = 0; i <= p; i++) {
    const double *source = i < p ? moments->xx + (ptrdiff_t)i * p : moments->xy;
    const double unit = i < p ? search->unit[i] : 1;
    double *row = node_row(node, i);
    SIMD for (int j = 0; j < p; j++) row[j] = source[j] * unit * search->unit[j];
  }
  for (int k = 0; k < p; k++)
    if (columns >> k & 1 && !is_aliased(node, k))
      sweep(node, k, 0, search->pivot_row);
  return node;
}

static void search_from_root(Runtime *rt, SubsetSearch *search, const SubsetMoments *moments) {
  SubsetNode *all = load_moments(search, moments, moments->forced);
  int free_columns[SUBSETS_MAX_COLUMNS], count = 0;
  for (int j = 0; j < search->p; j++)
    if (!(moments->forced >> j & 1))
      free_columns[count++] = j;
  all->included.columns = moments->forced;
  all->included.size = search->p - count;
  node_select(all, count, free_columns, search->by_depth);
  search->least_rss = RANK_SPANNED_SHARE * moments->yy; // all exact fits tie
  update_reach(search);
  offer(search, all->included);
  visit(rt, search, 0);
}

Subset subset_best(Runtime *rt, SubsetSearch *search, const SubsetMoments *moments) {
  search->by_size = NULL;
  search->best = (Subset){.rss = INFINITY};
  for (int size = 0; size <= search->p; size++)
    search->cutoff[size] = INFINITY;
  search_from_root(rt, search, moments);
  return search->best;
}

void subset_best_by_size(Runtime *rt, SubsetSearch *search, const SubsetMoments *moments,
                         int max_size, Subset *best) {
  search->by_size = best;
  for (int size = 0; size <= max_size; size++)
    best[size] = (Subset){.size = size, .rss = INFINITY};
  for (int size = 0; size <= search->p; size++)
    search->cutoff[size] = size <= max_size ? INFINITY : -INFINITY;
  search_from_root(rt, search, moments);
}

void subset_slopes(SubsetSearch *search, const SubsetMoments *moments, uint64_t columns,
                   double *slopes) {
  const SubsetNode *node = load_moments(search, moments, columns);
  const double *scaled = node_row(node, search->p);
  for (int j = 0; j < search->p; j++)
    slopes[j] = node->included.columns >> j & 1 ? scaled[j] * search->unit[j] : 0;
}
