// What the solver's work costs, and how much of it was done.
//
// Every choice between two ways to the same point compares these costs. Their unit is a
// multiply-add on numbers that stream from the cache. `entries` is what a column has: see
// matrix_planned_cost().
#ifndef SCADRISK_SOLVER_WORK_H
#define SCADRISK_SOLVER_WORK_H

#include "runtime/ablation.h"
#include "runtime/runtime.h"

// Turning to a coordinate, or to a group; and evaluating a loss at one row.
static const double COST_OF_COORDINATE = 10, COST_OF_GROUP = 200, COST_OF_ROW = 40;

// A product of a square matrix with a vector, a sweep over it, or a rank-one update of it.
INLINE double cost_of_square(double size) {
  return size * (COST_OF_COORDINATE + size);
}

// From coefficients to the rows, and back to a gradient.
INLINE double cost_of_pass(double entries, double size) {
  return size * (COST_OF_COORDINATE + 2 * entries);
}

// Its tiles reuse what they load, so they run at twice the speed.
INLINE double cost_of_gram(double entries, double size) {
  return entries * size * size / 4;
}

INLINE double cost_of_factoring(double size) {
  return size * cost_of_square(size) / 6;
}

typedef enum {
  WORK_SWEEPS,
  WORK_NEWTON_STEPS,
  WORK_UPDATES,    // of the inverse or the kernel, a coordinate each
  WORK_FACTORINGS, // of a Hessian or a kernel
  WORK_HESSIANS,   // of the loss
  WORK_PASSES,     // evaluations of the loss and its gradient
  WORK_PRODUCTS,   // with columns outside the working set
  WORK_KINDS
} WorkKind;

typedef struct {
  double count[WORK_KINDS], cost;
} Work;

INLINE void work_note(Work *work, WorkKind kind, double count, double cost_of_each) {
  work->count[kind] += count;
  work->cost += count * cost_of_each;
}

// Adds `from` to `to`, and clears it.
INLINE void work_collect(Work *from, Work *to) {
  for (int kind = 0; kind < WORK_KINDS; kind++)
    to->count[kind] += from->count[kind];
  to->cost += from->cost;
  *from = (Work){0};
}

#endif
