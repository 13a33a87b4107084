// What the jackknife over rows and that over clusters share.
#ifndef SCADRISK_INFERENCE_INFLUENCE_H
#define SCADRISK_INFERENCE_INFLUENCE_H

#include "inference/covariance.h"
#include "inference/rows.h"

// A leverage this near 1 is 1, but for the rounding of a poorly conditioned information matrix.
static const double PINNED_GAP = 1e-7;

// With a_g a unit's loading on a coefficient and h_g its leverage, its squared change has the mean
// v_g = a_g^2 / (1 - h_g) when the model is right. A cluster sums this over its principal axes.
typedef struct {
  const Information *information;
  const Jackknife *out;
  double units;
  double *model, *third;          // by coefficient, over rows: a^2, and a^3 times the skewness
  double *mean, *square, *fourth; // over units: v, v^2 and v^4
  double *spare;                  // over units: 1 - h, for the axes that move the coefficient
  const double *slope;            // of the log curvature, by row of the data
  RowBlock loadings;              // of the chunk's rows
  RowBlock bread;                 // turns the rows of a sparse chunk into those
  double *by_row[3];              // scratch for a chunk
} Influence;

// 1 / (1 - h), or 0 for a unit that the fit passes through, whose residual says nothing.
INLINE double leverage_boost(double leverage) {
  return leverage < 1 - PINNED_GAP ? 1 / (1 - leverage) : 0;
}

// From whitened rows to the changes that they make in the coefficients.
void influence_loadings(Runtime *rt, const Information *information, const RowBlock *rows);

// Adds the rows' squares and products.
void covariance_add(Runtime *rt, const RowBlock *changes, const Covariance *out);

// In a risk set a row's information depends on the outcomes, so it is correlated with the score.
// The sum of the changes, beyond what the scores alone would make, measures the bias that follows.
void influence_add_bias(const Influence *influence, const RowBlock *loadings, const double *pull);

// Reads a chunk, and adds all that does not depend on the clusters.
void influence_add_chunk(Runtime *rt, Influence *influence, Chunk *chunk, int first, int height);

void leave_out_clusters(Runtime *rt, Influence *influence, Chunk *chunk, const Clusters *clusters);

#endif
