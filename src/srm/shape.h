// What a variable's values say about its distribution.
#ifndef SCADRISK_SRM_SHAPE_H
#define SCADRISK_SRM_SHAPE_H

#include "runtime/runtime.h"

typedef struct {
  double mean, skewness, kurtosis; // the mean in standard deviations; all NAN for a constant
  int distinct;                    // counted up to few + 1
} Shape;

Shape shape_of(Runtime *rt, int n, const double *values, int few);

#endif
