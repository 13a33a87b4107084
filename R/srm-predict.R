#' Predictions and coefficients of a selected model
#'
#' @param object A result of [srm_fit()].
#' @param newdata A data frame or matrix, with columns matched by name, or `NULL` for the rows of
#'   the fit. For fixed predictions, the candidates' predictions for the new rows.
#' @param ... Must be empty.
#' @return `predict()`, `fitted()` and `residuals()` give a numeric vector with a value for each
#' row, on the scale of the response: for classes these are probabilities, and a multinomial fit has
#' a column for each class. `coef()` gives the named coefficients, and `nobs()` the number of rows
#' used.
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
  candidate <- own_candidate(fit)
  eta <- candidate_predictors(candidate, data)
  dimnames(eta) <- list(x_row_names(data$x), colnames(fit$coefficients))
  if (ncol(eta) > 1L) eta else first_column(eta)
}

own_candidate <- function(fit) {
  all <- seq_along(fit$columns)
  new_candidate(all, fit$coefficients, NROW(fit$coefficients) > length(all))
}

own_support <- function(fit) {
  which(rowSums(own_candidate(fit)$coefficients[-1L, , drop = FALSE] != 0) > 0)
}

# The response less its prediction, on the fit's own rows.
own_errors <- function(fit) {
  family <- family_of(fit$data$family)
  eta <- own_predictors(fit, fit$data)
  if (family$by_class) {
    return(family$residuals(fit$data, eta, "response"))
  }
  fit$data$y - family$mean(eta)
}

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
  stats::naresid(object$na.action, own_errors(object))
}

#' @rdname predict.srm_fit
#' @export
nobs.srm_fit <- function(object, ...) opened(object)$n
