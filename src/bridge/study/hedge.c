#include "bridge/study/design.h"
#include "runtime/vector.h"

HedgeSettings read_hedge_settings(SEXP settings) {
  return (HedgeSettings){list_ints(settings, "term"), list_doubles(settings, "prior"),
                         list_int(settings, "sweeps")};
}

// arguments: the fields of a FullModel and settings. `inclusion` comes back by column.
void ffi_hedge(Runtime *rt, SEXP arguments, SEXP result) {
  const FullModel full = {Rf_length(list_get(arguments, "slopes")),
                          list_doubles(arguments, "slopes"), list_doubles(arguments, "covariance"),
                          list_double(arguments, "dispersion"), list_double(arguments, "df")};
  const HedgeSettings settings = read_hedge_settings(list_get(arguments, "settings"));
  const Hedge hedge = hedge_estimate(rt, &full, &settings);
  vector_copy(full.p, hedge.slopes, put_doubles(result, "slopes", full.p));
  double *inclusion = put_doubles(result, "inclusion", full.p);
  for (int j = 0; j < full.p; j++)
    inclusion[j] = settings.term[j] ? hedge.inclusion[settings.term[j] - 1] : 1;
  *put_doubles(result, "excess_risk", 1) = hedge.excess_risk;
  *put_doubles(result, "sampling_error", 1) = hedge.sampling_error;
}
