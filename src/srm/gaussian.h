// The distribution of a linear model's log deviation when the rows are normal.
#ifndef SCADRISK_SRM_GAUSSIAN_H
#define SCADRISK_SRM_GAUSSIAN_H

#include <stdbool.h>

// The value that it exceeds with probability exp(-log_odds), for k variables (the columns and y) on
// n rows. INFINITY if the rows are too few.
double gaussian_deviation_quantile(double n, int k, bool intercept, double log_odds);

#endif
