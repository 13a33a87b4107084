#' Scores and bread for the sandwich package
#'
#' With these methods, `sandwich::sandwich()`, `vcovCL()`, `vcovHAC()` and their like work on a fit.
#' They cover the selected and forced-in coefficients and, like [vcov()][vcov.scad_fit], treat the
#' selection as given. At `lambda = 0` they give what they give for `lm()`, `glm()` and `coxph()`.
#' As there, each row of the data is one observation, whatever its weight or cluster.
#'
#' @param x A fit from [scad_fit()].
#' @param type `"HC3"`, `"HC0"`, `"HC1"` or `"const"`.
#' @param ... Ignored, since the sandwich package passes its own arguments on.
#' @return `estfun()`: a matrix with each row's weighted score. `bread()`: the inverse of the mean
#'   Hessian, with Fan and Li's term for the penalty. `vcovHC()`: a covariance matrix.
#' @examplesIf requireNamespace("sandwich", quietly = TRUE)
#' fit <- scad_fit(Employed ~ GNP + Unemployed + Armed.Forces, longley)
#' sqrt(diag(sandwich::NeweyWest(fit, lag = 2, prewhite = FALSE)))
#' @exportS3Method sandwich::estfun
estfun.scad_fit <- function(x, ...) { # nolint: object_name_linter.
  fit <- opened_with_data(x, "estfun()")
  refuse_by_class(fit, "estfun()")
  index <- active_columns(fit)
  columns <- x_dense(fit$data$x, NULL, index)
  if (fit$settings$intercept) columns <- cbind(1, columns)
  scores <- row_weights(fit) * row_scores(fit, columns)
  names <- names(fit$coefficients)[coefficient_places(fit, index)]
  dimnames(scores) <- list(names(fit$linear_predictors), names)
  stats::naresid(fit$na.action, scores)
}

row_scores <- function(fit, columns) {
  family <- family_of(fit$family)
  if (family$has_mean) {
    return(columns * family$score(fit$data, fit$linear_predictors))
  }
  fit$na.action <- NULL
  fit$coefficients[active_columns(fit)] <- 1 # so that a forced-in column at 0 is not left out
  family$residuals(fit, "score")
}

#' @rdname estfun.scad_fit
#' @exportS3Method sandwich::bread
bread.scad_fit <- function(x, ...) { # nolint: object_name_linter.
  fit <- opened_with_data(x, "bread()")
  refuse_by_class(fit, "bread()")
  inverse <- selected_covariance(fit, "model", whole = TRUE, bread = TRUE)
  errors <- stats::setNames(inverse$unscaled, names(fit$coefficients)[inverse$rows])
  covariance_matrix(errors, inverse$model$correlation) / mean(row_weights(fit))
}

#' @rdname estfun.scad_fit
#' @exportS3Method sandwich::vcovHC
vcovHC.scad_fit <- function(x, type = "HC3", ...) { # nolint: object_name_linter.
  fit <- opened_with_data(x, "vcovHC()")
  refuse_by_class(fit, "vcovHC()")
  check_choice(type, "type", c("HC3", "HC0", "HC1", "const"))
  if (type %in% c("HC3", "const")) {
    data <- replace(fit$data, c("cluster", "count", "copies", "repeats", "trials"), list(NULL))
    return(sandwich_covariance(fit, if (type == "HC3") "robust" else "model", FALSE, data))
  }
  covariance <- sandwich::sandwich(fit)
  rows <- length(fit$data$y)
  covariance * if (type == "HC1") rows / (rows - nrow(covariance)) else 1
}
