// The two ways into the fitting code: from rows of data, and from a gaussian model's moments.
// Both may run in a task.
#ifndef SCADRISK_TUNE_FIT_H
#define SCADRISK_TUNE_FIT_H

#include "tune/choice.h"
#include "tune/cross-validate.h"

typedef struct {
  FitStatus status;
  int bad_column;
  int point_count;
  Point *points; // by a, and then by falling lambda
  int chosen;
  SolverKind solver; // SOLVER_AUTO only where it searched; otherwise it became SOLVER_LOCAL
  Columns columns;   // as they were penalised; not stacked
  ColumnState *state;
  Columns predictors; // what the points' coefficients multiply
  double n;           // the sample size
  int rank;           // of the kept columns; -1 unless least squares was needed
  double sigma;       // least squares' unbiased estimate; NAN unless it was needed
  double y_scale, curvature, null_deviance;
  double dispersion; // NAN unless tuning estimated it
  double unit;       // criterion_unit() at the chosen point
  double noise;      // there, n times the variance that one useless coefficient adds to eta
  Work work;         // of the whole sample and its folds

  // Under cross-validation, at the chosen point:
  FoldLosses losses;
  HeldOut held_out; // only in full detail
} Fit;

// Everything in the result lives in rt's arena.
Fit fit_data(Runtime *rt, const Data *data, const FitSettings *settings, Detail detail);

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
