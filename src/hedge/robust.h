// A covariance for the hedge that does not trust the model's variance. Safe in worker threads.
//
// It starts from the sandwich, corrected so that it is unbiased where the model is right. Stein's
// identity fails on the side of too large a variance, so the jackknife of the intervals would not
// do, nor would a floor at the model's own. vignette("hedge") has the steps.
#ifndef SCADRISK_HEDGE_ROBUST_H
#define SCADRISK_HEDGE_ROBUST_H

#include "hedge/hedge.h"
#include "inference/covariance.h"

// `information` is the unpenalised fit's, factored and of full rank. `clusters` is NULL if each
// copy of a row is independent. The result has no slopes yet: they are to be per unit of each
// column's spread, and in multiples of `y_unit`.
FullModel robust_model(Runtime *rt, const Information *information, const Clusters *clusters,
                       double y_unit, const HedgeSettings *settings);

#endif
