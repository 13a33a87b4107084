// A norm on a block of coefficients, |R theta| with R'R a Gram matrix, and the changes of
// coordinates in which it is the ordinary one. A vector holds `copies` blocks, one after another.
#ifndef SCADRISK_LINALG_METRIC_H
#define SCADRISK_LINALG_METRIC_H

#include "linalg/triangle.h"

typedef struct {
  int size, copies;
  double *root; // R, size x size; or NULL if R = (I - shrink u u') diag(scale)
  double *scale, *u, shrink;
} Metric;

// From the upper triangle of a Gram matrix. A column that the earlier ones span gets a zero row.
Metric metric_of_gram(Runtime *rt, int size, const double *gram, ptrdiff_t stride);

// The same, into the room of a metric that has a root. False if a column is spanned.
bool metric_set(Runtime *rt, const Metric *metric, const double *gram, ptrdiff_t stride);

// Of diag(square) - mean mean', the Gram matrix of centred columns that never overlap, as a
// factor's indicators do not. It must be regular.
Metric metric_of_disjoint(Runtime *rt, int size, const double *square, const double *mean);

// In place: R x, R^-1 x, R' x and R'^-1 x. A NULL metric changes nothing.
void metric_whiten(const Metric *metric, double *x);
void metric_unwhiten(const Metric *metric, double *x);
void metric_unwhiten_dual(const Metric *metric, double *x);
void metric_whiten_dual(const Metric *metric, double *x);

#endif
