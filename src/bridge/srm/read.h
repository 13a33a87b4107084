// Readers of the lists that R/srm-*.R build. The results point into them.
#ifndef SCADRISK_BRIDGE_SRM_READ_H
#define SCADRISK_BRIDGE_SRM_READ_H

#include "bridge/bridge.h"
#include "srm/bootstrap.h"

Models read_models(SEXP classes);
Law read_law(SEXP law);
Bootstrap read_bootstrap(SEXP rule);

#endif
