#include "bridge/bridge.h"

#include <string.h>

static const char SEPARATOR[] = " + ";

static char *append(const char *label, char *end, SEXP name) {
  for (const char *text = end == label ? "" : SEPARATOR; *text;)
    *end++ = *text++;
  for (const char *text = CHAR(name); *text;)
    *end++ = *text++;
  return end;
}

// "a + c" for each model, from the UTF-8 `names` of the used columns. paste() takes longer over
// these than a small fit takes over the models.
SEXP ffi_srm_labels(SEXP classes, SEXP names) {
  const int *start = list_ints(classes, "start"), *column = list_ints(classes, "column");
  const int count = Rf_length(list_get(classes, "size"));
  size_t capacity = 1;
  for (int j = 0; j < Rf_length(names); j++)
    capacity += (size_t)Rf_length(STRING_ELT(names, j)) + strlen(SEPARATOR);
  char *label = R_alloc(capacity, 1);
  SEXP labels = PROTECT(Rf_allocVector(STRSXP, count));
  for (int m = 0; m < count; m++) {
    char *end = label;
    for (int rest = start ? 0 : m; rest; rest &= rest - 1)
      end = append(label, end, STRING_ELT(names, __builtin_ctz(rest)));
    for (int i = start ? start[m] : 0; start && i < start[m + 1]; i++)
      end = append(label, end, STRING_ELT(names, column[i]));
    SET_STRING_ELT(labels, m,
                   end == label ? Rf_mkChar("(none)")
                                : Rf_mkCharLenCE(label, (int)(end - label), CE_UTF8));
  }
  UNPROTECT(1);
  return labels;
}
