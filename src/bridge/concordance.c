#include "tune/concordance.h"
#include "bridge/settings.h"
#include "runtime/order.h"

// arguments: a fit's data, with eta and by, a weight for each row
SEXP ffi_concordance(Runtime *rt, SEXP arguments) {
  const Data data = read_data(arguments);
  const int n = data.x.n;
  const Pairing *pairing =
      pairing_new(rt, &data, n, identity_order(rt, n), list_doubles(arguments, "by"), data.y);

  const char *names[] = {"discordant", "all", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *discordant = list_new_doubles(result, 0, n), *all = list_new_doubles(result, 1, n);
  pairing_count(rt, pairing, list_doubles(arguments, "eta"), discordant, all);
  UNPROTECT(1);
  return result;
}
