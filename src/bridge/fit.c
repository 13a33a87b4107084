#include "bridge/settings.h"
#include "smooth/shapes.h"
#include "tune/fold.h"
#include "tune/patterns.h"
#include "tune/pilot.h"

#include <limits.h>

// In the order of its enum.
static const char *const point_statuses[] = {"converged", "max_iter", "saturated"};

static double or_na(double value) {
  return isnan(value) ? NA_REAL : value;
}

static const char *status_name(const Point *point) {
  const bool separated = point->separated && point->status == POINT_CONVERGED;
  return separated ? "separated" : point_statuses[point->status];
}

static void store_path(const Fit *fit, SEXP path) {
  const int count = fit->point_count;
  double *lambda = put_doubles(path, "lambda", count);
  int *nonzero = put_ints(path, "nonzero", count);
  double *df = put_doubles(path, "df", count), *criterion = put_doubles(path, "criterion", count);
  double *objective = put_doubles(path, "objective", count), *kkt = put_doubles(path, "kkt", count);
  int *converged = put_flags(path, "converged", count);
  int *certified = put_flags(path, "certified", count);
  double *gap = put_doubles(path, "gap", count), *a = put_doubles(path, "a", count);
  double *se = put_doubles(path, "criterion_se", count);
  double *deviance = put_doubles(path, "deviance", count);
  SEXP status = put(path, "status", Rf_allocVector(STRSXP, count));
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
}

static void store_coefficients(const Runtime *rt, const Fit *fit, SEXP result) {
  R_xlen_t total = 0;
  for (int k = 0; k < fit->point_count; k++)
    total += fit->points[k].coefficients.count;
  if (total > INT_MAX)
    runtime_fail(rt, STATUS_NO_MEMORY);
  double *intercept = put_doubles(result, "intercept", fit->point_count);
  int *start = put_ints(result, "start", (R_xlen_t)fit->point_count + 1);
  int *column = put_ints(result, "column", total);
  double *value = put_doubles(result, "value", total);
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
  double *center = put_doubles(result, "center", p), *scale = put_doubles(result, "scale", p);
  int *state = put_ints(result, "state", p);
  for (int j = 0; j < p; j++) {
    center[j] = fit->columns.center[j];
    scale[j] = 1 / fit->columns.unit[j];
    state[j] = (int)fit->state[j];
  }
  put(result, "n", fit->n <= INT_MAX ? Rf_ScalarInteger((int)fit->n) : Rf_ScalarReal(fit->n));
  *put_doubles(result, "curvature", 1) = fit->curvature;
  *put_ints(result, "rank", 1) = fit->rank < 0 ? NA_INTEGER : fit->rank;
  *put_doubles(result, "sigma", 1) = or_na(fit->sigma);
  *put_doubles(result, "dispersion", 1) = or_na(fit->dispersion);
  *put_doubles(result, "y_scale", 1) = fit->y_scale;
  *put_doubles(result, "null_deviance", 1) = or_na(fit->null_deviance * fit->n);
}

static void store_validation(const HeldOut *held, const Folds *folds, int blocks, SEXP result) {
  const R_xlen_t size = (R_xlen_t)folds->size * blocks;
  double *eta = put_doubles(result, "held_out", size);
  for (R_xlen_t k = 0; k < size; k++)
    eta[k] = or_na(held->eta[k]);
  vector_copy(folds->count, held->level, put_doubles(result, "fold_level", folds->count));
}

static void store_work(const Work *work, SEXP list) {
  static const char *const kinds[WORK_KINDS] = {"sweeps",   "newton_steps", "updates", "factorings",
                                                "hessians", "passes",       "products"};
  for (int kind = 0; kind < WORK_KINDS; kind++)
    *put_doubles(list, kinds[kind], 1) = work->count[kind];
  *put_doubles(list, "cost", 1) = work->cost;
}

static void store_shapes(const ShapedFit *shaped, int p, SEXP list) {
  int *excluded = put_ints(list, "excluded", p);
  for (int j = 0; j < p; j++)
    excluded[j] = shaped->excluded && shaped->excluded[j];
  *put_doubles(list, "without_curves", 1) = or_na(shaped->straight);
  *put_doubles(list, "with_curves", 1) = or_na(shaped->curved);
}

// arguments: data, settings, threads
void ffi_fit(Runtime *rt, SEXP arguments, SEXP result) {
  const Data data = read_data(list_get(arguments, "data"));
  const FitSettings settings = read_fit_settings(list_get(arguments, "settings"));
  const ShapedFit shaped = fit_shapes(rt, &data, &settings, DETAIL_ALL);
  const Fit fit = shaped.fit;
  if (settings.curving.source)
    store_shapes(&shaped, data.x.p, put_list(result, "choice"));
  put(result, "status", Rf_mkString(fit_status_name(fit.status)));
  *put_ints(result, "bad_column", 1) = fit.bad_column < 0 ? NA_INTEGER : fit.bad_column + 1;
  if (fit.points) {
    store_path(&fit, put_list(result, "path"));
    put(result, "solver", Rf_mkString(solver_name(fit.solver)));
    *put_ints(result, "chosen", 1) = fit.chosen < 0 ? NA_INTEGER : fit.chosen + 1;
    store_coefficients(rt, &fit, result);
    store_design(&fit, data.x.p, result);
    store_work(&fit.work, put_list(result, "work"));
  }
  const int rows = data.x.n * data_predictors(&data);
  if (fit.chosen >= 0)
    coefficients_predict(&fit.points[fit.chosen].coefficients, &fit.predictors, data.offset,
                         put_doubles(result, "eta", rows));
  if (fit.held_out.eta)
    store_validation(&fit.held_out, &settings.tune.folds, data_predictors(&data), result);
}

// arguments: data, settings, wildest, threads
void ffi_pilot_scale(Runtime *rt, SEXP arguments, SEXP result) {
  const Data data = read_data(list_get(arguments, "data"));
  const FitSettings settings = read_fit_settings(list_get(arguments, "settings"));
  const PilotScale found = pilot_scale(rt, &data, &settings, list_double(arguments, "wildest"));
  *put_doubles(result, "center", 1) = found.center;
  *put_doubles(result, "own", 1) = found.own;
  *put_doubles(result, "scale", 1) = found.scale;
  *put_doubles(result, "corner", 1) = CORNER_PER_SCALE * found.scale;
}

// arguments: shuffle, key, count
void ffi_deal_folds(Runtime *rt, SEXP arguments, SEXP result) {
  const int size = Rf_length(list_get(arguments, "shuffle"));
  deal_folds(rt, size, list_ints(arguments, "shuffle"), list_doubles(arguments, "key"),
             list_int(arguments, "count"), put_ints(result, WHOLE, size));
}

// arguments: a fit's data. The result is empty if no two observations have the same columns.
void ffi_row_patterns(Runtime *rt, SEXP arguments, SEXP result) {
  const Data data = read_data(arguments);
  const Patterns patterns = row_patterns(rt, &data);
  if (patterns.count < patterns.rows || data.count > 0) {
    *put_flags(result, "by_chance", 1) = patterns_repeat_by_chance(rt, &data.x, &patterns);
    memcpy(put_ints(result, "pattern", data.x.n), patterns.of_row, (size_t)data.x.n * sizeof(int));
  }
}
