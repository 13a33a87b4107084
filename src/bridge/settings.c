#include "bridge/settings.h"

// In the order of their enums.
static const char *const lambda_kinds[] = {"values", "grid", "path", NULL};
static const char *const tunes[] = {"none", "gcv", "aic", "bic", "ebic", "cv", NULL};
static const char *const measures[] = {"deviance", "class", "auc", "concordance", NULL};
static const char *const solvers[] = {"auto", "global", "local", "lqa", NULL};
static const char *const df_rules[] = {"trace", "count", NULL};
static const char *const starts[] = {"path", "ols", NULL};
static const char *const fit_statuses[] = {
    "ok", "nonfinite_x", "no_residual_df", "not_full_rank", "no_candidate", "too_large"};

const PenaltyKind *read_penalty_kind(SEXP list) {
  const char *name = CHAR(Rf_asChar(list_get(list, "penalty")));
  const PenaltyKind *kind = penalty_named(name);
  if (!kind)
    Rf_error("internal error: no penalty is called \"%s\"", name);
  return kind;
}

static double least_factor(SEXP settings) {
  const double *factor = list_doubles(settings, "factor");
  if (!factor)
    return 1;
  double least = INFINITY;
  for (int j = Rf_length(list_get(settings, "factor")) - 1; j >= 0; j--)
    least = factor[j] > 0 ? smaller(least, factor[j]) : least;
  return least;
}

static PenaltySettings read_penalty(SEXP settings) {
  return (PenaltySettings){.kind = read_penalty_kind(settings),
                           .a_count = Rf_length(list_get(settings, "a")),
                           .a = list_doubles(settings, "a"),
                           .alpha = list_double(settings, "alpha"),
                           .curvature = list_double(settings, "curvature"),
                           .factor = list_doubles(settings, "factor"),
                           .least_factor = least_factor(settings),
                           .group = list_ints(settings, "group"),
                           .lower = list_doubles(settings, "lower"),
                           .upper = list_doubles(settings, "upper")};
}

static LambdaSettings read_lambda(SEXP settings) {
  const LambdaKind kind = (LambdaKind)list_choice(settings, "lambda_kind", lambda_kinds);
  return (LambdaSettings){.kind = kind,
                          .count = kind == LAMBDA_PATH ? list_int(settings, "path_length")
                                                       : Rf_length(list_get(settings, "lambda")),
                          .values = list_doubles(settings, "lambda"),
                          .min_ratio = list_double(settings, "min_ratio"),
                          .open_ended = list_flag(settings, "open_ended"),
                          .via_count = Rf_length(list_get(settings, "via")),
                          .via = list_doubles(settings, "via")};
}

static Folds read_folds(SEXP settings) {
  SEXP parts = list_get(settings, "parts");
  Folds folds = {.size = Rf_length(list_get(settings, "folds")),
                 .fold = list_ints(settings, "folds"),
                 .row = list_ints(parts, "row"),
                 .share = list_doubles(parts, "share"),
                 .y = list_doubles(parts, "y")};
  for (int k = 0; k < folds.size; k++)
    folds.count = folds.fold[k] > folds.count ? folds.fold[k] : folds.count;
  return folds;
}

static TuneSettings read_tune(SEXP settings) {
  return (TuneSettings){.rule = (Tune)list_choice(settings, "tune", tunes),
                        .count_df = list_choice(settings, "df", df_rules) == 1,
                        .folds = read_folds(settings),
                        .measure = (Measure)list_choice(settings, "measure", measures),
                        .one_se = list_flag(settings, "one_se")};
}

static SolverSettings read_solver(SEXP settings) {
  return (SolverSettings){.kind = (SolverKind)list_choice(settings, "solver", solvers),
                          .from_least_squares = list_choice(settings, "start", starts) == 1,
                          .tol = list_double(settings, "tol"),
                          .max_iter = list_int(settings, "max_iter"),
                          .max_nodes = list_double(settings, "max_nodes")};
}

static Curving read_curving(SEXP curving) {
  if (Rf_isNull(curving))
    return (Curving){0};
  return (Curving){list_int(curving, "straight"), list_ints(curving, "source"),
                   list_ints(curving, "excluded")};
}

FitSettings read_fit_settings(SEXP settings) {
  return (FitSettings){list_flag(settings, "intercept"),
                       list_flag(settings, "standardize"),
                       read_penalty(settings),
                       read_lambda(settings),
                       read_tune(settings),
                       read_solver(settings),
                       read_curving(list_get(settings, "curving"))};
}

const char *solver_name(SolverKind solver) {
  return solvers[solver];
}

const char *fit_status_name(FitStatus status) {
  return fit_statuses[status];
}

const Family *read_family(SEXP list) {
  const char *name = CHAR(Rf_asChar(list_get(list, "family")));
  const Family *family = family_named(name);
  if (!family)
    Rf_error("internal error: no family is called \"%s\"", name);
  return family;
}

Data read_data(SEXP data) {
  const double *count = list_doubles(data, "count");
  const int *predictors = list_ints(data, "predictors");
  return (Data){.family = read_family(data),
                .x = read_matrix(list_get(data, "x")),
                .y = list_doubles(data, "y"),
                .weights = list_doubles(data, "weights"),
                .offset = list_doubles(data, "offset"),
                .event = list_doubles(data, "event"),
                .entry = list_doubles(data, "entry"),
                .strata = list_ints(data, "strata"),
                .repeats = list_doubles(data, "repeats"),
                .copies = list_doubles(data, "copies"),
                .count = count ? *count : 0,
                .tabulated = list_flag(data, "tabulated"),
                .untied = list_flag(data, "untied"),
                .corner = list_double(data, "corner"),
                .power = list_double(data, "power"),
                .theta = list_double(data, "theta"),
                .predictors = predictors ? *predictors : 1};
}
