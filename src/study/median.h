#ifndef SCADRISK_STUDY_MEDIAN_H
#define SCADRISK_STUDY_MEDIAN_H

#include "matrix/matrix.h"

// For each column of the stacked dense blocks, two results: the median of the values that are not
// NAN, and its Monte Carlo standard error.
void column_medians(Runtime *rt, const Matrix *blocks, int count, double *results);

#endif
