// Chooses D, the curvature that the quadratic lends to the penalties. With the rest held, d_j can
// rise to d_j + 1 / spread_jj before Q is singular. Giving each coordinate in turn a share of that
// is coordinate ascent on  sum of weight_j log d_j + log det Q.
#include "search/global-node.h"

static const double MARGIN = 1 + 1e-6; // keeps Q clear of singularity

// The rest affect only the size of the tree, never the bound's validity.
// A change in d_j below this share of its distance from 0 and from its limit is not worth an
// update.
static const double LEAST_CHANGE = 0.3;
// The first split's weights rise to 1 in steps, or the first coordinates would take all the room.
enum { FIRST_SWEEPS = 3 };
// The envelope is exact at 0, so a coordinate that sits there gains less from curvature.
static const double WEIGHT_AT_ZERO = 0.8, WEIGHT_ELSEWHERE = 2;

INLINE double most_diagonal(const GlobalSearch *search, const Node *node, int j) {
  return node->diagonal[j] + 1 / node->spread[(ptrdiff_t)j * search->width + j];
}

INLINE void set_diagonal(GlobalSearch *search, Node *node, int j, double d) {
  if (d != node->diagonal[j])
    inverse_shift(search, node->spread, j, node->diagonal[j] - d);
  node->diagonal[j] = d;
}

INLINE void take_share(GlobalSearch *search, Node *node, int j, double weight) {
  const double most = most_diagonal(search, node, j), old = node->diagonal[j];
  const double d = smaller(most * weight / (1 + weight), search->penalty.concavity);
  if (fabs(d - old) > LEAST_CHANGE * smaller(most - old, old) || d == search->penalty.concavity)
    set_diagonal(search, node, j, d);
}

// Raises d_j to the concavity wherever that is needed, if Q then stays positive definite.
INLINE bool make_convex(GlobalSearch *search, Node *node) {
  const double concavity = search->penalty.concavity, needed = concavity * MARGIN;
  for (int j = 0; j < search->size; j++)
    if (is_concave(search, node, j) && node->diagonal[j] < concavity &&
        most_diagonal(search, node, j) <= needed)
      return false;
  const ptrdiff_t width = search->width;
  double *trial = search->spare;
  vector_copy(width * search->size, node->spread, trial);
  for (int j = 0; j < search->size; j++) {
    if (!is_concave(search, node, j) || node->diagonal[j] == concavity)
      continue;
    if (node->diagonal[j] + 1 / trial[j * width + j] <= needed)
      return false;
    inverse_shift(search, trial, j, node->diagonal[j] - concavity);
  }
  vector_copy(width * search->size, trial, node->spread);
  for (int j = 0; j < search->size; j++)
    if (is_concave(search, node, j))
      node->diagonal[j] = concavity;
  return true;
}

INLINE void clear_split(const GlobalSearch *search, Node *node) {
  const ptrdiff_t width = search->width;
  for (int j = 0; j < search->size; j++) {
    vector_copy(width, search->inverse + j * search->stride, node->spread + j * width);
    node->diagonal[j] = 0;
  }
}

// The split for G alone with every coordinate penalised, which serves each lambda and response.
VECTORISED void split_start(GlobalSearch *search) {
  Node *node = search->start;
  clear_split(search, node);
  const double concavity = search->penalty.concavity;
  int j = 0;
  while (j < search->size && most_diagonal(search, node, j) > concavity * MARGIN)
    set_diagonal(search, node, j++, concavity);
  search->convex = j == search->size;
  search->split_concavity = concavity;
  if (search->convex)
    return;
  clear_split(search, node);
  for (int sweep = 1; sweep <= FIRST_SWEEPS; sweep++)
    for (j = 0; j < search->size; j++)
      take_share(search, node, j, (double)sweep / FIRST_SWEEPS);
}

VECTORISED void split_add_ridge(GlobalSearch *search, Node *node) {
  for (int j = 0; j < search->size; j++)
    if (search->ridge[j] > 0)
      inverse_shift(search, node->spread, j, search->ridge[j]);
}

// An envelope's loss goes as the square of its interval.
INLINE double base_weight(const GlobalSearch *search, const Node *node, int j) {
  const double concave_end = search->penalty.outer * search->level[j];
  const double width = smaller((node->high[j] - node->low[j]) / concave_end, 1);
  return (node->x[j] == 0 ? WEIGHT_AT_ZERO : WEIGHT_ELSEWHERE) * width * width;
}

// Takes curvature back from coordinates that no longer need it, and shares it out, most to those
// whose relaxation lost most.
VECTORISED void split_rebalance(GlobalSearch *search, Node *node) {
  double total = 0;
  int count = 0;
  for (int j = 0; j < search->size; j++) {
    if (is_concave(search, node, j)) {
      total += larger(search->loss[j], 0);
      count++;
    } else if (node->low[j] < node->high[j]) {
      set_diagonal(search, node, j, 0);
    } else if (node->spread[(ptrdiff_t)j * search->width + j] != 0) {
      inverse_shift(search, node->spread, j, INFINITY);
      node->diagonal[j] = 0;
    }
  }
  search_spend(search, (double)COST_REBALANCE * search->size);
  if (make_convex(search, node))
    return;
  const double gain = total > 0 ? count / total : 0;
  for (int j = 0; j < search->size; j++)
    if (is_concave(search, node, j))
      take_share(search, node, j, base_weight(search, node, j) + gain * larger(search->loss[j], 0));
}
