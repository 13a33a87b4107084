// Cross-validation, a fold per task. The folds follow the whole sample's path, so they too stop
// where it ends.
#ifndef SCADRISK_TUNE_CROSS_VALIDATE_H
#define SCADRISK_TUNE_CROSS_VALIDATE_H

#include "model/design.h"
#include "tune/path.h"

typedef struct Validation Validation;

// `arenas` are lasting ones, one for each fold.
Validation *validation_new(Runtime *rt, const Design *design, const Model *model, Runtime *arenas);

Follower *validation_follower(Validation *validation);

void validation_collect_work(Validation *validation, Work *total);

// What the folds predict for the parts that they hold out, in the order of Folds.
typedef struct {
  double *eta;   // a block for each linear predictor; NAN where there is no weight or no fit
  double *level; // by fold: its eta at the whole sample's means; NAN if it has no fit
} HeldOut;

// Under a baseline every level is 0, within each stratum.
HeldOut validation_report(Runtime *rt, const Validation *validation, int point);

// What each fold adds to the criterion at a point, which is the sum of `loss` over `weight`. A loss
// is a sum over its `mass`. Folds without a fit add nothing, and are not `used`.
typedef struct {
  int count, used;
  double *loss, *mass, weight;
  double shared; // the folds that each term of a loss depends on
} FoldLosses;
FoldLosses validation_losses(Runtime *rt, const Validation *validation, int point);
double fold_losses_error(const FoldLosses *losses);

#endif
