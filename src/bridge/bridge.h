// What the ffi_ entry points share. Only this folder and init.c see SEXP.
#ifndef SCADRISK_BRIDGE_BRIDGE_H
#define SCADRISK_BRIDGE_BRIDGE_H

#include "matrix/matrix.h"

#include <Rinternals.h>

void bridge_on_load(void);

// Runs job with a fresh runtime, whose memory is freed however the job ends. A failure
// becomes a classed R error, and an interrupt resumes its course in R. init.c runs every ffi_
// function that is a BridgeJob this way, on the `threads` in its arguments, or on one.
typedef SEXP (*BridgeJob)(Runtime *rt, SEXP arguments);
SEXP bridge_run(BridgeJob job, SEXP arguments, int threads);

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

// Set entry `slot` of a protected list to a new vector, and return its contents.
double *list_new_doubles(SEXP list, int slot, R_xlen_t length);
double *list_new_zeros(SEXP list, int slot, R_xlen_t length);
double *list_new_matrix(SEXP list, int slot, int rows, int columns); // of zeros
int *list_new_ints(SEXP list, int slot, R_xlen_t length);
int *list_new_flags(SEXP list, int slot, R_xlen_t length);

#endif
