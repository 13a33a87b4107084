#include "bridge/srm/read.h"

Models read_models(SEXP classes) {
  return (Models){.count = Rf_length(list_get(classes, "size")),
                  .start = list_ints(classes, "start"),
                  .column = list_ints(classes, "column"),
                  .intercept = list_flag(classes, "intercept"),
                  .radius = list_double(classes, "radius"),
                  .log_scale = list_flag(classes, "log_scale")};
}

Law read_law(SEXP law) {
  return (Law){Rf_length(list_get(law, "mean")) - 1, list_doubles(law, "mean"),
               list_doubles(law, "root")};
}

Bootstrap read_bootstrap(SEXP rule) {
  return (Bootstrap){.resamples = list_int(rule, "resamples"),
                     .level = list_double(rule, "level"),
                     .key = {.seed = list_int(rule, "seed")}};
}
