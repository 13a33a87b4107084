#include "bridge/inference/read.h"
#include "bridge/study/design.h"
#include "hedge/robust.h"
#include "runtime/vector.h"

HedgeSettings read_hedge_settings(SEXP settings) {
  return (HedgeSettings){list_ints(settings, "term"), list_doubles(settings, "prior"),
                         list_int(settings, "sweeps")};
}

static FullModel read_full_model(Runtime *rt, SEXP arguments, const HedgeSettings *settings) {
  if (list_get(arguments, "data") == R_NilValue)
    return trusted_model(Rf_length(list_get(arguments, "slopes")),
                         list_doubles(arguments, "covariance"),
                         list_double(arguments, "dispersion"), list_double(arguments, "df"));
  Information information = read_information(rt, arguments);
  information_update(rt, &information);
  information_factor(rt, &information, NULL);
  return robust_model(rt, &information, read_clusters(rt, arguments),
                      list_double(arguments, "y_unit"), settings);
}

// arguments: slopes and settings; and either covariance, dispersion and df, or y_unit and those of
// read_information() and read_clusters(). `inclusion` comes back by column.
void ffi_hedge(Runtime *rt, SEXP arguments, SEXP result) {
  const HedgeSettings settings = read_hedge_settings(list_get(arguments, "settings"));
  FullModel full = read_full_model(rt, arguments, &settings);
  full.slopes = list_doubles(arguments, "slopes");
  const Hedge hedge = hedge_estimate(rt, &full, &settings);
  vector_copy(full.p, hedge.slopes, put_doubles(result, "slopes", full.p));
  double *inclusion = put_doubles(result, "inclusion", full.p);
  for (int j = 0; j < full.p; j++)
    inclusion[j] = settings.term[j] ? hedge.inclusion[settings.term[j] - 1] : 1;
  *put_doubles(result, "full_risk", 1) = full.risk;
  *put_doubles(result, "excess_risk", 1) = hedge.excess_risk;
  *put_doubles(result, "sampling_error", 1) = hedge.sampling_error;
}
