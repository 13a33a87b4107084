// The two steps of a standard error: the information of some columns, and its sandwich.
#include "bridge/settings.h"
#include "inference/sandwich.h"
#include "loss/loss.h"

static void unpad(int size, const double *matrix, double *out) {
  for (ptrdiff_t j = 0; j < size; j++)
    vector_copy(size, matrix + j * padded_stride(size), out + j * size);
}

static RowWeights row_weights(int n, const double *weight) {
  RowWeights rows = {.weight = weight, .probe = weight};
  for (int i = n - 1; i >= 0; i--)
    if (weight[i] > 0) {
      rows.positive++;
      rows.first = i;
    }
  return rows;
}

// The loss with its Hessian at eta. A diagonal one is scaled to sum to 1, and `curvature` is the
// factor taken out.
static Loss *loss_at(Runtime *rt, const Data *data, SEXP arguments, double *curvature) {
  const int n = data->x.n;
  const double *weight = list_doubles(arguments, "weight");
  Loss *loss = loss_new(rt, data, data->y, weight, row_weights(n, weight).positive);
  loss->evaluate(loss, list_doubles(arguments, "eta"), ALLOCATE(rt, double, n));
  if (loss->hold)
    loss->hold(loss);
  *curvature = loss->apply ? 1 : vector_sum(n, loss->curvature);
  for (int i = 0; i < n; i++)
    loss->curvature[i] /= *curvature;
  return loss;
}

static SEXP information_of(Runtime *rt, SEXP arguments) {
  const Data data = read_data(list_get(arguments, "data"));
  const int size = Rf_length(list_get(arguments, "index")), *given = list_ints(arguments, "index");
  const char *names[] = {"center", "spread", "curvature", "matrix", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *centers = list_new_doubles(result, 0, size), *spreads = list_new_doubles(result, 1, size);
  const Loss *loss = loss_at(rt, &data, arguments, list_new_doubles(result, 2, 1));
  const RowWeights rows = row_weights(loss->n, loss->apply ? loss->weight : loss->curvature);
  const bool centred = loss->apply || list_flag(arguments, "intercept");
  double *center = ALLOCATE(rt, double, data.x.p), *unit = ALLOCATE(rt, double, data.x.p);
  int *index = RESERVE(rt, int, size);
  for (int k = 0; k < size; k++) {
    const int j = index[k] = given[k] - 1;
    const Profile profile = matrix_profile(&data.x, j, &rows, centred);
    centers[k] = center[j] = profile.center;
    spreads[k] = profile.spread;
    unit[j] = profile.spread > 0 ? 1 / profile.spread : 0;
    runtime_poll(rt, 4 * matrix_column_cost(&data.x));
  }
  double *gram = RESERVE(rt, double, padded_stride(size) * (padded(size) + LANES));
  const Weighting hessian = {loss->curvature, loss->apply, loss};
  if (size > 0)
    columns_gram(rt, &(Columns){data.x, center, unit}, &hessian, 0, size, index, gram,
                 padded_stride(size));
  unpad(size, gram, REAL(SET_VECTOR_ELT(result, 3, Rf_allocMatrix(REALSXP, size, size))));
  UNPROTECT(1);
  return result;
}

// arguments: data, eta, weight (summing to 1), index (from 1), intercept, threads
SEXP ffi_information(SEXP arguments) {
  return bridge_run(information_of, arguments, list_int(arguments, "threads"));
}

static SEXP sandwich(Runtime *rt, SEXP arguments) {
  const FitSettings settings = read_fit_settings(list_get(arguments, "settings"));
  const Tuned tuned = {&settings, list_double(arguments, "a"), list_double(arguments, "lambda"),
                       list_double(arguments, "y_scale")};
  const int size = Rf_length(list_get(arguments, "index")), *index = list_ints(arguments, "index");
  const double *theta = list_doubles(arguments, "theta"), *unit = list_doubles(arguments, "unit");
  const double *given = list_doubles(arguments, "information");
  const ptrdiff_t stride = padded_stride(size);
  double *information = ALLOCATE(rt, double, size *stride), *shift = RESERVE(rt, double, size);
  double *covariance = RESERVE(rt, double, size *stride);
  for (ptrdiff_t k = 0; k < size; k++) {
    vector_copy(size, given + k * size, information + k * stride);
    shift[k] = sandwich_shift(&tuned, index[k] - 1, theta[k]) * unit[k] * unit[k];
  }
  if (!sandwich_covariance(rt, size, information, shift, covariance))
    return R_NilValue;
  SEXP result = Rf_allocMatrix(REALSXP, size, size);
  unpad(size, covariance, REAL(result));
  return result;
}

// arguments: settings, a, lambda, y_scale, index (from 1), theta (as penalised), information, and
// unit, the size on theta's scale of each of the information's coordinates. NULL if singular.
SEXP ffi_sandwich(SEXP arguments) {
  return bridge_run(sandwich, arguments, 1);
}
