#' A fit as data frames
#'
#' Methods for the `tidy()`, `glance()` and `augment()` generics of the generics package, which
#' broom exports too.
#'
#' # Pooling imputations
#'
#' `mice::pool()` combines the fits' full models by Rubin's rules, whatever each selected, so its
#' estimates and intervals are those to report. Where there is no full model it pools double
#' selection for every term, selected or not, which takes a few milliseconds for each. An
#' imputation model that leaves out a confounder biases either. mice takes one number of degrees of
#' freedom for all coefficients. So one that has fewer, as a rare level does, is pooled with the
#' larger error that gives its own 95% interval.
#'
#' @param x A fit from [scad_fit()].
#' @param conf.int `TRUE` to add intervals, and the rows of the model that they belong to.
#' @param conf.level A number between 0 and 1: their level. Double selection raises it for the
#'   selected terms, as in [confint.scad_fit()].
#' @param method `NULL`, `"full"`, `"double"` or `"sandwich"`, as in [confint.scad_fit()].
#' @param variance `"robust"` or `"model"`, as in [confint.scad_fit()].
#' @param exponentiate `TRUE` to give estimates and limits as odds, rate or hazard ratios. Standard
#'   errors stay on the log scale.
#' @param parametric `TRUE` for the estimates and errors of the model that `method` names, in place
#'   of the selected fit's. `mice::pool()` sets it.
#' @param data A data frame or matrix to add columns to: the rows that were fitted, with or without
#'   those dropped for missing values. By default the model frame, or `x` unless it is sparse or
#'   a `big.matrix`.
#' @param newdata New rows to predict instead, as in [predict.scad_fit()].
#' @param type.predict A `type` of [predict.scad_fit()] other than `"survival"`.
#' @param type.residuals `NULL`, or a `type` of [residuals.scad_fit()] that has one value per row.
#' @param ... For `augment()`, the `offset` of `newdata`. `tidy()` and `glance()` ignore other
#'   arguments, since their callers pass the same ones to every kind of model, but
#'   refuse `lambda`, `penalty`, `s` and `vcov`.
#' @return A data frame.
#'
#'   * `tidy()`: a row per coefficient of the selected fit, with `term`, `estimate`, `std.error`
#'     (`NA` unless nothing is shrunken or `method` is `"sandwich"`) and its `status` in that fit
#'     (`"selected"`, `"forced"`, `"zero"` or `"dropped"`). `conf.int = TRUE` adds `conf.low`,
#'     `conf.high`, `model` and a second block of rows, so that an interval always stands beside its
#'     own estimate. The `model` is `"selected"` in the first block, which has no intervals, and
#'     `"full"` or `"double"` in the second, which has the rows of `confint()`. Double
#'     selection adds each interval's own `conf.level`.
#'     With `method = "sandwich"` there is only the first, with
#'     its own intervals. A fit with [groups][scad_groups] adds each coefficient's `group`.
#'   * `glance()`: one row, with `nobs`, `lambda`, `a`, `nonzero`, `df`, `criterion`, `deviance`,
#'     `deviance.explained` (a share of the null deviance), `r.squared` and `sigma` (`NA` outside
#'     linear models), `logLik`, `AIC`, `BIC`, `converged`, `certified`, `gap` and `df.residual`.
#'   * `augment()`: the data, with `.fitted` and, for the fitted rows, `.resid`.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- scad_fit(Fertility ~ ., swiss)
#' generics::tidy(fit, conf.int = TRUE)
#' generics::glance(fit)
#' head(generics::augment(fit))
#' @exportS3Method generics::tidy
tidy.scad_fit <- function(x, conf.int = FALSE, conf.level = 0.95, # nolint: object_name_linter.
                          method = NULL, exponentiate = FALSE, ..., variance = "robust",
                          parametric = FALSE) {
  refuse_other_fit(...)
  fit <- fit_view(x)
  level <- check_number(conf.level, "conf.level", min = 0, max = 1, open = TRUE)
  check_method(method, variance)
  transform <- if (check_flag(exponentiate, "exponentiate")) exp else identity
  own_errors <- has_own_errors(fit, method)
  pooling <- check_flag(parametric, "parametric") && !own_errors
  errors <- if (own_errors) selected_errors(fit, variance, parametric) else NA_real_
  selected <- tidy_block(fit, transform(fit$coefficients), errors)
  shown <- pooled_places(fit, parametric)
  if (!any(check_flag(conf.int, "conf.int"), pooling)) {
    return(`rownames<-`(selected[shown, ], NULL))
  }
  require_data(fit, if (pooling) "Pooling" else "`conf.int = TRUE`")
  method <- interval_method(fit, method, variance)
  # Every imputation must give the same terms, whatever it selected.
  estimates <- interval_estimates(fit, method, variance, if (pooling) seq_along(fit$coefficients))
  rows <- intersect(estimates$rows %or% shown, shown)
  limits <- interval_limits(estimates, level)
  errors <- standard_errors(estimates)
  if (pooling) errors <- pmax(errors, pooled_errors(fit, estimates, limits, level))
  other <- tidy_block(fit, transform(estimates$estimate), errors)
  if (!conf.int) {
    return(`rownames<-`(other[rows, ], NULL))
  }
  limits <- transform(limits)
  if (method == "sandwich") {
    return(with_limits(selected, limits, "selected"))
  }
  if (method == "double") limits <- cbind(limits, interval_levels(estimates, level))
  both <- rbind(
    if (!pooling) with_limits(selected, NA * limits, "selected"),
    with_limits(other, limits, method)[rows, ]
  )
  `rownames<-`(both, NULL)
}

# Each imputation has curves of its own, so only the columns behind them can be pooled.
pooled_places <- function(fit, pooled) {
  if (pooled) in_each_class(fit, straight_places(fit)) else seq_along(fit$coefficients)
}

# mice gives every coefficient the fit's degrees of freedom, so an error is raised until it gives
# the 95% interval. The `limits` at `level` save finding that again.
pooled_errors <- function(fit, estimates, limits, level) {
  if (level != 0.95) limits <- interval_limits(estimates, 0.95)
  quantile <- stats::qt(0.975, max(df.residual.scad_fit(fit), 1))
  (limits[, 2L] - limits[, 1L]) / (2 * quantile)
}

# A coefficient that is held at zero or at a bound has no error, which for pooling is 0.
selected_errors <- function(fit, variance, pooled) {
  errors <- value_or_reason(sandwich_estimates(require_data(fit, "tidy()"), variance))$value$error
  zero <- which(coefficient_status(fit) == "zero")
  places <- c(zero, columns_at_bound(fit) + fit$settings$intercept)
  replace(errors %or% (NA * fit$coefficients), places, if (pooled) 0 else NA)
}

tidy_block <- function(fit, estimate, errors) {
  frame <- data.frame(
    term = as.character(names(fit$coefficients)), estimate = unname(estimate),
    std.error = rep_len(unname(errors), length(estimate)), status = coefficient_status(fit)
  )
  frame$group <- coefficient_groups(fit)
  frame
}

with_limits <- function(block, limits, model) {
  block[c("conf.low", "conf.high", "conf.level")[seq_len(ncol(limits))]] <- data.frame(limits)
  cbind(model = rep(model, nrow(block)), block)
}

#' @rdname tidy.scad_fit
#' @exportS3Method generics::glance
glance.scad_fit <- function(x, ...) { # nolint: object_name_linter.
  refuse_other_fit(...)
  fit_statistics(fit_view(x, "glance()"))
}

# Among the arguments that are meant for other kinds of model, these would change the answer.
refuse_other_fit <- function(...) {
  given <- intersect(...names(), c("lambda", "penalty", "s", "vcov", "vcov."))
  if (length(given)) {
    stop_scadrisk(
      "argument", quote_names(given), " is not taken: this describes the chosen fit. See update() ",
      "and lmtest::coeftest()."
    )
  }
}

# nolint start: object_name_linter.
#' @rdname tidy.scad_fit
#' @exportS3Method generics::augment
augment.scad_fit <- function(x, data = NULL, newdata = NULL, type.predict = "link",
                             type.residuals = NULL, ...) {
  # nolint end
  fit <- fit_view(x, if (is.null(newdata)) "augment()")
  check_choice(type.predict, "type.predict", c("link", "response", "class"))
  if (!is.null(newdata)) {
    check_known(list(...), c("offset", "strata", "lambda"))
    fitted <- predict.scad_fit(fit, newdata, type = type.predict, ...)
    return(add_columns(newdata, list(.fitted = fitted)))
  }
  refuse_arguments(...)
  if (!is.null(type.residuals)) {
    by_row <- c("response", "deviance", "pearson", "working", "martingale")
    check_choice(type.residuals, "type.residuals", by_row)
  }
  data <- data %or% if (is.null(fit$formula)) fit$data$x else model.frame.scad_fit(fit)
  omitted <- fit$na.action
  fit$na.action <- NULL
  added <- list(
    .fitted = predict.scad_fit(fit, type = type.predict),
    .resid = residuals.scad_fit(fit, type.residuals)
  )
  fitted_rows <- length(fit$data$y)
  if (NROW(data) == fitted_rows + length(omitted) && length(omitted)) {
    added <- lapply(added, stats::naresid, omit = structure(omitted, class = "exclude"))
  } else if (NROW(data) != fitted_rows) {
    stop_scadrisk(
      "argument", "`data` has ", NROW(data), " rows but the fit has ", fitted_rows,
      "; give other rows as `newdata`."
    )
  }
  add_columns(data, added)
}

# A sparse matrix or a big.matrix is left out, since a data frame would hold all of it in memory.
add_columns <- function(data, added) {
  if (isS4(data) || is_mapped(data)) {
    data <- matrix(0, x_dim(data)[1L], 0L, dimnames = list(x_row_names(data), NULL))
  }
  if (!is.data.frame(data)) data <- as.data.frame(if (is.null(dim(data))) as.list(data) else data)
  attr(data, "terms") <- NULL
  data[names(added)] <- lapply(added, function(value) {
    if (is.matrix(value)) `rownames<-`(value, NULL) else unname(value)
  })
  data
}
