// The information matrix of some columns at a linear predictor, for any family.
//
// Its coordinates are the columns, centred and scaled under the loss's curvature, and last of all
// the intercept, if there is one, to which they are then orthogonal. The Hessian of the mean loss
// in those coordinates is `curvature * matrix`. Several linear predictors each have such a block of
// coordinates, and share its centres and scales.
#ifndef SCADRISK_INFERENCE_INFORMATION_H
#define SCADRISK_INFERENCE_INFORMATION_H

#include "linalg/block.h"
#include "loss/loss.h"

// A model, and what its rows stand for.
typedef struct {
  const Data *data;
  const double *weight; // sums to 1
  int count;            // of columns
  const int *index;
  bool intercept;
  double total;         // the log-likelihood is -total * loss
  const double *copies; // how many independent rows each row stands for; 0 if it has no weight
  const double *within; // the variance of the response among those copies; NULL for 0
} Submodel;

typedef struct {
  const Submodel *base;  // as it was given
  const Submodel *model; // the same, or with stacked columns (matrix/stacked.h) and no intercept
  int size, blocks;      // of the coordinates, and the linear predictors
  Loss *loss;
  bool observed; // the Hessian itself; otherwise its expectation, as in glm()
  double *eta, *score, value;
  double curvature, *share; // the sum of one block's curvatures, and each row's share of it
  double *center, *unit;    // by column of the data; a constant column has the unit 0
  Columns columns;
  RowBlock matrix, root; // root'root = matrix + shift
  int rank;
} Information;

// The columns of the base model.
INLINE Columns information_columns(const Information *information) {
  return (Columns){information->base->data->x, information->center, information->unit};
}

// Its linear predictor starts as that of the null model.
Information information_new(Runtime *rt, const Submodel *model);

// The loss, its score and its Hessian by row, at `eta`.
void information_evaluate(Information *information);

// The same, and then the coordinates and the matrix.
void information_update(Runtime *rt, Information *information);

// With several predictors, a class that is separated leaves directions with no information that no
// scaling of the columns brings out. This gives each just enough to have a huge variance.
// It would understate the variances of nearly collinear columns.
void information_damp(const Information *information);
// Sets the root and the rank. `shift` is added to the columns' part, and may be NULL.
void information_factor(Runtime *rt, Information *information, const RowBlock *shift);

// Turns rows in the coordinates into coefficients: the intercept becomes that of the uncentred
// columns. Slopes stay per unit of spread, since their squares could overflow otherwise.
void information_uncentre(const Information *information, const RowBlock *rows);

// Which coefficients the data fix: not a spanned column's, nor one that it could stand in for.
void information_determined(Runtime *rt, const Information *information, int *determined);

// By row, the derivative in eta of the log of the curvature. A row's likelihood has this `skew`,
// over the root of its curvature: see Expected. Rows in risk sets count as Poisson, and a response
// with a scale as symmetric.
double *information_curvature_slopes(Runtime *rt, Information *information, bool skew);

#endif
