// A gaussian fold from moments alone: the training rows' are the whole sample's less the fold's.
#ifndef SCADRISK_MODEL_FOLD_MOMENTS_H
#define SCADRISK_MODEL_FOLD_MOMENTS_H

#include "model/moments.h"

// Weighted sums over the held-out rows, in the whole sample's centred and scaled columns.
typedef struct {
  const MomentModel *whole;
  int rows;
  double weight, y, yy, *x, *xy, *xx;
  int *coordinate; // by column
  double *theta, *product;
} HeldMoments;

HeldMoments held_moments(Runtime *rt, const Design *design, const MomentModel *whole, int count,
                         const int *rows, const double *weight);

// NULL if the subtraction would lose too many digits.
Model *training_moments(Runtime *rt, const HeldMoments *held, const FitSettings *settings);

// The held-out rows' weighted sum of squared errors, under coefficients of the training model.
double held_squares(const HeldMoments *held, const Coefficients *coefficients);

#endif
