# Covariances of a fit with a linear predictor for each class. The core works on class_contrasts(),
# and results are for the coefficients that sum to zero, class after class.

# A separated fit's information is `damped`, which would bias the variance of a column that others
# inflate by more than this.
most_damped_inflation <- 1e7

# As run_covariance(). A linear model of the same columns says which are spanned or rest on one
# unit, and lends its degrees of freedom.
class_covariance <- function(model, variance, whole, start, penalty, damped = FALSE, ...) {
  classes <- length(model$data$classes)
  check_model_size((length(model$index) + 1L) * classes)
  if (length(model$weight) * classes^2 > max_expanded_cells) {
    stop_scadrisk("limit", "Rows times classes squared is limited to ", max_expanded_cells, ".")
  }
  linear <- run_covariance(as_linear(model), variance)
  contrasts <- class_contrasts(classes)
  first <- intercept_first(model)
  on_contrasts <- function(values) if (length(values)) matrix(values, ncol = classes) %*% contrasts
  model["eta"] <- list(on_contrasts(model$eta))
  if (!is.null(penalty)) penalty$slope <- on_contrasts(penalty$slope)
  core <- core_covariance(
    model, variance == "robust", TRUE, ...,
    start = on_contrasts(start)[order(first), ], penalty = penalty, damped = damped
  )
  map <- kronecker(contrasts, diag(length(first))[first, , drop = FALSE])
  spread <- c(core$spread, 1)[first]
  in_units <- function(part, noise) {
    covariance <- map %*% tcrossprod(part$matrix, map)
    error_part(diag(covariance), ifelse(spread > 0, noise / spread, 0), if (whole) covariance)
  }
  inflation <- (utils::tail(linear$unscaled, length(linear$spread)) * linear$spread)^2
  regular <- !damped || !any(linear$spanned, inflation > most_damped_inflation)
  each_class <- function(parts) lapply(parts, rep, classes)
  c(each_class(linear[c("determined", "spanned")]), list(
    estimate = c(map %*% (core$estimate %or% numeric(ncol(map)))),
    correction = c(map %*% (core$correction %or% numeric(ncol(map)))),
    converged = core$converged, rank = regular * core$rank / (classes - 1) * classes, df = Inf,
    model = in_units(core, model_noise(model, core, variance)$size / sqrt(core$curvature))
  ), if (variance == "robust") {
    list(robust = c(
      in_units(core$jackknife, 1), each_class(linear$robust[c("inflation", "df", "pinned")]),
      list(skewness = 0, bias = 0)
    ))
  })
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
