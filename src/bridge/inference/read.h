// Reads what submodel() makes in R.
#ifndef SCADRISK_BRIDGE_INFERENCE_READ_H
#define SCADRISK_BRIDGE_INFERENCE_READ_H

#include "bridge/bridge.h"
#include "inference/covariance.h"

const Submodel *read_submodel(Runtime *rt, SEXP arguments);

// At the linear predictor `eta`, or at the null model's if there is none.
Information read_information(Runtime *rt, SEXP arguments);

// NULL if the rows are independent.
const Clusters *read_clusters(Runtime *rt, SEXP arguments);

#endif
