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

// Makes Fit's `held_out`, at the given point, and `fold_fitted`.
void validation_report(Runtime *rt, const Validation *validation, int point, double **held_out,
                       bool **fold_fitted);

#endif
