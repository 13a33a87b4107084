// Whether a likelihood has no maximum in the coefficients that the penalty no longer holds.
//
// A convex loss has none exactly when it never rises along some ray on which eta changes. Both
// answers have a certificate, which src/solver/README.md derives:
//   finite:    an exact Newton step moves every eta by less than 1;
//   separated: far out on a ray the loss is no higher, and by convexity it is then no higher
//              anywhere between. Newton's steps tend to such a ray.
#ifndef SCADRISK_MODEL_SEPARATION_H
#define SCADRISK_MODEL_SEPARATION_H

#include "model/expansion.h"

// Under separation the gradient vanishes while some coefficients run off to infinity, so a point
// that is stationary within the tolerance may be in mid-slide.
typedef struct {
  bool suspect;    // only an exact Newton step can tell
  int long_steps;  // in a row
  int idle_slides; // steps that went far and gained nothing, since the last gain
} Watch;

// What a step that was taken shows. Leaves the point as it was.
Separation separation_watch(Runtime *rt, WorkingSet *set, Watch *watch, const Step *step,
                            bool stationary);

// Whether so little of the loss is left that every row is fitted with certainty.
bool separation_complete(const WorkingSet *set, double loss);

#endif
