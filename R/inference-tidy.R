#' A fit as data frames
#'
#' Methods for the `tidy()`, `glance()` and `augment()` generics of the generics package, which
#' broom exports too.
#'
#' @param x A fit from [scad_fit()].
#' @param conf.int `TRUE` to add intervals.
#' @param conf.level A number between 0 and 1: their level.
#' @param method `"full"`, `"split"` or `"sandwich"`, as in [confint.scad_fit()].
#' @param exponentiate `TRUE` to give estimates and limits as odds, rate or hazard ratios. Standard
#'   errors stay on the log scale.
#' @param data A data frame or matrix to add columns to: the rows that were fitted, with or without
#'   those dropped for missing values. By default the model frame, or `x` unless it is sparse.
#' @param newdata New rows to predict instead, as in [predict.scad_fit()].
#' @param type.predict A `type` of [predict.scad_fit()] other than `"survival"`.
#' @param type.residuals `NULL`, or a `type` of [residuals.scad_fit()] that has one value per row.
#' @param ... For `tidy()`, `fraction` and `seed` of `method = "split"`; for `augment()`, the
#'   `offset` of `newdata`.
#' @return A data frame.
#'
#'   * `tidy()`: a row per coefficient, with `term`, `estimate`, `std.error` (the sandwich's,
#'     conditional on the selection; `NA` where not selected, or infinite in truth), `status`
#'     (`"selected"`, `"forced"`, `"zero"` or `"dropped"`) and, on request, `conf.low` and
#'     `conf.high`.
#'   * `glance()`: one row, with `nobs`, `lambda`, `a`, `nonzero`, `df`, `criterion`, `deviance`,
#'     `deviance.explained` (a share of the null deviance), `r.squared` and `sigma` (`NA` outside
#'     linear models), `logLik`, `AIC`, `BIC`, `converged`, `certified` and `gap`.
#'   * `augment()`: the data, with `.fitted` and, for the fitted rows, `.resid`.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- scad_fit(Fertility ~ ., swiss)
#' generics::tidy(fit, conf.int = TRUE)
#' generics::glance(fit)
#' head(generics::augment(fit))
#' @exportS3Method generics::tidy
tidy.scad_fit <- function(x, conf.int = FALSE, conf.level = 0.95, # nolint: object_name_linter.
                          method = "full", exponentiate = FALSE, ...) {
  level <- check_number(conf.level, "conf.level", min = 0, max = 1, open = TRUE)
  check_choice(method, "method", interval_methods)
  transform <- if (check_flag(exponentiate, "exponentiate")) exp else identity
  table <- list(
    term = as.character(names(x$coefficients)), estimate = transform(x$coefficients),
    std.error = value_or_reason(selected_errors(x))$value %or% (NA * x$coefficients),
    status = coefficient_status(x)
  )
  if (check_flag(conf.int, "conf.int")) {
    limits <- transform(confint.scad_fit(x, level = level, method = method, ...))
    table[c("conf.low", "conf.high")] <- list(limits[, 1L], limits[, 2L])
  } else {
    refuse_arguments(...)
  }
  list2DF(lapply(table, unname))
}

#' @rdname tidy.scad_fit
#' @exportS3Method generics::glance
glance.scad_fit <- function(x, ...) { # nolint: object_name_linter.
  refuse_arguments(...)
  fit_statistics(x)
}

# nolint start: object_name_linter.
#' @rdname tidy.scad_fit
#' @exportS3Method generics::augment
augment.scad_fit <- function(x, data = NULL, newdata = NULL, type.predict = "link",
                             type.residuals = NULL, ...) {
  # nolint end
  check_choice(type.predict, "type.predict", c("link", "response", "class"))
  if (!is.null(newdata)) {
    fitted <- predict.scad_fit(x, newdata, type = type.predict, ...)
    return(add_columns(newdata, list(.fitted = fitted)))
  }
  refuse_arguments(...)
  if (!is.null(type.residuals)) {
    by_row <- c("response", "deviance", "pearson", "working", "martingale")
    check_choice(type.residuals, "type.residuals", by_row)
  }
  omitted <- x$na.action
  x$na.action <- NULL
  added <- list(
    .fitted = predict.scad_fit(x, type = type.predict),
    .resid = residuals.scad_fit(x, type.residuals)
  )
  data <- data %or% if (is.null(x$formula)) x$data$x else model.frame.scad_fit(x)
  fitted_rows <- length(x$data$y)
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

# Sparse columns are left out, since a data frame would make them dense.
add_columns <- function(data, added) {
  if (isS4(data)) data <- matrix(0, nrow(data), 0L, dimnames = list(rownames(data), NULL))
  if (!is.data.frame(data)) data <- as.data.frame(if (is.null(dim(data))) as.list(data) else data)
  attr(data, "terms") <- NULL
  data[names(added)] <- lapply(added, unname)
  data
}
