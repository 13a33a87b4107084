// The information of a submodel, and the covariance of its coefficients. In every result the
// intercept comes last.
#include "bridge/inference/read.h"
#include "bridge/settings.h"
#include "inference/full-model.h"
#include "inference/sandwich.h"

// Fills slots 0 and 1.
static void put_scales(SEXP result, const Information *information) {
  const Submodel *model = information->model;
  double *spread = list_new_doubles(result, 0, model->count);
  for (int k = 0; k < model->count; k++) {
    const double unit = information->unit[model->index[k]];
    spread[k] = unit > 0 ? 1 / unit : 0;
  }
  *list_new_doubles(result, 1, 1) = information->curvature;
}

// arguments: those of read_information(), and threads
SEXP ffi_information(Runtime *rt, SEXP arguments) {
  Information information = read_information(rt, arguments);
  information_update(rt, &information);
  const int count = information.model->count;
  const char *names[] = {"spread", "curvature", "matrix", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  put_scales(result, &information);
  const RowBlock columns = {information.matrix.values, count, count, information.matrix.stride};
  block_copy(&columns, &(RowBlock){list_new_matrix(result, 2, count, count), count, count, count});
  UNPROTECT(1);
  return result;
}

// Fan and Li's S in the information's coordinates, or NULL without a `penalty`: a list of settings,
// a, lambda, y_scale, curvature, and each column's slope and scale.
static const RowBlock *read_shift(Runtime *rt, SEXP penalty, const Information *information) {
  if (penalty == R_NilValue)
    return NULL;
  const FitSettings settings = read_fit_settings(list_get(penalty, "settings"));
  const Tuned tuned = {&settings, list_double(penalty, "a"), list_double(penalty, "lambda"),
                       list_double(penalty, "y_scale"), list_double(penalty, "curvature")};
  RowBlock *shift = RESERVE(rt, RowBlock, 1);
  *shift = sandwich_shift(rt, &tuned, information, list_doubles(penalty, "slope"),
                          list_doubles(penalty, "scale"));
  return shift;
}

// Fills two slots: the diagonal, and the matrix if it is wanted.
static Covariance new_covariance(SEXP list, int slot, int size, bool whole) {
  double *diagonal = list_new_zeros(list, slot, size);
  return (Covariance){diagonal, whole ? list_new_matrix(list, slot + 1, size, size) : NULL};
}

static SEXP jackknife_of(Runtime *rt, SEXP arguments, Information *information) {
  const char *names[] = {"diagonal", "matrix", "inflation", "df", "skewness", "pinned", "bias", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  const int size = information->size;
  Jackknife out = {.covariance = new_covariance(result, 0, size, list_flag(arguments, "whole"))};
  double **fields[] = {&out.inflation, &out.df, &out.skewness, &out.pinned, &out.bias};
  for (int k = 0; k < 5; k++)
    *fields[k] = list_new_zeros(result, 2 + k, size);
  covariance_by_jackknife(rt, information, read_clusters(rt, arguments), &out);
  UNPROTECT(1);
  return result;
}

enum { ESTIMATE = 2, CORRECTION, CONVERGED, ETA, RANK, DETERMINED, DIAGONAL, MATRIX, JACKKNIFE };

static void refit(Runtime *rt, SEXP arguments, Information *information, SEXP result) {
  const int size = information->size, n = information->loss->n;
  const double *start = list_doubles(arguments, "start");
  double *estimate = list_new_zeros(result, ESTIMATE, size);
  if (start && size > 0)
    vector_copy(size, start, estimate);
  else if (information->model->intercept)
    estimate[size - 1] = information->loss->start;
  const bool converged =
      full_model_fit(rt, information, estimate, list_new_zeros(result, CORRECTION, size));
  *list_new_flags(result, CONVERGED, 1) = converged;
  vector_copy(n, information->eta, list_new_doubles(result, ETA, n));
}

// arguments: those of read_information() and read_clusters(); threads; robust; whole, for matrices
// as well as diagonals; bread, for B in place of B I B; and either refit, with the coefficients
// `start` of any `eta`, or a penalty
SEXP ffi_covariance(Runtime *rt, SEXP arguments) {
  const char *names[] = {"spread", "curvature",  "estimate", "correction", "converged", "eta",
                         "rank",   "determined", "diagonal", "matrix",     "jackknife", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  Information information = read_information(rt, arguments);
  const int size = information.size;
  const RowBlock *shift = NULL;
  if (list_flag(arguments, "refit")) {
    refit(rt, arguments, &information, result);
  } else {
    information_update(rt, &information);
    shift = read_shift(rt, list_get(arguments, "penalty"), &information);
    information_factor(rt, &information, shift);
  }
  put_scales(result, &information);
  *list_new_ints(result, RANK, 1) = information.rank;
  information_determined(rt, &information, list_new_flags(result, DETERMINED, size));
  const Covariance by_model = new_covariance(result, DIAGONAL, size, list_flag(arguments, "whole"));
  covariance_by_model(rt, &information, shift && !list_flag(arguments, "bread"), &by_model);
  if (list_flag(arguments, "robust"))
    SET_VECTOR_ELT(result, JACKKNIFE, jackknife_of(rt, arguments, &information));
  UNPROTECT(1);
  return result;
}
