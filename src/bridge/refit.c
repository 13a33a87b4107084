#include "validate/refit.h"
#include "bridge/settings.h"

// In the order of its enum.
static const char *const outcomes[] = {"ok", "unconverged", "separated", "failed"};

// arguments: data, pilot (settings, or NULL), refits (each with its data and settings), threads
void ffi_refit(Runtime *rt, SEXP arguments, SEXP result) {
  const Data whole = read_data(list_get(arguments, "data"));
  SEXP given = list_get(arguments, "refits"), pilot = list_get(arguments, "pilot");
  const FitSettings pilot_settings = Rf_isNull(pilot) ? (FitSettings){0} : read_fit_settings(pilot);
  const int count = Rf_length(given);
  const R_xlen_t size = ((R_xlen_t)whole.x.p + 1) * data_predictors(&whole);
  double *coefficients = put_zeros(result, "coefficients", size * count);
  Refit *refits = RESERVE(rt, Refit, count);
  for (int k = 0; k < count; k++)
    refits[k] = (Refit){.data = read_data(list_get(VECTOR_ELT(given, k), "data")),
                        .settings = read_fit_settings(list_get(VECTOR_ELT(given, k), "settings")),
                        .coefficients = coefficients + size * k};
  refit_all(rt, &whole, Rf_isNull(pilot) ? NULL : &pilot_settings, count, refits);

  double *lambda = put_doubles(result, "lambda", count);
  SEXP outcome = put(result, "outcome", Rf_allocVector(STRSXP, count));
  SEXP status = put(result, "status", Rf_allocVector(STRSXP, count));
  for (int k = 0; k < count; k++) {
    lambda[k] = refits[k].lambda;
    SET_STRING_ELT(outcome, k, Rf_mkChar(outcomes[refits[k].outcome]));
    SET_STRING_ELT(status, k, Rf_mkChar(fit_status_name(refits[k].status)));
  }
}
