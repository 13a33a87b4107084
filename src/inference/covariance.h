// Covariances of the coefficients of a factored Information, per unit of each column's spread.
// With I the information and S the shift, B = (I + S)^-1. vignette("inference") has the theory.
#ifndef SCADRISK_INFERENCE_COVARIANCE_H
#define SCADRISK_INFERENCE_COVARIANCE_H

#include "inference/information.h"

// Sums of the squares of changes in the coefficients, and of their products if `matrix` is set.
typedef struct {
  double *diagonal; // starts as zero
  double *matrix;   // size x size; starts as zero, or NULL
} Covariance;

// B I B, which times dispersion / (total * curvature) is the model's own covariance. It is B
// itself unless `shifted`.
void covariance_by_model(Runtime *rt, const Information *information, bool shifted,
                         const Covariance *out);

// Rows by cluster: those of cluster g are order[start[g]..start[g + 1]).
typedef struct {
  int count;
  const int *start, *order;
  bool by_copy; // each cluster is one row, and each of its copies is left out by itself
} Clusters;

// Each has an entry per coefficient, and starts as zero. With several linear predictors only the
// covariance has a meaning.
typedef struct {
  Covariance covariance;
  double *inflation; // the diagonal's mean over the true variance, when the model is right
  double *df;        // of the diagonal, by Satterthwaite's rule
  double *skewness;  // of the coefficient's score
  double *pinned;    // the share of its variance from units of leverage 1, which nothing estimates
  double *bias;      // the part that Firth's term misses, with coupled rows or another link
} Jackknife;

// The one-step jackknife, which is HC3 for rows and CR3 for clusters. Leaving out a unit with the
// information I_g and the score u_g changes the coefficients by (I + S - I_g)^-1 u_g, and the
// covariance is the sum of these changes' squares. `clusters` is NULL if the rows are independent.
void covariance_by_jackknife(Runtime *rt, Information *information, const Clusters *clusters,
                             const Jackknife *out);

#endif
