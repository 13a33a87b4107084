#ifndef SCADRISK_BRIDGE_STUDY_DESIGN_H
#define SCADRISK_BRIDGE_STUDY_DESIGN_H

#include "bridge/bridge.h"
#include "study/estimator.h"

// From R's "risk_design" object, which must stay protected.
Sampling read_design(Runtime *rt, SEXP design);

// From R's draw_batch().
Batch read_batch(SEXP batch);

// From R's hedge_settings(), which must stay protected.
HedgeSettings read_hedge_settings(SEXP settings);

#endif
