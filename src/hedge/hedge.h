// The hedge: least squares, pulled toward every submodel at once. Safe in worker threads.
//
// In the metric X'X / sigma^2 least squares is z ~ N(theta, I). A set S of dropped terms, with
// q >= 3 columns, leaves the residual r, of squared length s. Let
//
//   h_S = exp(-s / 4)                      up to s = 2 (q - 2), where its Laplacian is negative,
//   h_S = (2 (q - 2) / (e s))^(q / 2 - 1)  beyond, where it is harmonic.
//
// The pieces meet with equal gradients, so h = sum of prior_S h_S is superharmonic. The hedge is
// z + g with g = 2 grad log h = -sum of w_S a_S r, where w_S is S's share of h and
// a_S = min(1, 2 (q - 2) / s). By Stein's identity it adds to the risk the mean of
//
//   2 div g + |g|^2 = 4 Laplacian(h) / h = sum of w_S (s - 2 q) [s <= 2 (q - 2)],
//
// which is never positive. With sigma^2 estimated by RSS / (df + 2), the identity for chi-squared
// variables adds -2 g'(g + Dg) / (df + 2), where D = z'grad. That term can have either sign.
//
// All that takes the error to be measured in the inverse of z's covariance V. For an error d'Q d,
// let s be measured in the inverse of the shape M = V Q V, and g = 2 V grad log h. Stein's identity
// then has the Laplacian tr(M grad^2), and the same formulas hold.
#ifndef SCADRISK_HEDGE_HEDGE_H
#define SCADRISK_HEDGE_HEDGE_H

#include "runtime/runtime.h"

// The unpenalised fit on all columns.
typedef struct {
  int p;
  const double *slopes;
  const double *covariance; // p x p, to be multiplied by `dispersion`
  double dispersion;        // unbiased, on `df` degrees of freedom
  double df;                // INFINITY if the dispersion is known
  const double *shape;      // M, in the units of `covariance`, which it equals if Q = V^-1
  double risk;              // tr(Q V), which is then p
} FullModel;

typedef struct {
  const int *term;     // each column's, numbered from 1 without gaps; 0 if it is never dropped
  const double *prior; // log prior_S for each term dropped, and for each column after its first
  int sweeps;          // of the Gibbs sampler; 0 sums over every set
} HedgeSettings;

typedef struct {
  double *slopes;
  double *inclusion; // each term's weight of being kept
  // In the units of the full model's `risk`:
  double excess_risk;    // an estimate of what the hedge adds, unbiased if V is right
  double sampling_error; // an estimate of what sampling the sets adds
} Hedge;

// For a covariance that is the model's own, in whose inverse the error is measured.
INLINE FullModel trusted_model(int p, const double *covariance, double dispersion, double df) {
  return (FullModel){p, NULL, covariance, dispersion, df, covariance, p};
}

// The full model itself if its dispersion is 0 or fewer than three columns can be dropped.
Hedge hedge_estimate(Runtime *rt, const FullModel *full, const HedgeSettings *settings);

#endif
