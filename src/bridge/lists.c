#include "bridge/bridge.h"

#include "runtime/vector.h"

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

double *list_new_doubles(SEXP list, int slot, R_xlen_t length) {
  return REAL(SET_VECTOR_ELT(list, slot, Rf_allocVector(REALSXP, length)));
}

double *list_new_zeros(SEXP list, int slot, R_xlen_t length) {
  double *values = list_new_doubles(list, slot, length);
  vector_zero(length, values);
  return values;
}

double *list_new_matrix(SEXP list, int slot, int rows, int columns) {
  double *values = REAL(SET_VECTOR_ELT(list, slot, Rf_allocMatrix(REALSXP, rows, columns)));
  vector_zero((ptrdiff_t)rows * columns, values);
  return values;
}

int *list_new_ints(SEXP list, int slot, R_xlen_t length) {
  return INTEGER(SET_VECTOR_ELT(list, slot, Rf_allocVector(INTSXP, length)));
}

int *list_new_flags(SEXP list, int slot, R_xlen_t length) {
  return LOGICAL(SET_VECTOR_ELT(list, slot, Rf_allocVector(LGLSXP, length)));
}
