// A sweep back through time. Controls join a set and leave it, and each case is compared with it.
#include "tune/concordance.h"

#include "runtime/order.h"
#include "runtime/vector.h"

#include <stdlib.h>

// In their order at one time. A row that is censored then outlasts the events.
typedef enum { LEAVE, JOIN_BEFORE, COMPARE, JOIN_AFTER } Move;

typedef struct {
  double time, weight;
  int stratum, part;
  Move move;
} Turn;

struct Pairing {
  int count;
  ptrdiff_t turn_count;
  Turn *turns;
};

static int compare_turns(const void *left, const void *right) {
  const Turn *a = left, *b = right;
  if (a->stratum != b->stratum)
    return a->stratum < b->stratum ? -1 : 1;
  if (a->time != b->time)
    return a->time > b->time ? -1 : 1;
  return a->move != b->move ? (int)a->move - (int)b->move : a->part - b->part;
}

Pairing *pairing_new(Runtime *rt, const Data *data, int count, const int *row, const double *weight,
                     const double *y) {
  Pairing *pairing = RESERVE(rt, Pairing, 1);
  Turn *turn = RESERVE(rt, Turn, 3 * (ptrdiff_t)count);
  *pairing = (Pairing){.count = count, .turns = turn};
  for (int k = 0; k < count; k++) {
    const int i = row[k], stratum = data->strata ? data->strata[i] : 0;
    const double time = data->event ? y[k] : 0, share = data->event ? data->event[i] : y[k];
    const double control = weight[k] * (data->event ? 1 : 1 - share);
    if (share > 0)
      *turn++ = (Turn){time, weight[k] * share, stratum, k, COMPARE};
    if (control > 0) {
      *turn++ = (Turn){time, control, stratum, k, data->event && share ? JOIN_AFTER : JOIN_BEFORE};
      *turn++ = (Turn){data->entry ? data->entry[i] : -INFINITY, -control, stratum, k, LEAVE};
    }
  }
  pairing->turn_count = turn - pairing->turns;
  qsort(pairing->turns, (size_t)pairing->turn_count, sizeof(Turn), compare_turns);
  return pairing;
}

// Ranks start at 1, and equal predictions share one. A NAN gets 0.
static int *rank_predictions(Runtime *rt, int count, const double *eta) {
  int *rank = ALLOCATE(rt, int, count), *order = RESERVE(rt, int, count), known = 0;
  for (int k = 0; k < count; k++)
    if (!isnan(eta[k]))
      order[known++] = k;
  order_by(rt, known, eta, order);
  for (int k = 0, current = 0; k < known; k++)
    rank[order[k]] = current += k == 0 || eta[order[k]] != eta[order[k - 1]];
  return rank;
}

// A Fenwick tree of weights by rank.
typedef struct {
  int size;
  double *sums, total;
} Tree;

static void tree_add(Tree *tree, int rank, double weight) {
  tree->total += weight;
  for (ptrdiff_t at = rank; at <= tree->size; at += at & -at)
    tree->sums[at] += weight;
}

// With half of the weight at the rank itself.
static double tree_below(const Tree *tree, int rank) {
  double sum = 0;
  for (int last = rank - 1; last <= rank; last++)
    for (int at = last; at > 0; at -= at & -at)
      sum += tree->sums[at];
  return sum / 2;
}

// A control's pairs are the cases that were compared between its joining and its leaving.
void pairing_count(Runtime *rt, const Pairing *pairing, const double *eta, double *discordant,
                   double *all) {
  const int count = pairing->count;
  const ArenaMark mark = arena_mark(rt);
  const int *rank = rank_predictions(rt, count, eta);
  Tree cases = {count, ALLOCATE(rt, double, count + 1), 0};
  Tree controls = {count, ALLOCATE(rt, double, count + 1), 0};
  vector_zero(count, discordant);
  vector_zero(count, all);
  for (const Turn *turn = pairing->turns; turn < pairing->turns + pairing->turn_count; turn++) {
    const int k = turn->part;
    if (rank[k] == 0)
      continue;
    if (turn->move == COMPARE) {
      discordant[k] += turn->weight * (controls.total - tree_below(&controls, rank[k]));
      all[k] += turn->weight * controls.total;
    } else {
      discordant[k] -= turn->weight * tree_below(&cases, rank[k]);
      all[k] -= turn->weight * cases.total;
    }
    tree_add(turn->move == COMPARE ? &cases : &controls, rank[k], turn->weight);
  }
  arena_release(rt, mark);
  runtime_poll(rt, 300.0 * count);
}
