// The inverse of G + diag(shift) over the coordinates whose shift is finite, the members, kept
// up to date as shifts change. Other rows and columns are zero.
//
// Each change is one rank-one update and each solve one product, both free of the dependency
// chains of a triangular factor. Rounding accumulates, so callers check results against G.
#ifndef SCADRISK_LINALG_INVERSE_H
#define SCADRISK_LINALG_INVERSE_H

#include "runtime/runtime.h"
#include "runtime/vector.h"

// matrix += factor * u u', for a size x size matrix with padded columns
INLINE void padded_add_outer(int size, double factor, const double *u, double *matrix,
                             ptrdiff_t stride) {
  if (size == LANES) {
    UNROLL for (int k = 0; k < LANES; k++) padded_add(LANES, factor * u[k], u, matrix + k * stride);
    return;
  }
  for (int k = 0; k < size; k++)
    if (u[k] != 0)
      padded_add(size, factor * u[k], u, matrix + k * stride);
}

// Sherman and Morrison's update of A^-1 for `change` added to A's entry (j, j). INFINITY removes
// coordinate j, leaving its row and column zero. `scratch` is padded.
INLINE void inverse_add_to_diagonal(int size, double *matrix, ptrdiff_t stride, int j,
                                    double change, double *scratch) {
  double *column = matrix + j * stride;
  const double factor = -1 / (1 / change + column[j]);
  FOR_PADDED(k, size, scratch[k] = column[k])
  padded_add_outer(size, factor, scratch, matrix, stride);
  if (change < INFINITY)
    return;
  FOR_PADDED(k, size, column[k] = 0)
  if (size == LANES) { // whole vectors: a scalar store would stall the load that soon follows
    UNROLL for (int k = 0; k < LANES; k++) FOR_PADDED(
        i, LANES, matrix[i + k * stride] = (int)i == j ? 0 : matrix[i + k * stride]) return;
  }
  for (int k = 0; k < size; k++)
    matrix[j + k * stride] = 0;
}

// A large matrix is slow to pass over, so its updates leave out what lies below the LANES x LANES
// blocks on its diagonal.
enum { LARGEST_WHOLE_INVERSE = 112 };

typedef struct {
  int size;
  ptrdiff_t stride; // of this matrix and of G
  double *matrix, *shift;
  double *border, *scratch;
  double least_pivot; // relative to G's diagonal, since the last reset
} Inverse;

void inverse_multiply_large(const Inverse *inverse, double a, const double *x, double *out);

// out += a * the inverse times x
INLINE void inverse_multiply(const Inverse *inverse, double a, const double *x, double *out,
                             int size) {
  if (size > LARGEST_WHOLE_INVERSE)
    inverse_multiply_large(inverse, a, x, out);
  else
    padded_multiply(size, a, inverse->matrix, inverse->stride, x, out);
}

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

// Follows the addition of u u' / divisor to G. False, changing nothing, if that would come near to
// making the members' matrix singular.
bool inverse_add_outer(Inverse *inverse, double divisor, const double *u);

// Both must have the same stride.
void inverse_copy(const Inverse *from, Inverse *to);

// Starts afresh with these shifts, and fills in the whole matrix. False, leaving no coordinates, if
// a pivot is not resolved (see rank.h). A large matrix goes to LAPACK (see lapack.h).
bool inverse_shifted(Runtime *rt, Inverse *inverse, const double *gram, const double *shift,
                     int size);

// The same with no shifts: the inverse of G.
bool inverse_of(Runtime *rt, Inverse *inverse, const double *gram, int size);

#endif
