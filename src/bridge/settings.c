#include "bridge/settings.h"

// In the order of their enums.
static const char *const penalties[] = {"scad", "mcp", "lasso", NULL};
static const char *const lambda_kinds[] = {"values", "grid", "path", NULL};
static const char *const tunes[] = {"none", "gcv", "aic", "bic", "ebic", "cv", NULL};
static const char *const measures[] = {"deviance", "class", "auc", "concordance", NULL};
static const char *const solvers[] = {"auto", "global", "local", "lqa", NULL};
static const char *const df_rules[] = {"trace", "count", NULL};
static const char *const starts[] = {"path", "ols", NULL};

PenaltyKind read_penalty_kind(SEXP list) {
  return (PenaltyKind)list_choice(list, "penalty", penalties);
}

FitSettings read_fit_settings(SEXP settings) {
  const LambdaKind lambda_kind = (LambdaKind)list_choice(settings, "lambda_kind", lambda_kinds);
  FitSettings read = {
      .penalty = read_penalty_kind(settings),
      .a = list_doubles(settings, "a"),
      .a_count = Rf_length(list_get(settings, "a")),
      .alpha = list_double(settings, "alpha"),
      .factor = list_doubles(settings, "factor"),
      .intercept = list_flag(settings, "intercept"),
      .standardize = list_flag(settings, "standardize"),
      .lambda_kind = lambda_kind,
      .lambda = list_doubles(settings, "lambda"),
      .lambda_count = lambda_kind == LAMBDA_PATH ? list_int(settings, "path_length")
                                                 : Rf_length(list_get(settings, "lambda")),
      .min_ratio = list_double(settings, "min_ratio"),
      .reach_noise = list_flag(settings, "reach_noise"),
      .tune = (Tune)list_choice(settings, "tune", tunes),
      .count_df = list_choice(settings, "df", df_rules) == 1,
      .fold = list_ints(settings, "folds"),
      .measure = (Measure)list_choice(settings, "measure", measures),
      .one_se = list_flag(settings, "one_se"),
      .solver = (SolverKind)list_choice(settings, "solver", solvers),
      .start_at_least_squares = list_choice(settings, "start", starts) == 1,
      .tol = list_double(settings, "tol"),
      .max_iter = list_int(settings, "max_iter"),
      .max_nodes = list_double(settings, "max_nodes"),
  };
  const int rows = Rf_length(list_get(settings, "folds"));
  for (int i = 0; i < rows; i++)
    if (read.fold[i] > read.fold_count)
      read.fold_count = read.fold[i];
  return read;
}

const char *solver_name(SolverKind solver) {
  return solvers[solver];
}

const Family *read_family(SEXP list) {
  const char *name = CHAR(Rf_asChar(list_get(list, "family")));
  const Family *family = family_named(name);
  if (!family)
    Rf_error("internal error: no family is called \"%s\"", name);
  return family;
}

Data read_data(SEXP data) {
  const double *trials = list_doubles(data, "trials");
  return (Data){.family = read_family(data),
                .x = read_matrix(list_get(data, "x")),
                .y = list_doubles(data, "y"),
                .weights = list_doubles(data, "weights"),
                .offset = list_doubles(data, "offset"),
                .event = list_doubles(data, "event"),
                .strata = list_ints(data, "strata"),
                .trials = trials ? *trials : 0};
}
