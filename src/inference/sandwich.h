// Fan and Li's sandwich, (I + S)^-1 I (I + S)^-1, over the coefficients that a fit selected.
// I is the information per row, and S has the block (p'(v t) / t + ridge) M for each group, where M
// is the Gram matrix of its columns (weighted, centred) and t its norm; for one scaled column M = 1
// and t = |theta|. It treats the selection as given. Nothing here calls R or BLAS.
#ifndef SCADRISK_INFERENCE_SANDWICH_H
#define SCADRISK_INFERENCE_SANDWICH_H

#include "inference/information.h"
#include "tune/fit.h"

// The penalty at which a fit was made.
typedef struct {
  const FitSettings *settings;
  double a, lambda, y_scale, curvature;
} Tuned;

// S in the information's coordinates, with padded columns. Its model has all or none of each
// group's columns, and their slope * scale was penalised. The diagonal is INFINITY for a slope that
// the penalty or a bound holds in place.
RowBlock sandwich_shift(Runtime *rt, const Tuned *tuned, const Information *information,
                        const double *slope, const double *scale);

// How many slopes are not held in place.
int sandwich_free_count(const RowBlock *shift);

// Both matrices are laid out as `shift` is. A coordinate with an infinite shift gets zeros.
// Multiply the result by dispersion / n. False if I + S is singular.
bool sandwich_covariance(Runtime *rt, const double *information, const RowBlock *shift,
                         double *covariance);

// The p standard errors of a gaussian fit from moments, with the arguments of moment_fit_design()
// and moment_fit_run(); 0 for a slope that was not selected. tuned->y_scale is not read. Returns
// the residual degrees of freedom, for the t quantile, or NAN if there are no standard errors.
double sandwich_moment_errors(Runtime *rt, const Tuned *tuned, int p, double n, const double *xx,
                              const double *least_squares, double mean_rss, const double *slopes,
                              double *errors);

#endif
