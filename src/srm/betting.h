// Bounds on a mean, by betting against each candidate value of it. vignette("srm") has the
// proof.
#ifndef SCADRISK_SRM_BETTING_H
#define SCADRISK_SRM_BETTING_H

#include "runtime/runtime.h"

// Independent units from one population. The mean is E(stake * z) / E(stake).
typedef struct {
  int n;
  const double *z, *stake; // from 0 to 1
} Units;

// The least m at which the final wealth from bets on stake * (m - z), averaged over random orders
// of the units, is 1 / (1 - level) times the first; 1 if there is none.
double betting_bound(Runtime *rt, const Units *units, double level, int seed);

// A distance from the units' own mean within which the population's lies, on either side, except
// with probability `miss`.
double betting_penalty(Runtime *rt, const Units *units, double miss, int seed);

#endif
