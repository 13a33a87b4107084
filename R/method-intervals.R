#' Standard errors and confidence intervals
#'
#' `confint()` and `vcov()` describe the full model, so they do not depend on what the fit selected.
#' A shrunken estimate has no standard error that can be trusted: do not divide `coef(object)` by
#' these, but take the full model's estimates from [summary()][summary.scad_fit].
#' `vignette("inference")` has the theory and the measured coverage.
#'
#' # Methods
#'
#' * `"full"`: intervals for the coefficients of the model with every column and no selection. They
#'   surround that model's estimates, not `coef(object)`. It needs more rows than columns.
#' * `"split"`: the fit's own procedure selects columns on a random part of the data, and the other
#'   part gives intervals for them. This works with more columns than rows. The intervals are for
#'   the coefficients of the model with those columns alone, which are the true ones if it missed no
#'   signal. Other columns get `NA`. Do not try seeds and keep the best.
#' * `"sandwich"`: Fan and Li's interval, `coef(object)` plus or minus a t quantile times the
#'   standard error of their formula; from 0 to 0 for a column that was not selected. It can cover
#'   far less often than stated, in samples of any size; [risk_audit()] measures this for your
#'   design.
#'
#' # Variances
#'
#' `"robust"` needs independent rows, or independent clusters if the fit has a `cluster`, and does
#' not rely on the family's variance. It is the jackknife (HC3, or CR3 for clusters). Its intervals
#' are approximate, and use degrees of freedom for each coefficient. Outside linear and Huber
#' models they surround bias-reduced estimates, which are finite even if a level has only one
#' outcome, and they never use a smaller standard error than the model's own.
#'
#' `"model"` trusts the family's variance and ignores clusters. Its full model is that of [lm()],
#' [glm()] or `survival::coxph(robust = FALSE)`, given weights of mean 1. Its intervals
#' are exact for a linear model with independent normal errors of equal variance.
#'
#' # When there is no interval
#'
#' A coefficient gets `NA` if collinear columns leave it undetermined. With the robust variance it
#' also does if it rests on a single row or cluster, as a level seen once does: merge that level
#' with another. [summary()][summary.scad_fit] gives the reason for each. Robust intervals are
#' refused altogether with fewer than 2 events for each column.
#'
#' @param object A fit from [scad_fit()].
#' @param parm A character vector of names, or a vector of positions, in `coef(object)`; by default
#'   all.
#' @param level A number between 0 and 1: the confidence level of each interval.
#' @param method `"full"`, `"sandwich"` or, for `confint()`, `"split"`.
#' @param variance `"robust"` or `"model"`.
#' @param fraction A number between 0 and 1: the share of the data that `"split"` selects on.
#' @param seed A whole number that fixes the split. R's random stream is left untouched.
#' @param complete `TRUE` for a row and column per coefficient, with `NA` for dropped columns;
#'   `FALSE` for the selected and forced-in ones only.
#' @param ... Must be empty.
#' @return `confint()`: a matrix with a row per coefficient and the two limits as columns.
#'   `vcov()`: a symmetric matrix, with `NA` for a coefficient that separation makes infinite. Both
#'   refuse a model of more than 5,000 coefficients; for a wider fit use `method = "split"`.
#' @seealso [summary.scad_fit()], [prediction_intervals], [scad_mfdr()]
#' @examples
#' fit <- scad_fit(Fertility ~ ., swiss)
#' confint(fit)
#' confint(fit, "Education", method = "split")
#' sqrt(diag(vcov(fit)))
#'
#' # Each chick was weighed many times.
#' chicks <- scad_fit(weight ~ Time + Diet, ChickWeight, cluster = Chick)
#' cbind(confint(chicks), confint(chicks, variance = "model"))
#' @importFrom stats confint vcov
#' @export
confint.scad_fit <- function(object, parm = NULL, level = 0.95, method = "full", ...,
                             variance = "robust", fraction = 0.5, seed = 1L) {
  refuse_arguments(...)
  fit <- fit_view(object, "confint()")
  rows <- coefficient_rows(parm, names(fit$coefficients))
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  check_choice(method, "method", interval_methods)
  check_split_arguments(method, !(missing(fraction) && missing(seed)))
  estimates <- interval_estimates(fit, method, variance, fraction = fraction, seed = seed)
  interval_limits(estimates, level)[rows, , drop = FALSE]
}

#' @rdname confint.scad_fit
#' @export
vcov.scad_fit <- function(object, complete = TRUE, ..., method = "full", variance = "robust") {
  refuse_arguments(...)
  fit <- fit_view(object, "vcov()")
  check_choice(variance, "variance", variances)
  check_flag(complete, "complete")
  if (has_own_errors(fit, check_choice(method, "method", covariance_methods))) {
    return(sandwich_covariance(fit, variance, complete))
  }
  rows <- if (complete) TRUE else coefficient_places(fit, active_columns(fit))
  full_inference(fit, variance)$covariance[rows, rows, drop = FALSE]
}

interval_methods <- c("full", "split", "sandwich")

check_split_arguments <- function(method, given) {
  if (given && method != "split") {
    stop_scadrisk("argument", "`fraction` and `seed` need `method = \"split\"`.")
  }
}

# `...` is for the split.
interval_estimates <- function(fit, method, variance, ...) {
  check_choice(variance, "variance", variances)
  switch(method,
    full = full_model_estimates(fit, variance),
    split = split_estimates(fit, variance, ...),
    sandwich = sandwich_estimates(fit, variance)
  )
}

coefficient_rows <- function(parm, names) {
  if (is.null(parm)) {
    return(seq_along(names))
  }
  if (!is.character(parm)) {
    return(check_numbers(parm, "parm", min = 1, max = length(names), whole = TRUE))
  }
  unknown <- setdiff(parm, names)
  if (length(unknown)) {
    stop_scadrisk("argument", "`parm` names ", quote_names(unknown), ", not a coefficient.")
  }
  match(parm, names)
}
