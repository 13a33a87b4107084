// Order statistics, in linear time.
#ifndef SCADRISK_RUNTIME_SELECT_H
#define SCADRISK_RUNTIME_SELECT_H

#include "runtime/runtime.h"

// The least value with more than `below` of the weight at or under it. The arrays are reordered
// together, so that none before it is larger and none after it smaller. NULL weights are all 1.
double select_value(Runtime *rt, ptrdiff_t count, double *values, double *weights, double below);

// Where the weight divides evenly, the mean of the values on either side.
double weighted_median(Runtime *rt, int count, const double *values, const double *weights);

#endif
