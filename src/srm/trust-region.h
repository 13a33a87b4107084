// Quadratics in b written as forms v'Av in v = (b, -1), and their exact extremes over a ball.
#ifndef SCADRISK_SRM_TRUST_REGION_H
#define SCADRISK_SRM_TRUST_REGION_H

#include "runtime/runtime.h"

// A is a full symmetric matrix of order k + 1, for k coefficients.
typedef struct {
  int k;
  double *entry;
} Form;

// These two take a form's k and entries, which they only read.
double form_value(ptrdiff_t k, const double *entry, const double *b);

// For a positive semidefinite form: its value, or 0 when that is only rounding.
double form_square(ptrdiff_t k, const double *entry, const double *b);

// A square below this share of (the sum of the sizes of its terms)^2 is only rounding.
static const double ROUNDING_SQUARE = 1e-14;

// Writes a minimiser and a maximiser over |b| <= radius, which is finite; either may be NULL. The
// form may be indefinite or singular. If it is known to be `semidefinite`, the minimiser is the
// shortest one.
void trust_region(Runtime *rt, Form form, bool semidefinite, double radius, double *minimiser,
                  double *maximiser);

#endif
