// The model with every column and no selection: least squares where the loss is quadratic, and
// otherwise Firth's bias-reduced fit, which minimises
//
//   total * loss - log det(information) / 2.
//
// That minimum is finite even when the outcomes are separated.
#ifndef SCADRISK_INFERENCE_FULL_MODEL_H
#define SCADRISK_INFERENCE_FULL_MODEL_H

#include "inference/information.h"

// Starts from information->eta and its `coefficients`, which are in the data's units with the
// intercept last. Leaves `information` factored at the solution, and returns whether it converged.
// `correction` is the Newton step from there towards the maximum-likelihood fit.
bool full_model_fit(Runtime *rt, Information *information, double *coefficients,
                    double *correction);

#endif
