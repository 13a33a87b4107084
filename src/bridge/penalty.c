#include "bridge/settings.h"

// arguments: x, lambda (as long as x), penalty, a, what, curvature
SEXP ffi_penalty(SEXP arguments) {
  static const char *const outputs[] = {"value", "derivative", "threshold", NULL};
  const Penalty penalty =
      penalty_make(read_penalty_kind(arguments), list_double(arguments, "a"), 1);
  const int what = list_choice(arguments, "what", outputs);
  const double *x = list_doubles(arguments, "x"), *lambda = list_doubles(arguments, "lambda");
  const double h = list_double(arguments, "curvature");
  const R_xlen_t n = Rf_xlength(list_get(arguments, "x"));
  SEXP result = Rf_allocVector(REALSXP, n);
  double *out = REAL(result);
  for (R_xlen_t i = 0; i < n; i++) {
    if (isnan(x[i]))
      out[i] = x[i];
    else if (what == 0)
      out[i] = curve_value(&penalty, lambda[i], fabs(x[i]));
    else if (what == 1)
      out[i] = curve_slope(&penalty, lambda[i], fabs(x[i]));
    else
      out[i] = copysign(curve_threshold(&penalty, lambda[i], h * fabs(x[i]), h, 0), x[i]);
  }
  return result;
}
