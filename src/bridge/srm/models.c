// Moments, fits, deviations and bootstrap penalties of model classes.
#include "bridge/srm/read.h"
#include "runtime/vector.h"
#include "srm/best-subsets.h"
#include "srm/gaussian.h"
#include "srm/shape.h"

static Observations read_observations(SEXP sample) {
  return (Observations){read_matrix(list_get(sample, "x")), Rf_length(list_get(sample, "index")),
                        list_ints(sample, "index"), list_doubles(sample, "y")};
}

static SEXP run_threaded(BridgeJob job, SEXP arguments) {
  return bridge_run(job, arguments, list_int(arguments, "threads"));
}

static SEXP law_job(Runtime *rt, SEXP arguments) {
  const Observations sample = read_observations(arguments);
  const Law law = law_of_sample(rt, &sample, list_doubles(arguments, "weight"));
  const int size = law.p + 1;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"mean", "root", ""}));
  vector_copy(size, law.mean, list_new_doubles(result, 0, size));
  vector_copy((ptrdiff_t)size * size, law.root,
              REAL(SET_VECTOR_ELT(result, 1, Rf_allocMatrix(REALSXP, size, size))));
  UNPROTECT(1);
  return result;
}

// arguments: x, index (from 0), y, weight, threads
SEXP ffi_srm_law(SEXP arguments) {
  return run_threaded(law_job, arguments);
}

static SEXP scan_job(Runtime *rt, SEXP arguments) {
  const Models models = read_models(list_get(arguments, "classes"));
  const Law law = read_law(list_get(arguments, "law"));
  const bool compares = !Rf_isNull(list_get(arguments, "other"));
  const Law other = compares ? read_law(list_get(arguments, "other")) : law;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"best_risk", "deviation", ""}));
  double *best_risk = list_new_doubles(result, 0, models.count);
  double *deviation = compares ? list_new_doubles(result, 1, models.count) : NULL;
  models_scan(rt, &models, &law, best_risk, compares ? &other : NULL, deviation);
  UNPROTECT(1);
  return result;
}

// arguments: classes, law, other (or NULL), threads
SEXP ffi_srm_scan(SEXP arguments) {
  return run_threaded(scan_job, arguments);
}

static SEXP best_job(Runtime *rt, SEXP arguments) {
  const Models models = read_models(list_get(arguments, "classes"));
  const Law law = read_law(list_get(arguments, "law"));
  SEXP coefficients = PROTECT(Rf_allocVector(REALSXP, law.p + 1));
  model_best(rt, &models, list_int(arguments, "model") - 1, &law, REAL(coefficients));
  UNPROTECT(1);
  return coefficients;
}

// arguments: classes, law, model (from 1)
SEXP ffi_srm_best(SEXP arguments) {
  return bridge_run(best_job, arguments, 1);
}

static SEXP risk_job(Runtime *rt, SEXP arguments) {
  const Law law = read_law(list_get(arguments, "law"));
  return Rf_ScalarReal(law_risk(rt, &law, list_doubles(arguments, "coefficients")));
}

// arguments: law, coefficients (the intercept first)
SEXP ffi_srm_risk(SEXP arguments) {
  return bridge_run(risk_job, arguments, 1);
}

// arguments: n, intercept, and each model's number of variables (k) and log_odds
SEXP ffi_srm_gaussian(SEXP arguments) {
  const double *k = list_doubles(arguments, "k"), *log_odds = list_doubles(arguments, "log_odds");
  const double n = list_double(arguments, "n");
  const bool intercept = list_flag(arguments, "intercept");
  SEXP penalty = Rf_allocVector(REALSXP, Rf_length(list_get(arguments, "k")));
  for (int m = 0; m < Rf_length(penalty); m++)
    REAL(penalty)[m] = gaussian_deviation_quantile(n, (int)k[m], intercept, log_odds[m]);
  return penalty;
}

static SEXP shapes_job(Runtime *rt, SEXP arguments) {
  const Matrix x = read_matrix(list_get(arguments, "values"));
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"mean", "skewness", "kurtosis", "distinct", ""}));
  double *mean = list_new_doubles(result, 0, x.p), *skewness = list_new_doubles(result, 1, x.p);
  double *kurtosis = list_new_doubles(result, 2, x.p);
  int *distinct = list_new_ints(result, 3, x.p);
  for (ptrdiff_t j = 0; j < x.p; j++) {
    const Shape shape = shape_of(rt, x.n, x.values + j * x.n, list_int(arguments, "few"));
    mean[j] = shape.mean;
    skewness[j] = shape.skewness;
    kurtosis[j] = shape.kurtosis;
    distinct[j] = shape.distinct;
  }
  UNPROTECT(1);
  return result;
}

// arguments: values (a dense matrix), few
SEXP ffi_srm_shapes(SEXP arguments) {
  return bridge_run(shapes_job, arguments, 1);
}

static SEXP subsets_job(Runtime *rt, SEXP arguments) {
  const Law law = read_law(list_get(arguments, "law"));
  const int p = law.p, max_size = list_int(arguments, "max_size");
  const Subset *best = best_subsets(rt, &law, list_flag(arguments, "intercept"), max_size);
  int count = 0;
  while (count <= max_size && isfinite(best[count].rss))
    count++;
  SEXP sets = PROTECT(Rf_allocVector(VECSXP, count));
  for (int size = 0; size < count; size++) {
    int *column = list_new_ints(sets, size, size);
    for (int j = 0; j < p; j++)
      if (best[size].columns >> j & 1)
        *column++ = j + 1;
  }
  UNPROTECT(1);
  return sets;
}

// arguments: law, intercept, max_size. The columns of the best subset of each size, from size 0.
SEXP ffi_srm_subsets(SEXP arguments) {
  return bridge_run(subsets_job, arguments, 1);
}

static SEXP bootstrap_job(Runtime *rt, SEXP arguments) {
  const Bootstrap bootstrap = read_bootstrap(list_get(arguments, "rule"));
  const Models models = read_models(list_get(arguments, "classes"));
  const int *member_of = list_ints(arguments, "member_of");
  SEXP penalty = PROTECT(Rf_allocVector(REALSXP, models.count));
  if (member_of) {
    const Matrix losses = read_matrix(list_get(arguments, "x"));
    bootstrap_finite(rt, &bootstrap, &losses, member_of, models.count, models.log_scale,
                     REAL(penalty));
  } else {
    const Observations sample = read_observations(arguments);
    bootstrap_linear(rt, &bootstrap, &models, &sample, REAL(penalty));
  }
  UNPROTECT(1);
  return penalty;
}

// arguments: rule, classes, threads, and either x, index and y, or x (the losses of fixed
// predictors) and member_of (from 0)
SEXP ffi_srm_bootstrap(SEXP arguments) {
  return run_threaded(bootstrap_job, arguments);
}
