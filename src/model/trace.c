// The degrees of freedom of GCV: e = tr[(G + S)^-1 G] = |A| - sum_j S_jj [(G + S)^-1]_jj over the
// nonzero set A, with S = diag(p'(|theta|) / |theta| + ridge).
#include "linalg/rank.h"
#include "model/model.h"
#include "solver/steps.h"

// A square matrix over some of the coordinates.
typedef struct {
  int size, *coordinate;
  ptrdiff_t stride;
  double *matrix, *root, *scratch, *diagonal;
} Block;

INLINE void reserve_block(Runtime *rt, Block *block) {
  block->stride = padded_stride(block->size);
  block->matrix = RESERVE(rt, double, block->stride *(block->size + 3));
  block->root = block->matrix + block->stride * block->size;
  block->scratch = block->root + block->stride;
  block->diagonal = block->scratch + block->stride;
}

// diagonal = the diagonal of (source[coordinate, coordinate] + diag(diagonal))^-1
INLINE void invert_block(Runtime *rt, const Block *block, const double *source, ptrdiff_t stride) {
  const int *coordinate = block->coordinate;
  double *root = block->root;
  for (int k = 0; k < block->size; k++) {
    const double *from = source + coordinate[k] * stride;
    double *to = block->matrix + k * block->stride;
    root[k] = 1 / sqrt(from[coordinate[k]] + block->diagonal[k]);
    FOR_PADDED(i, 1, to[k - k % LANES + i] = 0)
    for (int i = 0; i < k; i++)
      to[i] = from[coordinate[i]] * root[i] * root[k];
    to[k] = 1;
  }
  inverse_diagonal(rt, block->size, block->matrix, block->stride, block->scratch, block->diagonal);
  for (int k = 0; k < block->size; k++)
    block->diagonal[k] *= root[k] * root[k];
}

// The solver holds B = (G + diag(shift))^-1, so only the shrunk coordinates need more work. With
// D = S - shift on them, Woodbury gives (G + S)^-1 = D^-1 - D^-1 (D^-1 + B)^-1 D^-1 there.
INLINE double shrinkage_by_update(Runtime *rt, const Solver *solver, const double *s,
                                  Block *block) {
  reserve_block(rt, block);
  for (int k = 0; k < block->size; k++)
    block->diagonal[k] = 1 / (s[block->coordinate[k]] - solver->shift[block->coordinate[k]]);
  invert_block(rt, block, solver->inverse.matrix, solver->inverse.stride);
  double sum = 0;
  for (int k = 0; k < block->size; k++) {
    const int j = block->coordinate[k];
    const double reciprocal = 1 / (s[j] - solver->shift[j]);
    sum += s[j] * reciprocal * (1 - block->diagonal[k] * reciprocal);
  }
  return sum;
}

INLINE double shrinkage_afresh(Runtime *rt, const Solver *solver, const double *s, Block *block) {
  const int size = block->size;
  reserve_block(rt, block);
  double *added = RESERVE(rt, double, size);
  for (int k = 0; k < size; k++) // a trace of ridge keeps collinear flat coefficients invertible
    block->diagonal[k] =
        (added[k] = s[block->coordinate[k]]) + 1e-15 * solver->diagonal[block->coordinate[k]];
  const double *gram = solver->gram;
  ptrdiff_t stride = solver->inverse.stride;
  if (!gram) {
    const RowQuadratic *rows = &solver->rows;
    int *columns = RESERVE(rt, int, size);
    double *built = RESERVE(rt, double, (stride = block->stride) * size);
    for (int k = 0; k < size; k++) {
      columns[k] = rows->index[block->coordinate[k]];
      block->coordinate[k] = k;
    }
    const Weighting weighting = {.diagonal = rows->weight};
    columns_gram(rt, rows->columns, &weighting, 0, size, columns, built, stride);
    gram = built;
  }
  invert_block(rt, block, gram, stride);
  return vector_dot(size, added, block->diagonal);
}

VECTORISED double model_trace(Model *model, Runtime *rt) {
  Solver *solver = &model->solver;
  const Shrinkage shrinkage = solver->shrinkage;
  const Pieces pieces = classify(solver, solver->size);
  const bool current = solver->gram && pieces.pending == 0 && model->settings->penalty.alpha == 1 &&
                       rank_accurate(solver->inverse.least_pivot, 1);
  const double *theta = solver->theta;
  double *s = solver->product;
  FOR_PADDED(j, solver->size, {
    const double t = fabs(theta[j]),
                 slope = penalty_slope(&shrinkage.penalty, shrinkage.level[j], t);
    s[j] = ((t > 0 ? slope : 0) / (t + 1e-300) + shrinkage.ridge[j]) * (t > 0 ? 1 : 0);
  })
  const ArenaMark mark = arena_mark(rt);
  Block block = {.coordinate = solver->list};
  int shrunk = 0, active = 0;
  for (int j = 0; j < solver->size; j++) {
    block.coordinate[block.size] = j;
    block.size += current ? s[j] > 0 : theta[j] != 0;
    shrunk += s[j] > 0;
    active += theta[j] != 0;
  }
  double trace = active;
  if (shrunk > 0)
    trace -= current ? shrinkage_by_update(rt, solver, s, &block)
                     : shrinkage_afresh(rt, solver, s, &block);
  arena_release(rt, mark);
  return trace;
}

// [(G + S)^-1]_jj is at most 1 / (h_j + S_jj), with h_j the least curvature.
VECTORISED double model_trace_floor(const Model *model) {
  const Solver s = model->solver;
  const double *least = model->least_curvature;
  double sum[LANES] = {0};
  FOR_PADDED(j, s.size, {
    const double t = fabs(s.theta[j]);
    const double slope = penalty_slope(&s.shrinkage.penalty, s.shrinkage.level[j], t);
    sum[lane_] += least[j] * t / ((least[j] + s.shrinkage.ridge[j]) * t + slope + 1e-300);
  })
  return lanes_sum(sum) * (1 - 1e-6);
}
