// The scale that gives a robust loss its corner, from the residuals of a few pilot fits.
#ifndef SCADRISK_TUNE_PILOT_H
#define SCADRISK_TUNE_PILOT_H

#include "loss/family.h"
#include "model/settings.h"

typedef struct {
  double center, own; // the median of the response less its offset, and its scale about that
  double scale;       // NAN if some response is more than `wildest` times `own` from the centre
} PilotScale;

// The pilots take their penalty and groups from the settings, but choose their own lambda.
PilotScale pilot_scale(Runtime *rt, const Data *data, const FitSettings *settings, double wildest);

#endif
