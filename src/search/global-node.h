// The parts of the global search. With H = G + the ridge terms, a node is a box on which the
// objective is split as
//   a quadratic with Hessian Q = H - D, positive definite
//   + the sum of d_j theta_j^2 / 2 + p(|theta_j|),
// and each term of the sum is replaced by its convex envelope. Where d_j reaches the penalty's
// concavity, nothing is lost. README.md in this folder derives the bound.
#ifndef SCADRISK_SEARCH_GLOBAL_NODE_H
#define SCADRISK_SEARCH_GLOBAL_NODE_H

#include "linalg/inverse.h"
#include "search/global.h"

// All arrays are padded, and lie in one block that begins at `low`.
typedef struct Node {
  double *low, *high;
  double *paid;     // 1 where |theta_j| is known to be in the penalty's flat part, else 0
  double *diagonal; // D
  double *x;        // the relaxation's minimiser
  double *schur;    // H_jj given the paid coordinates; 0 for those
  double *bend;     // each relaxed penalty's curvature in `face`; INFINITY at a knot
  double *spread;   // Q^-1 on the coordinates that are not fixed, zero elsewhere
  double *face;     // (H + bend)^-1 on the coordinates that are not at a knot, zero elsewhere
  int paid_count;
  double bound;
  struct Node *child; // room for the next level of the tree
} Node;

// A relaxed penalty: the envelope less d t^2 / 2. It is quadratic between knots.
enum { MOST_PIECES = 6 };
typedef struct {
  int pieces;
  double knot[MOST_PIECES + 1];
  double slope[MOST_PIECES], bend[MOST_PIECES]; // the slope is at the piece's left end
  int place;                                    // 2 i at knot i, 2 i + 1 on piece i
} Envelope;

typedef struct {
  double from, to;
} Interval;

struct GlobalSearch {
  int size, width; // width = padded(size)
  const double *gram, *inverse;
  ptrdiff_t stride;
  double inflation;       // the sum of sqrt(G_jj inverse_jj)
  double split_concavity; // `start` holds the first D for this concavity; NAN if for none
  bool convex;            // that D is the concavity itself
  Node *start, *root;
  double *paid_factor; // a column of H's Cholesky factor per paid coordinate, as a stack
  double *spare;       // width x size
  Envelope *envelopes;
  double *gradient; // of the quadratic, at x
  double *slope;    // a subgradient of the relaxed penalties at x
  double *loss;     // each penalty at x less its relaxation
  double *score;    // for branching
  double *residual, *step, *rate, *floor, *ceiling, *column;

  // One call's problem and progress.
  Runtime *rt;
  const double *least_squares, *level, *ridge;
  Penalty penalty;
  double *best, best_value, tolerance;
  double lowest; // the least bound of the nodes left behind
  double nodes, work;
};

// The relaxation at x: its value, and the Q^-1 norm of its subgradient, 0 if solved exactly.
typedef struct {
  double value, error;
} Relaxed;

typedef enum {
  BOX_EMPTY,   // it holds no better minimiser
  BOX_FINAL,   // dividing it would not help
  BOX_SAME,    // little changed: divide it
  BOX_SMALLER, // bound it again
} BoxChange;

// global-envelope.c
// Where the envelope of d t^2 / 2 + p(t) on [from, to], from >= 0, is a straight line.
Interval envelope_bridge(const Penalty *penalty, double level, double d, double from, double to);
void envelope_build(const GlobalSearch *search, const Node *node, int j, Envelope *envelope);
double envelope_loss(const GlobalSearch *search, const Node *node, int j);

// global-relax.c
double quadratic_at(GlobalSearch *search, const double *x); // also sets the gradient
Relaxed relaxation_solve(GlobalSearch *search, Node *node);

// global-split.c
void split_start(GlobalSearch *search);
void split_add_ridge(GlobalSearch *search, Node *node);
void split_rebalance(GlobalSearch *search, Node *node);

// global-box.c
bool box_trim(GlobalSearch *search, Node *node); // false if the box is empty
BoxChange box_reduce(GlobalSearch *search, Node *node, Relaxed relaxed);

// The budget counts work, not time, so that a search ends at the same node on every machine. These
// costs were timed in multiplications: of a column's set-up, and of one coordinate in each routine.
enum {
  COST_COLUMN = 16,
  COST_CORNER = 20,
  COST_CONDITION = 50,
  COST_REBALANCE = 100,
  COST_MEASURE = 200,
  COST_REDUCE = 600
};
static const double BUDGET_PER_MULTIPLICATION = 0.35; // makes a budget of 4e9 about a second

INLINE void search_spend(GlobalSearch *search, double work) {
  search->work -= BUDGET_PER_MULTIPLICATION * work;
  runtime_poll(search->rt, work);
}

// One pass over a matrix: a product, or a rank-one update.
INLINE void spend_on_matrix(GlobalSearch *search) {
  search_spend(search, (double)search->size * (search->width + COST_COLUMN));
}

INLINE double hessian_diagonal(const GlobalSearch *search, int j) {
  return search->gram[j * search->stride + j] + search->ridge[j];
}

// Whether the box meets the concave part of coordinate j's penalty.
INLINE bool is_concave(const GlobalSearch *search, const Node *node, int j) {
  const double nearest = larger(larger(node->low[j], -node->high[j]), 0);
  const double farthest = larger(-node->low[j], node->high[j]);
  // Assigned, so that the knots are rounded as the ends of a box that was cut at them are.
  const double inner = search->penalty.inner * search->level[j];
  const double outer = search->penalty.outer * search->level[j];
  return node->paid[j] == 0 && nearest < farthest && farthest > inner && nearest < outer;
}

// Updates an inverse for `change` added to entry (j, j); INFINITY removes coordinate j.
INLINE void inverse_shift(GlobalSearch *search, double *inverse, int j, double change) {
  inverse_add_to_diagonal(search->size, inverse, search->width, j, change, search->column);
  spend_on_matrix(search);
}

#endif
