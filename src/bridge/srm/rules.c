// What needs no model class: selection, the verdict, Gaussian penalties and the shapes of columns.
#include "bridge/bridge.h"
#include "srm/gaussian.h"
#include "srm/shape.h"
#include "srm/theorem.h"

// arguments: emp_risk, penalty, log_scale. The selected model, and every model's criterion.
SEXP ffi_srm_select(SEXP arguments) {
  const int count = Rf_length(list_get(arguments, "emp_risk"));
  const double *emp_risk = list_doubles(arguments, "emp_risk");
  const double *penalty = list_doubles(arguments, "penalty");
  const bool log_scale = list_flag(arguments, "log_scale");
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"selected", "criterion", ""}));
  *list_new_ints(result, 0, 1) = srm_select(count, emp_risk, penalty, log_scale) + 1;
  double *criterion = list_new_doubles(result, 1, count);
  for (int m = 0; m < count; m++)
    criterion[m] = srm_inflate(emp_risk[m], penalty[m], log_scale);
  UNPROTECT(1);
  return result;
}

// arguments: the fields of Evidence. The fields of Verdict, then each model's own.
SEXP ffi_srm_verdict(SEXP arguments) {
  const Evidence evidence = {.count = Rf_length(list_get(arguments, "best_risk")),
                             .best_risk = list_doubles(arguments, "best_risk"),
                             .deviation = list_doubles(arguments, "deviation"),
                             .delta = list_doubles(arguments, "delta"),
                             .penalty = list_doubles(arguments, "penalty"),
                             .log_scale = list_flag(arguments, "log_scale"),
                             .risk = list_double(arguments, "risk"),
                             .null_risk = list_double(arguments, "null_risk")};
  const char *names[] = {"event",        "penalty_ok",      "benchmark",  "bound_sharp",
                         "bound_simple", "holds",           "vacuous",    "oracle",
                         "each_event",   "each_penalty_ok", "each_bound", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  const ModelVerdicts each = {list_new_flags(result, 8, evidence.count),
                              list_new_flags(result, 9, evidence.count),
                              list_new_doubles(result, 10, evidence.count)};
  const Verdict verdict = srm_verdict(&evidence, &each);
  *list_new_flags(result, 0, 1) = verdict.event;
  *list_new_flags(result, 1, 1) = verdict.penalty_ok;
  *list_new_doubles(result, 2, 1) = verdict.benchmark;
  *list_new_doubles(result, 3, 1) = verdict.bound_sharp;
  *list_new_doubles(result, 4, 1) = verdict.bound_simple;
  *list_new_flags(result, 5, 1) = verdict.holds;
  *list_new_flags(result, 6, 1) = verdict.vacuous;
  *list_new_ints(result, 7, 1) = verdict.oracle + 1;
  UNPROTECT(1);
  return result;
}

// arguments: n, intercept, and each model's number of variables (k) and log_odds
SEXP ffi_srm_gaussian(SEXP arguments) {
  const double *k = list_doubles(arguments, "k"), *log_odds = list_doubles(arguments, "log_odds");
  const double n = list_double(arguments, "n");
  const bool intercept = list_flag(arguments, "intercept");
  SEXP penalty = Rf_allocVector(REALSXP, Rf_length(list_get(arguments, "k")));
  for (int m = 0; m < Rf_length(penalty); m++)
    REAL(penalty)[m] = gaussian_deviation_quantile(n, (int)k[m], intercept, log_odds[m]);
  return penalty;
}

// arguments: values (a dense matrix), few
SEXP ffi_srm_shapes(Runtime *rt, SEXP arguments) {
  const Matrix x = read_matrix(list_get(arguments, "values"));
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"mean", "skewness", "kurtosis", "distinct", ""}));
  double *mean = list_new_doubles(result, 0, x.p), *skewness = list_new_doubles(result, 1, x.p);
  double *kurtosis = list_new_doubles(result, 2, x.p);
  int *distinct = list_new_ints(result, 3, x.p);
  for (ptrdiff_t j = 0; j < x.p; j++) {
    const Shape shape = shape_of(rt, x.n, x.values + j * x.n, list_int(arguments, "few"));
    mean[j] = shape.mean;
    skewness[j] = shape.skewness;
    kurtosis[j] = shape.kurtosis;
    distinct[j] = shape.distinct;
  }
  UNPROTECT(1);
  return result;
}
