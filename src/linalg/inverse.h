// The inverse of G + diag(shift) over the coordinates whose shift is finite, the members, kept
// up to date as shifts change. Other rows and columns are zero.
//
// Each change is one rank-one update and each solve one product, both free of the dependency
// chains of a triangular factor. Rounding accumulates, so callers check results against G.
#ifndef SCADRISK_LINALG_INVERSE_H
#define SCADRISK_LINALG_INVERSE_H

#include "runtime/runtime.h"
#include "runtime/vector.h"

typedef struct {
  int size;
  ptrdiff_t stride; // of this matrix and of G
  double *matrix, *shift;
  double *border, *scratch;
  double least_pivot; // relative to G's diagonal, since the last reset
} Inverse;

Inverse inverse_new(Runtime *rt, int capacity);

// No members.
void inverse_reset(Inverse *inverse, int size);

// More coordinates, none of them a member.
void inverse_grow(Inverse *inverse, int size);

// For j not a member: sets `border` to the direction in which j moves by -1 and the members'
// gradients stay as they are, and returns the curvature along it.
double inverse_border(Inverse *inverse, const double *gram, int j, double shift);

// False, leaving j no member, if the result would not be safely positive definite.
bool inverse_set(Inverse *inverse, const double *gram, int j, double shift);

// Both must have the same stride.
void inverse_copy(const Inverse *from, Inverse *to);

// Starts afresh with these shifts. False, leaving no coordinates, if a pivot is not resolved (see
// rank.h). A large matrix goes to LAPACK (see lapack.h).
bool inverse_shifted(Runtime *rt, Inverse *inverse, const double *gram, const double *shift,
                     int size);

// The same with no shifts: the inverse of G.
bool inverse_of(Runtime *rt, Inverse *inverse, const double *gram, int size);

// The diagonal of the inverse of a positive definite matrix with a unit diagonal, of which the
// upper triangle is used and destroyed. `scratch` holds `size` numbers.
void inverse_diagonal(Runtime *rt, int size, double *matrix, ptrdiff_t stride, double *scratch,
                      double *diagonal);

#endif
