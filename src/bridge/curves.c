// The curved columns of smooth terms, for R/data-curves.R.
#include "smooth/curves.h"
#include "bridge/bridge.h"

#include <string.h>

enum { CURVES_SIZE = sizeof(Curves) / sizeof(double) };

typedef struct {
  CurveRule rule;
  const int *columns;
  Curves *curves;
  int *used;
} Learning;

static void learn_task(Runtime *rt, void *data, ptrdiff_t k) {
  const Learning *job = data;
  curves_learn(rt, &job->rule, job->columns[k], job->curves + k, job->used + k * CURVE_DEGREES);
}

// arguments: x, columns (from 1), weights (that sum to 1), degree, fewest_values, threads
void ffi_learn_curves(Runtime *rt, SEXP arguments, SEXP result) {
  const Matrix x = read_matrix(list_get(arguments, "x"));
  const int count = Rf_length(list_get(arguments, "columns"));
  Learning job = {{&x, row_weights(x.n, list_doubles(arguments, "weights")),
                   list_int(arguments, "degree"), list_int(arguments, "fewest_values")},
                  list_positions(rt, arguments, "columns"),
                  (Curves *)put_matrix(result, "bases", CURVES_SIZE, count),
                  LOGICAL(put(result, "used", Rf_allocMatrix(LGLSXP, CURVE_DEGREES, count)))};
  parallel_for_work(rt, 100 * matrix_column_cost(&x) * count, count, learn_task, &job);
}

typedef struct {
  const Curves *curves;
  const int *used, *columns;
  bool tilted;
  const double *values, *start;
  const R_xlen_t *place; // in `out`, of each column's first curve
  double *out;
} Evaluation;

static void evaluate_task(Runtime *rt, void *data, ptrdiff_t k) {
  const Evaluation *job = data;
  const double *start = job->start + job->columns[k];
  curves_evaluate(job->curves + k, job->used + k * CURVE_DEGREES, job->tilted,
                  (ptrdiff_t)(start[1] - start[0]), job->values + (ptrdiff_t)start[0],
                  job->out + job->place[k]);
  runtime_poll(rt, 100 * (start[1] - start[0]));
}

// arguments: values (of a matrix, dense or sparse), start (of each straight column in them, and
// their end), columns (from 1), bases, used, tilted, threads. The result is the values of the
// straight columns and then those of the curves.
void ffi_with_curves(Runtime *rt, SEXP arguments, SEXP result) {
  const int count = Rf_length(list_get(arguments, "columns"));
  R_xlen_t *place = RESERVE(rt, R_xlen_t, count + 1L);
  Evaluation job = {.curves = (const Curves *)list_doubles(arguments, "bases"),
                    .used = LOGICAL_RO(list_get(arguments, "used")),
                    .columns = list_positions(rt, arguments, "columns"),
                    .tilted = list_flag(arguments, "tilted"),
                    .values = list_doubles(arguments, "values"),
                    .start = list_doubles(arguments, "start"),
                    .place = place};
  place[0] = (R_xlen_t)job.start[Rf_length(list_get(arguments, "start")) - 1];
  for (ptrdiff_t k = 0; k < count; k++) {
    const double *start = job.start + job.columns[k];
    place[k + 1] = place[k];
    for (int degree = 0; degree < CURVE_DEGREES; degree++)
      place[k + 1] += job.used[k * CURVE_DEGREES + degree] * (R_xlen_t)(start[1] - start[0]);
  }
  job.out = put_doubles(result, WHOLE, place[count]);
  if (place[0] > 0)
    memcpy(job.out, job.values, (size_t)place[0] * sizeof(double));
  parallel_for_work(rt, 20.0 * (double)place[count], count, evaluate_task, &job);
}
