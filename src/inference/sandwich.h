// Fan and Li's sandwich, (I + S)^-1 I (I + S)^-1, over the coefficients that a fit selected.
// I is the information per row, and S = diag(p'(|theta_j|) / |theta_j| + ridge_j). It treats the
// selection as given. Nothing here calls R or BLAS.
#ifndef SCADRISK_INFERENCE_SANDWICH_H
#define SCADRISK_INFERENCE_SANDWICH_H

#include "tune/fit.h"

// The penalty at which a fit was made.
typedef struct {
  const FitSettings *settings;
  double a, lambda, y_scale, curvature;
} Tuned;

// S_jj, for column j's coefficient on the scale that was penalised. INFINITY if it is a zero that
// the penalty holds in place.
double sandwich_shift(const Tuned *tuned, int j, double theta);

// Both matrices have padded columns, padded_stride(size) apart. A coordinate with an infinite
// shift gets zeros. Multiply the result by dispersion / n. False if I + S is singular.
bool sandwich_covariance(Runtime *rt, int size, const double *information, const double *shift,
                         double *covariance);

// The p standard errors of a gaussian fit from moments, with the arguments of moment_fit_design()
// and moment_fit_run(); 0 for a slope that was not selected. tuned->y_scale is not read. Returns
// the residual degrees of freedom, for the t quantile, or NAN if there are no standard errors.
double sandwich_moment_errors(Runtime *rt, const Tuned *tuned, int p, double n, const double *xx,
                              const double *least_squares, double mean_rss, const double *slopes,
                              double *errors);

#endif
