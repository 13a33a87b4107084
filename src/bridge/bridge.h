// What the ffi_ entry points share. Only this folder and init.c see SEXP.
#ifndef SCADRISK_BRIDGE_BRIDGE_H
#define SCADRISK_BRIDGE_BRIDGE_H

#include "matrix/matrix.h"

#include <Rinternals.h>

void bridge_on_load(void);

// Runs job with a fresh runtime, on the `threads` in its arguments or on one. Its memory is freed
// however it ends: a failure becomes a classed R error, and an interrupt resumes its course in R.
// init.c runs every ffi_ function of this type so.
typedef void (*BridgeJob)(Runtime *rt, SEXP arguments, SEXP result);
SEXP bridge_run(BridgeJob job, SEXP arguments);

// Calls a function of the package's R code.
SEXP bridge_call(const char *function, SEXP argument);

// Readers of a named list that R has checked. An absent or NULL entry gives R_NilValue or NULL.
SEXP list_get(SEXP list, const char *name);
const double *list_doubles(SEXP list, const char *name);
const int *list_ints(SEXP list, const char *name);
int *list_positions(Runtime *rt, SEXP list, const char *name); // from 0, where R counts from 1
double list_double(SEXP list, const char *name);
int list_int(SEXP list, const char *name);
bool list_flag(SEXP list, const char *name);
// The position of a string entry in `choices`, which ends with NULL.
int list_choice(SEXP list, const char *name, const char *const *choices);

// Any storage of R/data-matrix.R, read in place. A big.matrix is checked first, which may be an
// error.
Matrix read_matrix(SEXP x);

// Each adds an entry to a job's result, which protects it, and returns it or its contents. The
// result becomes a named list, unless the name is WHOLE: then it is that entry itself.
#define WHOLE NULL
SEXP put(SEXP result, const char *name, SEXP value);
SEXP put_list(SEXP result, const char *name); // takes entries in its turn
double *put_doubles(SEXP result, const char *name, R_xlen_t length);
double *put_zeros(SEXP result, const char *name, R_xlen_t length);
double *put_matrix(SEXP result, const char *name, int rows, int columns); // of zeros
int *put_ints(SEXP result, const char *name, R_xlen_t length);
int *put_flags(SEXP result, const char *name, R_xlen_t length);
SEXP result_value(SEXP result);

#endif
