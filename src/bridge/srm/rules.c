// What needs no model class: selection, the verdict, Gaussian penalties, bets, and the shapes of
// columns.
#include "bridge/bridge.h"
#include "srm/betting.h"
#include "srm/gaussian.h"
#include "srm/shape.h"
#include "srm/theorem.h"

// arguments: emp_risk, penalty, log_scale. The selected model, and every model's criterion.
void ffi_srm_select(Runtime *rt, SEXP arguments, SEXP result) {
  (void)rt;
  const int count = Rf_length(list_get(arguments, "emp_risk"));
  const double *emp_risk = list_doubles(arguments, "emp_risk");
  const double *penalty = list_doubles(arguments, "penalty");
  const bool log_scale = list_flag(arguments, "log_scale");
  *put_ints(result, "selected", 1) = srm_select(count, emp_risk, penalty, log_scale) + 1;
  double *criterion = put_doubles(result, "criterion", count);
  for (int m = 0; m < count; m++)
    criterion[m] = srm_inflate(emp_risk[m], penalty[m], log_scale);
}

// arguments: the fields of Evidence. The fields of Verdict, and each model's own.
void ffi_srm_verdict(Runtime *rt, SEXP arguments, SEXP result) {
  (void)rt;
  const Evidence evidence = {.count = Rf_length(list_get(arguments, "best_risk")),
                             .best_risk = list_doubles(arguments, "best_risk"),
                             .deviation = list_doubles(arguments, "deviation"),
                             .delta = list_doubles(arguments, "delta"),
                             .penalty = list_doubles(arguments, "penalty"),
                             .log_scale = list_flag(arguments, "log_scale"),
                             .risk = list_double(arguments, "risk"),
                             .null_risk = list_double(arguments, "null_risk")};
  const ModelVerdicts each = {put_flags(result, "each_event", evidence.count),
                              put_flags(result, "each_penalty_ok", evidence.count),
                              put_doubles(result, "each_bound", evidence.count)};
  const Verdict verdict = srm_verdict(&evidence, &each);
  *put_flags(result, "event", 1) = verdict.event;
  *put_flags(result, "penalty_ok", 1) = verdict.penalty_ok;
  *put_doubles(result, "benchmark", 1) = verdict.benchmark;
  *put_doubles(result, "bound_sharp", 1) = verdict.bound_sharp;
  *put_doubles(result, "bound_simple", 1) = verdict.bound_simple;
  *put_flags(result, "holds", 1) = verdict.holds;
  *put_flags(result, "vacuous", 1) = verdict.vacuous;
  *put_ints(result, "oracle", 1) = verdict.oracle + 1;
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

static Units read_units(SEXP arguments) {
  return (Units){Rf_length(list_get(arguments, "z")), list_doubles(arguments, "z"),
                 list_doubles(arguments, "stake")};
}

// arguments: the z and stake of Units, level, seed
void ffi_srm_betting(Runtime *rt, SEXP arguments, SEXP result) {
  const Units units = read_units(arguments);
  *put_doubles(result, WHOLE, 1) =
      betting_bound(rt, &units, list_double(arguments, "level"), list_int(arguments, "seed"));
}

// arguments: the z and stake of Units, miss, seed
void ffi_srm_betting_penalty(Runtime *rt, SEXP arguments, SEXP result) {
  const Units units = read_units(arguments);
  *put_doubles(result, WHOLE, 1) =
      betting_penalty(rt, &units, list_double(arguments, "miss"), list_int(arguments, "seed"));
}

// arguments: values (a dense matrix), few
void ffi_srm_shapes(Runtime *rt, SEXP arguments, SEXP result) {
  const Matrix x = read_matrix(list_get(arguments, "values"));
  double *mean = put_doubles(result, "mean", x.p), *skewness = put_doubles(result, "skewness", x.p);
  double *kurtosis = put_doubles(result, "kurtosis", x.p);
  int *distinct = put_ints(result, "distinct", x.p);
  for (ptrdiff_t j = 0; j < x.p; j++) {
    const Shape shape = shape_of(rt, x.n, x.values + j * x.n, list_int(arguments, "few"));
    mean[j] = shape.mean;
    skewness[j] = shape.skewness;
    kurtosis[j] = shape.kurtosis;
    distinct[j] = shape.distinct;
  }
}
