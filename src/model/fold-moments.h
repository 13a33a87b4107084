// A gaussian fold from moments alone: the training rows' are the whole sample's less the fold's.
#ifndef SCADRISK_MODEL_FOLD_MOMENTS_H
#define SCADRISK_MODEL_FOLD_MOMENTS_H

#include "model/moments.h"

// Weighted sums over the held-out rows, in the whole sample's centred and scaled columns.
typedef struct {
  const MomentModel *whole;
  int rows;
  double weight, y, yy, *x, *xy, *xx;
  double *theta, *product;
} HeldMoments;

HeldMoments held_moments(Runtime *rt, const Design *design, const MomentModel *whole, int count,
                         const int *rows, const double *weight);

// NULL if the subtraction would lose too many digits. Writes what turns the model's coordinates
// into the whole sample's to `rescale`, which is padded with zeros.
Model *training_moments(Runtime *rt, const HeldMoments *held, const FitSettings *settings,
                        double *rescale);

// The held-out rows' weighted sum of squared errors, at the training model's point.
double held_squares(const HeldMoments *held, const Model *training, const double *rescale);

#endif
