// Whether the columns that a fit leaves out matter jointly, though none does alone: as two
// correlated columns do whose difference counts.
#ifndef SCADRISK_TUNE_UNEXPLAINED_H
#define SCADRISK_TUNE_UNEXPLAINED_H

#include "model/model.h"

// The unpenalised fit on all columns, as Newton's steps from a point foretell it.
typedef struct {
  double deviance;   // like Point's; NAN until it is needed
  double dispersion; // what a column of noise takes off n times that
  double df;         // of the dispersion
} FullFit;

// Whether the full model beats `point` by more than noise would; false if there are too many
// columns for it. The model stands at `current`.
bool leaves_unexplained(Runtime *rt, const Model *model, const Point *current, const Point *point,
                        FullFit *full);

// The same at the 0.6% level.
bool leaves_much_unexplained(Runtime *rt, const Model *model, const Point *current,
                             const Point *point);

#endif
