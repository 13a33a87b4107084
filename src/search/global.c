// The tree of the global search, walked depth first. global-node.h describes a node.
#include "search/global-node.h"

#include <float.h>

enum { NODE_VECTORS = 7 };

// Three digits beyond what the solver's tolerance can show, and still above ordinary rounding.
static const double RELATIVE_GAP = 1e-9;

// A point must gain this share of the tolerance to replace the best, so rounding never does.
static const double LEAST_IMPROVEMENT = 0.1;

static const double MOST_INFLATION = 3e6; // beyond it, rounding leaves no digits of G's inverse
static const double ROOT_MARGIN = 1.005;  // for that rounding, in the first box

// The tree's depth is limited by the stack of a worker thread, and by memory.
enum { MOST_DEPTH = 2000 };
static const double MOST_TREE_BYTES = 5e8;

static ptrdiff_t node_length(const GlobalSearch *search) {
  return (NODE_VECTORS + 2 * (ptrdiff_t)search->size) * search->width;
}

static Node *node_new(Runtime *rt, const GlobalSearch *search) {
  Node *node = ALLOCATE(rt, Node, 1);
  double *next = RESERVE(rt, double, node_length(search));
  double **vectors[NODE_VECTORS] = {&node->low, &node->high,  &node->paid, &node->diagonal,
                                    &node->x,   &node->schur, &node->bend};
  for (int i = 0; i < NODE_VECTORS; i++, next += search->width)
    *vectors[i] = next;
  node->spread = next;
  node->face = next + (ptrdiff_t)search->size * search->width;
  return node;
}

static void node_copy(GlobalSearch *search, const Node *from, Node *to) {
  vector_copy(node_length(search), from->low, to->low);
  to->paid_count = from->paid_count;
  to->bound = from->bound;
  search_spend(search, 2.0 * node_length(search));
}

GlobalSearch *global_new(Runtime *rt, int size) {
  GlobalSearch *search = ALLOCATE(rt, GlobalSearch, 1);
  const int width = padded(size);
  *search = (GlobalSearch){.size = size, .width = width};
  double **vectors[] = {&search->gradient, &search->slope, &search->loss, &search->score,
                        &search->residual, &search->step,  &search->rate, &search->floor,
                        &search->ceiling,  &search->column};
  for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
    *vectors[i] = ALLOCATE(rt, double, width);
  search->paid_factor = RESERVE(rt, double, (ptrdiff_t)size *width);
  search->spare = RESERVE(rt, double, (ptrdiff_t)size *width);
  search->envelopes = RESERVE(rt, Envelope, size);
  search->start = node_new(rt, search);
  search->root = node_new(rt, search);
  vector_zero(node_length(search), search->start->low);
  for (int j = 0; j < width; j++)
    search->start->bend[j] = INFINITY;
  return search;
}

void global_set_gram(GlobalSearch *search, const double *gram, const double *inverse,
                     ptrdiff_t stride) {
  search->gram = gram;
  search->inverse = inverse;
  search->stride = stride;
  search->split_concavity = NAN;
  search->inflation = 0;
  for (int j = 0; j < search->size; j++)
    search->inflation += sqrt(gram[j * stride + j] * inverse[j * stride + j]);
}

// The gap that counts as closed: RELATIVE_GAP, and the rounding in the objective and its gradient.
static void set_best_value(GlobalSearch *search, double value) {
  double offset = 0, size = 0;
  for (int j = 0; j < search->size; j++) {
    const double scale = sqrt(search->gram[j * search->stride + j]);
    offset += scale * fabs(search->best[j] - search->least_squares[j]);
    size += scale * fabs(search->least_squares[j]);
  }
  const double noise = 4 * DBL_EPSILON * size * search->inflation;
  search->best_value = value;
  search->tolerance = RELATIVE_GAP * value + 4 * DBL_EPSILON * offset * offset + noise * noise;
}

static void offer(GlobalSearch *search, const Node *node, Relaxed relaxed) {
  const double value = relaxed.value + vector_sum(search->size, search->loss);
  if (value < search->best_value - LEAST_IMPROVEMENT * search->tolerance) {
    vector_copy(search->size, node->x, search->best);
    set_best_value(search, value);
  }
}

static bool is_closed(const GlobalSearch *search, const Node *node) {
  return node->bound >= search->best_value - search->tolerance;
}

// Bounds a node and shrinks its box.
static BoxChange tighten(GlobalSearch *search, Node *node) {
  if (!search->convex) {
    if (!box_trim(search, node))
      return BOX_EMPTY;
    split_rebalance(search, node);
  }
  const Relaxed relaxed = relaxation_solve(search, node);
  offer(search, node, relaxed);
  node->bound = larger(relaxed.value - 0.5 * relaxed.error * relaxed.error, node->bound);
  if (search->convex || is_closed(search, node) || !isfinite(relaxed.value + relaxed.error))
    return BOX_FINAL;
  return box_reduce(search, node, relaxed);
}

// -1 if every relaxed penalty is exact at x.
static int branching_coordinate(const GlobalSearch *search, const Node *node) {
  int chosen = -1;
  for (int j = 0; j < search->size; j++)
    if (search->score[j] > 0 && is_concave(search, node, j) &&
        node->diagonal[j] < search->penalty.concavity &&
        (chosen < 0 || search->score[j] > search->score[chosen]))
      chosen = j;
  return chosen;
}

// Divides a node between itself and `first`, which gets the more promising part. The first cut
// is between small and paid, whatever the sign; the next where the linear part ends; later
// ones halfway between x and the middle, so that both parts shrink.
static void branch(const GlobalSearch *search, int j, Node *node, Node *first) {
  const double inner = search->penalty.inner * search->level[j];
  const double outer = search->penalty.outer * search->level[j];
  const double low = node->low[j], high = node->high[j], x = node->x[j];
  if (larger(-low, high) > outer) {
    Node *paid = fabs(x) > 0.5 * (inner + outer) ? first : node;
    Node *small = paid == first ? node : first;
    paid->paid[j] = 1;
    paid->low[j] = low > -outer ? outer : low;
    paid->high[j] = high < outer ? -outer : high;
    small->low[j] = larger(low, -outer);
    small->high[j] = smaller(high, outer);
    return;
  }
  const double sign = high > inner && (x > 0 || low >= -inner) ? 1 : -1;
  const double near = larger(sign > 0 ? low : -high, 0), far = sign > 0 ? high : -low;
  const double inside = smaller(larger(sign * x, near), far);
  const double cut = sign * (near < inner ? inner : 0.25 * (near + far) + 0.5 * inside);
  (x < cut ? first : node)->high[j] = cut;
  (x < cut ? node : first)->low[j] = cut;
}

// With no work left, the root is still bounded once: that gives a gap, and often a proof.
static bool may_continue(const GlobalSearch *search, const Node *node) {
  return search->nodes >= 1 && (search->work > 0 || node->bound == -INFINITY);
}

static void explore(GlobalSearch *search, Node *node, int levels_left) {
  while (!is_closed(search, node) && may_continue(search, node)) {
    search->nodes--;
    const BoxChange change = tighten(search, node);
    if (change == BOX_EMPTY)
      return;
    if (change == BOX_SMALLER || is_closed(search, node))
      continue;
    const int j = change == BOX_FINAL ? -1 : branching_coordinate(search, node);
    if (j < 0 || levels_left == 0)
      break;
    if (!node->child)
      node->child = node_new(search->rt, search);
    node_copy(search, node, node->child);
    branch(search, j, node, node->child);
    explore(search, node->child, levels_left - 1);
  }
  search->lowest = smaller(search->lowest, node->bound);
}

// The first box holds the ellipsoid in which the quadratic alone stays below the best value.
static void set_root(GlobalSearch *search) {
  Node *root = search->root;
  if (search->split_concavity != search->penalty.concavity)
    split_start(search);
  node_copy(search, search->start, root);
  root->child = NULL;
  root->bound = -INFINITY;
  for (int j = 0; j < search->size; j++) {
    const double variance = search->inverse[j * search->stride + j];
    const double reach =
        sqrt(2 * ROOT_MARGIN * (search->best_value + search->tolerance)) * sqrt(variance);
    root->low[j] = search->least_squares[j] - reach;
    root->high[j] = search->least_squares[j] + reach;
    root->paid[j] = search->level[j] == 0;
    root->x[j] = search->best[j];
    root->schur[j] = hessian_diagonal(search, j);
    search->loss[j] = 0;
  }
  if (!search->convex)
    split_add_ridge(search, root);
}

Proof global_minimise(Runtime *rt, GlobalSearch *search, const double *least_squares,
                      const Shrinkage *shrinkage, SearchBudget *budget, double *theta) {
  search->rt = rt;
  search->least_squares = least_squares;
  search->level = shrinkage->level;
  search->ridge = shrinkage->ridge;
  search->penalty = shrinkage->penalty;
  search->best = theta;
  search->nodes = budget->nodes;
  search->work = budget->work;
  double value = quadratic_at(search, theta);
  for (int j = 0; j < search->size; j++)
    value += penalty_value(&search->penalty, search->level[j], fabs(theta[j]));
  set_best_value(search, value);

  search->lowest = 0;
  if (value > search->tolerance && search->inflation < MOST_INFLATION) {
    const ArenaMark mark = arena_mark(rt);
    const double levels = MOST_TREE_BYTES / sizeof(double) / node_length(search);
    set_root(search);
    search->lowest = INFINITY;
    explore(search, search->root, (int)smaller(levels, MOST_DEPTH));
    arena_release(rt, mark);
  }
  budget->work = search->work;
  const double gap = larger(search->best_value - larger(search->lowest, 0), 0);
  return (Proof){.certified = gap <= 2 * search->tolerance, .gap = gap};
}
