# The checks of scad_fit()'s arguments that need no data. Defaults are not checked: that would
# take longer than a small fit does.
fit_options <- function(penalty = "scad", a = NULL, lambda = NULL, tune = NULL, solver = "auto",
                        penalty_factor = NULL, alpha = 1, intercept = TRUE, standardize = TRUE,
                        control = scad_control()) {
  if (!identical(penalty, "scad")) check_choice(penalty, "penalty", c("scad", "mcp", "lasso"))
  if (!is.null(tune)) check_choice(tune, "tune", c("gcv", "aic", "bic", "ebic", "cv", "none"))
  check_choice(solver, "solver", c("auto", "global", "local", "lqa"))
  if (!is.null(penalty_factor)) check_numbers(penalty_factor, "penalty_factor", min = 0)
  if (!identical(alpha, 1)) alpha <- check_alpha(alpha)
  if (!inherits(control, "scad_control")) {
    stop_scadrisk("argument", "`control` must be made by scad_control().")
  }
  list(
    penalty = penalty, a = check_concavity(a, penalty), lambda = check_lambda(lambda), tune = tune,
    solver = solver, penalty_factor = penalty_factor, alpha = alpha,
    intercept = check_flag(intercept, "intercept"),
    standardize = check_flag(standardize, "standardize"), control = control
  )
}

check_alpha <- function(alpha) {
  alpha <- check_number(alpha, "alpha", min = 0, max = 1)
  if (alpha == 0) {
    stop_scadrisk("argument", "`alpha` must be above 0; a small value comes close to ridge.")
  }
  alpha
}

check_concavity <- function(a, penalty) {
  if (is.null(a)) {
    return(switch(penalty, scad = 3.7, mcp = 3, lasso = NA_real_))
  }
  if (penalty == "lasso") stop_scadrisk("argument", "The lasso has no `a`.")
  unique(check_numbers(a, "a", min = if (penalty == "scad") 2 else 1, open = TRUE))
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

# What the C core reads, with every default resolved. `n` counts the rows of positive weight,
# `terms` names the model term of each column, and `data` serves to balance the folds.
fit_settings <- function(options, family, n, columns, terms = NULL, data = NULL) {
  control <- unclass(options$control)
  p <- length(columns)
  small <- all(family == "gaussian", p <= 20L, n >= 2 * p, n > p + options$intercept)
  lambda <- resolve_lambda(options, small)
  tune <- if (is.null(options$tune)) default_tune(lambda, options$a, small) else options$tune
  if (family != "gaussian") check_gaussian_only(options, lambda$kind, tune, family)
  if (any(control$measure != "deviance", control$one_se)) check_cv_options(control, tune, family)
  list(
    penalty = options$penalty, a = options$a, alpha = options$alpha,
    factor = match_penalty_factor(options$penalty_factor, columns, terms),
    intercept = options$intercept && family != "cox", standardize = options$standardize,
    lambda_kind = lambda$kind,
    lambda = if (lambda$kind == "grid") grid_values(lambda, n) else lambda$values,
    path_length = if (lambda$kind == "path") lambda$length else 0L,
    min_ratio = if (!is.null(lambda$min_ratio)) lambda$min_ratio else if (n > p) 0.001 else 0.05,
    reach_noise = is.null(lambda$min_ratio),
    tune = tune, df = control$df, folds = if (tune == "cv") make_folds(control, n, data),
    measure = control$measure, one_se = control$one_se, solver = options$solver,
    start = control$start, tol = control$tol, max_iter = control$max_iter,
    max_nodes = control$max_nodes, threads = fit_threads(control$threads)
  )
}

resolve_lambda <- function(options, small) {
  lambda <- options$lambda
  if (is.numeric(lambda)) {
    return(list(kind = "values", values = lambda))
  }
  if (is.null(lambda)) {
    by_gcv <- is.null(options$tune) || options$tune == "gcv"
    lambda <- if (small && by_gcv) default_grid else lambda_path()
  }
  unclass(lambda)
}

default_tune <- function(lambda, a, small) {
  if (length(lambda$values) == 1L && length(a) == 1L) {
    "none"
  } else if (small || lambda$kind == "grid") {
    "gcv"
  } else {
    "cv"
  }
}

check_gaussian_only <- function(options, lambda_kind, tune, family) {
  asked <- c(
    if (lambda_kind == "grid") "lambda_grid()",
    if (tune == "gcv") "`tune = \"gcv\"`",
    if (options$solver %in% c("global", "lqa")) paste0("`solver = \"", options$solver, "\"`"),
    if (options$control$start == "ols") "`start = \"ols\"`"
  )
  if (length(asked)) {
    stop_scadrisk("argument", asked[1L], " is for the gaussian family, not \"", family, "\".")
  }
}

check_cv_options <- function(control, tune, family) {
  if (tune != "cv") {
    stop_scadrisk(
      "argument", "`", if (control$one_se) "one_se" else "measure", "` needs `tune = \"cv\"`."
    )
  }
  needed <- switch(control$measure, deviance = family, concordance = "cox", "binomial")
  if (family != needed) {
    stop_scadrisk(
      "argument", "`measure = \"", control$measure, "\"` is for the ", needed, " family."
    )
  }
}

# One factor per column. Names pick terms or columns, a column's name overriding its term's, and
# the rest get 1.
match_penalty_factor <- function(factor, columns, terms) {
  if (is.null(factor)) {
    return(NULL)
  }
  given <- names(factor)
  if (is.null(given) || identical(given, columns)) {
    return(unnamed_penalty_factor(as.double(factor), length(columns), terms))
  }
  quoted <- !given %in% c(columns, terms) & !is.na(given) & nzchar(given)
  given[quoted] <- backtick(given[quoted])
  unknown <- names(factor)[!given %in% c(columns, terms)]
  if (length(unknown)) {
    stop_scadrisk(
      "argument", "`penalty_factor` names ", quote_names(unknown),
      ", which is not a column or term of the model."
    )
  }
  if (anyDuplicated(given)) {
    stop_scadrisk(
      "argument", "`penalty_factor` names ", quote_names(given[anyDuplicated(given)]), " twice."
    )
  }
  place <- match(columns, given)
  if (!is.null(terms)) place[is.na(place)] <- match(terms, given)[is.na(place)]
  ifelse(is.na(place), 1, as.double(factor)[place])
}

unnamed_penalty_factor <- function(factor, p, terms) {
  if (length(factor) == p) {
    return(factor)
  }
  labels <- unique(terms)
  if (length(factor) != length(labels)) {
    stop_scadrisk(
      "argument", "`penalty_factor` has ", length(factor), " values but the model has ", p,
      " columns; give one for each column or term, or name them."
    )
  }
  factor[match(terms, labels)]
}
