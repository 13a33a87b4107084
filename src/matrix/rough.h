// A copy of a dense matrix in 16 bits, for bounding products at a quarter of the memory traffic.
//
// A vector is scaled to the length L = 32767 and rounded, which moves it by at most sqrt(n) / 2. By
// Cauchy and Schwarz, the product of two such vectors then fits in 32 bits, and so does every part
// of it; and it is off by at most L sqrt(n) + n / 4.
#ifndef SCADRISK_MATRIX_ROUGH_H
#define SCADRISK_MATRIX_ROUGH_H

#include "matrix/matrix.h"

#include <stdint.h>

// Column j is about center[j] + step[j] * its values. The step is INFINITY if nothing is known.
typedef struct {
  int n, stride;
  int16_t *values;
  const double *center;
  double *step;
} Rough;

Rough rough_copy(Runtime *rt, const Columns *columns);

// out[k] = the product of column index[k] with r, moved away from zero by as much as it may be off.
// `columns` present the matrix that `x` copies; `r` has one column, with no centre, and this sum.
void rough_dots(const Rough *x, const Columns *columns, int count, const int *index, const Rough *r,
                double r_sum, double *out);

#endif
