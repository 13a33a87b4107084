#ifndef SCADRISK_RUNTIME_ORDER_H
#define SCADRISK_RUNTIME_ORDER_H

#include "runtime/runtime.h"

// Sorts index[0..count) by increasing key[index[k]]. Ties keep their order.
void order_by(Runtime *rt, int count, const double *key, int *index);

// 0, 1, ..., count - 1
int *identity_order(Runtime *rt, int count);

#endif
