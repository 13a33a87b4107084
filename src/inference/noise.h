// How many columns of pure noise a fit would select, after Breheny (2019).
//
// A column leaves zero when its score passes its threshold. If it is independent of the response
// and of the other columns, that score is about normal, and its variance is the sum of the squares
// of its terms, one from each independent row or cluster.
#ifndef SCADRISK_INFERENCE_NOISE_H
#define SCADRISK_INFERENCE_NOISE_H

#include "inference/covariance.h"

// The sum over the model's columns of the chance that the mean score at information->eta passes
// level * threshold[k] in size, in the information's present coordinates. The score's
// variances are written to `variances`, unless that is NULL.
double noise_selected(Runtime *rt, Information *information, const Clusters *clusters, double level,
                      const double *threshold, double *variances);

#endif
