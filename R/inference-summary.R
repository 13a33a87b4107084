#' Summarise a fit in a table
#'
#' Each coefficient's estimate, its standard error given the selection, and an interval that does
#' not take the selection for granted. There are no p-values or stars: after selection they would
#' overstate the evidence.
#'
#' @param object A fit from [scad_fit()].
#' @param level A number between 0 and 1: the confidence level of each interval.
#' @param method `"full"`, `"split"` or `"sandwich"`, as in [confint.scad_fit()], or `"none"`.
#'   `NULL` gives the full model's intervals if the fit has at most 500 columns and they exist, and
#'   otherwise says why there are none.
#' @param x A summary.
#' @param digits A whole number: the significant digits to show.
#' @param max_coefficients A whole number. In a longer table only the selected coefficients are
#'   shown, and at most this many.
#' @param ... For `summary()`, `fraction` and `seed` of `method = "split"`.
#' @return A list of class `"summary.scad_fit"`. Its `coefficients` are a matrix with a row per
#'   coefficient and the columns `Estimate`, `Std. Error` (the sandwich's; `NA` where not selected,
#'   or infinite in truth) and the interval's limits. `status` says whether each is `"selected"`,
#'   `"forced"` (not penalised), `"zero"` or `"dropped"`, and `statistics` is the row that
#'   [glance()][tidy.scad_fit] gives. `level`, `method`, `family`, `header` and `notes` describe
#'   them.
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars, penalty_factor = c(wt = 0))
#' summary(fit)
#' coef(summary(fit, level = 0.9))
#' @export
summary.scad_fit <- function(object, level = 0.95, method = NULL, ...) {
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  if (!is.null(method)) check_choice(method, "method", c(interval_methods, "none"))
  if (!identical(method, "split")) refuse_arguments(...)
  errors <- value_or_reason(selected_errors(object))
  limits <- if (is.null(method)) {
    default_intervals(object, level)
  } else if (method != "none") {
    list(value = confint.scad_fit(object, level = level, method = method, ...))
  }
  table <- cbind(Estimate = object$coefficients, `Std. Error` = errors$value %or% NA, limits$value)
  structure(
    list(
      format_version = saved_format, family = object$family, header = describe_fit(object),
      coefficients = table, status = coefficient_status(object), level = level,
      method = if (is.null(limits$value)) "none" else method %or% "full",
      statistics = fit_statistics(object), notes = c(errors$reason, limits$reason)
    ),
    class = "summary.scad_fit"
  )
}

value_or_reason <- function(code) {
  tryCatch(list(value = code), scadrisk_error = function(e) list(reason = conditionMessage(e)))
}

default_intervals <- function(fit, level) {
  if (length(fit$columns) > 500L && length(fit$columns) < fit$n) {
    return(list(reason = "With over 500 columns, ask for intervals: `method = \"full\"`."))
  }
  value_or_reason(confint.scad_fit(fit, level = level))
}

coefficient_status <- function(fit) {
  status <- rep("zero", length(fit$columns))
  status[active_columns(fit)] <- "selected"
  status[is_forced(fit)] <- "forced"
  status[column_states(fit) > 0L] <- "dropped"
  c(if (fit$settings$intercept) "forced", status)
}

# One row, with the same columns for every family.
fit_statistics <- function(fit) {
  row <- fit$path[fit$chosen, ]
  likelihood <- logLik.scad_fit(fit)
  deviance <- deviance.scad_fit(fit)
  linear <- fit$family == "gaussian"
  explained <- if (fit$null_deviance > 0) 1 - row$deviance / fit$null_deviance else NA_real_
  list2DF(list(
    nobs = nobs.scad_fit(fit), lambda = fit$lambda, a = fit$a, nonzero = row$nonzero, df = row$df,
    criterion = row$criterion, deviance = deviance, deviance.explained = explained,
    r.squared = if (linear) explained else NA_real_,
    sigma = if (linear && fit$n > row$df) sqrt(deviance / (fit$n - row$df)) else NA_real_,
    logLik = as.double(likelihood), AIC = stats::AIC(likelihood), BIC = stats::BIC(likelihood),
    converged = row$converged, certified = row$certified, gap = row$gap
  ))
}

#' @rdname summary.scad_fit
#' @export
print.summary.scad_fit <- function(x, digits = max(3L, getOption("digits") - 3L),
                                   max_coefficients = 50L, ...) {
  digits <- check_count(digits, "digits", max = 22)
  most <- check_count(max_coefficients, "max_coefficients")
  rows <- seq_along(x$status)
  if (length(rows) > most) rows <- utils::head(which(x$status %in% c("selected", "forced")), most)
  writeLines(c(x$header, ""))
  if (length(rows)) {
    print.default(format_coefficients(x, rows, digits), quote = FALSE, right = TRUE, print.gap = 2L)
  }
  hidden <- length(x$status) - length(rows)
  if (hidden > 0L) cat("... and", count_of(hidden, "more row"), "in coef(summary(fit)).\n")
  writeLines(c("", strwrap(exdent = 2L, width = getOption("width"), c(
    paste(
      "Standard errors are Fan and Li's sandwich. They are conditional on the selection, and",
      "understate the uncertainty of small coefficients."
    ),
    describe_intervals[x$method][x$method != "none"], x$notes, describe_statistics(x, digits)
  ))))
  invisible(x)
}

describe_intervals <- c(
  full = paste(
    "Intervals are those of the unpenalised model with every column. They hold whatever was",
    "selected, and are not centred on the estimates."
  ),
  split = paste(
    "Intervals come from one part of a random split, for the columns that the other selected.",
    "They are not centred on the estimates."
  ),
  sandwich = "Intervals are the sandwich's too, and can cover far less often than stated."
)

# Coefficients come in any units, so each number has its own digits.
format_coefficients <- function(summary, rows, digits) {
  table <- summary$coefficients[rows, , drop = FALSE]
  shown <- array(vapply(table, format, "", digits = digits), dim(table), dimnames(table))
  shown[is.na(table)] <- ""
  labels <- c(selected = "", forced = "forced in", zero = "not selected", dropped = "dropped")
  labels <- replace(labels[summary$status[rows]], rownames(table) == "(Intercept)", "")
  if (any(nzchar(labels))) cbind(shown, format(unname(labels))) else shown
}

describe_statistics <- function(summary, digits) {
  value <- lapply(summary$statistics, format, digits = digits)
  fit <- if (summary$family == "gaussian") {
    paste0("Residual standard deviation ", value$sigma, ", R-squared ", value$r.squared)
  } else {
    explained <- value$deviance.explained
    paste0("Deviance ", value$deviance, ", share of null deviance explained ", explained)
  }
  paste0(fit, ", model degrees of freedom ", value$df, ".")
}
