// The factorisations by themselves, so that tests and benchmarks can reach both back ends.
#include "bridge/bridge.h"
#include "linalg/eigen.h"
#include "linalg/inverse.h"
#include "linalg/triangle.h"
#include "matrix/least-squares.h"
#include "runtime/order.h"

// Everything is read from R and allocated there beforehand, since a task may not call it.
typedef struct {
  int kind, repeats;
  Matrix a;
  const double *given; // shifts, centres or a response
  const double *weight;
  double *matrix, *vector; // p x p, and p
  double *scalars;         // two
} Factorisation;

static RowBlock padded_copy(Runtime *rt, const Matrix *a) {
  const RowBlock copy = block_new(rt, a->p, a->p);
  for (int j = 0; j < a->p; j++)
    vector_copy(a->p, a->values + (ptrdiff_t)j * a->p, block_column(&copy, j));
  return copy;
}

static void return_padded(const Factorisation *job, const double *matrix) {
  const int p = job->a.p;
  for (ptrdiff_t j = 0; j < p; j++)
    vector_copy(p, matrix + j * padded_stride(p), job->matrix + j * p);
}

// The factor and the rank.
static void cholesky(Runtime *rt, const Factorisation *job) {
  job->scalars[0] = triangle_factor(rt, job->a.p, job->a.p, job->a.values, job->matrix);
}

// The same, and the inverse's diagonal.
static void variances(Runtime *rt, const Factorisation *job) {
  cholesky(rt, job);
  triangle_inverse_diagonal(rt, job->a.p, job->a.p, job->matrix, job->vector);
}

// The inverse, whether there is one, and the least pivot.
static void invert(Runtime *rt, const Factorisation *job) {
  Inverse inverse = inverse_new(rt, job->a.p);
  job->scalars[0] =
      inverse_shifted(rt, &inverse, padded_copy(rt, &job->a).values, job->given, job->a.p);
  job->scalars[1] = inverse.least_pivot;
  if (job->scalars[0] != 0)
    return_padded(job, inverse.matrix);
}

// a'a
static void cross(Runtime *rt, const Factorisation *job) {
  const Matrix *a = &job->a;
  triangle_add_cross(rt, a->p, a->p, 1, a->n, a->values, a->n, job->matrix);
}

// The Gram matrix, about the centres if they are given, in two steps as a working set builds it.
static void gram(Runtime *rt, const Factorisation *job) {
  const int p = job->a.p, *index = identity_order(rt, p);
  const double *center = job->given ? job->given : ALLOCATE(rt, double, p);
  const Columns columns = columns_unscaled(rt, &job->a, center);
  const Weighting weighting = {.diagonal = job->weight};
  const ptrdiff_t stride = padded_stride(p);
  double *matrix = RESERVE(rt, double, stride *p);
  columns_gram(rt, &columns, &weighting, 0, p / 3, index, matrix, stride);
  columns_gram(rt, &columns, &weighting, p / 3, p, index, matrix, stride);
  return_padded(job, matrix);
}

// The coefficients (NaN if aliased), the rank and the residual sum of squares.
static void least_squares(Runtime *rt, const Factorisation *job) {
  const Matrix *a = &job->a;
  const Columns columns = columns_unscaled(rt, a, ALLOCATE(rt, double, a->p));
  const LeastSquares fit =
      qr_least_squares(rt, &columns, a->p, identity_order(rt, a->p), job->weight, job->given);
  for (int j = 0; j < a->p; j++)
    job->vector[j] = fit.aliased[j] ? NAN : fit.coefficient[j];
  job->scalars[0] = fit.rank;
  job->scalars[1] = fit.rss;
}

// The vectors and the values.
static void eigen(Runtime *rt, const Factorisation *job) {
  const RowBlock matrix = padded_copy(rt, &job->a);
  return_padded(job, symmetric_eigen(rt, &matrix, job->vector).values);
}

// The least and the largest eigenvalue.
static void eigen_range(Runtime *rt, const Factorisation *job) {
  const RowBlock matrix = padded_copy(rt, &job->a);
  const EigenRange range = symmetric_eigen_range(rt, &matrix);
  job->scalars[0] = range.least;
  job->scalars[1] = range.most;
}

static const char *const KINDS[] = {"cholesky", "variances", "inverse",     "cross", "gram",
                                    "qr",       "eigen",     "eigen_range", NULL};
static void (*const ROUTINES[])(Runtime *, const Factorisation *) = {
    cholesky, variances, invert, cross, gram, least_squares, eigen, eigen_range};

static void run(Runtime *rt, void *data, ptrdiff_t index) {
  (void)index;
  const Factorisation *job = data;
  const ArenaMark mark = arena_mark(rt);
  for (int k = 0; k < job->repeats; k++, arena_release(rt, mark))
    ROUTINES[job->kind](rt, job);
}

// arguments: kind, a (a double matrix), given, weight, in_task, repeats
void ffi_factorise(Runtime *rt, SEXP arguments, SEXP result) {
  Factorisation job = {.kind = list_choice(arguments, "kind", KINDS),
                       .repeats = list_int(arguments, "repeats"),
                       .a = read_matrix(list_get(arguments, "a")),
                       .given = list_doubles(arguments, "given"),
                       .weight = list_doubles(arguments, "weight")};
  const int p = job.a.p;
  job.matrix = put_matrix(result, "matrix", p, p);
  job.vector = put_zeros(result, "vector", p);
  job.scalars = put_zeros(result, "scalars", 2);
  if (list_flag(arguments, "in_task"))
    parallel_for(rt, 1, run, &job);
  else
    run(rt, &job, 0);
}
