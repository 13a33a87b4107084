// A fitting problem as the path sees it: something to restart, and to solve at one lambda.
// moments.c makes one from a Gram matrix, and working-set.c from rows and a loss.
#ifndef SCADRISK_MODEL_MODEL_H
#define SCADRISK_MODEL_MODEL_H

#include "solver/solver.h"
#include "tune/fit.h"

// A lambda that holds every penalised coefficient at zero.
#define LAMBDA_UNBOUNDED 1e180

typedef struct Model Model;
struct Model {
  const FitSettings *settings;
  const Family *family;
  Solver solver;
  const int *column;           // of each of the solver's coordinates
  const int *order;            // the coordinates by increasing column
  double *least_curvature;     // 1 / diag(G^-1), padded; NULL if unknown
  double *factor;              // each coordinate's penalty factor, padded
  const double *center, *unit; // by column
  double n, information;       // rows, and BIC's sample size
  bool looks_beyond_zero;      // the solver may leave zero at lambda_max
  int candidates, free_count;  // columns in all, and those with no penalty
  double y_scale;              // s_y
  double gradient_scale;       // the size of the gradient's terms, and so of its rounding
  double curvature;            // other families: the mean of the loss's, at the last point
  double sigma;                // for LAMBDA_GRID
  double null_deviance;        // like Point's, divided by n
  double deviance_noise;       // the deviance is not resolved below this

  // Fits the unpenalised terms alone, and returns lambda_max.
  double (*restart)(Model *model, Runtime *rt);
  // Moves the solver to lambda. Sets the point's status, deviance, kkt and proof, its objective
  // less the penalty, and its intercept for centred columns. A NULL point is a step on the way.
  void (*solve)(Model *model, Runtime *rt, double lambda, Point *point);
};

INLINE double settings_factor(const FitSettings *settings, int column) {
  return settings->factor ? settings->factor[column] : 1;
}

// The gradient, in units of its level, at which a coefficient leaves zero. An expansion of
// another loss is good only nearby, so it is no ground for a jump from a stationary zero.
INLINE double model_entry(const Model *model, double norm) {
  const Penalty *penalty = &model->solver.shrinkage.penalty;
  return model->family->quadratic ? penalty_entry(penalty, norm * norm) : 1;
}

// restart() under the settings' a[a_index].
double model_restart(Runtime *rt, Model *model, int a_index);

// Sets the solver's levels, ridges and tolerance.
void model_set_lambda(Model *model, double lambda);

// The smallest lambda that keeps a coefficient at zero, given its gradient there.
double model_entry_lambda(const Model *model, double gradient, double norm, double factor);

// tr[(G + S)^-1 G] over the nonzero coefficients, with S = diag(p'(|theta|) / |theta| + ridge).
double model_trace(Model *model, Runtime *rt);

// A cheap lower bound on the trace and on the number of nonzeros. Needs `least_curvature`.
double model_trace_floor(const Model *model);

#endif
