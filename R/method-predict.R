#' Coefficients and predictions of a fit
#'
#' `coef()` and `predict()` answer for the chosen lambda, or for any others. A lambda that was not
#' fitted is solved, by continuing the path from the fit's larger values; it is never interpolated.
#' If several values of `a` were fitted, the chosen one is used.
#'
#' @param object A [scad_fit()].
#' @param newdata A data frame, matrix, sparse matrix or `big.matrix` of doubles, whose columns are
#'   matched by name (by position if it or the fitted `x` has no names). `NULL` means the rows of
#'   the fit. Named columns need only be those that the selected terms use, except with `se.fit`. A
#'   row with a missing value in a selected column gives `NA`.
#' @param lambda Numeric vector in any order, `"1se"` for the largest value within one standard
#'   error of the best under cross-validation, or `NULL` for the chosen value.
#' @param type A string, which says what to predict:
#'   * `"link"`: the linear predictor, offset included and not centred.
#'   * `"response"`: the mean, the probability of success, or the relative hazard `exp(link)`.
#'   * `"terms"`: each term's part of the linear predictor, centred as for [lm()] or `coxph()`.
#'   * `"class"` (binomial, multinomial): the likeliest outcome, coded as the response was.
#'   * `"lp"`, `"risk"` (Cox): the link and its exponential, centred as `coxph()` centres them: at
#'     the mean row of the stratum or, without strata, at the row described in
#'     [survfit.scad_fit()].
#'   * `"survival"` (Cox): the probability of surviving beyond each of `times`, from the baseline
#'     hazard with Efron's ties. It is `NA` after the last follow-up in the row's stratum.
#'   * `"median"` (Cox): the first time at which that probability is at most a half, or `NA` if it
#'     stays above.
#'
#'   `"terms"`, `"survival"` and `"median"` take a single `lambda`.
#' @param ... Must be empty.
#' @param times Numeric vector of times for `type = "survival"`; by default every event time or,
#'   if that would make over 20 million predictions, 100 that are evenly spaced among them.
#' @param terms For `type = "terms"`: `NULL` for all, or a vector of their names or positions.
#' @param offset,strata Vectors with a value for each row of `newdata`, if the fit had these
#'   arguments and they cannot be computed from the columns of `newdata`.
#' @param se.fit Logical: add standard errors, at the chosen lambda? Each is the full model's, with
#'   the prediction's distance from that model's added in quadrature, so it allows for selection and
#'   shrinkage. It needs a full model: see [confint.scad_fit()]. For new responses use `interval`.
#' @param method,variance Strings, for `se.fit`, as in [vcov.scad_fit()].
#' @param interval `"none"`, or `"prediction"` for an interval that holds a new response: see
#'   [prediction_intervals].
#' @param level Number between 0 and 1: the level of that interval.
#' @param weights Numeric vector with a weight for each row of `newdata`, for the prediction
#'   intervals of a weighted fit.
#' @return A named vector or, if `lambda` is numeric, a matrix with a column for each value, in the
#'   order given; a value at which the model saturates gives `NA`, with a warning. Except:
#'   * A multinomial fit has a further dimension, for the classes: see [scad_families].
#'   * `type = "survival"`: a matrix with a column for each time, and the attribute `"times"`.
#'   * `type = "terms"`: a matrix with a column for each term (for a matrix `x`, each column), and
#'     the attribute `"constant"`, which with the offset completes the linear predictor.
#'   * `type = "median"`: a named vector.
#'   * `se.fit = TRUE`: a list of the predictions, `fit`, and `se.fit` in the same shape.
#'   * `interval = "prediction"`: a matrix with the columns `fit`, `lwr` and `upr`.
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars)
#' coef(fit)
#' coef(fit, lambda = c(1, 0.1))
#' predict(fit, mtcars[1:3, ])
#' predict(fit, mtcars[1:3, ], type = "terms")
#'
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   veteran <- survival::veteran
#'   cox <- scad_fit(survival::Surv(time, status) ~ ., veteran, tune = "bic")
#'   print(predict(cox, veteran[1:3, ], type = "survival", times = c(30, 90, 365)))
#'   predict(cox, veteran[1:3, ], type = "median")
#' }
#' @export
predict.scad_fit <- function(object, newdata = NULL, lambda = NULL, type = "link", ...,
                             times = NULL, terms = NULL, offset = NULL, strata = NULL,
                             se.fit = FALSE, # nolint: object_name_linter.
                             method = "full", variance = "robust", interval = "none",
                             level = 0.95, weights = NULL) {
  if (...length() > 0L) refuse_arguments(...)
  fit <- require_lambda(fit_view(object), lambda)
  # A small prediction would feel a check of the defaults.
  if (any(!missing(type), !is.null(times), !is.null(terms))) {
    check_prediction(fit, type, lambda, times, terms)
  }
  for_errors <- any(!missing(variance), !missing(method))
  if (for_errors || !missing(se.fit)) check_errors(se.fit, for_errors, type, lambda)
  for_limits <- any(!missing(level), !is.null(weights))
  if (for_limits || !missing(interval)) check_interval(interval, for_limits, type, lambda, se.fit)
  at <- path_at(fit, lambda)
  rows <- prediction_rows(fit, newdata, offset, strata, type, if (!se.fit) columns_at(fit, at))
  predicted <- predict_rows(fit, rows, at, type, times, !is.numeric(lambda))
  omitted <- if (is.null(newdata)) fit$na.action
  if (interval != "none") {
    if (is.null(newdata)) weights <- weights %or% precision_weights(fit)
    predicted <- with_interval(fit, predicted, level, lambda, weights)
  }
  predicted <- pad_rows(some_terms(predicted, terms), omitted)
  if (!se.fit) {
    return(predicted)
  }
  errors <- prediction_errors(fit, rows, type, method, variance)
  list(fit = predicted, se.fit = pad_rows(some_terms(errors, terms), omitted))
}

some_terms <- function(values, terms) {
  if (is.null(terms)) {
    return(values)
  }
  places <- if (is.numeric(terms)) {
    check_numbers(terms, "terms", min = 1, max = ncol(values), whole = TRUE)
  } else {
    named_terms(terms, colnames(values))
  }
  structure(values[, places, drop = FALSE], constant = attr(values, "constant"))
}

precision_weights <- function(fit) if (family_of(fit$family)$quadratic) fit$data$prior

with_interval <- function(fit, predicted, level, lambda, weights) {
  if (is.matrix(predicted)) predicted <- first_column(predicted)
  if (!is.null(weights)) weights <- read_weights(weights, length(predicted), names(predicted))
  if (is.character(lambda)) lambda <- fit$path$lambda[one_se_row(fit)]
  prediction_interval(fit, predicted, level, lambda, weights)
}

# A fit that kept no data kept only its chosen lambda.
require_lambda <- function(fit, lambda) {
  chosen <- is.null(lambda) || identical(lambda, fit$lambda)
  if (chosen) fit else require_data(fit, "Another `lambda`")
}

check_prediction <- function(fit, type, lambda, times, terms = NULL) {
  if (identical(type, "terms")) refuse_by_class(fit, "Splitting a prediction into terms")
  check_choice(type, "type", family_of(fit$family)$prediction_types)
  if (!type %in% c("link", "response", "class")) {
    require_data(fit, paste0("`type = \"", type, "\"`"))
  }
  if (length(lambda) > 1L && type %in% c("terms", "survival", "median")) {
    stop_scadrisk("argument", "`type = \"", type, "\"` takes a single `lambda`.")
  }
  if (!is.null(terms) && type != "terms") {
    stop_scadrisk("argument", "`terms` needs `type = \"terms\"`.")
  }
  if (!is.null(times)) {
    if (type != "survival") stop_scadrisk("argument", "`times` needs `type = \"survival\"`.")
    check_numbers(plain_values(times), "times", finite = FALSE)
  }
}

check_errors <- function(wanted, has_variance, type, lambda) {
  if (!check_flag(wanted, "se.fit")) {
    if (has_variance) stop_scadrisk("argument", "`variance` and `method` need `se.fit = TRUE`.")
  } else if (!is.null(lambda)) {
    stop_scadrisk("argument", "`se.fit` is for the chosen lambda; fit again with another.")
  } else if (type %in% c("class", "survival", "median")) {
    stop_scadrisk(
      "argument", "`type = \"", type, "\"` has no `se.fit`",
      if (type != "class") "; survival::survfit() gives confidence limits", "."
    )
  }
}

check_interval <- function(interval, has_options, type, lambda, has_errors) {
  if (check_choice(interval, "interval", c("none", "prediction")) == "none") {
    if (has_options) {
      stop_scadrisk("argument", "`level` and `weights` need `interval = \"prediction\"`.")
    }
  } else if (has_errors || length(lambda) > 1L || !type %in% c("link", "response")) {
    stop_scadrisk(
      "argument", "`interval` is for the response at a single `lambda`, without `se.fit`."
    )
  }
}

#' @rdname predict.scad_fit
#' @export
coef.scad_fit <- function(object, lambda = NULL, ...) {
  if (...length() > 0L) refuse_arguments(...)
  fit <- require_lambda(fit_view(object), lambda)
  if (is.null(lambda)) {
    return(.subset2(fit$object, "coefficients"))
  }
  at <- path_at(fit, lambda)
  if (by_class(fit)) {
    coefficients <- class_coefficient_array(fit, at)
    return(if (is.numeric(lambda)) coefficients else first_layer(coefficients))
  }
  coefficients <- path_coefficients(fit, at)
  if (is.numeric(lambda)) coefficients else first_column(coefficients)
}
