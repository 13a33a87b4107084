#' Summarise a fit in two tables
#'
#' The first table is the selected fit, which is the one to predict with. Its estimates are
#' shrunken, so it has no standard errors. The second is the full model, with errors and intervals
#' that do not depend on the selection, and is the one to report effects from. Under a logit or log
#' link they also show odds, rate, mean or hazard ratios.
#' [anova()][anova.scad_fit] tests each term.
#'
#' The coefficients of a spline's basis, or of a [smooth term's][scad_smooth] curves, mean nothing
#' alone. They are not printed: the term's test is, and `plot(fit, "effects")` draws the term.
#'
#' Where the full model cannot be fitted, as with more columns than rows, the second table is by
#' [double selection][confint.scad_fit]. It lists the forced-in and the selected terms with their
#' p-values and q-values, counts the discoveries at 10%, and names the columns that a term is
#' nearly a combination of.
#'
#' Intervals that are looked at because their columns were selected miss more often than stated. So
#' when only `r` selected columns of `p` are printed, their level is raised to
#' `1 - (1 - level) * r / p`. If the estimates are independent, the expected share of the printed
#' intervals that miss is then at most `1 - level` (Benjamini and Yekutieli, 2005).
#'
#' @param object A fit from [scad_fit()].
#' @param level A number between 0 and 1: the confidence level of each interval.
#' @param method `NULL`, `"full"`, `"double"` or `"sandwich"`, as in [confint.scad_fit()], or
#'   `"none"`. `NULL` leaves out a full model of over 500 coefficients, which would be slow.
#' @param variance `"robust"` or `"model"`, as in [confint.scad_fit()].
#' @param x A summary.
#' @param digits A whole number: the significant digits to show.
#' @param max_coefficients A whole number. In a longer table only the selected coefficients are
#'   shown, and at most this many.
#' @param ... For `summary()`, must be empty.
#' @return A list of class `"summary.scad_fit"`.
#'
#'   * `intervals`: a matrix with a row per coefficient, and the `Estimate`, `Std. Error` and limits
#'     of the model that `method` names, as `confint()` gives them; `NULL` if there are none.
#'     If double selection raised the level of any, a last column has each one's `level`.
#'   * `tests`: with double selection, the table of [anova()][anova.scad_fit]. With the full model,
#'     its rows for splines and smooth terms, without q-values; `p.straight` tests a smooth term's
#'     curves alone.
#'   * `coefficients`: a matrix with the selected fit's `Estimate` and `Std. Error`, followed by
#'     the limits from `intervals`. The error is `NA` unless nothing is shrunken or `method` is
#'     `"sandwich"`.
#'   * `status`: whether each coefficient is `"selected"`, `"forced"` (not penalised), `"zero"` or
#'     `"dropped"`.
#'   * `group`: the [group][scad_groups] of each coefficient; `NULL` if the fit has none.
#'   * `statistics`: the row that [glance()][tidy.scad_fit] gives.
#'   * `concordance`: the AUC of a logistic fit or Harrell's C of a Cox fit. `scored` says on which
#'     rows: `"fitted"` without cross-validation; with it and under 250 events, `"held out"` from
#'     the tuning too, which takes a further fit for each fold; and otherwise those of the folds
#'     that `"tuned"` it. `held_out` is `TRUE` for the last two.
#'   * `level`, `method`, `variance`, `family`, `header` and `notes` describe these.
#' @seealso [tidy.scad_fit()] for the same tables as a data frame.
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars, penalty_factor = c(wt = 0))
#' summary(fit)
#' summary(fit, level = 0.9)$intervals
#'
#' summary(scad_fit(case ~ age + parity + induced + spontaneous, infert, family = "binomial"))
#' @export
summary.scad_fit <- function(object, level = 0.95, method = NULL, ..., variance = "robust") {
  fit <- fit_view(object, "summary()")
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  asked <- method
  method <- interval_method(fit, method, variance, c(interval_methods, "none"))
  refuse_arguments(...)
  status <- coefficient_status(fit)
  selected <- if (has_own_errors(fit, asked)) value_or_reason(sandwich_estimates(fit, variance))
  concordance <- summary_concordance(fit)
  other <- summary_estimates(fit, method, variance, is.null(asked))
  intervals <- if (!is.null(other$value)) interval_table(other$value, level)
  errors <- replace(selected$value$error %or% (NA * fit$coefficients), status == "zero", NA)
  structure(
    list(
      format_version = saved_format, family = fit$family, header = describe_fit(fit),
      coefficients = cbind(
        Estimate = fit$coefficients, `Std. Error` = errors, intervals[, -(1:2), drop = FALSE]
      ),
      intervals = intervals, status = status, level = level,
      method = if (is.null(intervals)) "none" else method, variance = variance,
      statistics = fit_statistics(fit), concordance = concordance$value,
      scored = concordance$rows, held_out = !is.null(fit$held_out),
      estimates = other$value, tests = without_reason(other$value$tests),
      no_error = selected$value$reason, sampling = describe_sampling(fit, variance),
      notes = c(selected$reason, other$reason), group = coefficient_groups(fit),
      dispersion = if (family_of(fit$family)$has_dispersion) {
        pearson_squares(fit$data, fit$linear_predictors) / spare_rows(fit)
      },
      in_basis = seq_along(status) %in% in_each_class(fit, slope_rows(fit)[is_basis_column(fit)]),
      smooth = !is.null(fit[["curves"]]), bounded = !is.null(fit$settings$lower)
    ),
    class = "summary.scad_fit"
  )
}

without_reason <- function(tests) if (!is.null(tests)) tests[names(tests) != "reason"]

interval_table <- function(estimates, level) {
  cbind(
    Estimate = estimates$estimate, `Std. Error` = standard_errors(estimates),
    interval_limits(estimates, level),
    level = if (is_widened(estimates)) interval_levels(estimates, level)
  )
}

# The `value`, or, if the method is only the default, the `reason` why there is none.
summary_estimates <- function(fit, method, variance, by_default) {
  find <- function() {
    switch(method,
      none = NULL,
      double = double_estimates(fit, variance, evidence = TRUE),
      full = full_model_evidence(fit, variance),
      interval_estimates(fit, method, variance)
    )
  }
  if (!by_default) {
    return(list(value = find()))
  }
  if (method == "full" && length(fit$columns) * coefficient_sets(fit) > most_default_columns) {
    return(list(reason = paste0(
      "With over ", most_default_columns, " coefficients, ask for intervals: `method = \"full\"`, ",
      "or `method = \"double\"` if few columns matter."
    )))
  }
  value_or_reason(find())
}

# The estimates, and the `tests` of the terms whose coefficients mean nothing alone.
full_model_evidence <- function(fit, variance) {
  in_basis <- is_basis_column(fit)
  estimates <- full_model_estimates(fit, variance, whole = any(in_basis))
  if (!any(in_basis)) {
    return(estimates)
  }
  terms <- fit_terms(fit)
  tested <- sort(unique(terms$of[intersect(which(in_basis), usable_columns(fit))]))
  table <- function(columns) {
    tests <- lapply(columns, term_test, fit = fit, model = estimates$whole)
    test_table(terms, tested, tests, FALSE, 0L)
  }
  tests <- table(terms$columns[tested])[c("df", "statistic", "p.value", "status")]
  if (!is.null(fit[["curves"]])) {
    curves <- lapply(terms$columns[tested], function(own) own[own > fit$curves$straight])
    tests$p.straight <- table(curves)$p.value
  }
  c(estimates[names(estimates) != "whole"], list(tests = tests))
}

model_sampling <- "Variances trust the model, and take the rows as independent"

describe_sampling <- function(fit, variance) {
  if (variance == "model") {
    return(paste0(model_sampling, if (!is.null(fit$data$cluster)) " in spite of the clusters", "."))
  }
  data <- sampled_data(fit)
  clusters <- cluster_count(data)
  paste0("Variances are robust, and take ", if (isTRUE(data$overdispersed)) {
    paste("the", with_commas(sum(data$copies)), "rows, but not their overdispersed trials,")
  } else if (is.null(clusters)) {
    if (is.null(within_variance(data))) "the rows" else "the trials"
  } else if (!is.null(fit$data$cluster)) {
    paste("the", count_of(clusters, "cluster"))
  } else {
    paste("the", clusters, "strata")
  }, " as independent.")
}

# One row, with the same columns for every family.
fit_statistics <- function(fit) {
  row <- chosen_row(fit)
  likelihood <- logLik.scad_fit(fit)
  deviance <- deviance.scad_fit(fit)
  family <- family_of(fit$family)
  linear <- family$quadratic
  explained <- if (fit$null_deviance > 0) 1 - row$deviance / fit$null_deviance else NA_real_
  list2DF(list(
    nobs = nobs.scad_fit(fit), lambda = fit$lambda, a = fit$a, nonzero = row$nonzero, df = row$df,
    criterion = row$criterion, deviance = deviance, deviance.explained = explained,
    r.squared = if (linear) explained else NA_real_,
    sigma = fit$data$sigma %or%
      if (linear && fit$n > row$df) sqrt(deviance / (fit$n - row$df)) else NA_real_,
    logLik = as.double(likelihood), AIC = stats::AIC(likelihood), BIC = stats::BIC(likelihood),
    converged = row$converged, certified = row$certified, gap = row$gap,
    df.residual = df.residual.scad_fit(fit)
  ))
}
