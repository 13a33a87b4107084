// The user's matrix: reading each storage, and the products that R/data-matrix.R asks for.
#include "bridge/bridge.h"
#include "runtime/vector.h"

#include <stdint.h>

static Matrix read_sparse(SEXP x) {
  const int *dim = INTEGER_RO(R_do_slot(x, Rf_install("Dim")));
  return sparse_matrix(dim[0], dim[1], REAL_RO(R_do_slot(x, Rf_install("x"))),
                       INTEGER_RO(R_do_slot(x, Rf_install("p"))),
                       INTEGER_RO(R_do_slot(x, Rf_install("i"))));
}

// The first members of bigmemory's class BigMatrix, from the header that it publishes for other
// packages. Linking to that header would make bigmemory and a C++ compiler requirements.
typedef struct {
  const void *virtual_table;
  intptr_t columns, rows, total_rows, total_columns, column_offset, row_offset, unused;
  int type;
  const double *values;
} BigMatrix;

// x: address, n and p, and perhaps the `rows` to read. The layout is believed only if it agrees
// with what bigmemory has told R.
static Matrix read_mapped(SEXP x) {
  const BigMatrix *big = R_ExternalPtrAddr(list_get(x, "address"));
  const int n = list_int(x, "n"), p = list_int(x, "p");
  if (big->rows != n || big->columns != p || big->type != (int)sizeof(double) ||
      big->row_offset + n > big->total_rows || big->column_offset + p > big->total_columns)
    bridge_call("stop_mapped_layout", R_NilValue);
  const double *first = big->values + big->column_offset * big->total_rows + big->row_offset;
  const int *rows = list_ints(x, "rows"), count = Rf_length(list_get(x, "rows"));
  for (int i = 0; i < count; i++)
    if (rows[i] < 1 || rows[i] > n)
      Rf_error("internal error: `x` has no row %d", rows[i]);
  return rows ? picked_matrix(count, p, first, big->total_rows, rows)
              : mapped_matrix(n, p, first, big->total_rows);
}

Matrix read_matrix(SEXP x) {
  if (Rf_isS4(x))
    return read_sparse(x);
  if (TYPEOF(x) != VECSXP)
    return dense_matrix(Rf_nrows(x), Rf_ncols(x), REAL_RO(x));
  if (!Rf_inherits(x, "scadrisk_mapped"))
    return read_mapped(x);
  const Matrix checked = read_matrix(PROTECT(bridge_call("mapped_whole", x)));
  UNPROTECT(1);
  return checked;
}

// Some columns of a matrix, as they are.
typedef struct {
  Columns columns;
  int count, *index;
} ChosenColumns;

static ChosenColumns read_selection(Runtime *rt, SEXP arguments) {
  const Matrix x = read_matrix(list_get(arguments, "x"));
  const int count = Rf_length(list_get(arguments, "columns"));
  int *index = list_positions(rt, arguments, "columns");
  for (int k = 0; k < count; k++)
    if (index[k] < 0 || index[k] >= x.p)
      Rf_error("internal error: `x` has no column %d", index[k] + 1);
  return (ChosenColumns){columns_unscaled(rt, &x, ALLOCATE(rt, double, x.p)), count, index};
}

// arguments: x, columns (from 1), by (a row for each of them), constant (one for each column of by)
void ffi_matrix_product(Runtime *rt, SEXP arguments, SEXP result) {
  const ChosenColumns x = read_selection(rt, arguments);
  const int n = x.columns.x.n, width = Rf_ncols(list_get(arguments, "by"));
  const double *by = list_doubles(arguments, "by"), *constant = list_doubles(arguments, "constant");
  double *out = REAL(put(result, WHOLE, Rf_allocMatrix(REALSXP, n, width)));
  for (ptrdiff_t m = 0; m < width && n > 0; m++) {
    columns_combine(&x.columns, x.count, x.index, by + m * x.count, constant[m], out + m * n);
    runtime_poll(rt, 2 * matrix_column_cost(&x.columns.x) * x.count + n);
  }
}

// arguments: x, columns (from 1), by (a row for each row of x)
void ffi_matrix_cross_product(Runtime *rt, SEXP arguments, SEXP result) {
  enum { COLUMNS_PER_POLL = 64 };
  const ChosenColumns x = read_selection(rt, arguments);
  const int n = x.columns.x.n, width = Rf_ncols(list_get(arguments, "by"));
  const double *by = list_doubles(arguments, "by");
  double *out = put_matrix(result, WHOLE, x.count, width);
  const int step = matrix_is_sparse(&x.columns.x) ? x.count : COLUMNS_PER_POLL;
  for (ptrdiff_t m = 0; m < width; m++)
    for (int k = 0; k < x.count; k += step) {
      columns_dots(&x.columns, smaller_int(step, x.count - k), x.index + k, by + m * n,
                   out + k + m * x.count);
      runtime_poll(rt, 2 * matrix_column_cost(&x.columns.x) * step);
    }
}

// arguments: x, columns (from 1)
void ffi_matrix_checksums(Runtime *rt, SEXP arguments, SEXP result) {
  const ChosenColumns x = read_selection(rt, arguments);
  double *out = put_doubles(result, WHOLE, x.count);
  for (int k = 0; k < x.count; k++) {
    out[k] = columns_checksum(&x.columns, x.index[k]);
    runtime_poll(rt, 4.0 * x.columns.x.n);
  }
}
