// The whole fitting procedure, repeated on parts of a sample. Each refit is a task.
#ifndef SCADRISK_VALIDATE_REFIT_H
#define SCADRISK_VALIDATE_REFIT_H

#include "tune/fit.h"

typedef enum { REFIT_OK, REFIT_UNCONVERGED, REFIT_SEPARATED, REFIT_FAILED } RefitOutcome;

typedef struct {
  Data data; // the whole sample's rows, with no weight on those that are held out
  FitSettings settings;

  RefitOutcome outcome;
  FitStatus status; // FIT_OK in a failed refit means that its arithmetic failed
  double lambda;
  double *coefficients; // given as zeros: p slopes and then the intercept, for each predictor
} Refit;

// `pilot` has the settings of the fits that find a robust loss its scale, or is NULL.
void refit_all(Runtime *rt, const Data *whole, const FitSettings *pilot, int count, Refit *refits);

#endif
