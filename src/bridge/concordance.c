#include "tune/concordance.h"
#include "bridge/settings.h"
#include "runtime/order.h"

// arguments: a fit's data, with eta and by, a weight for each row
void ffi_concordance(Runtime *rt, SEXP arguments, SEXP result) {
  const Data data = read_data(arguments);
  const int n = data.x.n;
  const Pairing *pairing =
      pairing_new(rt, &data, n, identity_order(rt, n), list_doubles(arguments, "by"), data.y);

  double *discordant = put_doubles(result, "discordant", n), *all = put_doubles(result, "all", n);
  pairing_count(rt, pairing, list_doubles(arguments, "eta"), discordant, all);
}
