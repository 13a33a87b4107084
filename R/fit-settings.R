# The checks of scad_fit()'s arguments that need no data. Defaults are not checked: that would
# take longer than a small fit does.
fit_options <- function(penalty = "scad", a = NULL, lambda = NULL, tune = NULL, solver = "auto",
                        penalty_factor = NULL, alpha = 1, intercept = TRUE, standardize = TRUE,
                        control = scad_control(), group = FALSE, lower = NULL, upper = NULL) {
  if (!identical(penalty, "scad")) penalty <- check_penalty(penalty)
  if (!is.null(tune)) check_choice(tune, "tune", c("gcv", "aic", "bic", "ebic", "cv", "none"))
  check_choice(solver, "solver", c("auto", "global", "local", "lqa"))
  if (!is.null(penalty_factor)) check_numbers(penalty_factor, "penalty_factor", min = 0)
  if (!identical(alpha, 1)) alpha <- check_alpha(alpha)
  if (!inherits(control, "scad_control")) {
    stop_scadrisk("argument", "`control` must be made by scad_control().")
  }
  list(
    penalty = penalty, a = if (!is.null(a)) check_concavity(a, penalty),
    lambda = check_lambda(lambda), tune = tune, solver = solver, penalty_factor = penalty_factor,
    alpha = alpha, intercept = check_flag(intercept, "intercept"),
    standardize = check_flag(standardize, "standardize"), control = control,
    group = check_group(group), lower = check_bound(lower, "lower"),
    upper = check_bound(upper, "upper")
  )
}

check_alpha <- function(alpha) {
  alpha <- check_number(alpha, "alpha", min = 0, max = 1)
  if (alpha == 0) {
    stop_scadrisk("argument", "`alpha` must be above 0; a small value comes close to ridge.")
  }
  alpha
}

check_lambda <- function(lambda) {
  if (is.null(lambda) || is_clean_path(lambda) || inherits(lambda, "scad_lambda")) {
    return(lambda)
  }
  if (!is.numeric(lambda)) {
    stop_scadrisk("argument", "`lambda` must be numbers, lambda_grid() or lambda_path().")
  }
  decreasing_values(check_numbers(lambda, "lambda", min = 0))
}

# The usual case, recognised in one pass: plain numbers that fall from below Inf to at least 0.
is_clean_path <- function(lambda) {
  if (!is.double(lambda) || !is.null(attributes(lambda)) || anyNA(lambda)) {
    return(FALSE)
  }
  length(lambda) > 0L && all(c(Inf, lambda) > c(lambda, -Inf)) && min(lambda) >= 0
}

# What the C core reads, with every default resolved. Nothing changes the result afterwards: for
# other settings, change the options. `n` is the sample size, `terms` names the model term of each
# column, and `data` serves to balance the folds.
fit_settings <- function(options, family, n, columns, terms = NULL, data = NULL) {
  traits <- family_of(family)
  control <- unclass(options$control)
  p <- length(columns)
  small <- all(traits$quadratic, p <= 20L, n >= 2 * p, n > p + options$intercept)
  tune <- options$tune %or% if (any(attr(control, "given") %in% cv_arguments)) "cv"
  lambda <- resolve_lambda(options$lambda, small && (is.null(tune) || tune == "gcv"))
  if (is.null(tune)) tune <- default_tune(lambda, options$a, small)
  if (!traits$quadratic) check_least_squares_only(options, lambda$kind, tune, family)
  if (any(control$measure != "deviance", control$one_se)) check_cv_options(control, tune, traits)
  validating <- tune == "cv"
  plan <- if (validating) plan_folds(control, n, data)
  factor <- match_penalty_factor(options$penalty_factor, columns, terms)
  settings <- list(
    intercept = options$intercept && !traits$has_baseline, standardize = options$standardize,
    penalty = options$penalty, a = options$a %or% default_concavity(options$penalty, validating),
    alpha = options$alpha, curvature = control$curvature %or% NA_real_, factor = factor,
    tune = tune, df = control$df %or% if (tune %in% counting_rules) "count" else "trace",
    folds = plan$folds, parts = plan$parts, measure = control$measure, one_se = control$one_se,
    solver = if (validating && options$solver == "auto") "local" else options$solver,
    start = control$start, tol = control$tol, max_iter = control$max_iter,
    max_nodes = control$max_nodes, threads = check_threads(control$threads)
  )
  penalised <- lambda$kind != "values" || lambda$values[1L] > 0
  c(
    settings, lambda_settings(lambda, options, tune, n, p),
    structure_settings(options, traits, factor, columns, terms, penalised)
  )
}

lambda_settings <- function(lambda, options, tune, n, p) {
  list(
    lambda_kind = lambda$kind, via = options$via,
    lambda = if (lambda$kind == "grid") grid_values(lambda, n) else lambda$values,
    path_length = if (lambda$kind == "path") lambda$length else 0L,
    min_ratio = lambda$min_ratio %or% default_ratio(n > p, lambda$kind, tune, options$whole_path),
    open_ended = lambda$kind == "path" && is.null(lambda$min_ratio) && is.null(options$whole_path)
  )
}

cv_arguments <- c("folds", "measure", "one_se")

# With the trace, a column that has barely entered is almost free, and these keep many such.
counting_rules <- c("aic", "bic", "ebic")

resolve_lambda <- function(lambda, on_grid) {
  if (is.numeric(lambda)) {
    return(list(kind = "values", values = lambda))
  }
  unclass(lambda %or% if (on_grid) default_grid else lambda_path())
}

# A wide path that nothing ends must stop before its fits interpolate.
default_ratio <- function(tall, kind, tune, whole) {
  if (tall) 0.001 else if (kind == "path" && tune == "none" || isTRUE(whole)) 0.05 else 0.01
}

default_tune <- function(lambda, a, small) {
  if (length(lambda$values) == 1L && length(a) <= 1L) {
    "none"
  } else if (small || lambda$kind == "grid") {
    "gcv"
  } else {
    "cv"
  }
}

check_least_squares_only <- function(options, lambda_kind, tune, family) {
  asked <- c(
    if (lambda_kind == "grid") "lambda_grid()",
    if (tune == "gcv") "`tune = \"gcv\"`",
    if (options$solver %in% c("global", "lqa")) paste0("`solver = \"", options$solver, "\"`"),
    if (options$control$start == "ols") "`start = \"ols\"`"
  )
  if (length(asked)) {
    stop_scadrisk(
      "argument", asked[1L], " is for the ", toString(families_with("quadratic")),
      " family, not \"", family, "\"."
    )
  }
}

check_cv_options <- function(control, tune, traits) {
  if (tune != "cv") {
    stop_scadrisk(
      "argument", "`", if (control$one_se) "one_se" else "measure", "` needs `tune = \"cv\"`."
    )
  }
  if (!control$measure %in% traits$measures) {
    stop_scadrisk(
      "argument", "`measure = \"", control$measure, "\"` is for the ",
      paste(families_with("measures", control$measure), collapse = " or "), " family."
    )
  }
}

match_penalty_factor <- function(factor, columns, terms) {
  if (!is.null(factor)) values_by_column(factor, "penalty_factor", 1, columns, terms)
}

# One value per column, from the argument `name`. Names pick terms or columns, a column's name
# overriding its term's, and the rest get `default`.
values_by_column <- function(values, name, default, columns, terms) {
  given <- names(values)
  if (is.null(given) || identical(given, columns)) {
    return(unnamed_by_column(as.double(values), name, length(columns), terms))
  }
  quoted <- !given %in% c(columns, terms) & !is.na(given) & nzchar(given)
  given[quoted] <- backtick(given[quoted])
  unknown <- names(values)[!given %in% c(columns, terms)]
  if (length(unknown)) {
    stop_scadrisk(
      "argument", "`", name, "` names ", quote_names(unknown),
      ", which is not a column or term of the model."
    )
  }
  if (anyDuplicated(given)) {
    stop_scadrisk(
      "argument", "`", name, "` names ", quote_names(given[anyDuplicated(given)]), " twice."
    )
  }
  place <- match(columns, given)
  if (!is.null(terms)) place[is.na(place)] <- match(terms, given)[is.na(place)]
  ifelse(is.na(place), default, as.double(values)[place])
}

unnamed_by_column <- function(values, name, p, terms) {
  if (length(values) == p) {
    return(values)
  }
  labels <- unique(terms)
  if (length(values) != length(labels)) {
    stop_scadrisk(
      "argument", "`", name, "` has ", length(values), " values but the model has ", p,
      " columns; give one for each column or term, or name them."
    )
  }
  values[match(terms, labels)]
}
