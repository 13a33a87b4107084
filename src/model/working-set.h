// The model for any loss and any shape of data. The solver sees only a working set of columns,
// which grows by those that violate the KKT conditions, and the loss's quadratic expansion there.
#ifndef SCADRISK_MODEL_WORKING_SET_H
#define SCADRISK_MODEL_WORKING_SET_H

#include "loss/loss.h"
#include "model/model.h"
#include "model/screen.h"
#include "solver/secant.h"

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
  double null_loss, null_intercept;

  // The current point, which also includes the model's intercept and the solver's theta.
  // `gradient` is the loss's, padded.
  double *eta, *score, value, *gradient, score_sum, eta_rounding;

  // The expansion. Its Hessian is held from an earlier point for as long as that is cheaper than
  // a new one. Centring the columns by its weights profiles the intercept out.
  int gram_limit, gram_room; // see design_gram_limit()
  double *gram, *curvature, curvature_sum, *center;
  Secants secants;
  Columns centred;
  double most_curvature; // of any row, over its weight
  double curvature_floor;
  bool hessian_current, hessian_due;
  double stale_work;
  double *previous_theta, *previous_gradient, *previous_eta, *tangent;

  // What the last fits foretell of the next. A lambda of 0 means that there was no such fit.
  double lambda;
  int sweeps_used;
  struct {
    double lambda, intercept, *theta;
  } earlier; // the one before
} WorkingSet;

Model *working_set_model(Runtime *rt, const Design *design);

#endif
