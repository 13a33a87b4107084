#include "bridge/study/design.h"
#include "runtime/vector.h"

HedgeSettings read_hedge_settings(SEXP settings) {
  return (HedgeSettings){list_ints(settings, "term"), list_doubles(settings, "prior"),
                         list_int(settings, "sweeps")};
}

// arguments: the fields of a FullModel and settings. `inclusion` comes back by column.
SEXP ffi_hedge(Runtime *rt, SEXP arguments) {
  const FullModel full = {Rf_length(list_get(arguments, "slopes")),
                          list_doubles(arguments, "slopes"), list_doubles(arguments, "covariance"),
                          list_double(arguments, "dispersion"), list_double(arguments, "df")};
  const HedgeSettings settings = read_hedge_settings(list_get(arguments, "settings"));
  const Hedge hedge = hedge_estimate(rt, &full, &settings);
  const char *names[] = {"slopes", "inclusion", "excess_risk", "sampling_error", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  vector_copy(full.p, hedge.slopes, list_new_doubles(result, 0, full.p));
  double *inclusion = list_new_doubles(result, 1, full.p);
  for (int j = 0; j < full.p; j++)
    inclusion[j] = settings.term[j] ? hedge.inclusion[settings.term[j] - 1] : 1;
  *list_new_doubles(result, 2, 1) = hedge.excess_risk;
  *list_new_doubles(result, 3, 1) = hedge.sampling_error;
  UNPROTECT(1);
  return result;
}
