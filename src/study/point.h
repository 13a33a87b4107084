// What the estimators that work on rows read from a fit.
#ifndef SCADRISK_STUDY_POINT_H
#define SCADRISK_STUDY_POINT_H

#include "inference/information.h"
#include "tune/fit.h"

// The chosen point; NULL if there is none, or it did not converge, or is separated.
const Point *usable_point(const Fit *fit);

// All p of them, with the zeros.
void point_slopes(const Point *point, int p, double *slopes);

// Updated, but not factored: of the point's nonzero columns, at its linear predictor. The data's
// weights must have mean 1.
Information point_information(Runtime *rt, const Data *data, bool intercept, const Point *point);

// Of the columns `index`, and not yet updated: its linear predictor is the null model's.
Information rows_information(Runtime *rt, const Data *data, bool intercept, int count,
                             const int *index);

#endif
