// Fan and Li's sandwich, (I + S)^-1 I (I + S)^-1, over the coefficients that a fit selected.
// I is the information per row, and S has the block (p'(v t) / t + ridge) M for each group, where M
// is the Gram matrix of its columns (weighted, centred) and t its norm; for one scaled column M = 1
// and t = |theta|. It treats the selection as given. Safe in worker threads.
#ifndef SCADRISK_INFERENCE_SANDWICH_H
#define SCADRISK_INFERENCE_SANDWICH_H

#include "inference/information.h"
#include "penalty/group.h"
#include "tune/fit.h"

// The penalty at which a fit was made.
typedef struct {
  const FitSettings *settings;
  double a, lambda, y_scale, curvature;
} Tuned;

// S, or the penalty's curvature of another kind, in the information's coordinates, with padded
// columns. Its model has all or none of each group's columns, and their slope * scale was
// penalised. The diagonal is INFINITY for a slope that the penalty or a bound holds in place.
// `slope` has those of each linear predictor in turn.
RowBlock sandwich_shift(Runtime *rt, const Tuned *tuned, CurvatureKind kind,
                        const Information *information, const double *slope, const double *scale);

// The same for all p slopes of a gaussian fit from moments, whose information is xx = X'X / n.
RowBlock sandwich_moment_shift(Runtime *rt, const Tuned *tuned, int p, const double *xx,
                               const double *slopes);

// The sandwich's diagonal, to be multiplied by dispersion / n; 0 for a slope that is held in place.
// Returns how many are not, or -1 if I + S is singular. It overwrites `shift`.
int sandwich_variances(Runtime *rt, const RowBlock *information, const RowBlock *shift,
                       double *variance);

#endif
