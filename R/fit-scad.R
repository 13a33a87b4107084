#' @rdname scad_fit
#' @export
scad_fit <- function(x, ...) {
  # A named formula decides the method wherever it stands, as after a pipe.
  if (any(...names() == "formula", na.rm = TRUE)) UseMethod("scad_fit", y ~ x)
  UseMethod("scad_fit")
}

#' @rdname scad_fit
#' @export
scad_fit.formula <- function(formula, data = NULL, ..., family = "gaussian", penalty = "scad",
                             a = NULL, lambda = NULL, tune = NULL, solver = "auto",
                             weights = NULL, offset = NULL, strata = NULL, penalty_factor = NULL,
                             alpha = 1, intercept = TRUE, standardize = TRUE, subset = NULL,
                             na.action = NULL, # nolint: object_name_linter.
                             contrasts = NULL, cluster = NULL, control = scad_control()) {
  refuse_arguments(...)
  if (!inherits(formula, "formula")) {
    stop_scadrisk("argument", "`formula` must be a formula; it is ", describe_type(formula), ".")
  }
  family <- check_family(family)
  options <- fit_options(
    penalty, a, lambda, tune, solver, penalty_factor, alpha, intercept, standardize, control
  )
  data <- check_model_data(data)
  caller <- parent.frame()
  extras <- list(
    weights = column_argument(substitute(weights), weights, data, caller),
    offset = column_argument(substitute(offset), offset, data, caller),
    strata = column_argument(substitute(strata), strata, data, caller),
    cluster = column_argument(substitute(cluster), cluster, data, caller),
    folds = if (length(control$folds) > 1L) control$folds
  )
  if (!is.null(extras$strata)) extras$strata <- combine_strata(extras$strata)
  subset <- column_argument(substitute(subset), subset, data, caller)
  read <- read_formula(
    formula, data, extras, subset, na.action, contrasts, intercept, family_of(family)$has_baseline
  )
  options$intercept <- read$intercept
  read$design$arguments <- list(offset = substitute(offset), strata = substitute(strata))[
    !vapply(extras[c("offset", "strata")], is.null, NA)
  ]
  extras <- read$extras
  if (!is.null(extras$folds)) options$control$folds <- extras$folds
  data <- model_data(
    family, read$x, read$y, read$response, extras$weights, extras$offset, extras$strata,
    extras$cluster
  )
  new_fit(match.call(), read, data, options)
}

#' @rdname scad_fit
#' @export
scad_fit.default <- function(x, y, ..., family = "gaussian", penalty = "scad", a = NULL,
                             lambda = NULL, tune = NULL, solver = "auto", weights = NULL,
                             offset = NULL, strata = NULL, penalty_factor = NULL, alpha = 1,
                             intercept = TRUE, standardize = TRUE, contrasts = NULL,
                             cluster = NULL, control = scad_control()) {
  if (...length() > 0L) refuse_arguments(...)
  if (missing(x) || missing(y)) {
    stop_scadrisk("argument", "Give a formula and `data`, or predictors `x` and a response `y`.")
  }
  if (!missing(family)) family <- check_family(family)
  options <- fit_options(
    penalty, a, lambda, tune, solver, penalty_factor, alpha, intercept, standardize, control
  )
  if (!is.null(contrasts) && !is.data.frame(x)) {
    stop_scadrisk("argument", "`contrasts` needs a formula or a data frame.")
  }
  if (is.call(y)) {
    stop_scadrisk("argument", "Put the formula first, or name it: `formula = `.")
  }
  read <- read_predictors(
    x, intercept || family_of(family)$has_baseline, if (is.numeric(weights)) weights, contrasts
  )
  data <- model_data(family, read$x, y, "y", weights, offset, strata, cluster)
  new_fit(match.call(), read, data, options)
}

# An argument that mentions a column of `data` is evaluated there, and any other as usual.
column_argument <- function(expression, value, data, caller) {
  if (any(all.vars(expression) %in% names(data))) eval(expression, data, caller) else value
}
