#include "srm/basis.h"

#include "linalg/eigen.h"
#include "runtime/vector.h"
#include "srm/trust-region.h"

// The state after each variable.
typedef struct {
  int variable, rank;
  bool unbounded; // some v has v'Mv = 0 < v'Nv
} Step;

struct Basis {
  ptrdiff_t order, stride;
  const double *m, *n;
  int count;
  Step *step; // step[0] is the empty basis
  int *kept;  // the variables that are not aliased
  double *m_size, *n_size;
  double *q, *q_transposed, *n_kept, *whitened;
  double *residual, *gathered, *product;
  double *eigen_matrix, *eigen_scratch;
};

Basis *basis_new(Runtime *rt, int order, const double *m, const double *n, int widest) {
  const ptrdiff_t stride = padded_stride(widest), square = stride * widest;
  const ptrdiff_t compared = n ? square : 0;
  Basis *basis = RESERVE(rt, Basis, 1);
  *basis = (Basis){.order = order,
                   .stride = stride,
                   .m = m,
                   .n = n,
                   .step = ALLOCATE(rt, Step, widest + 1),
                   .kept = RESERVE(rt, int, widest),
                   .m_size = RESERVE(rt, double, order),
                   .n_size = RESERVE(rt, double, order),
                   .q = ALLOCATE(rt, double, square),
                   .q_transposed = ALLOCATE(rt, double, square),
                   .n_kept = ALLOCATE(rt, double, compared),
                   .whitened = ALLOCATE(rt, double, compared),
                   .residual = ALLOCATE(rt, double, stride),
                   .gathered = RESERVE(rt, double, stride),
                   .product = RESERVE(rt, double, stride),
                   .eigen_matrix = RESERVE(rt, double, compared),
                   .eigen_scratch = RESERVE(rt, double, 4 * stride)};
  for (ptrdiff_t j = 0; j < order; j++) {
    basis->m_size[j] = sqrt(m[j * (order + 1)]);
    basis->n_size[j] = n ? sqrt(n[j * (order + 1)]) : 0;
  }
  return basis;
}

// out = the first `size` rows of the matrix, weighted by x
INLINE void combine(const Basis *basis, int size, const double *matrix, const double *x,
                    double *out) {
  FOR_PADDED(j, size, out[j] = 0);
  padded_multiply(size, 1, matrix, basis->stride, x, out);
}

INLINE double short_dot(int size, const double *x, const double *y) {
  double sum = 0;
  for (int j = 0; j < size; j++)
    sum += x[j] * y[j];
  return sum;
}

// The residual's square if none of its terms cancelled.
INLINE double square_of_terms(const Basis *basis, int rank, const double *size) {
  double sum = 0;
  for (int j = 0; j <= rank; j++)
    sum += fabs(basis->residual[j]) * size[basis->kept[j]];
  return sum * sum;
}

// Sets `residual` to the coefficients of variable kept[rank] less its projection on the basis, and
// returns its square.
INLINE double project(Basis *basis, int rank) {
  const int variable = basis->kept[rank];
  const double *row = basis->m + variable * basis->order;
  for (int j = 0; j < rank; j++)
    basis->gathered[j] = -row[basis->kept[j]];
  combine(basis, rank, basis->q_transposed, basis->gathered, basis->product);
  FOR_PADDED(j, rank + 1, basis->residual[j] = j == rank);
  padded_multiply(rank, 1, basis->q, basis->stride, basis->product, basis->residual);
  const double square = row[variable] - short_dot(rank, basis->product, basis->product);
  return square > ROUNDING_SQUARE * square_of_terms(basis, rank, basis->m_size) ? square : 0;
}

// Sets `gathered` to N times the residual.
INLINE void apply_n(Basis *basis, int rank) {
  const double *row = basis->n + basis->kept[rank] * basis->order;
  for (int j = 0; j <= rank; j++)
    basis->n_kept[rank * basis->stride + j] = basis->n_kept[j * basis->stride + rank] =
        row[basis->kept[j]];
  combine(basis, rank + 1, basis->n_kept, basis->residual, basis->gathered);
}

INLINE void append(Basis *basis, int rank, double square) {
  const ptrdiff_t stride = basis->stride;
  const double unit = 1 / sqrt(square);
  FOR_PADDED(j, rank + 1, basis->q[rank * stride + j] = unit * basis->residual[j]);
  for (int j = 0; j <= rank; j++)
    basis->q_transposed[j * stride + rank] = unit * basis->residual[j];
  if (!basis->n)
    return;
  combine(basis, rank + 1, basis->q_transposed, basis->gathered, basis->product);
  for (int j = 0; j <= rank; j++)
    basis->whitened[rank * stride + j] = basis->whitened[j * stride + rank] =
        unit * basis->product[j];
}

VECTORISED double basis_set(Runtime *rt, Basis *basis, int count, const int *variables) {
  int done = 0;
  while (done < smaller_int(count - 1, basis->count) &&
         basis->step[done + 1].variable == variables[done])
    done++;
  double square = 0;
  for (; done < count; done++) {
    Step step = basis->step[done];
    step.variable = basis->kept[step.rank] = variables[done];
    square = project(basis, step.rank);
    if (basis->n)
      apply_n(basis, step.rank);
    if (square > 0)
      append(basis, step.rank++, square);
    else if (basis->n)
      step.unbounded |= short_dot(step.rank + 1, basis->residual, basis->gathered) >
                        100 * ROUNDING_SQUARE * square_of_terms(basis, step.rank, basis->n_size);
    basis->step[done + 1] = step;
    runtime_poll(rt, 100 + 8.0 * step.rank * step.rank);
  }
  basis->count = count;
  return square;
}

void basis_coefficients(const Basis *basis, double *coefficients) {
  for (int i = 0; i < basis->count - 1; i++) {
    const int rank = basis->step[i].rank;
    coefficients[i] = basis->step[i + 1].rank > rank ? -basis->residual[rank] : 0;
  }
}

VECTORISED double basis_log_deviation(Runtime *rt, Basis *basis) {
  const Step step = basis->step[basis->count];
  const ptrdiff_t stride = basis->stride;
  if (step.unbounded)
    return INFINITY;
  if (step.rank == 0)
    return 0;
  for (int i = 0; i < step.rank; i++)
    FOR_PADDED(j, step.rank, basis->eigen_matrix[i * stride + j] = basis->whitened[i * stride + j]);
  const EigenRange ratio =
      symmetric_eigen_range(rt, step.rank, basis->eigen_matrix, stride, basis->eigen_scratch);
  const bool singular = ratio.least <= 100 * ROUNDING_SQUARE * ratio.most;
  return singular ? INFINITY : log(larger(ratio.most, 1 / ratio.least));
}
