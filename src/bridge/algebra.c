// What R needs of the rank policy.
#include "bridge/bridge.h"
#include "linalg/rank.h"
#include "linalg/triangle.h"

#include <math.h>

// arguments: moments, a symmetric matrix
void ffi_moment_root(Runtime *rt, SEXP arguments, SEXP result) {
  const Matrix moments = read_matrix(list_get(arguments, "moments"));
  const int p = moments.p;
  triangle_factor(rt, p, p, moments.values, put_matrix(result, WHOLE, p, p));
}

// A column is spanned when less than this share of its length is its own.
SEXP ffi_spanned_length(SEXP unused) {
  (void)unused;
  return Rf_ScalarReal(sqrt(RANK_SPANNED_SHARE));
}
