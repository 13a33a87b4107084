// What is asked of a fit, by concern. R's fit_settings() resolves every default.
#ifndef SCADRISK_MODEL_SETTINGS_H
#define SCADRISK_MODEL_SETTINGS_H

#include "penalty/penalty.h"

typedef struct {
  const PenaltyKind *kind;
  int a_count;
  const double *a;
  double alpha;
  double curvature;     // v in p(v t) / v; NAN for the loss's mean curvature at the null model
  const double *factor; // by column; NULL: all 1
  double least_factor;  // of those above 0; 0 if unknown
  const int *group;     // by column: the first column of its group, from 1, or 0; NULL: all 0
  const double *lower, *upper; // by column, on the user's scale; `lower` is NULL if there are none
  bool slack_bounds;           // take it that no coefficient nears a bound other than 0
} PenaltySettings;

INLINE bool penalty_tries_lasso(const PenaltySettings *penalty) {
  bool tries = false;
  for (int k = 0; k < penalty->a_count; k++)
    tries |= isinf(penalty->a[k]) != 0;
  return tries;
}

typedef enum { LAMBDA_VALUES, LAMBDA_GRID, LAMBDA_PATH } LambdaKind;

typedef struct {
  LambdaKind kind;
  int count;
  const double *values; // decreasing; for LAMBDA_GRID, in units of sigma-hat; unused for a path
  double min_ratio;     // with `count`, the spacing of a path; otherwise that of the default path
  bool open_ended;      // a path ends where tuning is settled, before `count` values or after
  int via_count;
  const double *via; // decreasing values to pass through; NULL for those of the default path
} LambdaSettings;

// Each of `size` parts of the data is held out by one fold.
typedef struct {
  int count, size;
  const int *fold;     // from 1
  const int *row;      // from 1; NULL if the parts are the rows, and then so are the next two
  const double *share; // of the row's weight
  const double *y;     // the part's response
} Folds;

typedef enum { TUNE_NONE, TUNE_GCV, TUNE_AIC, TUNE_BIC, TUNE_EBIC, TUNE_CV } Tune;
typedef enum { MEASURE_DEVIANCE, MEASURE_CLASS, MEASURE_AUC, MEASURE_CONCORDANCE } Measure;

typedef struct {
  Tune rule;
  bool count_df; // rather than take the trace
  Folds folds;
  Measure measure;
  bool one_se;
} TuneSettings;

typedef enum { SOLVER_AUTO, SOLVER_GLOBAL, SOLVER_LOCAL, SOLVER_LQA } SolverKind;

typedef struct {
  SolverKind kind;
  bool from_least_squares;
  double tol;
  int max_iter;
  double max_nodes;
} SolverSettings;

// The columns from `straight` on are the curves of smooth terms; all is 0 if there are none.
typedef struct {
  int straight;
  const int *source;   // by column: the straight column behind it, from 1
  const int *excluded; // by column: it stays at zero. If this is NULL, tuning may choose some
} Curving;

typedef struct {
  bool intercept, standardize;
  PenaltySettings penalty;
  LambdaSettings lambda;
  TuneSettings tune;
  SolverSettings solver;
  Curving curving;
} FitSettings;

INLINE double settings_factor(const FitSettings *settings, int column) {
  return settings->penalty.factor ? settings->penalty.factor[column] : 1;
}

INLINE int settings_group(const FitSettings *settings, int column) {
  return settings->penalty.group ? settings->penalty.group[column] : 0;
}

INLINE bool settings_bounded(const FitSettings *settings, int column) {
  const PenaltySettings *penalty = &settings->penalty;
  return penalty->lower && (isfinite(penalty->lower[column]) || isfinite(penalty->upper[column]));
}

// A group's penalty does not depend on its columns' scales, so those are always taken out.
INLINE bool settings_scaled(const FitSettings *settings, int column) {
  return settings->standardize || settings_group(settings, column) > 0;
}

// Whether each fit starts from the one at the lambda before.
INLINE bool settings_follow_path(const FitSettings *settings) {
  return settings->solver.kind != SOLVER_LQA && !settings->solver.from_least_squares;
}

#endif
