// Which model a design gets.
#ifndef SCADRISK_TUNE_CHOICE_H
#define SCADRISK_TUNE_CHOICE_H

#include "model/design.h"
#include "model/model.h"

typedef enum {
  FIT_OK,
  FIT_NONFINITE_X,    // see bad_column
  FIT_NO_RESIDUAL_DF, // the grid, LQA or a least-squares start needs n > rank
  FIT_NOT_FULL_RANK,  // SOLVER_GLOBAL, SOLVER_LQA
  FIT_NO_CANDIDATE,   // the path is filled, but no point of it may be chosen
  FIT_TOO_LARGE,      // for least squares
} FitStatus;

bool settings_need_least_squares(const FitSettings *settings);

// The quickest model that the settings allow, or NULL and the reason.
Model *model_of_design(Runtime *rt, const Design *design, FitStatus *status);

#endif
