#' @rdname scad_fit
#' @export
scad_fit <- function(x, ...) {
  # A named formula decides the method wherever it stands, as after a pipe.
  named <- any(...names() == "formula", na.rm = TRUE)
  if (named || !missing(x) && is.character(x) && is_formula_text(x)) UseMethod("scad_fit", y ~ x)
  UseMethod("scad_fit")
}

#' @rdname scad_fit
#' @export
scad_fit.formula <- function(formula, data = NULL, ..., family = "gaussian", penalty = "scad",
                             a = NULL, lambda = NULL, tune = NULL, solver = "auto",
                             weights = NULL, offset = NULL, strata = NULL, penalty_factor = NULL,
                             alpha = 1, intercept = TRUE, standardize = TRUE, subset = NULL,
                             na.action = NULL, # nolint: object_name_linter.
                             contrasts = NULL, cluster = NULL, counts = NULL, group = NULL,
                             lower = -Inf, upper = Inf, smooth = FALSE, control = scad_control()) {
  refuse_arguments(...)
  caller <- parent.frame()
  formula <- as_formula(formula, caller)
  given_family <- !missing(family)
  if (given_family) family <- check_family(family)
  call <- match.call()
  options <- given_options(environment(), names(call))
  data <- check_model_data(data)
  extras <- list(
    weights = column_argument(substitute(weights), weights, data, caller),
    counts = column_argument(substitute(counts), counts, data, caller),
    offset = column_argument(substitute(offset), offset, data, caller),
    strata = column_argument(substitute(strata), strata, data, caller),
    cluster = column_argument(substitute(cluster), cluster, data, caller),
    folds = if (length(control$folds) > 1L) control$folds
  )
  arguments <- c(
    if (!is.null(extras$offset)) list(offset = repeatable(substitute(offset))),
    if (!is.null(extras$strata)) list(strata = repeatable(substitute(strata)))
  )
  subset <- column_argument(substitute(subset), subset, data, caller)
  read <- read_formula(
    formula, data, extras, subset, na.action, contrasts, intercept, family_of(family)$has_baseline,
    arguments
  )
  if (!given_family) family <- response_family(read$y) %or% family
  options$intercept <- read$intercept
  extras <- read$extras
  if (!is.null(extras$folds)) options$control$folds <- extras$folds
  data <- model_data(
    family, read$x, read$y, read$response, extras$weights, extras$offset, extras$strata,
    extras$cluster, extras$counts
  )
  finish_fit(call, read, data, options)
}

#' @rdname scad_fit
#' @export
scad_fit.default <- function(x, y, ..., family = "gaussian", penalty = "scad", a = NULL,
                             lambda = NULL, tune = NULL, solver = "auto", weights = NULL,
                             offset = NULL, strata = NULL, penalty_factor = NULL, alpha = 1,
                             intercept = TRUE, standardize = TRUE, subset = NULL, contrasts = NULL,
                             cluster = NULL, counts = NULL, group = NULL, lower = -Inf, upper = Inf,
                             smooth = FALSE, control = scad_control()) {
  refuse_arguments(...)
  if (missing(x) || missing(y)) {
    stop_scadrisk("argument", "Give a formula and `data`, or predictors `x` and a response `y`.")
  }
  if (!missing(family)) {
    family <- check_family(family)
  } else if (is.object(y)) {
    family <- response_family(y) %or% family
  }
  call <- match.call(scad_fit.default, sys.call())
  options <- given_options(environment(), names(call))
  if (!is.null(contrasts) && !is.data.frame(x)) {
    stop_scadrisk("argument", "`contrasts` needs a formula or a data frame.")
  }
  if (is.call(y)) {
    stop_scadrisk("argument", "Put the formula first, or name it: `formula = `.")
  }
  positions <- NULL
  if (!is.null(subset)) {
    given <- mget(c("x", "y", "weights", "offset", "strata", "cluster", "counts"))
    if (length(control$folds) > 1L) given$folds <- control$folds
    given$positions <- seq_len(NROW(y))
    given <- subset_rows(given, subset)
    list2env(given, environment())
    if (!is.null(given$folds)) options$control$folds <- given$folds
  }
  read <- read_predictors(
    x, intercept || family_of(family)$has_baseline, rows_in_use(weights, counts), contrasts
  )
  data <- model_data(family, read$x, y, "y", weights, offset, strata, cluster, counts, positions)
  finish_fit(call, read, data, options)
}

finish_fit <- function(call, read, data, options) {
  keep <- .subset2(options$control, "keep_data")
  if (!keep) check_holds_no_rows(read, data)
  stored <- stored_call(call)
  # After do.call() the call holds x itself, which the fit has already.
  if (!is.language(call$x) && identical(call$x, data$x)) stored$x <- fitted_x
  data <- with_table_flag(data, column_terms(read))
  options <- options_by_column(options, read, data)
  if (!isFALSE(options$smooth)) list2env(with_smooth_terms(read, data, options), environment())
  fit <- new_fit(stored, read, data, options)
  if (is.object(call$formula)) fit$call_had_formula <- TRUE
  if (is_separated(unclass(fit))) warn_separated(fit_view(fit))
  if (keep) fit else without_data(fit)
}

warn_separated <- function(fit) {
  warn_scadrisk(
    "separation", "In the chosen fit ", describe_separation(fit), separation_remedy(fit), "."
  )
}

# The expression of an argument that new data may have the columns for, or else NA.
repeatable <- function(expression) if (length(all.vars(expression))) expression else NA

# An argument that mentions a column of `data` is evaluated there, and any other as usual.
column_argument <- function(expression, value, data, caller) {
  in_data <- is.language(expression) && any(free_variables(expression) %in% names(data))
  if (in_data) eval(expression, data, caller) else value
}
