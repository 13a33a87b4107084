// What a fold predicts for a level that its training rows lack.
//
// Such a group's coefficients are not determined, and leaving columns out would give the level
// the prediction of whichever is the reference. Of all coefficients that fit the training rows
// alike, the fold takes those of least norm in the whole sample: the level then gets the mean.
#ifndef SCADRISK_TUNE_UNSEEN_H
#define SCADRISK_TUNE_UNSEEN_H

#include "model/design.h"
#include "model/model.h"

typedef struct Unseen Unseen;

// NULL if every group keeps its rank.
const Unseen *unseen_new(Runtime *rt, const Design *whole, const Design *training);

// The result is in store's arena.
Coefficients unseen_settle(Runtime *rt, Runtime *store, const Unseen *unseen,
                           const Coefficients *fitted);

#endif
