// The loss at the working set's point, and its quadratic expansion there.
#ifndef SCADRISK_MODEL_EXPANSION_H
#define SCADRISK_MODEL_EXPANSION_H

#include "model/working-set.h"

// A Newton step that moves some eta by this much proves nothing about separation. Half of 1 allows
// for its error.
#define SLIDING_TRAVEL 0.5

typedef struct {
  bool taken;
  double fall;      // of the objective
  double travel;    // the largest change of eta, among the rows that are not yet certain
  double overshoot; // how many times too long the step is
  double intercept; // before the step
} Step;

// Evaluating the loss at a row costs about as much as this many columns.
static const double LOSS_COLUMNS = 20;

// Counted as if dense, so that sparse and dense data take the same steps to the same minimum.
INLINE double pass_cost(const WorkingSet *set) {
  return (set->model.solver.size + LOSS_COLUMNS) * set->loss->n;
}

// How far the Hessian's centre of coordinate j lies from the design's, in the solver's units.
INLINE double center_shift(const WorkingSet *set, int j) {
  const int column = set->column[j];
  return (set->center[column] - set->model.center[column]) * set->model.unit[column];
}

// Sets eta, the loss, its score and its gradient at the current coefficients, and the travel of the
// step that led there unless that is NULL.
void expansion_evaluate(Runtime *rt, WorkingSet *set, Step *step);

// Takes the Hessian at the current point.
void expansion_renew(Runtime *rt, WorkingSet *set);

// Extends the Hessian to the coordinates from `known` on.
void expansion_extend(Runtime *rt, WorkingSet *set, int known);

// What a new Hessian costs, in the units of `stale_work`.
double expansion_price(const WorkingSet *set);

// Adds to that work, for a step that left this share of the violation.
void expansion_charge(WorkingSet *set, int steps, double progress);

// Makes the next Hessian stiffer, after a step ran away. False if that cannot help.
bool expansion_stiffen(WorkingSet *set);

// The sweeps over the rows that cost as much as a Gram matrix and Newton's steps would. INT_MAX if
// there is no such choice.
int expansion_patience(const WorkingSet *set);

#endif
