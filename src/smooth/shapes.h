// The fit of a model with smooth terms, in which tuning also chooses the terms that curve.
#ifndef SCADRISK_SMOOTH_SHAPES_H
#define SCADRISK_SMOOTH_SHAPES_H

#include "tune/fit.h"

typedef struct {
  Fit fit;
  const int *excluded; // by column: the curves that the fit was denied; NULL if there was no choice
  double straight, curved; // the criteria with no curves and with all; NAN if unknown
} ShapedFit;

// This is fit_data(), unless the settings have curves to choose among.
ShapedFit fit_shapes(Runtime *rt, const Data *data, const FitSettings *settings, Detail detail);

#endif
