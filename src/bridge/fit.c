#include "bridge/settings.h"
#include "tune/fold.h"
#include "tune/pilot.h"

#include <limits.h>

// In the order of their enums.
static const char *const fit_statuses[] = {
    "ok", "nonfinite_x", "no_residual_df", "not_full_rank", "no_candidate", "too_large"};
static const char *const point_statuses[] = {"converged", "max_iter", "saturated"};

static double or_na(double value) {
  return isnan(value) ? NA_REAL : value;
}

static const char *status_name(const Point *point) {
  const bool separated = point->separated && point->status == POINT_CONVERGED;
  return separated ? "separated" : point_statuses[point->status];
}

static SEXP path_columns(const Fit *fit) {
  const char *names[] = {"lambda",       "nonzero",   "df",        "criterion", "objective",
                         "kkt",          "converged", "certified", "gap",       "a",
                         "criterion_se", "deviance",  "status",    ""};
  const int count = fit->point_count;
  SEXP path = PROTECT(Rf_mkNamed(VECSXP, names));
  double *lambda = list_new_doubles(path, 0, count);
  int *nonzero = list_new_ints(path, 1, count);
  double *df = list_new_doubles(path, 2, count), *criterion = list_new_doubles(path, 3, count);
  double *objective = list_new_doubles(path, 4, count), *kkt = list_new_doubles(path, 5, count);
  int *converged = list_new_flags(path, 6, count), *certified = list_new_flags(path, 7, count);
  double *gap = list_new_doubles(path, 8, count), *a = list_new_doubles(path, 9, count);
  double *se = list_new_doubles(path, 10, count), *deviance = list_new_doubles(path, 11, count);
  SEXP status = SET_VECTOR_ELT(path, 12, Rf_allocVector(STRSXP, count));
  for (int k = 0; k < count; k++) {
    const Point *point = fit->points + k;
    a[k] = point->a;
    lambda[k] = point->lambda;
    nonzero[k] = point->status == POINT_SATURATED ? NA_INTEGER : point->coefficients.count;
    df[k] = or_na(point->df);
    criterion[k] = or_na(point->criterion);
    se[k] = or_na(point->criterion_se);
    deviance[k] = or_na(point->deviance * fit->n);
    objective[k] = or_na(point->objective);
    kkt[k] = or_na(point->kkt);
    converged[k] = point->status == POINT_CONVERGED;
    certified[k] = point->certified;
    gap[k] = or_na(point->gap);
    const bool repeated = k > 0 && status_name(point) == status_name(point - 1);
    SET_STRING_ELT(status, k, repeated ? STRING_ELT(status, k - 1) : Rf_mkChar(status_name(point)));
  }
  UNPROTECT(1);
  return path;
}

enum {
  STATUS,
  BAD_COLUMN,
  PATH,
  INTERCEPT,
  START,
  COLUMN,
  VALUE,
  CHOSEN,
  ETA,
  SOLVER,
  CENTER,
  SCALE,
  STATE,
  N,
  RANK,
  SIGMA,
  Y_SCALE,
  NULL_DEVIANCE,
  CURVATURE,
  HELD_OUT,
  FOLD_FITTED
};

static void store_coefficients(const Runtime *rt, const Fit *fit, SEXP result) {
  R_xlen_t total = 0;
  for (int k = 0; k < fit->point_count; k++)
    total += fit->points[k].coefficients.count;
  if (total > INT_MAX)
    runtime_fail(rt, STATUS_NO_MEMORY);
  double *intercept = list_new_doubles(result, INTERCEPT, fit->point_count);
  int *start = list_new_ints(result, START, (R_xlen_t)fit->point_count + 1);
  int *column = list_new_ints(result, COLUMN, total);
  double *value = list_new_doubles(result, VALUE, total);
  start[0] = 0;
  for (int k = 0; k < fit->point_count; k++) {
    const Point *point = fit->points + k;
    intercept[k] = or_na(point->coefficients.intercept);
    start[k + 1] = start[k] + point->coefficients.count;
    for (int m = 0; m < point->coefficients.count; m++) {
      column[start[k] + m] = point->coefficients.column[m] + 1;
      value[start[k] + m] = point->coefficients.value[m];
    }
  }
}

static void store_design(const Fit *fit, int p, SEXP result) {
  double *center = list_new_doubles(result, CENTER, p), *scale = list_new_doubles(result, SCALE, p);
  int *state = list_new_ints(result, STATE, p);
  for (int j = 0; j < p; j++) {
    center[j] = fit->center[j];
    scale[j] = fit->scale[j];
    state[j] = (int)fit->state[j];
  }
  SET_VECTOR_ELT(result, N,
                 fit->n <= INT_MAX ? Rf_ScalarInteger((int)fit->n) : Rf_ScalarReal(fit->n));
  *list_new_doubles(result, CURVATURE, 1) = fit->curvature;
  *list_new_ints(result, RANK, 1) = fit->rank < 0 ? NA_INTEGER : fit->rank;
  *list_new_doubles(result, SIGMA, 1) = or_na(fit->sigma);
  *list_new_doubles(result, Y_SCALE, 1) = fit->y_scale;
  *list_new_doubles(result, NULL_DEVIANCE, 1) = or_na(fit->null_deviance * fit->n);
}

static void store_validation(const Fit *fit, int n, int folds, SEXP result) {
  double *held_out = list_new_doubles(result, HELD_OUT, n);
  int *fitted = list_new_flags(result, FOLD_FITTED, folds);
  for (int i = 0; i < n; i++)
    held_out[i] = or_na(fit->held_out[i]);
  for (int k = 0; k < folds; k++)
    fitted[k] = fit->fold_fitted[k];
}

static SEXP run_fit(Runtime *rt, SEXP arguments) {
  const char *names[] = {
      "status",    "bad_column", "path",        "intercept", "start",   "column",
      "value",     "chosen",     "eta",         "solver",    "center",  "scale",
      "state",     "n",          "rank",        "sigma",     "y_scale", "null_deviance",
      "curvature", "held_out",   "fold_fitted", ""};
  const Data data = read_data(CAR(arguments));
  const FitSettings settings = read_fit_settings(CADR(arguments));
  const Fit fit = fit_data(rt, &data, &settings);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(result, STATUS, Rf_mkString(fit_statuses[fit.status]));
  *list_new_ints(result, BAD_COLUMN, 1) = fit.bad_column < 0 ? NA_INTEGER : fit.bad_column + 1;
  if (fit.points) {
    SET_VECTOR_ELT(result, PATH, path_columns(&fit));
    SET_VECTOR_ELT(result, SOLVER, Rf_mkString(solver_name(fit.solver)));
    *list_new_ints(result, CHOSEN, 1) = fit.chosen < 0 ? NA_INTEGER : fit.chosen + 1;
    store_coefficients(rt, &fit, result);
    store_design(&fit, data.x.p, result);
  }
  const int rows = data.x.n * data_predictors(&data);
  if (fit.chosen >= 0)
    coefficients_predict(&fit.points[fit.chosen].coefficients, &fit.predictors, data.offset,
                         list_new_doubles(result, ETA, rows));
  if (fit.held_out)
    store_validation(&fit, rows, settings.tune.folds.count, result);
  UNPROTECT(1);
  return result;
}

SEXP ffi_fit(SEXP data, SEXP settings) {
  SEXP arguments = PROTECT(Rf_list2(data, settings));
  SEXP result = bridge_run(run_fit, arguments, list_int(settings, "threads"));
  UNPROTECT(1);
  return result;
}

// arguments: data, settings, wildest, threads
SEXP ffi_pilot_scale(Runtime *rt, SEXP arguments) {
  const Data data = read_data(list_get(arguments, "data"));
  const FitSettings settings = read_fit_settings(list_get(arguments, "settings"));
  const PilotScale found = pilot_scale(rt, &data, &settings, list_double(arguments, "wildest"));
  SEXP result = Rf_mkNamed(REALSXP, (const char *[]){"center", "own", "scale", ""});
  memcpy(REAL(result), (double[]){found.center, found.own, found.scale}, 3 * sizeof(double));
  return result;
}

// arguments: shuffle, key, count
SEXP ffi_deal_folds(Runtime *rt, SEXP arguments) {
  const int size = Rf_length(list_get(arguments, "shuffle"));
  SEXP folds = PROTECT(Rf_allocVector(INTSXP, size));
  deal_folds(rt, size, list_ints(arguments, "shuffle"), list_doubles(arguments, "key"),
             list_int(arguments, "count"), INTEGER(folds));
  UNPROTECT(1);
  return folds;
}
