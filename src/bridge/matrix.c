// The user's matrix: reading each storage, and the products that R/data-matrix.R asks for.
#include "bridge/bridge.h"
#include "runtime/vector.h"

static Matrix read_sparse(SEXP x) {
  const int *dim = INTEGER_RO(R_do_slot(x, Rf_install("Dim")));
  return sparse_matrix(dim[0], dim[1], REAL_RO(R_do_slot(x, Rf_install("x"))),
                       INTEGER_RO(R_do_slot(x, Rf_install("p"))),
                       INTEGER_RO(R_do_slot(x, Rf_install("i"))));
}

Matrix read_matrix(SEXP x) {
  return Rf_isS4(x) ? read_sparse(x) : dense_matrix(Rf_nrows(x), Rf_ncols(x), REAL_RO(x));
}

// Some columns of a matrix, as they are.
typedef struct {
  Columns columns;
  int count, *index;
} Selection;

static Selection read_selection(Runtime *rt, SEXP arguments) {
  const Matrix x = read_matrix(list_get(arguments, "x"));
  const int count = Rf_length(list_get(arguments, "columns"));
  const int *given = list_ints(arguments, "columns");
  int *index = RESERVE(rt, int, count);
  for (int k = 0; k < count; k++) {
    if (given[k] < 1 || given[k] > x.p)
      Rf_error("internal error: `x` has no column %d", given[k]);
    index[k] = given[k] - 1;
  }
  return (Selection){columns_unscaled(rt, &x, ALLOCATE(rt, double, x.p)), count, index};
}

static SEXP product(Runtime *rt, SEXP arguments) {
  const Selection x = read_selection(rt, arguments);
  const int n = x.columns.x.n, width = Rf_ncols(list_get(arguments, "by"));
  const double *by = list_doubles(arguments, "by"), *constant = list_doubles(arguments, "constant");
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, n, width));
  for (ptrdiff_t m = 0; m < width && n > 0; m++) {
    columns_combine(&x.columns, x.count, x.index, by + m * x.count, constant[m],
                    REAL(result) + m * n);
    runtime_poll(rt, 2 * matrix_column_cost(&x.columns.x) * x.count + n);
  }
  UNPROTECT(1);
  return result;
}

// arguments: x, columns (from 1), by (a row for each of them), constant (one for each column of by)
SEXP ffi_matrix_product(SEXP arguments) {
  return bridge_run(product, arguments, 1);
}

static SEXP cross_product(Runtime *rt, SEXP arguments) {
  enum { COLUMNS_PER_POLL = 64 };
  const Selection x = read_selection(rt, arguments);
  const int n = x.columns.x.n, width = Rf_ncols(list_get(arguments, "by"));
  const double *by = list_doubles(arguments, "by");
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, x.count, width));
  const int step = matrix_is_sparse(&x.columns.x) ? x.count : COLUMNS_PER_POLL;
  for (ptrdiff_t m = 0; m < width; m++)
    for (int k = 0; k < x.count; k += step) {
      columns_dots(&x.columns, smaller_int(step, x.count - k), x.index + k, by + m * n,
                   REAL(result) + k + m * x.count);
      runtime_poll(rt, 2 * matrix_column_cost(&x.columns.x) * step);
    }
  UNPROTECT(1);
  return result;
}

// arguments: x, columns (from 1), by (a row for each row of x)
SEXP ffi_matrix_cross_product(SEXP arguments) {
  return bridge_run(cross_product, arguments, 1);
}
