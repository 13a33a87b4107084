// The curved columns of a smooth term: orthonormal polynomials in a column's place, which rises
// smoothly from 0 at its least value to 1 at its largest and is mostly its rank. So a curve bends
// where the data are, and is bounded however skewed they are.
#ifndef SCADRISK_SMOOTH_CURVES_H
#define SCADRISK_SMOOTH_CURVES_H

#include "matrix/matrix.h"

enum { CURVE_KNOTS = 9, CURVE_DEGREES = 6 };

// Only doubles, since a fit keeps it as a column of a matrix. That makes it part of the format.
typedef struct {
  double least, most, mean;                            // of the column
  double knots, knot[CURVE_KNOTS], place[CURVE_KNOTS]; // a knot is measured from the mean
  double before[CURVE_KNOTS], after[CURVE_KNOTS];      // the values that are nearest to each knot
  double spread; // the column's standard deviation, which each polynomial is given too
  // norm[k] P[k + 1] = (place - center[k]) P[k] - norm[k - 1] P[k - 1]
  double center[CURVE_DEGREES], norm[CURVE_DEGREES];
  double tilt[CURVE_DEGREES]; // the slope of each polynomial's regression on the column
} Curves;

typedef struct {
  const Matrix *x;
  RowWeights rows;
  int degree, fewest_values;
} CurveRule;

// Sets used[k] if degree k + 1 gives column j a curve. None does if the column has too few values,
// or one that is not finite.
void curves_learn(Runtime *rt, const CurveRule *rule, int j, Curves *basis, int *used);

// Writes `count` values of each curve that is used, one curve after another. A curve is 0 at 0, so
// it is as sparse as its column, and no stand-in for an intercept. It is uncorrelated with its
// column, whose coefficient is therefore the slope of the best line through the term's effect. If
// `tilted`, its tilt times the column is added back.
void curves_evaluate(const Curves *basis, const int *used, bool tilted, ptrdiff_t count,
                     const double *values, double *out);

#endif
