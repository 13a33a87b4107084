// A combination of variables is one padded vector in three parts: its coordinates under M, minus
// its coefficients, and its coordinates under N. Each step of Gram-Schmidt acts on all three.
#include "srm/basis.h"

#include "linalg/eigen.h"
#include "linalg/rank.h"
#include "runtime/vector.h"

// What vanishes under M is real under N only if it is this much longer than what counts as zero.
static const double CLEAR_MARGIN = 10;

// The state after each variable.
typedef struct {
  int variable, rank;
  bool inaccurate, unbounded; // unbounded: some v has v'Mv = 0 < v'Nv
} BasisStep;

struct Basis {
  const Variables *m, *n;
  int count, height, n_start;
  ptrdiff_t length, stride; // of a combination, and of `whitened`
  BasisStep *step;          // step[0] is the empty list
  double *q, *residual;     // the basis, and what is left of y after each step
  double *whitened;
  BasisStep last; // with y
  double risk;
};

INLINE void load(const Basis *basis, ptrdiff_t variable, double *v) {
  const int height = basis->height;
  FOR_PADDED(j, height, v[j] = basis->m->vector[variable * height + j]);
  FOR_PADDED(j, basis->n_start - height, v[height + j] = 0);
  if (basis->n)
    FOR_PADDED(j, height, v[basis->n_start + j] = basis->n->vector[variable * height + j]);
}

Basis *basis_new(Runtime *rt, const Variables *m, const Variables *n, int widest) {
  const int n_start = m->stride + padded(widest);
  const ptrdiff_t length = n_start + (n ? m->stride : 0), stride = padded_stride(widest + 1);
  const ptrdiff_t square = n ? stride * (widest + 1) : 0;
  Basis *basis = RESERVE(rt, Basis, 1);
  *basis = (Basis){.m = m,
                   .n = n,
                   .height = m->stride,
                   .n_start = n_start,
                   .length = length,
                   .stride = stride,
                   .step = ALLOCATE(rt, BasisStep, widest + 1),
                   .q = RESERVE(rt, double, (length * widest)),
                   .residual = RESERVE(rt, double, (length * (widest + 1))),
                   .whitened = ALLOCATE(rt, double, square)};
  load(basis, m->order - 1, basis->residual);
  return basis;
}

INLINE double product(const Basis *basis, const double *u, const double *v) {
  double sum[LANES] = {0};
  FOR_PADDED(j, basis->height, sum[lane_] += u[j] * v[j]);
  return lanes_sum(sum);
}

// The square below which the combination v of `variable` and the first `count` is zero under `law`.
// A column is spanned as in lm(), but y keeps any residual that is more than rounding.
INLINE double negligible(const Basis *basis, const Variables *law, ptrdiff_t variable, int count,
                         const double *v) {
  const double *own = law->vector + variable * basis->height;
  if (variable < law->order - 1)
    return RANK_SPANNED_SHARE * product(basis, own, own);
  double noise = law->rounding[variable];
  for (int i = 0; i < count; i++)
    noise += fabs(v[basis->height + i]) * law->rounding[basis->step[i + 1].variable];
  return noise * noise;
}

// The square of v under M, or 0. Notes in `step` what that implies.
INLINE double measure(const Basis *basis, ptrdiff_t variable, int count, const double *v,
                      BasisStep *step) {
  const double square = product(basis, v, v), *other = v + basis->n_start;
  if (square > negligible(basis, basis->m, variable, count, v)) {
    const double *own = basis->m->vector + variable * basis->height;
    step->inaccurate |= !rank_accurate(square, product(basis, own, own));
    return square;
  }
  step->unbounded |=
      basis->n && product(basis, other, other) >
                      CLEAR_MARGIN * CLEAR_MARGIN * negligible(basis, basis->n, variable, count, v);
  return 0;
}

// Borders `whitened` by the products under N of unit * v with the basis and with itself.
INLINE void border(Basis *basis, int rank, double unit, const double *v) {
  const double *other = v + basis->n_start;
  for (int k = 0; k < rank; k++)
    basis->whitened[rank * basis->stride + k] = basis->whitened[k * basis->stride + rank] =
        unit * product(basis, basis->q + k * basis->length + basis->n_start, other);
  basis->whitened[rank * (basis->stride + 1)] = unit * unit * product(basis, other, other);
}

INLINE void append(Basis *basis, int position, int variable) {
  const ptrdiff_t length = basis->length;
  BasisStep step = basis->step[position];
  double *v = basis->q + step.rank * length, *y = basis->residual + (position + 1) * length;
  load(basis, step.variable = variable, v);
  v[basis->height + position] = -1;
  const int filled = basis->n ? (int)length : basis->height + position;
  for (const double *q = basis->q; q < v; q += length)
    padded_add(filled, -product(basis, q, v), q, v);
  const double square = measure(basis, variable, position, v, &step);
  const double unit = square > 0 ? 1 / sqrt(square) : 0;
  const double along = unit * product(basis, v, y - length);
  FOR_PADDED(j, length, v[j] *= unit; y[j] = y[j - length] - along * v[j]);
  if (basis->n && square > 0)
    border(basis, step.rank, 1, v);
  step.rank += square > 0;
  basis->step[position + 1] = step;
}

VECTORISED BasisFit basis_set(Runtime *rt, Basis *basis, int count, const int *variables) {
  int done = 0;
  while (done < smaller_int(count, basis->count) &&
         basis->step[done + 1].variable == variables[done])
    done++;
  for (; done < count; done++) {
    append(basis, done, variables[done]);
    runtime_poll(rt, 4.0 * (double)basis->length * (done + 1));
  }
  basis->count = count;
  basis->last = basis->step[count];
  const double *y = basis->residual + count * basis->length;
  basis->risk = measure(basis, basis->m->order - 1, count, y, &basis->last);
  return (BasisFit){basis->risk, basis->last.rank, !basis->last.inaccurate, y + basis->height};
}

// b_j^2 / (M^-1)_jj, and M^-1 is the sum of the outer products of the basis's coefficients.
double basis_drop_cost(const Basis *basis, int position) {
  const ptrdiff_t at = basis->height + position;
  double inverse = 0;
  for (int k = position; k < basis->count; k++)
    inverse += basis->q[k * basis->length + at] * basis->q[k * basis->length + at];
  const double slope = basis->residual[basis->count * basis->length + at];
  return slope * slope / inverse;
}

VECTORISED double basis_log_deviation(Runtime *rt, Basis *basis) {
  const int rank = basis->last.rank + (basis->risk > 0);
  const ptrdiff_t stride = basis->stride;
  if (basis->last.unbounded || rank == 0)
    return basis->last.unbounded ? INFINITY : 0;
  if (basis->risk > 0)
    border(basis, rank - 1, 1 / sqrt(basis->risk), basis->residual + basis->count * basis->length);
  const RowBlock copy = {RESERVE(rt, double, (rank * stride)), rank, rank, (int)stride};
  for (int i = 0; i < rank; i++)
    FOR_PADDED(j, rank, copy.values[i * stride + j] = basis->whitened[i * stride + j]);
  const EigenRange ratio = symmetric_eigen_range(rt, &copy);
  return rank_resolved(ratio.least, ratio.most) ? log(larger(ratio.most, 1 / ratio.least))
                                                : INFINITY;
}
