#' Coefficients and predictions of a fit
#'
#' `coef()` and `predict()` answer for the chosen lambda, or for any others. A lambda that was not
#' fitted is solved, by continuing the path from the fit's larger values; it is never interpolated.
#' If several values of `a` were fitted, the chosen one is used.
#'
#' @param object A [scad_fit()].
#' @param newdata A data frame, matrix or sparse matrix, whose columns are matched by name (by
#'   position if it or the fitted `x` has no names). `NULL` means the rows of the fit. A row with a
#'   missing value in a selected column gives `NA`.
#' @param lambda Numeric vector in any order, or `NULL` for the chosen value.
#' @param type What to predict:
#'   * `"link"`: the linear predictor, offset included. For Cox models it is not centred, as with
#'     `reference = "zero"` in `survival::predict.coxph()`.
#'   * `"response"`: the mean, the probability of success, or the relative hazard.
#'   * `"class"` (binomial): the likelier outcome, coded as the response was.
#'   * `"survival"` (Cox): the probability of surviving beyond each of `times`, from the baseline
#'     hazard with Efron's ties. It takes a single `lambda`.
#' @param ... Must be empty.
#' @param times Numeric vector of times for `type = "survival"`; by default every event time.
#' @param offset,strata Vectors with a value for each row of `newdata`, if the fit had these
#'   arguments and they cannot be computed from the columns of `newdata`.
#' @return Without `lambda`, a named vector. With it, a matrix with a column for each value, in the
#'   order given; a value at which the model saturates gives `NA`, with a warning. For
#'   `type = "survival"`, a matrix with a row for each row of data and a column for each time, and
#'   the times as its attribute `"times"`.
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars)
#' coef(fit)
#' coef(fit, lambda = c(1, 0.1))
#' predict(fit, mtcars[1:3, ])
#'
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   veteran <- survival::veteran
#'   cox <- scad_fit(survival::Surv(time, status) ~ ., veteran, family = "cox", tune = "bic")
#'   predict(cox, veteran[1:3, ], type = "survival", times = c(30, 90, 365))
#' }
#' @export
predict.scad_fit <- function(object, newdata = NULL, lambda = NULL, type = "link", ...,
                             times = NULL, offset = NULL, strata = NULL) {
  if (...length() > 0L) refuse_arguments(...)
  times <- plain_values(times)
  check_prediction(object$family, type, lambda, times)
  if (is.null(newdata) && !(is.null(offset) && is.null(strata))) {
    stop_scadrisk("argument", "`offset` and `strata` are for the rows of `newdata`.")
  }
  coefficients <- sparse_coefficients(path_at(object, lambda))
  eta <- if (is.null(newdata)) {
    sparse_predictors(object$data$x, coefficients, object$data$offset)
  } else {
    x <- newdata_matrix(object, newdata)
    sparse_predictors(x, coefficients, newdata_offset(object, newdata, offset, nrow(x)))
  }
  if (is.null(lambda) || type == "survival") eta <- stats::setNames(eta[, 1L], rownames(eta))
  predicted <- switch(type,
    link = eta,
    response = inverse_link(object$family, eta),
    class = likelier_class(object$data$classes, eta),
    survival = survival_curves(
      object, coefficients, eta, times,
      if (is.null(newdata)) object$data$strata else newdata_strata(object, newdata, strata, nrow(x))
    )
  )
  if (is.null(newdata)) predicted <- stats::napredict(object$na.action, predicted)
  if (type == "survival") attr(predicted, "times") <- as.double(times %or% event_times(object$data))
  predicted
}

check_prediction <- function(family, type, lambda, times) {
  check_choice(type, "type", family_of(family)$prediction_types)
  if (type == "survival" && length(lambda) > 1L) {
    stop_scadrisk("argument", "`type = \"survival\"` takes a single `lambda`.")
  }
  if (!is.null(times)) {
    if (type != "survival") stop_scadrisk("argument", "`times` needs `type = \"survival\"`.")
    check_numbers(times, "times", finite = FALSE)
  }
}

# Reads only the columns of x that some fit selects.
sparse_predictors <- function(x, coefficients, offset) {
  eta <- x_product(x, coefficients$columns, coefficients$slopes, coefficients$constant)
  if (!is.null(offset)) eta <- eta + as.vector(offset)
  dimnames(eta) <- list(x_row_names(x), coefficients$labels)
  eta
}

# The same from a one-column matrix of coefficients, the intercept first if the fit has one.
linear_predictors <- function(fit, x, coefficients, offset) {
  intercept <- fit$settings$intercept
  columns <- which(coefficients[seq_len(x_dim(x)[2L]) + intercept] != 0)
  sparse_predictors(x, list(
    columns = columns, slopes = coefficients[columns + intercept, , drop = FALSE],
    constant = if (intercept) coefficients[[1L]] else 0
  ), offset)
}

inverse_link <- function(family, eta) family_of(family)$mean(eta)

likelier_class <- function(classes, eta) {
  class <- classes[1L + as.vector(eta > 0)]
  if (is.matrix(eta)) array(class, dim(eta), dimnames(eta)) else stats::setNames(class, names(eta))
}

#' @rdname predict.scad_fit
#' @export
coef.scad_fit <- function(object, lambda = NULL, ...) {
  if (...length() > 0L) refuse_arguments(...)
  if (is.null(lambda)) {
    return(object$coefficients)
  }
  at <- path_at(object, lambda)
  coefficients <- path_coefficients(object, at$rows, at$stored, at$labels)
  if (any(at$saturated)) coefficients[, at$saturated] <- NA
  coefficients
}
