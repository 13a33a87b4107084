#ifndef SCADRISK_BRIDGE_SETTINGS_H
#define SCADRISK_BRIDGE_SETTINGS_H

#include "bridge/bridge.h"
#include "tune/fit.h"

const char *solver_name(SolverKind solver);
const char *fit_status_name(FitStatus status);
const Family *read_family(SEXP list);
const PenaltyKind *read_penalty_kind(SEXP list);

// Both results point into the list, which must stay protected.
FitSettings read_fit_settings(SEXP settings);
Data read_data(SEXP data);

#endif
