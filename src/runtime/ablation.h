// USES(NAME) guards an accelerator, without which every fit is still stationary. A build for
// tools/benchmark/ablation.R switches off the one that the environment names.
#ifndef SCADRISK_RUNTIME_ABLATION_H
#define SCADRISK_RUNTIME_ABLATION_H

#include <stdbool.h>

#ifdef SCADRISK_ABLATION
#include <stdlib.h>
#define USES(name)                                                                                 \
  ({                                                                                               \
    static int on_ = -1;                                                                           \
    on_ < 0 ? on_ = !getenv("SCADRISK_WITHOUT_" #name) : on_;                                      \
  })
#else
#define USES(name) true
#endif

#endif
