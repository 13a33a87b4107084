#include "bridge/bridge.h"

#include <string.h>

SEXP list_get(SEXP list, const char *name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  const SEXP wanted = PRINTNAME(Rf_install(name)); // R keeps one copy of each string
  for (R_xlen_t i = 0, count = Rf_xlength(names); i < count; i++)
    if (STRING_ELT(names, i) == wanted)
      return VECTOR_ELT(list, i);
  return R_NilValue;
}

const double *list_doubles(SEXP list, const char *name) {
  SEXP value = list_get(list, name);
  return Rf_isNull(value) ? NULL : REAL_RO(value);
}

const int *list_ints(SEXP list, const char *name) {
  SEXP value = list_get(list, name);
  return Rf_isNull(value) ? NULL : INTEGER_RO(value);
}

int *list_positions(Runtime *rt, SEXP list, const char *name) {
  const int count = Rf_length(list_get(list, name)), *given = list_ints(list, name);
  int *positions = RESERVE(rt, int, count);
  for (int k = 0; k < count; k++)
    positions[k] = given[k] - 1;
  return positions;
}

double list_double(SEXP list, const char *name) {
  return Rf_asReal(list_get(list, name));
}

int list_int(SEXP list, const char *name) {
  return Rf_asInteger(list_get(list, name));
}

bool list_flag(SEXP list, const char *name) {
  return Rf_asLogical(list_get(list, name)) == TRUE;
}

int list_choice(SEXP list, const char *name, const char *const *choices) {
  const char *value = CHAR(Rf_asChar(list_get(list, name)));
  for (int i = 0; choices[i]; i++)
    if (strcmp(value, choices[i]) == 0)
      return i;
  Rf_error("internal error: `%s` cannot be \"%s\"", name, value);
}

// A result is a pairlist. Its first cell holds the WHOLE value, and the others the entries.
SEXP put(SEXP result, const char *name, SEXP value) {
  if (!name)
    return SETCAR(result, value);
  SEXP cell = Rf_cons(value, R_NilValue);
  Rf_listAppend(result, cell);
  SET_TAG(cell, Rf_install(name));
  return value;
}

// The cells let go of their values, or R would copy each before changing it.
SEXP result_value(SEXP result) {
  for (SEXP cell = CDR(result); cell != R_NilValue; cell = CDR(cell))
    if (TYPEOF(CAR(cell)) == LISTSXP)
      SETCAR(cell, result_value(CAR(cell)));
  SEXP value = CAR(result) != R_NilValue ? CAR(result) : Rf_coerceVector(CDR(result), VECSXP);
  for (SEXP cell = result; cell != R_NilValue; cell = CDR(cell))
    SETCAR(cell, R_NilValue);
  return value;
}

SEXP put_list(SEXP result, const char *name) {
  return put(result, name, Rf_list1(R_NilValue));
}

double *put_doubles(SEXP result, const char *name, R_xlen_t length) {
  return REAL(put(result, name, Rf_allocVector(REALSXP, length)));
}

double *put_zeros(SEXP result, const char *name, R_xlen_t length) {
  return memset(put_doubles(result, name, length), 0, (size_t)length * sizeof(double));
}

double *put_matrix(SEXP result, const char *name, int rows, int columns) {
  double *values = REAL(put(result, name, Rf_allocMatrix(REALSXP, rows, columns)));
  return memset(values, 0, (size_t)rows * (size_t)columns * sizeof(double));
}

int *put_ints(SEXP result, const char *name, R_xlen_t length) {
  return INTEGER(put(result, name, Rf_allocVector(INTSXP, length)));
}

int *put_flags(SEXP result, const char *name, R_xlen_t length) {
  return LOGICAL(put(result, name, Rf_allocVector(LGLSXP, length)));
}
