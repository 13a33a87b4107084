#include "bridge/bridge.h"

#include <string.h>

static char *append(char *end, const char *text) {
  while (*text)
    *end++ = *text++;
  return end;
}

// "a + c" for every subset of at most 20 names, in the order of their bit masks. paste() takes
// longer over these than the diagnostics take over the subsets.
SEXP ffi_srm_subset_labels(SEXP names) {
  static const char separator[] = " + ";
  const int p = Rf_length(names);
  const char **text = (const char **)R_alloc(p + 1, sizeof(char *));
  size_t capacity = 1;
  for (int j = 0; j < p; j++) {
    text[j] = Rf_translateCharUTF8(STRING_ELT(names, j));
    capacity += strlen(text[j]) + strlen(separator);
  }
  char *label = R_alloc(capacity, 1);
  SEXP labels = PROTECT(Rf_allocVector(STRSXP, 1 << p));
  SET_STRING_ELT(labels, 0, Rf_mkChar("(none)"));
  for (int mask = 1; mask < 1 << p; mask++) {
    char *end = label;
    for (int rest = mask; rest; rest &= rest - 1)
      end = append(rest == mask ? end : append(end, separator), text[__builtin_ctz(rest)]);
    SET_STRING_ELT(labels, mask, Rf_mkCharLenCE(label, (int)(end - label), CE_UTF8));
  }
  UNPROTECT(1);
  return labels;
}
