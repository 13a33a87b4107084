#include "loss/survival.h"
#include "bridge/settings.h"

// arguments: a Cox fit's data, with eta and z, a dense matrix
SEXP ffi_survival(Runtime *rt, SEXP arguments) {
  const Data data = read_data(arguments);
  const Matrix z = read_matrix(list_get(arguments, "z"));
  const int n = data.x.n;
  const Survival model = survival_at(rt, &data, list_doubles(arguments, "eta"));

  const char *names[] = {"log_hazard", "expected", "log_likelihood", "mean", "expected_mean", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *log_hazard = list_new_doubles(result, 0, n), *expected = list_new_doubles(result, 1, n);
  double *log_likelihood = list_new_doubles(result, 2, 1);
  double *mean = list_new_doubles(result, 3, (R_xlen_t)n * z.p);
  double *expected_mean = list_new_doubles(result, 4, (R_xlen_t)n * z.p);
  *log_likelihood = model.log_likelihood;
  survival_hazard(rt, &model, log_hazard, expected);
  for (ptrdiff_t at = 0; at < (ptrdiff_t)n * z.p; at += n)
    survival_means(rt, &model, z.values + at, mean + at, expected_mean + at);
  UNPROTECT(1);
  return result;
}
