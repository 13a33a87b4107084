#include "study/simulate.h"
#include "bridge/inference/read.h"
#include "bridge/settings.h"
#include "bridge/study/design.h"
#include "study/median.h"
#include "study/tally.h"

static const Method *read_method(SEXP estimator) {
  static const char *const kinds[] = {"ls",      "oracle",  "threshold", "subset",
                                      "pretest", "stein",   "penalised", "adaptive",
                                      "bridge",  "garrote", "hedge",     NULL};
  static const Method *const methods[] = {
      &least_squares_method, &oracle_method,  &threshold_method, &subset_method,
      &pretest_method,       &stein_method,   &penalised_method, &adaptive_method,
      &bridge_method,        &garrote_method, &hedge_method};
  return methods[list_choice(estimator, "kind", kinds)];
}

static const Data *read_pooled(Runtime *rt, SEXP rows) {
  if (rows == R_NilValue)
    return NULL;
  Data *data = RESERVE(rt, Data, 1);
  *data = read_data(rows);
  return data;
}

static Estimator read_estimator(Runtime *rt, SEXP estimator) {
  static const char *const rules[] = {"hard", "soft", "scad", NULL};
  return (Estimator){.method = read_method(estimator),
                     .by_rows = list_flag(estimator, "by_rows"),
                     .protect = list_ints(estimator, "protect"),
                     .fit = read_fit_settings(list_get(estimator, "settings")),
                     .shuffle = list_ints(estimator, "shuffle"),
                     .pooled = read_pooled(rt, list_get(estimator, "pooled")),
                     .power = list_double(estimator, "power"),
                     .cutoff = list_double(estimator, "cutoff"),
                     .rule = (ThresholdRule)list_choice(estimator, "rule", rules),
                     .absolute = list_flag(estimator, "absolute"),
                     .joint = list_flag(estimator, "joint"),
                     .signal_scaled = list_flag(estimator, "signal_scaled"),
                     .hedge = read_hedge_settings(list_get(estimator, "hedge")),
                     .robust = list_flag(estimator, "robust"),
                     .clusters = read_clusters(rt, estimator)};
}

// arguments: design, batch, truths, estimators, threads. For each estimator, list(slopes, errors).
void ffi_study_simulate(Runtime *rt, SEXP arguments, SEXP result) {
  SEXP listed = list_get(arguments, "estimators"), truths = list_get(arguments, "truths");
  const int count = Rf_length(listed);
  Estimator *estimators = RESERVE(rt, Estimator, count);
  Estimate *results = ALLOCATE(rt, Estimate, count);
  const Simulation simulation = {.design = read_design(rt, list_get(arguments, "design")),
                                 .batch = read_batch(list_get(arguments, "batch")),
                                 .truths = REAL_RO(truths),
                                 .points = Rf_ncols(truths),
                                 .estimators = estimators,
                                 .estimator_count = count,
                                 .results = results};
  const R_xlen_t length = Rf_xlength(truths) * simulation.batch.count;
  for (int e = 0; e < count; e++) {
    estimators[e] = read_estimator(rt, VECTOR_ELT(listed, e));
    SEXP one = put_list(result, "estimate");
    results[e].slopes = put_doubles(one, "slopes", length);
    if (list_flag(VECTOR_ELT(listed, e), "intervals"))
      results[e].errors = put_doubles(one, "errors", length);
  }
  simulate(rt, &simulation);
}

// arguments: batch, truths, metric, contrasts, base, estimates, threads; perhaps earlier sums,
// squares
void ffi_study_tally(Runtime *rt, SEXP arguments, SEXP result) {
  SEXP listed = list_get(arguments, "estimates"), truths = list_get(arguments, "truths");
  SEXP metric = list_get(arguments, "metric"), contrasts = list_get(arguments, "contrasts");
  const Batch batch = read_batch(list_get(arguments, "batch"));
  Scored *scored = RESERVE(rt, Scored, Rf_length(listed));
  for (int e = 0; e < Rf_length(listed); e++) {
    SEXP one = VECTOR_ELT(listed, e);
    scored[e] = (Scored){list_doubles(one, "slopes"), list_doubles(one, "errors"),
                         list_doubles(one, "critical")};
  }
  RiskTally tally = {.p = Rf_nrows(truths),
                     .points = Rf_ncols(truths),
                     .replicates = batch.count,
                     .n = batch.first.n,
                     .truths = REAL_RO(truths),
                     .metric = REAL_RO(metric),
                     .metric_rows = Rf_nrows(metric),
                     .contrasts = REAL_RO(contrasts),
                     .contrast_count = Rf_ncols(contrasts),
                     .base = list_doubles(arguments, "base"),
                     .estimates = scored,
                     .estimator_count = Rf_length(listed),
                     .earlier_sums = list_doubles(arguments, "sums"),
                     .earlier_squares = list_doubles(arguments, "squares")};
  const int cells = tally.points * tally.estimator_count;
  tally.counts = put_doubles(result, "counts", cells);
  tally.sums = put_matrix(result, "sums", (int)tally_width(&tally), cells);
  tally.squares = put_matrix(result, "squares", (int)tally_width(&tally), cells);
  tally.ratios = put_matrix(result, "ratios", batch.count, cells);
  tally_run(rt, &tally);
}

// arguments: ratios (matrices to be stacked), threads. Each column's median and its error.
void ffi_study_medians(Runtime *rt, SEXP arguments, SEXP result) {
  SEXP listed = list_get(arguments, "ratios");
  const int count = Rf_length(listed), cells = Rf_ncols(VECTOR_ELT(listed, 0));
  Matrix *blocks = RESERVE(rt, Matrix, count);
  for (int b = 0; b < count; b++)
    blocks[b] = read_matrix(VECTOR_ELT(listed, b));
  column_medians(rt, blocks, count, put_matrix(result, WHOLE, 2, cells));
}
