#' Standard errors and confidence intervals
#'
#' Intervals that hold after selection, at any number of columns. They come from the full model
#' where it can be fitted, and otherwise from double selection. A shrunken estimate has no standard
#' error that can be trusted: do not divide `coef(object)` by these, but take the estimates that go
#' with them from [summary()][summary.scad_fit]. `vignette("inference")` has the theory and the
#' measured coverage.
#'
#' # Methods
#'
#' * `"full"`: intervals for the coefficients of the model with every column and no selection. They
#'   surround that model's estimates, not `coef(object)`. It needs more rows than columns, at most
#'   5,000 columns and, with the robust variance outside linear and Huber models, 2 events for each.
#' * `"double"`: intervals for the same coefficients, if few columns matter. For each term, one
#'   lasso selects the columns that predict the response, and others those that predict the term.
#'   The term is fitted without a penalty beside all of these and the forced-in terms. Nothing is
#'   random, and the fit's own lambda and bounds play no part. The intercept gets no interval.
#' * `"sandwich"`: Fan and Li's interval, `coef(object)` plus or minus a t quantile times the
#'   standard error of their formula; from 0 to 0 for a column that was not selected. It can cover
#'   far less often than stated, in samples of any size; [risk_audit()] measures this for your
#'   design.
#'
#' # Which rows double selection gives
#'
#' Terms that you name in `parm` get `level` each, which is right if you chose them without looking
#' at the response. Without `parm` you get the forced-in terms at `level`, and the `r` selected
#' terms of `p` at `1 - (1 - level) * r / p`, which allows for their selection (Benjamini and
#' Yekutieli, 2005). The limits are then headed `lower` and `upper`, and each row's level is
#' printed, and kept in the attribute `"level"`. `vcov()` has the same terms, and `NA` for the rest.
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
#' with another. [summary()][summary.scad_fit] gives the reason for each. Double selection gives
#' none if a term and its controls would take more than half of the rows or 500 columns, or leave
#' under 2 events for each column. That is a warning, or an error if no term is left.
#'
#' @param object A fit from [scad_fit()].
#' @param parm A character vector of the names of coefficients or terms, or a vector of positions in
#'   `coef(object)`. `NULL` is all of them, but see above for `"double"`.
#' @param level A number between 0 and 1: the confidence level of each interval.
#' @param method `"full"`, `"double"` or `"sandwich"`. `NULL` is `"full"` if the data meet its
#'   needs, and otherwise `"double"`.
#' @param variance `"robust"` or `"model"`.
#' @param complete `TRUE` for a row and column per coefficient, with `NA` for dropped columns;
#'   `FALSE` for the selected and forced-in ones only.
#' @param ... Must be empty.
#' @return `confint()`: a matrix with a row per coefficient and the two limits as columns. It
#'   also has the class `"scad_intervals"` if any level was raised.
#'   `vcov()`: a symmetric matrix, with `NA` for a coefficient that separation makes infinite. It
#'   is limited to 5,000 rows; for a wider fit use `complete = FALSE`.
#' @seealso [summary.scad_fit()], [anova.scad_fit()], [prediction_intervals]
#' @examples
#' fit <- scad_fit(Fertility ~ ., swiss)
#' confint(fit)
#' sqrt(diag(vcov(fit)))
#'
#' # A treatment whose effect is 1, with a confounder among 300 columns.
#' set.seed(1)
#' x <- matrix(rnorm(100 * 300), 100)
#' dose <- x[, 1] + rnorm(100)
#' wide <- scad_fit(cbind(dose, x), dose + x[, 1] / 2 + rnorm(100), penalty_factor = c(dose = 0))
#' confint(wide, "dose")
#'
#' # Each chick was weighed many times.
#' chicks <- scad_fit(weight ~ Time + Diet, ChickWeight, cluster = Chick)
#' cbind(confint(chicks), confint(chicks, variance = "model"))
#' @importFrom stats confint vcov
#' @export
confint.scad_fit <- function(object, parm = NULL, level = 0.95, method = NULL, ...,
                             variance = "robust") {
  fit <- fit_view(object, "confint()")
  method <- interval_method(fit, method, variance)
  refuse_arguments(...)
  rows <- coefficient_rows(with_terms_spelt_out(fit, parm), names(fit$coefficients))
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  estimates <- interval_estimates(fit, method, variance, if (!is.null(parm)) rows)
  if (is.null(parm)) rows <- estimates$rows %or% rows
  limits <- interval_limits(estimates, level)[rows, , drop = FALSE]
  if (!is_widened(estimates)) {
    return(limits)
  }
  levels <- interval_levels(estimates, level)[rows]
  structure(limits, level = levels, class = c("scad_intervals", class(limits)))
}

#' @export
print.scad_intervals <- function(x, ...) {
  if (!is.matrix(x)) { # a column that kept the class, as in a tibble
    return(print(c(x), ...))
  }
  levels <- attr(x, "level")
  print(x[, , drop = FALSE], ...)
  write_wrapped(c(vapply(sort(unique(levels)), function(level) {
    paste0(as_level(level), " intervals: ", quote_names(names(which(levels == level))), ".")
  }, ""), "The selected terms' level is raised, to allow for their selection."))
  invisible(x)
}

#' @rdname confint.scad_fit
#' @export
vcov.scad_fit <- function(object, complete = TRUE, ..., method = NULL, variance = "robust") {
  refuse_arguments(...)
  fit <- fit_view(object, "vcov()")
  check_flag(complete, "complete")
  check_method(method, variance)
  if (has_own_errors(fit, method)) {
    return(sandwich_covariance(fit, variance, complete))
  }
  rows <- coefficient_places(fit, if (complete) seq_along(fit$columns) else active_columns(fit))
  if (interval_method(fit, method, variance) == "double") {
    return(double_covariance(fit, variance, rows))
  }
  full_inference(fit, variance)$covariance[rows, rows, drop = FALSE]
}

interval_methods <- c("full", "double", "sandwich")

check_method <- function(method, variance, choices = interval_methods) {
  check_choice(variance, "variance", variances)
  if (!is.null(method)) check_choice(method, "method", choices)
}

interval_method <- function(fit, method, variance, ...) {
  check_method(method, variance, ...)
  if (!is.null(method)) {
    return(method)
  }
  size <- (length(usable_columns(fit)) + 1L) * coefficient_sets(fit)
  if (size <= largest_model && is.null(no_full_model(fit, variance))) "full" else "double"
}

# `rows` are the coefficients that were asked for, if any.
interval_estimates <- function(fit, method, variance, rows = NULL) {
  if (method != "double") {
    return((if (method == "full") full_model_estimates else sandwich_estimates)(fit, variance))
  }
  terms <- fit_terms(fit)
  named <- if (!is.null(rows)) setdiff(term_at(fit, terms, rows), NA)
  estimates <- double_estimates(fit, variance, terms, named)
  check_room(estimates$reason[rows %or% estimates$rows])
  estimates
}

# `parm`, with the name of a term replaced by those of its coefficients.
with_terms_spelt_out <- function(fit, parm) {
  names <- names(fit$coefficients)
  if (!is.character(parm) || all(parm %in% names)) {
    return(parm)
  }
  terms <- fit_terms(fit)
  labels <- terms$label[term_at(fit, terms, TRUE)]
  unlist(lapply(parm, function(name) {
    if (name %in% names || !name %in% terms$label) name else names[labels %in% name]
  }))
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
