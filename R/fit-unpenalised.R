# The unpenalised fit that stands behind a fit, and the columns that it shows to be in play.

full_model <- function(fit) unpenalised_fit(fit, fit$data, seq_along(fit$columns))

# The maximum-likelihood fit to `data`, which hold these `columns` of `fit`, with the fields that
# fit_sandwich() reads.
unpenalised_fit <- function(fit, data, columns) {
  control <- scad_control(tol = fit$settings$tol, df = "count", threads = fit$settings$threads)
  options <- fit_options(
    "lasso", lambda = 0, tune = "none", solver = "local", intercept = fit$settings$intercept,
    control = control
  )
  if (isTRUE(data$free_theta)) data <- add_theta(data, options, fit$columns[columns])
  settings <- fit_settings(options, fit$family, sample_size(data), fit$columns[columns], NULL, data)
  result <- call_core(data, settings)
  if (!isTRUE(result$path$converged)) {
    stop_scadrisk(
      "data", "The full model has no intervals: without a penalty its fit does not converge, as ",
      "when the outcomes are separated."
    )
  }
  model <- c(result[c("n", "state", "scale", "y_scale")], list(
    family = fit$family, data = data, settings = settings, columns = fit$columns[columns],
    lambda = 0, a = NA_real_, path = result$path, chosen = 1L,
    linear_predictors = family_of(fit$family)$shape_predictors(result$eta, data)
  ))
  model$coefficients <- class_by_class(chosen_coefficients(model, result))
  model
}

# At lambda = 0 every column is free, so those that are aliased count as dropped too.
column_states <- function(fit) {
  if (is.null(fit$data$x)) {
    return(as.integer(fit$columns %in% names(fit$dropped)))
  }
  if (fit$lambda > 0 || !any(!nonzero_columns(fit) & fit$state == 0L & !is_forced(fit))) {
    return(fit$state)
  }
  full_model(fit)$state
}

dropped_rows <- function(fit) {
  in_each_class(fit, which(column_states(fit) > 0L) + fit$settings$intercept)
}

# The columns that were selected or are not penalised.
active_columns <- function(fit) {
  free <- column_lambdas(fit) == 0 & column_states(fit) == 0L
  which(with_whole_groups(fit, nonzero_columns(fit)) | free, useNames = FALSE)
}

coefficient_status <- function(fit) {
  status <- rep("zero", length(fit$columns))
  status[active_columns(fit)] <- "selected"
  status[is_forced(fit)] <- "forced"
  status[column_states(fit) > 0L] <- "dropped"
  rep(c(if (fit$settings$intercept) "forced", status), coefficient_sets(fit))
}
