// The lasso at a penalty that the noise sets, for any loss with one linear predictor. Column j has
// the level `threshold` * s_j, where s_j is the standard deviation of its score once the free
// columns are partialled out. Levels and fit are found in turn until the selection repeats.
#ifndef SCADRISK_INFERENCE_PLUG_IN_H
#define SCADRISK_INFERENCE_PLUG_IN_H

#include "inference/covariance.h"

typedef enum { ROLE_ABSENT, ROLE_CANDIDATE, ROLE_FREE, ROLE_SELECTED } Role;

// What all the selections on one data set share.
typedef struct {
  Columns columns; // of unit spread under the rows' weights
  bool intercept;
  const double *copies;     // by row
  double count;             // their sum
  const Clusters *clusters; // NULL if the rows are independent
  const double *own_spread; // by column: what the free columns leave of it
  int room;                 // a selection stops once it has this many columns
} PlugIn;

typedef struct {
  Loss *loss, *twin; // two of the same
  double threshold;
  bool quadratic;
  const double *offset; // or NULL
  const double *within; // as in a Submodel
} Outcome;

// `role` has a Role for each column. Candidates that are selected become ROLE_SELECTED.
void plug_in_select(Runtime *rt, const PlugIn *shared, const Outcome *outcome, char *role);

// Writes `own_spread`, for a quadratic outcome.
void plug_in_spreads(Runtime *rt, const PlugIn *shared, const Outcome *outcome, const char *role,
                     double *own_spread);

#endif
