# Standard errors of predictions.

# Whether errors belong beside the fit's own coefficients: Fan and Li's formula was asked for, or it
# is the full model's because nothing is shrunken.
has_own_errors <- function(fit, method) {
  identical(method, "sandwich") || !identical(method, "double") && !is_shrunken(fit)
}

covariance_methods <- c("full", "sandwich")

# The `covariance` of the coefficients of `columns` about their true values. A shrunken fit has the
# full model's, plus the square of its distance from that model, which is how far it is likely to
# be off. It is NA where the full model has none.
error_covariance <- function(fit, method, variance) {
  check_choice(variance, "variance", variances)
  if (has_own_errors(fit, check_choice(method, "method", covariance_methods))) {
    covariance <- sandwich_covariance(fit, variance, FALSE)
    return(list(columns = active_columns(fit), covariance = covariance))
  }
  reason <- no_full_model(fit, variance)
  if (!is.null(reason)) {
    stop_scadrisk(
      "data", "`se.fit` needs the full model, which has no errors: ", reason, ". confint() gives ",
      "intervals for effects", if (family_of(fit$family)$has_scale) {
        ", and `interval = \"prediction\"` for new responses"
      }, "."
    )
  }
  full <- full_inference(fit, variance)
  distance <- (full$estimate %|% 0) - fit$coefficients
  covariance <- (full$covariance %|% 0) + tcrossprod(distance)
  diag(covariance)[full$pinned] <- NA
  list(columns = seq_along(fit$columns), covariance = covariance)
}

prediction_errors <- function(fit, rows, type, method, variance) {
  found <- error_covariance(require_data(fit, "`se.fit`"), method, variance)
  covariance <- found$covariance
  columns <- found$columns
  if (by_class(fit)) {
    return(class_prediction_errors(fit, rows, type, columns, covariance))
  }
  intercept <- fit$settings$intercept
  if (type == "terms") {
    centred <- centred_columns(fit, rows$x, columns)
    return(by_term(centred, function(own) {
      block <- covariance[own + intercept, own + intercept, drop = FALSE]
      row_errors(centred$x[, own, drop = FALSE], block)
    }))
  }
  x <- x_dense(rows$x, columns = columns)
  if (type %in% c("lp", "risk")) x <- x - reference_rows(fit, rows, columns)
  errors <- row_errors(if (intercept) cbind(rep(1, nrow(x)), x) else x, covariance)
  if (type %in% c("response", "risk")) {
    link <- if (type == "risk") "lp" else "link"
    eta <- predict_rows(fit, rows, path_at(fit, NULL), link, NULL, TRUE)
    errors <- errors * family_of(fit$family)$slope(eta)
  }
  stats::setNames(errors, x_row_names(rows$x))
}

# `se.fit`, by the delta method. A probability moves with its class's predictor less the mean one.
class_prediction_errors <- function(fit, rows, type, columns, covariance) {
  z <- x_dense(rows$x, columns = columns)
  if (fit$settings$intercept) z <- cbind(rep(1, nrow(z)), z)
  errors <- p <- class_predictions(fit, rows, path_at(fit, NULL), "response", TRUE)
  for (k in seq_len(ncol(p))) {
    slopes <- col(p) == k
    if (type == "response") slopes <- p[, k] * (slopes - p)
    gradient <- do.call(cbind, lapply(seq_len(ncol(p)), function(l) z * slopes[, l]))
    errors[, k] <- row_errors(gradient, covariance)
  }
  errors
}

# A coefficient without a variance spoils only the rows that use it.
row_errors <- function(x, covariance) {
  errors <- sqrt(pmax(rowSums((x %*% (covariance %|% 0)) * x), 0))
  replace(errors, rowSums(x[, is.na(diag(covariance)), drop = FALSE] != 0) > 0, NA)
}
