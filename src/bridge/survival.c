#include "loss/survival.h"
#include "bridge/settings.h"

// arguments: a Cox fit's data, with eta and z, a dense matrix
void ffi_survival(Runtime *rt, SEXP arguments, SEXP result) {
  const Data data = read_data(arguments);
  const Matrix z = read_matrix(list_get(arguments, "z"));
  const int n = data.x.n;
  const Survival model = survival_at(rt, &data, list_doubles(arguments, "eta"));

  double *log_hazard = put_doubles(result, "log_hazard", n),
         *expected = put_doubles(result, "expected", n);
  double *log_likelihood = put_doubles(result, "log_likelihood", 1);
  double *mean = put_doubles(result, "mean", (R_xlen_t)n * z.p);
  double *expected_mean = put_doubles(result, "expected_mean", (R_xlen_t)n * z.p);
  *log_likelihood = model.log_likelihood;
  survival_hazard(rt, &model, log_hazard, expected);
  for (ptrdiff_t at = 0; at < (ptrdiff_t)n * z.p; at += n)
    survival_means(rt, &model, z.values + at, mean + at, expected_mean + at);
}
