// The two ways into the fitting code: from rows of data, and from a gaussian model's moments.
// Neither calls R or BLAS, so both may run in a worker thread.
#ifndef SCADRISK_TUNE_FIT_H
#define SCADRISK_TUNE_FIT_H

#include "loss/family.h"
#include "penalty/penalty.h"

typedef enum { LAMBDA_VALUES, LAMBDA_GRID, LAMBDA_PATH } LambdaKind;
typedef enum { TUNE_NONE, TUNE_GCV, TUNE_AIC, TUNE_BIC, TUNE_EBIC, TUNE_CV } Tune;
typedef enum { SOLVER_AUTO, SOLVER_GLOBAL, SOLVER_LOCAL, SOLVER_LQA } SolverKind;
typedef enum { MEASURE_DEVIANCE, MEASURE_CLASS, MEASURE_AUC, MEASURE_CONCORDANCE } Measure;

typedef struct {
  PenaltyKind penalty;
  int a_count;
  const double *a;
  double alpha;
  const double *factor; // p penalty factors; NULL: all 1
  bool intercept, standardize;

  LambdaKind lambda_kind;
  int lambda_count;
  const double *lambda; // decreasing; for LAMBDA_GRID, in units of sigma-hat; unused for a path
  double min_ratio;     // the path's; with other kinds, the default path's
  bool reach_noise;     // go below min_ratio if the path would end above the level of the noise

  Tune tune;
  bool count_df;
  const int *fold; // TUNE_CV: each row's fold, from 1 to fold_count
  int fold_count;
  Measure measure;
  bool one_se;

  SolverKind solver;
  bool start_at_least_squares;
  double tol;
  int max_iter;
  double max_nodes;
} FitSettings;

typedef enum {
  POINT_CONVERGED,
  POINT_MAX_ITER,
  POINT_SATURATED, // the outcomes are separated, here or at a larger lambda: no coefficients
} PointStatus;

// The fit at one (a, lambda). Coefficients are on the user's scale; what is unknown is NAN.
typedef struct {
  double a, lambda;
  PointStatus status;
  bool separated; // some coefficients are infinite in truth, and stand at large finite values
  int nonzero;
  int *column; // increasing
  double *value;
  double intercept;
  double deviance; // divided by n: RSS / n for the gaussian family
  double df, criterion, criterion_se, objective, kkt;
  bool certified;
  double gap;
} Point;

typedef enum { COLUMN_KEPT, COLUMN_CONSTANT, COLUMN_DUPLICATE, COLUMN_ALIASED } ColumnState;

typedef enum {
  FIT_OK,
  FIT_NONFINITE_X,    // see bad_column
  FIT_NO_RESIDUAL_DF, // the grid, LQA or a least-squares start needs n > rank
  FIT_NOT_FULL_RANK,  // SOLVER_GLOBAL, SOLVER_LQA
  FIT_NO_CANDIDATE,   // the path is filled, but no point of it may be chosen
  FIT_TOO_LARGE,      // for least squares
} FitStatus;

typedef struct {
  FitStatus status;
  int bad_column;
  int point_count; // a_count * lambda_count, lambda running fastest
  Point *points;
  int chosen;
  SolverKind solver; // SOLVER_AUTO only where it searched; otherwise it became SOLVER_LOCAL
  double *center, *scale;
  ColumnState *state;
  int n;        // rows of positive weight
  int rank;     // of the kept columns; -1 unless least squares was needed
  double sigma; // least squares' unbiased estimate; NAN unless it was needed
  double y_scale, null_deviance;
} Fit;

// Everything in the result lives in rt's arena.
Fit fit_data(Runtime *rt, const Data *data, const FitSettings *settings);

// A point's linear predictor, from columns that are centred but not scaled.
void point_predict(const Point *point, const Columns *columns, const double *offset, double *eta);

// Repeated gaussian fits with full column rank and no cross-validation. The workspace keeps
// `settings` by pointer; a result never depends on earlier calls.
typedef struct MomentFit MomentFit;
MomentFit *moment_fit_new(Runtime *rt, int p, const FitSettings *settings);

// xx is X'X / n, p x p, of centred columns when there is an intercept. False if it is singular.
bool moment_fit_design(Runtime *rt, MomentFit *fit, double n, const double *xx);

// The response enters through its least-squares slopes and their RSS / n. Writes the p tuned
// slopes and, unless `tuning` is NULL, the chosen lambda and a. False if the fit did not converge.
bool moment_fit_run(Runtime *rt, MomentFit *fit, const double *least_squares, double mean_rss,
                    double *slopes, double tuning[2]);

#endif
