#' Predictions and coefficients of a selected model
#'
#' @param object A result of [srm_fit()].
#' @param newdata A data frame or matrix, with columns matched by name, or `NULL` for the rows of
#'   the fit. For fixed predictions, the candidates' predictions for the new rows.
#' @param ... Must be empty.
#' @return `predict()`, `fitted()` and `residuals()` give a numeric vector with a value for each
#'   row. `coef()` gives the named coefficients, and `nobs()` the number of rows used.
#' @examples
#' fit <- srm_fit(mpg ~ wt + hp + qsec, mtcars, penalty = "bic")
#' coef(fit)
#' predict(fit, data.frame(wt = 3, hp = 120, qsec = 18))
#' @export
predict.srm_fit <- function(object, newdata = NULL, ...) {
  check_no_dots(...)
  object <- opened(object)
  predicted <- own_predictions(object, prediction_rows(object, newdata, used = own_support(object)))
  stats::napredict(if (is.null(newdata)) object$na.action, predicted)
}

# The linear predictor of an srm_fit() or a scad_fit() for the rows and offset in `data`.
own_predictors <- function(fit, data) {
  coefficients <- used_coefficients(fit, seq_along(fit$columns))
  eta <- x_product(data$x, NULL, coefficients[-1L], coefficients[1L])[, 1L]
  stats::setNames(eta + c(data$offset %or% 0), x_row_names(data$x))
}

own_support <- function(fit) which(used_coefficients(fit, seq_along(fit$columns))[-1L] != 0)

own_predictions <- function(fit, data = fit$data) {
  inverse_link(fit$data$family, own_predictors(fit, data))
}

# The intercept, which may be zero, and the slopes of these columns.
used_coefficients <- function(fit, used = fit$classes$used) {
  intercept <- length(fit$coefficients) > length(fit$columns)
  unname(c(if (intercept) fit$coefficients[1L] else 0, fit$coefficients[used + intercept]))
}

#' @rdname predict.srm_fit
#' @export
coef.srm_fit <- function(object, ...) {
  check_no_dots(...)
  opened(object)$coefficients
}

#' @rdname predict.srm_fit
#' @export
fitted.srm_fit <- function(object, ...) predict.srm_fit(object, newdata = NULL, ...)

#' @rdname predict.srm_fit
#' @export
residuals.srm_fit <- function(object, ...) {
  check_no_dots(...)
  object <- opened(object)
  stats::naresid(object$na.action, object$data$y - own_predictions(object))
}

#' @rdname predict.srm_fit
#' @export
nobs.srm_fit <- function(object, ...) opened(object)$n
