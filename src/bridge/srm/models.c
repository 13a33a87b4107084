// Moments, fits, deviations and bootstrap penalties of model classes.
#include "bridge/srm/read.h"
#include "runtime/vector.h"
#include "search/subsets.h"

static SEXP run_threaded(BridgeJob job, SEXP arguments) {
  return bridge_run(job, arguments, list_int(arguments, "threads"));
}

static SEXP law_job(Runtime *rt, SEXP arguments) {
  const Sample sample = read_sample(arguments);
  const Law law = law_of_sample(rt, &sample, list_doubles(arguments, "weight"));
  const int size = law.p + 1;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"mean", "spread", ""}));
  vector_copy(size, law.mean, list_new_doubles(result, 0, size));
  vector_copy((ptrdiff_t)size * size, law.spread,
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

// arguments: law, coefficients (the intercept first), intercept. Their risk, and the null risk.
SEXP ffi_srm_risk(SEXP arguments) {
  const Law law = read_law(list_get(arguments, "law"));
  SEXP risks = PROTECT(Rf_allocVector(REALSXP, 2));
  REAL(risks)[0] = law_risk(&law, list_doubles(arguments, "coefficients"));
  REAL(risks)[1] = law_null_risk(&law, list_flag(arguments, "intercept"));
  UNPROTECT(1);
  return risks;
}

static SEXP subsets_job(Runtime *rt, SEXP arguments) {
  const int p = Rf_length(list_get(arguments, "xy")), max_size = list_int(arguments, "max_size");
  const SubsetMoments moments = {list_doubles(arguments, "xx"), list_doubles(arguments, "xy"),
                                 list_double(arguments, "yy"), 0};
  Subset *best = RESERVE(rt, Subset, max_size + 1);
  subset_best_by_size(rt, subset_search_new(rt, p), &moments, max_size, best);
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

// arguments: xx, xy, yy, max_size. The columns of the best subset of each size, from size 0.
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
    const Sample sample = read_sample(arguments);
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
