// One fold of a cross-validation: a model of its training rows, and the loss on the rest.
//
// The training rows are the same data with less weight, so X is not copied, and each fold centres
// and scales by its own rows.
#ifndef SCADRISK_TUNE_FOLD_H
#define SCADRISK_TUNE_FOLD_H

#include "loss/loss.h"
#include "model/fold-moments.h"
#include "tune/unseen.h"

// Parts of rows, as in Folds.
typedef struct {
  int count, *row;
  double *weight, *y; // the weights are shares of the whole sample's
} Parts;

typedef struct {
  const Design *whole;
  const Parts *held;
  Model *model; // NULL if the training rows have no fit
  const HeldMoments *sums;
  double *rescale; // see training_moments()
  Design design;   // these only if the model is not from moments
  Data data;
  const Unseen *unseen;
  Loss *loss;
  double *eta, *score;
} Fold;

// With the held-out `sums`, the model is had by subtraction if that is accurate. They may be NULL.
Fold *fold_open(Runtime *rt, const Design *whole, const HeldMoments *sums,
                const FitSettings *settings, const Parts *held);

// The held-out parts' share of the mean deviance or error rate, at the model's current point.
double fold_loss(Runtime *rt, const Fold *fold, const Point *point);

// Deals out the items in the order of `shuffle`, those with equal keys together, so that each of
// `count` folds gets its share of them. Items and folds count from 1. `key` may be NULL.
void deal_folds(Runtime *rt, int size, const int *shuffle, const double *key, int count, int *fold);

#endif
