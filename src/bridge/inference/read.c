#include "bridge/inference/read.h"

#include "bridge/settings.h"

const Submodel *read_submodel(Runtime *rt, SEXP arguments) {
  Data *data = RESERVE(rt, Data, 1);
  *data = read_data(list_get(arguments, "data"));
  Submodel *model = RESERVE(rt, Submodel, 1);
  *model = (Submodel){.data = data,
                      .weight = list_doubles(arguments, "weight"),
                      .count = Rf_length(list_get(arguments, "index")),
                      .index = list_positions(rt, arguments, "index"),
                      .intercept = list_flag(arguments, "intercept"),
                      .total = list_double(arguments, "total"),
                      .copies = list_doubles(arguments, "copies"),
                      .within = list_doubles(arguments, "within")};
  return model;
}

Information read_information(Runtime *rt, SEXP arguments) {
  const Information information = information_new(rt, read_submodel(rt, arguments));
  const double *eta = list_doubles(arguments, "eta");
  if (eta)
    vector_copy(information.loss->n, eta, information.eta);
  return information;
}

const Clusters *read_clusters(Runtime *rt, SEXP arguments) {
  if (!list_ints(arguments, "cluster_order"))
    return NULL;
  Clusters *clusters = RESERVE(rt, Clusters, 1);
  *clusters = (Clusters){.count = Rf_length(list_get(arguments, "cluster_start")) - 1,
                         .start = list_positions(rt, arguments, "cluster_start"),
                         .order = list_positions(rt, arguments, "cluster_order")};
  return clusters;
}
