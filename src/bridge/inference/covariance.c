// The information of a submodel, and the covariance of its coefficients. In every result the
// intercept comes last, in each linear predictor.
#include "bridge/inference/read.h"
#include "bridge/settings.h"
#include "inference/full-model.h"
#include "inference/sandwich.h"

static void put_scales(SEXP result, const Information *information) {
  const Submodel *model = information->base;
  double *spread = put_doubles(result, "spread", model->count);
  for (int k = 0; k < model->count; k++) {
    const double unit = information->unit[model->index[k]];
    spread[k] = unit > 0 ? 1 / unit : 0;
  }
  *put_doubles(result, "curvature", 1) = information->curvature;
}

// arguments: those of read_information(), and threads
void ffi_information(Runtime *rt, SEXP arguments, SEXP result) {
  Information information = read_information(rt, arguments);
  information_update(rt, &information);
  const int count = information.model->count;
  put_scales(result, &information);
  const RowBlock columns = {information.matrix.values, count, count, information.matrix.stride};
  block_copy(&columns,
             &(RowBlock){put_matrix(result, "matrix", count, count), count, count, count});
}

// Fan and Li's S in the information's coordinates, or NULL without a `penalty`: a list of settings,
// a, lambda, y_scale, curvature, and each column's slope and scale.
static const RowBlock *read_shift(Runtime *rt, SEXP penalty, CurvatureKind kind,
                                  const Information *information) {
  if (penalty == R_NilValue)
    return NULL;
  const FitSettings settings = read_fit_settings(list_get(penalty, "settings"));
  const Tuned tuned = {&settings, list_double(penalty, "a"), list_double(penalty, "lambda"),
                       list_double(penalty, "y_scale"), list_double(penalty, "curvature")};
  RowBlock *shift = RESERVE(rt, RowBlock, 1);
  *shift = sandwich_shift(rt, &tuned, kind, information, list_doubles(penalty, "slope"),
                          list_doubles(penalty, "scale"));
  return shift;
}

// Whether the objective is convex in the model's columns: `here`, and `throughout`, were the
// penalty at its most concave. arguments: those of read_information(), threads and a penalty
void ffi_convexity(Runtime *rt, SEXP arguments, SEXP result) {
  Information information = read_information(rt, arguments);
  SEXP penalty = list_get(arguments, "penalty");
  information.observed = true;
  information_update(rt, &information);
  information_factor(rt, &information, read_shift(rt, penalty, CURVATURE_LEAST, &information));
  const bool throughout = information.rank == information.size;
  *put_flags(result, "throughout", 1) = throughout;
  if (!throughout)
    information_factor(rt, &information, read_shift(rt, penalty, CURVATURE_EXACT, &information));
  *put_flags(result, "here", 1) = information.rank == information.size;
}

static Covariance put_covariance(SEXP result, int size, bool whole) {
  double *diagonal = put_zeros(result, "diagonal", size);
  return (Covariance){diagonal, whole ? put_matrix(result, "matrix", size, size) : NULL};
}

static void jackknife(Runtime *rt, SEXP arguments, Information *information, SEXP result) {
  const int size = information->size;
  const Jackknife out = {put_covariance(result, size, list_flag(arguments, "whole")),
                         put_zeros(result, "inflation", size),
                         put_zeros(result, "df", size),
                         put_zeros(result, "skewness", size),
                         put_zeros(result, "pinned", size),
                         put_zeros(result, "bias", size)};
  covariance_by_jackknife(rt, information, read_clusters(rt, arguments), &out);
}

static void refit(Runtime *rt, SEXP arguments, Information *information, SEXP result) {
  const int size = information->size, n = information->loss->n;
  const double *start = list_doubles(arguments, "start");
  double *estimate = put_zeros(result, "estimate", size);
  if (start && size > 0)
    vector_copy(size, start, estimate);
  else if (information->model->intercept)
    estimate[size - 1] = information->loss->start;
  const bool converged =
      full_model_fit(rt, information, estimate, put_zeros(result, "correction", size));
  *put_flags(result, "converged", 1) = converged;
  vector_copy(n, information->eta, put_doubles(result, "eta", n));
}

// arguments: those of read_information() and read_clusters(); threads; robust; whole, for matrices
// as well as diagonals; bread, for B in place of B I B; and either refit, with the coefficients
// `start` of any `eta`, or a penalty and damped
void ffi_covariance(Runtime *rt, SEXP arguments, SEXP result) {
  Information information = read_information(rt, arguments);
  const int size = information.size;
  const RowBlock *shift = NULL;
  if (list_flag(arguments, "refit")) {
    refit(rt, arguments, &information, result);
  } else {
    information_update(rt, &information);
    if (list_flag(arguments, "damped"))
      information_damp(&information);
    shift = read_shift(rt, list_get(arguments, "penalty"), CURVATURE_LQA, &information);
    information_factor(rt, &information, shift);
  }
  put_scales(result, &information);
  *put_ints(result, "rank", 1) = information.rank;
  information_determined(rt, &information, put_flags(result, "determined", size));
  const Covariance by_model = put_covariance(result, size, list_flag(arguments, "whole"));
  covariance_by_model(rt, &information, shift && !list_flag(arguments, "bread"), &by_model);
  if (list_flag(arguments, "robust"))
    jackknife(rt, arguments, &information, put_list(result, "jackknife"));
}
