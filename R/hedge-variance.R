# What the core needs to know of the unpenalised fit's covariance.

# The model's own variance has no claim to be right with clusters, where the loss is no likelihood,
# or where a response or a weight that should count something does not.
check_model_variance <- function(fit) {
  data <- fit$data
  family <- family_of(fit$family)
  cause <- if (!is.null(data$cluster)) {
    "clusters"
  } else if (family$has_scale && !family$quadratic) {
    "a loss that is no likelihood"
  } else if (!family$has_scale && length(unique(weighted_rows(data$prior, data))) > 1L) {
    "weights"
  } else if (lacks_counts(data)) {
    "a response that is no count"
  } else if (family$has_dispersion) {
    "a dispersion"
  }
  if (!is.null(cause)) {
    stop_scadrisk(
      "argument", "`variance = \"model\"` does not hold for a fit with ", cause, ". Use \"robust\"."
    )
  }
}

trusted_variance <- function(model, inverse, curvature, y_unit) {
  noise <- wald_noise(model, nrow(inverse) + model$settings$intercept)
  total <- if (family_of(model$family)$has_scale) sum(row_weights(model)) else model$n
  list(
    covariance = inverse, dispersion = noise$dispersion / y_unit^2 / total / curvature,
    df = noise$df
  )
}

wald_noise <- function(model, size) {
  if (!family_of(model$family)$has_scale) {
    return(list(dispersion = 1, df = Inf))
  }
  df <- model$n - size
  list(dispersion = sum(weighted_deviances(model$data, model$linear_predictors)) / df, df = df)
}

# The rows, and which of them are independent. The core takes the covariance from their residuals.
robust_variance <- function(model, columns, y_unit) {
  data <- model$data
  data$cluster <- data$cluster %or% small_strata(data)
  if (!has_enough_clusters(cluster_count(data), length(columns))) {
    stop_scadrisk(
      "data", "The hedge needs a robust covariance of all the slopes, and there are too few ",
      "clusters: ", cluster_count(data), " for ", count_of(length(columns), "column"), "."
    )
  }
  rows <- submodel(model, data, columns, model$linear_predictors)
  if (is.null(data$cluster) && pools_trials(data, length(columns) + model$settings$intercept)) {
    rows[c("copies", "within")] <- list(row_repeats(data), NULL)
  }
  c(rows, list(y_unit = y_unit))
}

# Their scores sum to zero. `count` is NULL if there are none.
has_enough_clusters <- function(count, columns) is.null(count) || count - 1L > columns

# A row's trials may vary more or less than independent ones would. Only the scatter among the rows
# shows that, so they are the units where they leave most of their degrees of freedom. In a table
# that scatter would be its interactions.
pools_trials <- function(data, coefficients) {
  any(data$trials > 1) && !isTRUE(data$tabulated) && sum(row_repeats(data)) > 2 * coefficients
}
