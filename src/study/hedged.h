#ifndef SCADRISK_STUDY_HEDGED_H
#define SCADRISK_STUDY_HEDGED_H

#include "hedge/hedge.h"
#include "study/estimator.h"

// The hedge as an estimator. Its Estimator's `fit` must describe the unpenalised fit.
const Method *hedge_method_new(Runtime *rt, HedgeSettings settings);

#endif
