#ifndef SCADRISK_BRIDGE_STUDY_HEDGE_H
#define SCADRISK_BRIDGE_STUDY_HEDGE_H

#include "bridge/bridge.h"
#include "hedge/hedge.h"

// From R's hedge_settings(), which must stay protected.
HedgeSettings read_hedge_settings(SEXP settings);

#endif
