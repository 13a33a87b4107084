// The degrees of freedom of GCV: e = tr[(G + S)^-1 G] = |A| - sum_j S_jj [(G + S)^-1]_jj over the
// nonzero set A, with S = diag(p'(|theta|) / |theta| + ridge).
#include "linalg/rank.h"
#include "solver/steps.h"

// A trace of ridge keeps collinear flat coefficients invertible.
static const double LEAST_RIDGE = 1e-15;

// The lower bound is lowered by this share, to stay one despite its rounding.
static const double FLOOR_MARGIN = 1e-6;

// A square matrix over some of the coordinates.
typedef struct {
  int size, *coordinate;
  ptrdiff_t stride;
  double *matrix, *root, *diagonal;
} Square;

INLINE void reserve_square(Runtime *rt, Square *part) {
  part->stride = padded_stride(part->size);
  part->matrix = RESERVE(rt, double, part->stride *(part->size + 2));
  part->root = part->matrix + part->stride * part->size;
  part->diagonal = part->root + part->stride;
}

// diagonal = the diagonal of (source[coordinate, coordinate] + diag(diagonal))^-1
INLINE void invert_square(Runtime *rt, const Square *part, const double *source, ptrdiff_t stride) {
  const int *coordinate = part->coordinate;
  double *root = part->root;
  for (int k = 0; k < part->size; k++) {
    const double *from = source + coordinate[k] * stride;
    double *to = part->matrix + k * part->stride;
    root[k] = 1 / sqrt(from[coordinate[k]] + part->diagonal[k]);
    for (int i = 0; i < k; i++)
      to[i] = from[coordinate[i]] * root[i] * root[k];
    to[k] = 1;
  }
  // A spanned column is given the least pivot that is resolved, so its entries come out huge.
  if (triangle_factor(rt, part->size, (int)part->stride, part->matrix, part->matrix) < part->size)
    for (ptrdiff_t k = 0; k < part->size; k++)
      part->matrix[k + k * part->stride] =
          larger(part->matrix[k + k * part->stride], sqrt(RANK_RESOLVED_SHARE));
  triangle_inverse_diagonal(rt, part->size, (int)part->stride, part->matrix, part->diagonal);
  for (int k = 0; k < part->size; k++)
    part->diagonal[k] *= root[k] * root[k];
}

// The solver holds B = (G + diag(shift))^-1, so only the shrunk coordinates need more work. With
// D = S - shift on them, Woodbury gives (G + S)^-1 = D^-1 - D^-1 (D^-1 + B)^-1 D^-1 there.
INLINE double shrinkage_by_update(Runtime *rt, const Solver *solver, const double *s,
                                  Square *part) {
  reserve_square(rt, part);
  for (int k = 0; k < part->size; k++)
    part->diagonal[k] = 1 / (s[part->coordinate[k]] - solver->shift[part->coordinate[k]]);
  invert_square(rt, part, solver->inverse.matrix, solver->inverse.stride);
  double sum = 0;
  for (int k = 0; k < part->size; k++) {
    const int j = part->coordinate[k];
    const double reciprocal = 1 / (s[j] - solver->shift[j]);
    sum += s[j] * reciprocal * (1 - part->diagonal[k] * reciprocal);
  }
  return sum;
}

INLINE double shrinkage_afresh(Runtime *rt, const Solver *solver, const double *s, Square *part) {
  const int size = part->size;
  reserve_square(rt, part);
  double *added = RESERVE(rt, double, size);
  for (int k = 0; k < size; k++)
    part->diagonal[k] =
        (added[k] = s[part->coordinate[k]]) + LEAST_RIDGE * solver->diagonal[part->coordinate[k]];
  const double *gram = solver->gram;
  ptrdiff_t stride = solver->inverse.stride;
  if (!gram) {
    double *built = RESERVE(rt, double, (stride = part->stride) * size);
    quadratic_gather(rt, solver, size, part->coordinate, built, stride);
    for (int k = 0; k < size; k++)
      part->coordinate[k] = k;
    gram = built;
  }
  invert_square(rt, part, gram, stride);
  return vector_dot(size, added, part->diagonal);
}

VECTORISED double solver_trace(Runtime *rt, Solver *solver) {
  if (solver->shrinkage.groups)
    return groups_trace(rt, solver);
  const Shrinkage shrinkage = solver->shrinkage;
  const int pending = classify(solver, solver->size).pending;
  const bool current = solver->gram && pending == 0 &&
                       vector_sum(solver->size, shrinkage.ridge) == 0 &&
                       rank_accurate(solver->inverse.least_pivot, 1);
  const double *theta = solver->theta, *lower = solver->lower, *upper = solver->upper;
  double *s = solver->product;
  FOR_PADDED(j, solver->size, {
    const double t = free_size(theta[j], lower[j], upper[j]),
                 slope = penalty_slope(&shrinkage.penalty, shrinkage.level[j], t);
    s[j] = ((t > 0 ? slope : 0) / (t + 1e-300) + shrinkage.ridge[j]) * (t > 0 ? 1 : 0);
  })
  const ArenaMark mark = arena_mark(rt);
  Square part = {.coordinate = solver->list};
  int shrunk = 0, active = 0;
  for (int j = 0; j < solver->size; j++) {
    part.coordinate[part.size] = j;
    part.size += current ? s[j] > 0 : solver->shift[j] < INFINITY;
    shrunk += s[j] > 0;
    active += solver->shift[j] < INFINITY;
  }
  double trace = active;
  if (shrunk > 0)
    trace -= current ? shrinkage_by_update(rt, solver, s, &part)
                     : shrinkage_afresh(rt, solver, s, &part);
  arena_release(rt, mark);
  return trace;
}

// [(G + S)^-1]_jj is at most 1 / (h_j + S_jj), with h_j the least curvature.
VECTORISED double solver_trace_floor(const Solver *solver, const double *least) {
  const Coordinates s = coordinates_of(solver);
  double *slopes = solver->scratch;
  if (solver->shrinkage.groups)
    solver_slopes(solver, slopes);
  else
    FOR_PADDED(j, solver->size, slopes[j] = penalty_slope(&s.penalty, s.level[j], fabs(s.theta[j])))
  double sum[LANES] = {0};
  FOR_PADDED(j, solver->size, {
    const double t = fabs(s.theta[j]);
    sum[lane_] += least[j] * t / ((least[j] + s.ridge[j]) * t + slopes[j] + 1e-300);
  })
  return lanes_sum(sum) * (1 - FLOOR_MARGIN);
}
