#include "runtime/order.h"

#include <stdlib.h>

typedef struct {
  double key;
  int place, index;
} Keyed;

static int compare_keyed(const void *left, const void *right) {
  const Keyed *a = left, *b = right;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->place - b->place;
}

// Up to this many, insertion is quicker than qsort(), and small fits sort millions of such lists.
enum { SHORT_LIST = 24 };

void order_by(Runtime *rt, int count, const double *key, int *index) {
  if (count <= SHORT_LIST) {
    for (int k = 1, place; k < count; k++) {
      const int moving = index[k];
      for (place = k; place > 0 && key[index[place - 1]] > key[moving]; place--)
        index[place] = index[place - 1];
      index[place] = moving;
    }
    return;
  }
  const ArenaMark mark = arena_mark(rt);
  Keyed *keyed = RESERVE(rt, Keyed, count);
  for (int k = 0; k < count; k++)
    keyed[k] = (Keyed){key[index[k]], k, index[k]};
  qsort(keyed, (size_t)count, sizeof(Keyed), compare_keyed);
  for (int k = 0; k < count; k++)
    index[k] = keyed[k].index;
  arena_release(rt, mark);
  runtime_poll(rt, 100.0 * count);
}

int *identity_order(Runtime *rt, int count) {
  int *order = RESERVE(rt, int, count);
  for (int k = 0; k < count; k++)
    order[k] = k;
  return order;
}
