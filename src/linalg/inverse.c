#include "linalg/inverse.h"

#include "linalg/lapack.h"
#include "linalg/rank.h"
#include "linalg/triangle.h"

#include <float.h>

// An explicit inverse squares the effect of collinearity: after a pivot of this share, a later one
// would keep only half its digits.
static const double REFINED_BELOW = 1e-4;

// What rounding can leave of a quadratic form, relative to the sum of its diagonal terms.
static const double FORM_ROUNDING = 18 * DBL_EPSILON;

Inverse inverse_new(Runtime *rt, int capacity) {
  const ptrdiff_t stride = padded_stride(capacity);
  Inverse inverse = {.stride = stride};
  inverse.matrix = RESERVE(rt, double, stride *padded(capacity));
  inverse.shift = RESERVE(rt, double, stride);
  inverse.border = RESERVE(rt, double, stride);
  inverse.scratch = RESERVE(rt, double, stride);
  inverse.u = RESERVE(rt, double, stride *HELD_UPDATES);
  return inverse;
}

VECTORISED void inverse_grow(Inverse *inverse, int size) {
  const int old = padded(inverse->size), width = padded(size);
  if (width > old)
    for (int k = 0; k < width; k++) {
      const int from = k < old ? old : 0;
      double *column = inverse->matrix + k * inverse->stride + from;
      FOR_PADDED(j, width - from, column[j] = 0)
    }
  for (int k = old; k < width; k++)
    inverse->shift[k] = INFINITY;
  inverse->size = size;
}

void inverse_reset(Inverse *inverse, int size) {
  inverse->size = inverse->held = 0;
  inverse->least_pivot = 1;
  inverse_grow(inverse, size);
}

// Refines the border, and takes the curvature from G itself.
// Zero stands for whatever is within rounding.
VECTORISED static double refine_border(Inverse *inverse, const double *gram, int j, double shift) {
  const int size = inverse->size;
  double *border = inverse->border, *product = inverse->scratch;
  for (int round = 0;; round++) {
    vector_zero(padded(size), product);
    padded_multiply(size, 1, gram, inverse->stride, border, product);
    double curvature = shift - product[j], rounding = gram[j + j * inverse->stride];
    for (int k = 0; k < size; k++) {
      const bool member = inverse->shift[k] < INFINITY;
      product[k] = member ? product[k] + inverse->shift[k] * border[k] : 0;
      curvature += border[k] * product[k];
      rounding += border[k] * border[k] * gram[k + k * inverse->stride];
    }
    if (round == 2)
      return fabs(curvature) > FORM_ROUNDING * rounding ? curvature : 0;
    inverse_multiply(inverse, -1, product, border, size);
  }
}

INLINE double find_border(Inverse *inverse, const double *gram, int j, double shift, int size) {
  const double *column = gram + j * inverse->stride, *shifts = inverse->shift;
  double *border = inverse->border, explained[LANES] = {0};
  double *members = inverse->scratch;
  FOR_PADDED(k, size, border[k] = 0; const double entry = column[k];
             members[k] = shifts[k] < INFINITY ? entry : 0)
  inverse_multiply(inverse, 1, members, border, size);
  FOR_PADDED(k, size, explained[lane_] += border[k] * column[k])
  FOR_PADDED(k, size,
             border[k] = (int)k == j ? -1 : border[k]) // a scalar store would stall the loads
  if (inverse->least_pivot < REFINED_BELOW)
    return refine_border(inverse, gram, j, shift);
  return column[j] + shift - lanes_sum(explained);
}

VECTORISED double inverse_border(Inverse *inverse, const double *gram, int j, double shift) {
  return find_border(inverse, gram, j, shift, inverse->size);
}

VECTORISED void inverse_settle(Inverse *inverse) {
  const int size = inverse->size, held = inverse->held;
  const ptrdiff_t stride = inverse->stride;
  for (int j = 0; j < size && held > 0; j++) {
    double weight[HELD_UPDATES];
    for (int k = 0; k < held; k++)
      weight[k] = inverse->factor[k] * inverse->u[j + k * stride];
    padded_combine(size, held, 1, inverse->u, stride, weight, inverse->matrix + j * stride);
  }
  inverse->held = 0;
}

// Says whether j may be a member with this pivot, and notes that.
INLINE bool take_pivot(Inverse *inverse, const double *gram, int j, double shift, double pivot) {
  const double diagonal = gram[j + j * inverse->stride];
  const bool member = rank_resolved(pivot, diagonal) && shift < INFINITY;
  if (member)
    inverse->least_pivot = smaller(inverse->least_pivot, pivot / diagonal);
  inverse->shift[j] = member ? shift : INFINITY;
  return member;
}

INLINE bool set_at_once(Inverse *inverse, const double *gram, int j, double shift, int size) {
  const double old = inverse->shift[j];
  double *column = inverse->matrix + j * inverse->stride, *border = inverse->border;
  const double pivot =
      old == INFINITY ? find_border(inverse, gram, j, shift, size) : 1 / column[j] + (shift - old);
  const bool member = take_pivot(inverse, gram, j, shift, pivot);
  if (old < INFINITY)
    inverse_add_to_diagonal(size, inverse->matrix, inverse->stride, j,
                            member ? shift - old : INFINITY, border);
  else if (member)
    padded_add_outer(size, 1 / pivot, border, inverse->matrix, inverse->stride);
  return member || shift == INFINITY;
}

INLINE bool set_later(Inverse *inverse, const double *gram, int j, double shift) {
  const int size = inverse->size;
  const ptrdiff_t stride = inverse->stride;
  const double old = inverse->shift[j];
  double *u = inverse->u + inverse->held * stride, pivot;
  if (old == INFINITY) {
    pivot = find_border(inverse, gram, j, shift, size);
    vector_copy(padded(size), inverse->border, u);
  } else {
    vector_copy(padded(size), inverse->matrix + j * stride, u);
    for (int k = 0; k < inverse->held; k++)
      padded_add(size, inverse->factor[k] * inverse->u[j + k * stride], inverse->u + k * stride, u);
    pivot = 1 / u[j] + (shift - old);
  }
  const bool member = take_pivot(inverse, gram, j, shift, pivot);
  if (old < INFINITY)
    inverse->factor[inverse->held++] = -1 / ((member ? 1 / (shift - old) : 0) + u[j]);
  else if (member)
    inverse->factor[inverse->held++] = 1 / pivot;
  if (old < INFINITY && !member) {
    vector_zero(size, inverse->matrix + j * stride);
    for (int k = 0; k < size; k++)
      inverse->matrix[j + k * stride] = 0;
    for (int k = 0; k < inverse->held; k++)
      inverse->u[j + k * stride] = 0;
  }
  if (inverse->held == HELD_UPDATES)
    inverse_settle(inverse);
  return member || shift == INFINITY;
}

VECTORISED bool inverse_set_lazily(Inverse *inverse, const double *gram, int j, double shift) {
  if (inverse->size > HOLDING_SIZE)
    return set_later(inverse, gram, j, shift);
  return WITH_SIZE(inverse->size, set_at_once, inverse, gram, j, shift);
}

bool inverse_set(Inverse *inverse, const double *gram, int j, double shift) {
  const bool member = inverse_set_lazily(inverse, gram, j, shift);
  if (inverse->held > 0)
    inverse_settle(inverse);
  return member;
}

void inverse_copy(const Inverse *from, Inverse *to) {
  vector_copy(from->stride * padded(from->size), from->matrix, to->matrix);
  vector_copy(padded(from->size), from->shift, to->shift);
  to->size = from->size;
  to->least_pivot = from->least_pivot;
}

// A coordinate that is no member is factored as a row and column of the identity.
static bool invert_by_blocks(Runtime *rt, Inverse *inverse, const double *gram, const double *shift,
                             int size) {
  const ptrdiff_t stride = inverse->stride;
  double *matrix = inverse->matrix, *member = inverse->scratch;
  inverse_grow(inverse, size);
  for (ptrdiff_t j = 0; j < size; j++) {
    const double added = shift ? shift[j] : 0;
    member[j] = added < INFINITY;
    for (int i = 0; i <= j && member[j] != 0; i++)
      matrix[i + j * stride] = member[i] != 0 ? gram[i + j * stride] : 0;
    matrix[j + j * stride] += member[j] != 0 ? added : 1;
    inverse->shift[j] = added;
    runtime_poll(rt, 10.0 * (double)j);
  }
  if (triangle_factor(rt, size, (int)stride, matrix, matrix) < size)
    return false;
  for (ptrdiff_t j = 0; j < size; j++)
    if (member[j] != 0) {
      const double root = matrix[j + j * stride];
      inverse->least_pivot = smaller(inverse->least_pivot, root * root / gram[j + j * stride]);
    }
  lapack_invert_triangle(rt, size, matrix, (int)stride);
  lapack_square_triangle(rt, size, matrix, (int)stride);
  for (ptrdiff_t j = 0; j < size; j++)
    matrix[j + j * stride] *= member[j];
  triangle_mirror(0, size, stride, matrix);
  return true;
}

// The small kernel is the update itself, a coordinate at a time.
static bool invert_by_updates(Runtime *rt, Inverse *inverse, const double *gram,
                              const double *shift, int size) {
  for (int j = 0; j < size; j++) {
    inverse_grow(inverse, j + 1);
    if (!(shift && shift[j] == INFINITY) && !inverse_set(inverse, gram, j, shift ? shift[j] : 0))
      return false;
    runtime_poll(rt, 2.0 * j * j);
  }
  return true;
}

bool inverse_shifted(Runtime *rt, Inverse *inverse, const double *gram, const double *shift,
                     int size) {
  inverse_reset(inverse, 0);
  const bool regular = padded_uses_lapack(rt, size)
                           ? invert_by_blocks(rt, inverse, gram, shift, size)
                           : invert_by_updates(rt, inverse, gram, shift, size);
  if (!regular)
    inverse_reset(inverse, 0);
  return regular;
}

bool inverse_of(Runtime *rt, Inverse *inverse, const double *gram, int size) {
  return inverse_shifted(rt, inverse, gram, NULL, size);
}
