// How many columns of pure noise a fit would select, after Breheny (2019).
//
// A column leaves zero when its score passes its threshold. That score sums, over the observations,
// weight * column * residual. If the column is noise, any residual could have met any of its
// values, so they are taken as drawn from all the residuals. Those that it did meet would not do:
// they are large just where a rare column is a signal. Nor would a normal tail, since the score of
// a rare column has few terms.
#ifndef SCADRISK_INFERENCE_NOISE_H
#define SCADRISK_INFERENCE_NOISE_H

#include "inference/covariance.h"
#include "inference/tail.h"

// Each array has an entry for each of the model's columns.
typedef struct {
  const Clusters *clusters; // or NULL
  const Atoms *terms;       // from noise_terms()
  // In units of the level, how far the score must rise or fall; infinite if a bound closes the way.
  const double *rise, *fall;
  // NULL, or how many other columns share each one's threshold. Only the chance beyond that of
  // normal scores is then counted: that this column alone makes up what the others lack on average.
  const double *others;
} Noise;

// Each column's values times the observations' weights, in the information's present coordinates.
Atoms *noise_terms(Runtime *rt, const Information *information);

// Adds to expected[0] and expected[1] the chances that each column's mean score at information->eta
// rises and falls past its threshold. The scores' variances go to `variances`, unless that is NULL.
void noise_selected(Runtime *rt, Information *information, const Noise *noise, double level,
                    double *expected, double *variances);

#endif
