# What the defaults in the usage of scad_fit() and est_scad() come to. Options may also hold the
# `min_ratios`, for `tall` and `wide` data, of a path whose rule gives none.
default_options <- list(
  penalty = "scad", a = NULL, lambda = NULL, tune = NULL, solver = "auto", penalty_factor = NULL,
  alpha = 1, intercept = TRUE, standardize = TRUE, control = default_control, group = NULL,
  lower = NULL, upper = NULL, smooth = FALSE
)

# The checks of scad_fit()'s arguments that need no data. `values` is a list or a function's frame.
# Only the arguments that were `given` are checked: all would take longer than a small fit does.
given_options <- function(values, given) {
  options <- default_options
  names <- names(options)
  places <- match(given, names, 0L)
  for (k in places[places > 0L]) {
    name <- names[k]
    value <- values[[name]]
    if (is.null(value) && is.null(options[[k]])) next
    value <- switch(name,
      penalty = check_penalty(value),
      a = check_concavity(value, options$penalty),
      lambda = check_lambda(value),
      tune = check_choice(value, name, names(default_df)),
      solver = check_choice(value, name, c("auto", "global", "local", "lqa")),
      penalty_factor = check_penalty_factor(value),
      alpha = check_number(value, name, min = 0, max = 1),
      control = check_control(value),
      group = check_group(value),
      smooth = check_smooth(value),
      lower = ,
      upper = check_bound(value, name),
      check_flag(value, name)
    )
    if (!is.null(value)) options[[k]] <- value
  }
  options
}

# The options of a fit that the package makes for itself, in which columns stand alone.
fit_options <- function(penalty = "scad", ...) {
  values <- list(penalty = penalty, ..., group = FALSE)
  given_options(values, names(values))
}

# For estimators that have no penalty of their own.
unpenalised_options <- replace(
  default_options, c("lambda", "solver", "group"), list(0, "local", FALSE)
)

check_penalty_factor <- function(factor) {
  check_numbers(factor, "penalty_factor", min = 0)
  unshared(plain_values(factor))
}

check_smooth <- function(smooth) {
  if (isTRUE(smooth) || isFALSE(smooth)) {
    return(c(smooth))
  }
  if (!is.character(smooth) || anyNA(smooth)) {
    stop_scadrisk(
      "argument", "`smooth` must be TRUE, FALSE or the names of columns; it is ",
      describe_type(smooth), "."
    )
  }
  unique(c(smooth))
}

check_lambda <- function(lambda) {
  if (is_clean_path(lambda)) {
    c(lambda) # a copy: see unshared()
  } else if (inherits(lambda, "scad_lambda")) {
    lambda
  } else if (is.numeric(lambda)) {
    decreasing_values(check_numbers(lambda, "lambda", min = 0))
  } else {
    stop_scadrisk("argument", "`lambda` must be numbers, lambda_grid() or lambda_path().")
  }
}

# The usual case, recognised in one pass: plain numbers that fall from below Inf to at least 0.
is_clean_path <- function(lambda) {
  plain <- is.double(lambda) && is.null(attributes(lambda)) && length(lambda) > 0L && !anyNA(lambda)
  plain && all(c(Inf, lambda) > c(lambda, -Inf), lambda[length(lambda)] >= 0)
}

# What the C core reads, with every default resolved. Nothing changes the result afterwards: for
# other settings, change the options. `n` is the sample size, `terms` names the model term of each
# column, and `data` serves to balance the folds.
fit_settings <- function(options, family, n, columns, terms = NULL, data = NULL) {
  traits <- family_of(family)
  control <- unclass(options$control)
  p <- length(columns)
  intercept <- options$intercept
  small <- all(traits$quadratic, p <= 20L, n >= 2 * p, n > p + intercept, is.null(options$curving))
  tune <- options$tune
  if (is.null(tune)) tune <- default_tune(options, small && !needs_held_out(data))
  ridge <- is_ridge(options, tune, traits)
  lambda <- resolve_lambda(options$lambda, n, small & tune == "gcv" & !ridge)
  kind <- lambda$kind
  solver <- options$solver
  if (!traits$quadratic) {
    refuse_in_family(least_squares_user(kind, solver, control$start, tune == "gcv"), family)
  }
  measure <- control$measure
  one_se <- control$one_se
  if (any(measure != "deviance", one_se)) check_cv_options(control, tune, traits)
  validating <- tune == "cv"
  plan <- if (validating) plan_folds(control, n, data, options$group)
  if (validating && solver == "auto") solver <- "local"
  factor <- options$penalty_factor
  if (!is.null(factor)) factor <- values_by_column(factor, "penalty_factor", 1, columns, terms)
  blocks <- if (has_structure(options)) {
    structure_settings(options, traits, factor, columns, terms, lambda$values)
  }
  penalty <- options$penalty
  ratio <- lambda$min_ratio %or% options$min_ratios[[if (n > p) "tall" else "wide"]]
  list(
    intercept = intercept & !traits$has_baseline, standardize = options$standardize,
    penalty = penalty,
    a = concavities(options, validating),
    alpha = options$alpha, curvature = control$curvature %or% NA_real_, factor = factor,
    tune = tune, df = control$df %or% if (ridge) "trace" else default_df[[tune]],
    folds = plan$folds, parts = plan$parts,
    measure = measure, one_se = one_se, solver = solver, start = control$start, tol = control$tol,
    max_iter = control$max_iter, max_nodes = control$max_nodes,
    threads = check_threads(control$threads), lambda_kind = kind, via = options$via,
    lambda = lambda$values, path_length = if (kind == "path") lambda$length else 0L,
    min_ratio = ratio %or% default_ratio(n, p, kind, tune, options$curving),
    open_ended = kind == "path" && is.null(ratio),
    group = blocks$group, lower = blocks$lower, upper = blocks$upper, recoding = blocks$recoding,
    curving = options$curving
  )
}

# A ridge alone sets nothing to zero, so a criterion needs the trace, which is least squares'.
is_ridge <- function(options, tune, traits) {
  if (options$alpha == 0 && !traits$quadratic && !tune %in% c("cv", "none")) {
    stop_scadrisk(
      "argument", "`alpha = 0` keeps every column, so `tune = \"", tune, "\"` has nothing to ",
      "count. Use `tune = \"cv\"`."
    )
  }
  options$alpha == 0
}

# A ridge alone has no concavity to choose.
concavities <- function(options, validating) {
  if (options$alpha == 0) Inf else options$a %or% default_concavity(options$penalty, validating)
}

cv_arguments <- c("folds", "measure", "one_se")

# By rule of tuning. With the trace, a column that has barely entered is almost free, and the
# information criteria would keep many such.
default_df <- c(
  gcv = "trace", aic = "count", bic = "count", ebic = "count", cv = "trace", none = "trace"
)

# The `kind` of a rule for lambda, with its `values` or, for a path, its `length` and `min_ratio`.
resolve_lambda <- function(lambda, n, on_grid) {
  if (is.numeric(lambda)) {
    return(list(kind = "values", values = lambda))
  }
  if (is.null(lambda)) lambda <- if (on_grid) default_grid else lambda_path()
  rule <- unclass(lambda)
  if (rule$kind == "grid") list(kind = "grid", values = grid_values(rule, n)) else rule
}

# A wide path that nothing ends must stop before its fits interpolate.
default_ratio <- function(n, p, kind, tune, curving) {
  # A tuned path ends by itself, so the curves of smooth terms need not count.
  tall <- n > min(p, if (tune != "none") curving$straight)
  if (tall) 0.001 else if (kind == "path" && tune == "none") 0.05 else 0.01
}

# A criterion takes the rows as independent, and their weights as precisions. Held-out rows need
# neither, so they decide where there are clusters, or weights that as sampling weights would cost a
# third of the sample (Kish).
needs_held_out <- function(data) {
  if (!is.null(data$cluster)) {
    return(cluster_count(data) >= fewest_held_out)
  }
  prior <- data$prior / max(data$prior, 0)
  repeats <- row_repeats(data)
  sum(repeats) >= 2 * fewest_distinct_rows &&
    sum(repeats * prior)^2 < 2 / 3 * sum(repeats) * sum(repeats * prior^2)
}

default_tune <- function(options, small) {
  given <- attr(options$control, "given")
  lambda <- options$lambda
  if (!is.null(given) && any(given %in% cv_arguments)) {
    "cv"
  } else if (is.numeric(lambda) && length(lambda) == 1L && length(options$a) <= 1L) {
    "none"
  } else if (small || is.list(lambda) && lambda$kind == "grid") {
    "gcv"
  } else {
    "cv"
  }
}

# The first of these choices that needs a least-squares fit, as the user wrote it, or NULL.
least_squares_user <- function(lambda_kind, solver, start, by_gcv = FALSE) {
  c(
    if (lambda_kind == "grid") "lambda_grid()",
    if (by_gcv) "`tune = \"gcv\"`",
    if (any(solver == c("global", "lqa"))) paste0("`solver = \"", solver, "\"`"),
    if (start == "ols") "`start = \"ols\"`"
  )[1L]
}

refuse_in_family <- function(user, family) {
  if (!is.null(user)) {
    stop_scadrisk(
      "argument", user, " is for the ", toString(families_with("quadratic")), " family, not \"",
      family, "\"."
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
