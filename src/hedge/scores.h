// Sums over the independent units of a fit, where its information is the identity. A unit is a
// cluster or one copy of a row. It has the score u and the information H, and if the model is right
// u has the covariance C = H - H^2, times the dispersion.
#ifndef SCADRISK_HEDGE_SCORES_H
#define SCADRISK_HEDGE_SCORES_H

#include "inference/covariance.h"

typedef struct {
  RowBlock meat;   // of u u'
  RowBlock fitted; // of H^2, which is what the fit takes from the meat
  // Over the slopes alone:
  double trace, squared_trace, square; // of tr C, (tr C)^2 and tr C^2
} ScoreSums;

// Scores are in multiples of `y_unit`, so that no square overflows.
ScoreSums sum_scores(Runtime *rt, const Information *information, const Clusters *clusters,
                     double y_unit);

#endif
