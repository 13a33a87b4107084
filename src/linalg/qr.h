// Householder's QR factorisation, with columns in the order given and the policy of rank.h.
#ifndef SCADRISK_LINALG_QR_H
#define SCADRISK_LINALG_QR_H

#include "runtime/runtime.h"

// A matrix that is read piece by piece: out = rows [first, first + rows) of column k.
typedef struct {
  int height, width;
  void (*load)(const void *context, int k, int first, int rows, double *out);
  const void *context;
} QrSource;

// The width x width upper triangle R with R'R = A'A. Rows are folded in a block at a time, so A is
// never held whole.
double *qr_triangle(Runtime *rt, const QrSource *source);

typedef struct {
  int rank;
  double *coefficient; // padded; 0 for an aliased column
  bool *aliased;       // spanned by the earlier columns
  double rss;
} LeastSquares;

// Regresses the last column on the others. Memory is of order min(height, width)^2.
LeastSquares qr_regress(Runtime *rt, const QrSource *source);

#endif
