// The columns of a data frame. A loop over thousands of them in R takes longer than their fit.
#include "bridge/bridge.h"

#include <string.h>

// For each element of a list, its type if it is a vector of numbers with no class or shape, and NA
// otherwise.
SEXP ffi_plain_types(SEXP list) {
  list = PROTECT(Rf_coerceVector(list, VECSXP));
  const R_xlen_t count = Rf_xlength(list);
  SEXP types = PROTECT(Rf_allocVector(STRSXP, count));
  for (R_xlen_t j = 0; j < count; j++) {
    SEXP column = VECTOR_ELT(list, j);
    const bool plain = (TYPEOF(column) == REALSXP || TYPEOF(column) == INTSXP) &&
                       !Rf_isObject(column) && !Rf_isArray(column);
    SET_STRING_ELT(types, j, plain ? Rf_type2str(TYPEOF(column)) : NA_STRING);
  }
  UNPROTECT(2);
  return types;
}

static void copy_numbers(SEXP values, double *to) {
  const R_xlen_t length = Rf_xlength(values);
  if (TYPEOF(values) == REALSXP) {
    memcpy(to, REAL_RO(values), (size_t)length * sizeof(double));
    return;
  }
  const int *from = INTEGER_RO(values);
  for (R_xlen_t i = 0; i < length; i++)
    to[i] = from[i] == NA_INTEGER ? NA_REAL : from[i];
}

// The values of a list of double, integer or logical vectors and matrices, end to end.
SEXP ffi_bind_columns(SEXP list) {
  R_xlen_t total = 0;
  for (R_xlen_t j = 0; j < Rf_xlength(list); j++)
    total += Rf_xlength(VECTOR_ELT(list, j));
  SEXP bound = PROTECT(Rf_allocVector(REALSXP, total));
  for (R_xlen_t j = 0, at = 0; j < Rf_xlength(list); j++) {
    SEXP values = VECTOR_ELT(list, j);
    if (Rf_xlength(values) > 0)
      copy_numbers(values, REAL(bound) + at);
    at += Rf_xlength(values);
  }
  UNPROTECT(1);
  return bound;
}
