// The tuning criteria, and the choice among a path's points.
#ifndef SCADRISK_TUNE_CRITERIA_H
#define SCADRISK_TUNE_CRITERIA_H

#include "model/model.h"

// The model's criterion (not cross-validation); it grows with both deviance and df.
double criterion_of(const Model *model, double deviance, double df, int nonzero);

// Criteria closer than this are tied: the same fit at two lambdas differs by rounding, and by the
// solver's tolerance. It is in the criterion's own units, so the units of y play no part.
double criterion_tie_width(const Model *model, double criterion, double deviance);

// About what one useless coefficient adds to the criterion at this point.
double criterion_unit(const Model *model, const Point *point);

// Sets an estimated dispersion to that at the best of these points, and scores them again by it.
void criteria_settle_dispersion(Model *model, int count, Point *points);

// The index of the chosen point, or -1 if none may be chosen.
int choose_point(const Model *model, int count, const Point *points);

// Whether a criterion may not choose a fit with so many coefficients.
bool over_size_cap(const Model *model, int nonzero);

#endif
