// How well a linear predictor does on held-out rows. Smaller is better.
#ifndef SCADRISK_TUNE_MEASURE_H
#define SCADRISK_TUNE_MEASURE_H

#include "model/design.h"

typedef struct Judge Judge;

// `held` and `training` are the design's weights with the other rows' set to zero.
Judge *judge_new(Runtime *rt, const Design *design, Measure measure, const double *held,
                 const double *training);

// The measure per unit of held-out weight; NAN if these rows have no comparable pair.
double judge_score(Judge *judge, const double *eta);

#endif
