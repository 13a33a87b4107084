// Laws, fits, deviations, bootstrap penalties and studies of model classes.
#include "bridge/study/design.h"
#include "runtime/vector.h"
#include "srm/best-subsets.h"
#include "srm/coverage.h"

static Models read_models(SEXP classes) {
  return (Models){.count = Rf_length(list_get(classes, "size")),
                  .start = list_ints(classes, "start"),
                  .column = list_ints(classes, "column"),
                  .intercept = list_flag(classes, "intercept"),
                  .radius = list_double(classes, "radius"),
                  .log_scale = list_flag(classes, "log_scale")};
}

static Law read_law(SEXP law) {
  return (Law){Rf_length(list_get(law, "mean")) - 1, list_doubles(law, "mean"),
               list_doubles(law, "root")};
}

static Bootstrap read_bootstrap(SEXP rule) {
  return (Bootstrap){.resamples = list_int(rule, "resamples"),
                     .level = list_double(rule, "level"),
                     .key = {.seed = list_int(rule, "seed")}};
}

static Observations read_observations(SEXP sample) {
  return (Observations){read_matrix(list_get(sample, "x")), Rf_length(list_get(sample, "index")),
                        list_ints(sample, "index"), list_doubles(sample, "y")};
}

// arguments: x, index (from 0), y, weight, threads
void ffi_srm_law(Runtime *rt, SEXP arguments, SEXP result) {
  const Observations sample = read_observations(arguments);
  const Law law = law_of_sample(rt, &sample, list_doubles(arguments, "weight"));
  const int size = law.p + 1;
  vector_copy(size, law.mean, put_doubles(result, "mean", size));
  vector_copy((ptrdiff_t)size * size, law.root, put_matrix(result, "root", size, size));
}

// arguments: classes, law, other (or NULL), threads
void ffi_srm_scan(Runtime *rt, SEXP arguments, SEXP result) {
  const Models models = read_models(list_get(arguments, "classes"));
  const Law law = read_law(list_get(arguments, "law"));
  const bool compares = !Rf_isNull(list_get(arguments, "other"));
  const Law other = compares ? read_law(list_get(arguments, "other")) : law;
  double *best_risk = put_doubles(result, "best_risk", models.count);
  double *deviation = compares ? put_doubles(result, "deviation", models.count) : NULL;
  models_scan(rt, &models, &law, best_risk, compares ? &other : NULL, deviation);
}

// arguments: classes, law, model (from 1)
void ffi_srm_best(Runtime *rt, SEXP arguments, SEXP result) {
  const Models models = read_models(list_get(arguments, "classes"));
  const Law law = read_law(list_get(arguments, "law"));
  model_best(rt, &models, list_int(arguments, "model") - 1, &law,
             put_doubles(result, WHOLE, law.p + 1));
}

// arguments: law, coefficients (the intercept first)
void ffi_srm_risk(Runtime *rt, SEXP arguments, SEXP result) {
  const Law law = read_law(list_get(arguments, "law"));
  *put_doubles(result, WHOLE, 1) = law_risk(rt, &law, list_doubles(arguments, "coefficients"));
}

// arguments: law, intercept, max_size. The columns of the best subset of each size, from size 0.
void ffi_srm_subsets(Runtime *rt, SEXP arguments, SEXP result) {
  const Law law = read_law(list_get(arguments, "law"));
  const int p = law.p, max_size = list_int(arguments, "max_size");
  const Subset *best = best_subsets(rt, &law, list_flag(arguments, "intercept"), max_size);
  int count = 0;
  while (count <= max_size && isfinite(best[count].rss))
    count++;
  SEXP sets = put(result, WHOLE, Rf_allocVector(VECSXP, count));
  for (int size = 0; size < count; size++) {
    int *column = INTEGER(SET_VECTOR_ELT(sets, size, Rf_allocVector(INTSXP, size)));
    for (int j = 0; j < p; j++)
      if (best[size].columns >> j & 1)
        *column++ = j + 1;
  }
}

// arguments: rule, classes, x, index, y, threads, and for fixed predictors member_of (from 0)
void ffi_srm_bootstrap(Runtime *rt, SEXP arguments, SEXP result) {
  const Bootstrap bootstrap = read_bootstrap(list_get(arguments, "rule"));
  const Models models = read_models(list_get(arguments, "classes"));
  const Observations sample = read_observations(arguments);
  bootstrap_penalties(rt, &bootstrap, &models, &sample, list_ints(arguments, "member_of"),
                      put_doubles(result, WHOLE, models.count));
}

// arguments: design, population, batch, truths, classes, rule, penalty (NULL for the bootstrap),
// threads, and perhaps factor and cost
void ffi_srm_study(Runtime *rt, SEXP arguments, SEXP result) {
  const Sampling design = read_design(rt, list_get(arguments, "design"));
  const Batch batch = read_batch(list_get(arguments, "batch"));
  const Models models = read_models(list_get(arguments, "classes"));
  const Coverage study = {.design = &design,
                          .population = read_law(list_get(arguments, "population")),
                          .excess_factor = list_doubles(arguments, "factor"),
                          .excess_cost = list_doubles(arguments, "cost"),
                          .batch = &batch,
                          .truths = list_doubles(arguments, "truths"),
                          .truth_count = Rf_ncols(list_get(arguments, "truths")),
                          .models = &models,
                          .penalty = list_doubles(arguments, "penalty"),
                          .bootstrap = read_bootstrap(list_get(arguments, "rule"))};
  SEXP outcomes = Rf_alloc3DArray(REALSXP, batch.count, study.truth_count, OUTCOME_COUNT);
  coverage_run(rt, &study, REAL(put(result, WHOLE, outcomes)));
}
