// Whether a likelihood has no maximum in the coefficients that the penalty no longer holds.
//
// A convex loss has none exactly when it never rises along some ray on which eta changes. Both
// answers have a certificate, which src/solver/README.md derives:
//   finite:    an exact Newton step moves every eta by less than 1;
//   separated: far out on a ray the loss is no higher, and by convexity it is then no higher
//              anywhere between. Newton's steps tend to such a ray.
#ifndef SCADRISK_MODEL_SEPARATION_H
#define SCADRISK_MODEL_SEPARATION_H

#include "model/working-set.h"

// A Newton step that moves some eta by this much proves nothing. Half of 1 allows for its error.
#define SLIDING_TRAVEL 0.5

// Looks along the last step and along the coefficients themselves. Leaves the point as it was.
Separation separation_test(Runtime *rt, WorkingSet *set, double previous_intercept);

// Whether so little of the loss is left that every row is fitted with certainty.
bool separation_complete(const WorkingSet *set, double loss);

#endif
