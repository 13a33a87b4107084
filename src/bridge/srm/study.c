#include "bridge/srm/read.h"
#include "bridge/study/design.h"
#include "srm/coverage.h"

static SEXP study_job(Runtime *rt, SEXP arguments) {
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
  SEXP outcomes = PROTECT(Rf_alloc3DArray(REALSXP, batch.count, study.truth_count, OUTCOME_COUNT));
  coverage_run(rt, &study, REAL(outcomes));
  UNPROTECT(1);
  return outcomes;
}

// arguments: design, population, batch, truths, classes, rule, penalty (NULL for the bootstrap),
// threads, and perhaps factor and cost
SEXP ffi_srm_study(SEXP arguments) {
  return bridge_run(study_job, arguments, list_int(arguments, "threads"));
}
