// A fitting problem as the path sees it: something to restart, and to solve at one lambda.
// moments.c makes one from a Gram matrix, and working-set.c from rows and a loss.
#ifndef SCADRISK_MODEL_MODEL_H
#define SCADRISK_MODEL_MODEL_H

#include "loss/family.h"
#include "model/settings.h"
#include "solver/solver.h"

// A lambda that holds every penalised coefficient at zero.
#define LAMBDA_UNBOUNDED 1e180

// Ridge alone has no lambda_max, so a smaller alpha starts its path where this one does.
#define LEAST_ALPHA 1e-3

// The share of a sum of squares that rounding leaves unresolved.
#define SQUARES_ROUNDING 1e-14

// Stands in for a curvature of zero, so that it can be divided by.
#define LEAST_CURVATURE 1e-100

typedef enum {
  POINT_CONVERGED,
  POINT_MAX_ITER,
  POINT_SATURATED, // the outcomes are separated, here or at a larger lambda: no coefficients
} PointStatus;

// The nonzero coefficients of a fit, on the user's scale.
typedef struct {
  int count;
  int *column; // increasing
  double *value;
  double intercept;
} Coefficients;

// The fit at one (a, lambda). What is unknown is NAN.
typedef struct {
  double a, lambda;
  int place; // of lambda among the path's values, some of which may be passed over
  PointStatus status;
  bool separated; // some coefficients are infinite in truth, and stand at large finite values
  Coefficients coefficients;
  double deviance;   // divided by n: RSS / n for the gaussian family
  double dispersion; // the model's, or its estimate here: see tune/dispersion.h
  double df, criterion, criterion_se, objective, kkt;
  bool certified;
  double gap;
} Point;

typedef struct Model Model;
struct Model {
  const FitSettings *settings;
  const Family *family;
  const struct Design *design; // NULL if the model is from moments
  Solver solver;
  const int *column;       // of each of the solver's coordinates
  const int *order;        // the coordinates by increasing column
  double *least_curvature; // 1 / diag(G^-1), padded; NULL if unknown
  double *factor;          // each coordinate's penalty factor times sqrt(its group's size), padded
  const double *center, *unit; // by column
  double n, informative;       // the sample size, and the share of it that BIC counts
  bool looks_beyond_zero;      // the solver may leave zero at lambda_max
  int candidates, free_count;  // columns in all, and those with no penalty
  int predictors, intercepts;  // with stacked columns the intercepts are the first coordinates
  double y_center, y_scale;    // of a response that has a scale; otherwise 0 and 1
  double dispersion;           // 0 if the deviance estimates it
  double least_dispersion;     // NAN, unless the dispersion is estimated from the scores
  double gradient_scale;       // the size of the gradient's terms, and so of its rounding
  double penalty_curvature;    // v
  double sigma;                // for LAMBDA_GRID
  double null_deviance;        // like Point's, divided by n
  double deviance_noise;       // the deviance is not resolved below this

  bool cap_lifted; // on this path, the fits within the criteria's size cap are clearly too small

  // At the current coefficients:
  double intercept; // for centred columns and response
  double curvature; // the mean of the loss's
  // NULL if the model has no rows:
  const double *eta, *score;
  const Loss *loss;

  int restarted; // 1 + the index of a, if nothing has moved since restart() gave lambda_max; or 0
  double lambda_max;

  // Fits the unpenalised terms alone, and returns lambda_max.
  double (*restart)(Model *model, Runtime *rt);
  // After a restart, takes up these coefficients.
  void (*resume)(Model *model, Runtime *rt, const Coefficients *coefficients);
  // Moves the solver to lambda. Sets the point's status, deviance, kkt and proof, and its
  // objective less the penalty. A NULL point is a step on the way.
  void (*solve)(Model *model, Runtime *rt, double lambda, Point *point);
};

// The gradient, in units of its level, at which a coefficient leaves zero. An expansion of
// another loss is good only nearby, so it is no ground for a jump from a stationary zero.
INLINE double model_entry(const Model *model, double norm) {
  const Penalty *penalty = &model->solver.shrinkage.penalty;
  return model->family->quadratic ? penalty_entry(penalty, norm * norm) : 1;
}

INLINE double model_ridge(const Model *model, double lambda) {
  return (1 - model->settings->penalty.alpha) * lambda / model->y_scale;
}

// Then the fit does not depend on the way to it. A ridge part may outweigh the concavity.
INLINE bool model_is_convex(const Model *model, double lambda) {
  const double concavity = model->solver.shrinkage.penalty.concavity;
  return concavity == 0 ||
         model_ridge(model, lambda) * model->settings->penalty.least_factor > concavity;
}

// restart() under the settings' a[a_index], and solve().
double model_restart(Runtime *rt, Model *model, int a_index);
void model_solve(Runtime *rt, Model *model, double lambda, Point *point);

// Sets the solver's levels, ridges and tolerance.
void model_set_lambda(Model *model, double lambda);

// The smallest lambda that keeps a coefficient at zero, given its pull there.
double model_entry_lambda(const Model *model, double pull, double norm, double factor);

// Stacked intercepts always count.
int model_nonzero(const Model *model);

// The current coefficients, of which `count` are nonzero, stored in rt's arena.
Coefficients model_coefficients(Runtime *rt, const Model *model, int count);

// Their linear predictor at the centres, and at each row of columns that are centred but not
// scaled.
double coefficients_at_center(const Coefficients *coefficients, const double *center);
void coefficients_predict(const Coefficients *coefficients, const Columns *columns,
                          const double *offset, double *eta);

#endif
