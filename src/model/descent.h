// Newton's method for a penalised loss: expand, solve, and accept only a lower objective.
#ifndef SCADRISK_MODEL_DESCENT_H
#define SCADRISK_MODEL_DESCENT_H

#include "model/working-set.h"

// Steps to a stationary point of the working set.
PointStatus descent_minimise(Runtime *rt, WorkingSet *set, int *sweeps);

// Makes this move if it lowers the objective.
void descent_try(Runtime *rt, WorkingSet *set, const double *change, double intercept_change);

#endif
