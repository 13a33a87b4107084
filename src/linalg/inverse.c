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
  inverse->size = 0;
  inverse->least_pivot = 1;
  inverse_grow(inverse, size);
}

// Four members' columns, above their block on the diagonal, serve also as their rows.
INLINE void multiply_both_ways(const Inverse *inverse, int height, const int *member, int count,
                               double a, const double *restrict x, double *restrict out) {
  const double *column[4];
  double weight[4], sum[4][LANES] = {{0}};
  for (int k = 0; k < 4; k++) {
    column[k] = inverse->matrix + member[k < count ? k : 0] * inverse->stride;
    weight[k] = k < count ? a * x[member[k]] : 0;
  }
  const double *c0 = column[0], *c1 = column[1], *c2 = column[2], *c3 = column[3];
  const double w0 = weight[0], w1 = weight[1], w2 = weight[2], w3 = weight[3];
  FOR_PADDED(i, height, {
    const double e0 = c0[i], e1 = c1[i], e2 = c2[i], e3 = c3[i], by = x[i];
    sum[0][lane_] += e0 * by;
    sum[1][lane_] += e1 * by;
    sum[2][lane_] += e2 * by;
    sum[3][lane_] += e3 * by;
    out[i] += (w0 * e0 + w1 * e1) + (w2 * e2 + w3 * e3);
  })
  for (int k = 0; k < count; k++)
    out[member[k]] += a * lanes_sum(sum[k]);
}

VECTORISED static void multiply_large(const Inverse *inverse, double a, const double *x,
                                      double *out) {
  const int size = inverse->size;
  const ptrdiff_t stride = inverse->stride;
  for (int first = 0; first < size; first += LANES) {
    int member[LANES], count = 0;
    for (int j = first; j < first + LANES; j++) {
      member[count] = j;
      count += inverse->shift[j] < INFINITY;
    }
    padded_multiply(LANES, a, inverse->matrix + first * (stride + 1), stride, x + first,
                    out + first);
    for (int k = 0; k < count; k += 4)
      multiply_both_ways(inverse, first, member + k, smaller_int(4, count - k), a, x, out);
  }
}

// inverse.h calls this, and clang cannot clone a function after its first use.
void inverse_multiply_large(const Inverse *inverse, double a, const double *x, double *out) {
  multiply_large(inverse, a, x, out);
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

// Says whether j may be a member with this pivot, and notes that.
INLINE bool take_pivot(Inverse *inverse, const double *gram, int j, double shift, double pivot) {
  const double diagonal = gram[j + j * inverse->stride];
  const bool member = rank_resolved(pivot, diagonal) && shift < INFINITY;
  if (member)
    inverse->least_pivot = smaller(inverse->least_pivot, pivot / diagonal);
  inverse->shift[j] = member ? shift : INFINITY;
  return member;
}

INLINE bool set_in_whole(Inverse *inverse, const double *gram, int j, double shift, int size) {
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

INLINE bool set_in_half(Inverse *inverse, const double *gram, int j, double shift) {
  const int size = inverse->size, above = padded(j + 1);
  const ptrdiff_t stride = inverse->stride;
  const double old = inverse->shift[j];
  double *u = inverse->border, pivot;
  if (old == INFINITY) {
    pivot = find_border(inverse, gram, j, shift, size);
  } else {
    vector_copy(above, inverse->matrix + j * stride, u);
    for (int k = above; k < padded(size); k++)
      u[k] = inverse->matrix[j + k * stride];
    pivot = 1 / u[j] + (shift - old);
  }
  const bool member = take_pivot(inverse, gram, j, shift, pivot);
  if (old == INFINITY && !member)
    return shift == INFINITY;
  const double factor =
      old == INFINITY ? 1 / pivot : -1 / ((member ? 1 / (shift - old) : 0) + u[j]);
  for (int k = 0; k < size; k++)
    if (u[k] != 0)
      padded_add(k + 1, factor * u[k], u, inverse->matrix + k * stride);
  if (!member) {
    vector_zero(above, inverse->matrix + j * stride);
    for (int k = above - LANES; k < size; k++)
      inverse->matrix[j + k * stride] = 0;
  }
  return member || shift == INFINITY;
}

VECTORISED bool inverse_set(Inverse *inverse, const double *gram, int j, double shift) {
  if (inverse->size > LARGEST_WHOLE_INVERSE)
    return set_in_half(inverse, gram, j, shift);
  return WITH_SIZE(inverse->size, set_in_whole, inverse, gram, j, shift);
}

VECTORISED bool inverse_add_outer(Inverse *inverse, double divisor, const double *u) {
  const int size = inverse->size;
  double *solved = inverse->border, *members = inverse->scratch;
  FOR_PADDED(k, size, solved[k] = 0; const double entry = u[k];
             members[k] = inverse->shift[k] < INFINITY ? entry : 0)
  inverse_multiply(inverse, 1, members, solved, size);
  const double pivot = 1 + vector_dot(size, members, solved) / divisor;
  if (!(pivot > REFINED_BELOW))
    return false;
  const double factor = -1 / (divisor * pivot);
  for (int k = 0; k < size; k++)
    if (solved[k] != 0)
      padded_add(size > LARGEST_WHOLE_INVERSE ? k + 1 : size, factor * solved[k], solved,
                 inverse->matrix + k * inverse->stride);
  return true;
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
  else if (size > LARGEST_WHOLE_INVERSE)
    triangle_mirror(0, size, inverse->stride, inverse->matrix);
  return regular;
}

bool inverse_of(Runtime *rt, Inverse *inverse, const double *gram, int size) {
  return inverse_shifted(rt, inverse, gram, NULL, size);
}
