// The model for any loss and any shape of data. The solver sees only a working set of columns,
// which grows by those that violate the KKT conditions, and the loss's quadratic expansion there.
#ifndef SCADRISK_MODEL_WORKING_SET_H
#define SCADRISK_MODEL_WORKING_SET_H

#include "loss/loss.h"
#include "model/model.h"
#include "model/screen.h"
#include "solver/anderson.h"

typedef enum {
  SEPARATION_NONE,
  SEPARATION_PARTIAL,  // some rows are fitted with certainty, and the others keep their meaning
  SEPARATION_COMPLETE, // all are
} Separation;

typedef struct {
  Model model;
  const Design *design;
  Loss *loss;
  const double *offset;
  Screen screen;
  int *column, *order, *leaders;
  Separation separation, null_separation;
  double null_loss, null_intercept, deviance_scale;

  // The current point, which also includes the model's intercept and the solver's theta.
  // `gradient` is the loss's, padded.
  double *eta, *score, value, *gradient, score_sum;

  // The expansion. Its Hessian is held from an earlier point for as long as that is cheaper than
  // a new one. Centring the columns by its weights profiles the intercept out.
  int gram_limit;
  double *gram, *curvature, *center;
  Columns centred;
  double most_curvature; // of any row, over its weight
  double curvature_floor;
  bool hessian_current;
  double stale_work;
  Anderson anderson;
  double *previous_theta, *previous_eta, *tangent;

  // What the last fits foretell of the next. A lambda of 0 means that there was no such fit.
  double lambda;
  int sweeps_used;
  bool surprised; // a scan found more columns for it
  struct {
    double lambda, intercept, *theta;
  } earlier; // the one before
} WorkingSet;

Model *working_set_model(Runtime *rt, const Design *design);

// Goes back to the null model, with no members but stacked intercepts.
void members_clear(Runtime *rt, WorkingSet *set);

// Admits the groups of the first `count` columns in `leaders`, by increasing key[column].
void members_admit_leaders(Runtime *rt, WorkingSet *set, int count, const double *key);

// Admits, as they come, the kept columns that are not yet in and that `wanted` marks.
void members_admit_singly(Runtime *rt, WorkingSet *set, const bool *wanted);

// Admits the freshly scanned columns that lambda would not hold at zero. False if there are none.
bool members_admit_above(Runtime *rt, WorkingSet *set, double lambda);

// Before a fit: dismisses the members that it is unlikely to need, and admits likely ones.
void members_review(Runtime *rt, WorkingSet *set, double lambda);

// The least lambda that holds every freshly scanned column at zero.
double members_entry_lambda(const WorkingSet *set);

// Evaluates the loss and its gradient at the current coefficients.
void expansion_evaluate(Runtime *rt, WorkingSet *set);

// Takes the Hessian at the current point.
void expansion_renew(Runtime *rt, WorkingSet *set);

// Extends the Hessian to the coordinates from `known` on.
void expansion_extend(Runtime *rt, WorkingSet *set, int known);

// Makes this move if it lowers the objective.
void expansion_go_on(Runtime *rt, WorkingSet *set, const double *change, double intercept_change);

// Safeguarded Newton steps to a stationary point of the working set, or to a violation that is
// under `enough`.
PointStatus expansion_minimise(Runtime *rt, WorkingSet *set, double enough, int *sweeps);

#endif
