// The loss at the working set's point, and its quadratic expansion there.
#ifndef SCADRISK_MODEL_EXPANSION_H
#define SCADRISK_MODEL_EXPANSION_H

#include "model/working-set.h"

// A Newton step that moves some eta by this much proves nothing about separation. Half of 1 allows
// for its error.
#define SLIDING_TRAVEL 0.5

typedef struct {
  bool taken;
  double fall;                 // of the objective
  double travel;               // the largest change of eta, among the rows that are not yet certain
  double overshoot;            // how many times too long the step is
  double intercept, score_sum; // before the step
} Step;

// A loss that joins its rows costs this many times as much to evaluate.
enum { JOINED_ROWS = 4 };

// Of expansion_evaluate().
INLINE double expansion_pass_cost(const WorkingSet *set) {
  return cost_of_pass(matrix_planned_cost(&set->design->columns.x), set->model.solver.size) +
         COST_OF_ROW * set->loss->n * (loss_joins_rows(set->loss) ? JOINED_ROWS : 1);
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

// Corrects a Gram matrix by how the gradient changed over this step, which began at `violation`.
void expansion_learn(Runtime *rt, WorkingSet *set, const Step *step, double violation);

// Whether a stale Hessian should be renewed.
bool expansion_is_due(const WorkingSet *set);

// Charges a stale Hessian for a step of this cost, which left the share `progress` of the
// violation, and `left` times the tolerance.
void expansion_charge(WorkingSet *set, int steps, double cost, double progress, double left);

// Makes the next Hessian stiffer, after a step ran away. False if that cannot help.
bool expansion_stiffen(WorkingSet *set);

// The sweeps over the rows that cost as much as a Gram matrix and Newton's steps would. INT_MAX if
// there is no such choice.
int expansion_most_sweeps(const WorkingSet *set);

#endif
