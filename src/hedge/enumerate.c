// The sum over all sets, by a tree in which a child drops one more, later, term than its parent.
//
// Dropping a column is one step of Gaussian elimination on the later ones. The back substitution
// that gives u is linear, so it is done once for a whole subtree, on its sums. Most sets end in the
// last few terms, so a set costs about the same whatever the number of columns.
#include "hedge/sets.h"

// Weights are relative to exp(reference), which is raised before they can overflow.
static const double LOG_HEADROOM = 200;

typedef struct {
  const Droppable *pool;
  double *levels; // for each depth, V and then b, given the columns dropped so far
  double *sums;   // for each depth, the block of a SetSums over the subtree
  double reference;
} SetTree;

static double *level_at(const SetTree *tree, int depth) {
  const ptrdiff_t size = tree->pool->size;
  return tree->levels + depth * size * (size + 1);
}

static SetSums sums_at(const SetTree *tree, int depth) {
  return sums_in(tree->pool, tree->sums + depth * sums_length(tree->pool));
}

static double relative_weight(SetTree *tree, DropSet set) {
  const double log_weight = set_log_weight(tree->pool, set);
  if (log_weight > tree->reference + LOG_HEADROOM) {
    const double factor = exp(tree->reference - log_weight);
    for (ptrdiff_t i = 0; i < (tree->pool->terms + 1) * sums_length(tree->pool); i++)
      tree->sums[i] *= factor;
    tree->reference = log_weight;
  }
  return exp(log_weight - tree->reference);
}

// From the lower triangle `from` into `to`, which may be the same. Leaves in column j of `to` the
// multipliers, and in b_j the pivot's own u. Returns the rise in s.
INLINE double eliminate(ptrdiff_t size, int j, const double *from, double *to) {
  const double *pivot = from + j * size, *b = from + size * size;
  const double inverse = 1 / pivot[j], own = b[j] * inverse, rise = b[j] * own;
  for (ptrdiff_t k = j + 1; k < size; k++) {
    const double multiplier = pivot[k] * inverse;
    for (ptrdiff_t i = k; i < size; i++)
      to[i + k * size] = from[i + k * size] - multiplier * pivot[i];
    to[k + size * size] = b[k] - own * pivot[k];
    to[k + j * size] = multiplier;
  }
  to[j + size * size] = own;
  return rise;
}

INLINE void substitute(ptrdiff_t size, int j, const double *level, const SetSums *sums) {
  const double *multiplier = level + j * size, own = level[j + size * size];
  double pull = own * sums->measure[SET_PULL], drift = own * sums->measure[SET_DRIFT];
  for (ptrdiff_t k = j + 1; k < size; k++) {
    pull -= multiplier[k] * sums->pull[k];
    drift -= multiplier[k] * sums->drift[k];
  }
  sums->pull[j] = pull;
  sums->drift[j] = drift;
}

INLINE void move_sums(ptrdiff_t first, ptrdiff_t end, double *from, double *to) {
  for (ptrdiff_t i = first; i < end; i++) {
    to[i] += from[i];
    from[i] = 0;
  }
}

// Sums the sets that add terms from `first_term` on to `parent`.
static void sum_children(Runtime *rt, SetTree *tree, DropSet parent, int first_term) {
  const Droppable *pool = tree->pool;
  const int size = pool->size, depth = parent.terms;
  const SetSums above = sums_at(tree, depth), sums = sums_at(tree, depth + 1);
  double *level = level_at(tree, depth + 1);
  for (int term = first_term; term < pool->terms; term++) {
    const int first = pool->start[term], end = pool->start[term + 1];
    DropSet set = {depth + 1, parent.columns + end - first, parent.distance};
    for (int j = first; j < end; j++) {
      set.distance += eliminate(size, j, j == first ? level_at(tree, depth) : level, level);
      runtime_poll(rt, 100 + (double)(size - j) * (size - j));
    }
    if (set.columns >= FEWEST_DROPPED)
      add_measures(set, relative_weight(tree, set), sums.measure);
    if (end < size)
      sum_children(rt, tree, set, term + 1);
    for (int j = end - 1; j >= first; j--)
      substitute(size, j, level, &sums);
    sums_at(tree, 0).dropped[term] += sums.measure[SET_WEIGHT];
    move_sums(0, SET_MEASURES, sums.measure, above.measure);
    move_sums(first, size, sums.pull, above.pull);
    move_sums(first, size, sums.drift, above.drift);
  }
}

SetSums sum_all_sets(Runtime *rt, const Droppable *pool) {
  const ptrdiff_t size = pool->size, length = sums_length(pool), depths = pool->terms + 1;
  SetTree tree = {pool, RESERVE(rt, double, (depths * size * (size + 1))),
                  ALLOCATE(rt, double, (depths * length)), -INFINITY};
  vector_copy(size * size, pool->correlation, tree.levels);
  vector_copy(size, pool->t_values, tree.levels + size * size);
  sum_children(rt, &tree, (DropSet){0}, 0);
  const double total = tree.sums[SET_WEIGHT];
  for (ptrdiff_t i = 0; i < length; i++)
    tree.sums[i] /= total;
  return sums_at(&tree, 0);
}
