#include "solver/coupled.h"

#include "matrix/stacked.h"
#include "runtime/order.h"

Coupled *coupled_new(Runtime *rt, const Columns *columns, const int *index, int blocks,
                     Weighting hessian, Coupling couple) {
  const Matrix by_block = dense_matrix(columns->x.n / blocks, blocks, NULL);
  Coupled *coupled = RESERVE(rt, Coupled, 1);
  *coupled = (Coupled){
      .columns = columns, .index = index, .hessian = hessian, .couple = couple, .loaded = -1};
  coupled->blocks = columns_unscaled(rt, &by_block, ALLOCATE(rt, double, blocks));
  coupled->order = identity_order(rt, blocks);
  coupled->column = RESERVE(rt, double, by_block.n);
  coupled->by_block = RESERVE(rt, double, blocks);
  return coupled;
}

// A group of one coordinate is one column in one block.
typedef struct {
  int columns, first_block, blocks;
} Spread;

INLINE Spread spread_of(const Coupled *coupled, const Group *group) {
  return group->metric
             ? (Spread){group->metric->size, 0, group->metric->copies}
             : (Spread){1, stacked_block(&coupled->columns->x, coupled->index[group->first]), 1};
}

// A step needs its column twice in a row.
INLINE const double *column_of(Coupled *coupled, int j) {
  if (coupled->loaded != coupled->index[j])
    stacked_load_block(coupled->columns, coupled->loaded = coupled->index[j], coupled->column);
  return coupled->column;
}

void coupled_dots(Coupled *coupled, const Group *group, const double *r, double *out) {
  const Spread spread = spread_of(coupled, group);
  coupled->blocks.x.values = r;
  for (int j = 0; j < spread.columns; j++) {
    columns_dots(&coupled->blocks, spread.blocks, coupled->order + spread.first_block,
                 column_of(coupled, group->first + j), coupled->by_block);
    for (int k = 0; k < spread.blocks; k++)
      out[j + k * spread.columns] = coupled->by_block[k];
  }
}

void coupled_add(Coupled *coupled, const Group *group, const double *change, double *r) {
  const Spread spread = spread_of(coupled, group);
  const int blocks = coupled->blocks.x.p;
  for (int j = 0; j < spread.columns; j++) {
    for (int k = 0, own = -spread.first_block; k < blocks; k++, own++)
      coupled->by_block[k] = own >= 0 && own < spread.blocks ? change[j + own * spread.columns] : 0;
    if (!vector_is_zero(blocks, coupled->by_block))
      coupled->couple(coupled->hessian.context, column_of(coupled, group->first + j),
                      coupled->by_block, r);
  }
}
