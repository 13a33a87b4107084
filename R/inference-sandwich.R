# Fan and Li's sandwich for the selected fit, which treats the selection as given.

# The result of run_covariance(), with its `rows` in coef(): the intercept and the active columns.
selected_covariance <- function(fit, variance, whole, data = fit$data, ...) {
  if (is.null(fit$settings$recoding) && length(columns_at_bound(fit)) == 0L) {
    return(free_covariance(fit, active_columns(fit), variance, whole, data, ...))
  }
  solved <- as_solved(fit)
  data$x <- solved$data$x
  free <- setdiff(active_columns(solved), columns_at_bound(fit))
  covariance <- free_covariance(solved, free, variance, TRUE, data, ...)
  index <- active_columns(fit)
  map <- kronecker(diag(coefficient_sets(fit)), coding_map(fit, index, free))
  if (!is.null(covariance$unscaled)) {
    correlation <- covariance$model$correlation
    covariance$unscaled <- mapped_errors(map, covariance$unscaled, correlation)$error
  }
  parts <- intersect(variances, names(covariance))
  covariance[parts] <- lapply(covariance[parts], mapped_part, map)
  replace(covariance, "rows", list(coefficient_places(fit, index)))
}

# A combination of coefficients gets the fewest degrees of freedom among them.
mapped_part <- function(part, map) {
  over <- function(values, summary) apply(map != 0, 1L, function(used) summary(values[used]))
  c(mapped_errors(map, part$error, part$correlation), if (!is.null(part$df)) {
    list(df = over(part$df, function(df) min(df, Inf)), pinned = over(part$pinned, any))
  })
}

# Each row is scaled first, since a variance may overflow where its error does not.
mapped_errors <- function(map, error, correlation) {
  map <- ifelse(map != 0, map * rep(error, each = nrow(map)), 0)
  size <- apply(abs(map), 1L, max, .Machine$double.xmin)
  covariance <- tcrossprod((map / size) %*% correlation, map / size)
  error_part(diag(covariance), size, covariance)
}

# The same for the columns `index` of a fit as it was solved, with the others held.
free_covariance <- function(fit, index, variance, whole, data, ...) {
  check_model_size(length(index))
  rows <- coefficient_places(fit, index)
  if (length(index) + fit$settings$intercept >= sample_size(data)) {
    stop_scadrisk(
      "data", "The selected model has no standard errors: ", sample_size(data), " rows are too ",
      "few for ", count_of(length(rows), "coefficient"), "."
    )
  }
  covariance <- run_covariance(
    submodel(fit, data, index, fit$linear_predictors), variance, whole, ...,
    damped = by_class(fit) && is_separated(fit),
    penalty = penalty_at(fit, index)
  )
  if (covariance$rank < length(rows)) {
    stop_scadrisk(
      "data", "The selected model has no standard errors: its columns are nearly collinear."
    )
  }
  c(covariance, list(rows = rows))
}

# What the C core needs for the penalty's curvature in the columns `index`; NULL if it has none.
penalty_at <- function(fit, index) {
  if (fit$lambda > 0) {
    list(
      settings = fit$settings, a = fit$a, lambda = fit$lambda, y_scale = fit$y_scale,
      curvature = fit$curvature, scale = fit$scale[index],
      slope = fit$coefficients[in_each_class(fit, index + fit$settings$intercept)]
    )
  }
}

# The `error`, `df` and `correlation` of the coefficients at `rows`.
fit_sandwich <- function(fit, variance = "model", whole = FALSE,
                         data = sampled_data(fit, variance)) {
  covariance <- selected_covariance(fit, variance, whole, data)
  sandwich <- covariance[[variance]]
  sandwich$df <- sandwich$df %or% covariance$df
  c(sandwich, covariance["rows"])
}

# Separated rows carry no information, so a coefficient that only they determine has an error many
# times what it would be if all rows were equally informative. So has that of a skewed column, but
# only the former grows exponentially as the linear predictor is stretched. With several classes
# that growth is lost in rounding, so both are withheld.
diverging <- function(fit, sandwich) {
  if (!is_separated(fit)) {
    return(logical(length(sandwich$rows)))
  }
  errors <- fit_sandwich(fit)$error
  stretched <- function(factor) {
    fit$linear_predictors <- factor * fit$linear_predictors
    fit_sandwich(fit)$error
  }
  errors > 50 * stretched(0) & (if (by_class(fit)) TRUE else errors > 2 * stretched(0.8))
}

# A coefficient that was not selected has the error 0.
sandwich_estimates <- function(fit, variance, sandwich = fit_sandwich(fit, variance)) {
  estimates <- new_estimates(fit, sandwich$rows, sandwich[c("error", "df")], NA_character_)
  estimates$estimate <- fit$coefficients
  estimates$error[!seq_along(fit$coefficients) %in% sandwich$rows] <- 0
  estimates <- withhold(estimates, sandwich$rows[sandwich$pinned], "pinned")
  estimates <- withhold(estimates, sandwich$rows[diverging(fit, sandwich)], "infinite")
  estimates <- withhold(estimates, columns_at_bound(fit) + fit$settings$intercept, "bound")
  withhold(estimates, dropped_rows(fit), "dropped")
}

sandwich_covariance <- function(fit, variance, complete, data = sampled_data(fit, variance)) {
  names <- names(fit$coefficients)
  if (complete) check_model_size(length(names), "Use `complete = FALSE`.")
  sandwich <- fit_sandwich(fit, variance, TRUE, data)
  errors <- sandwich_estimates(fit, variance, sandwich)$error
  errors[columns_at_bound(fit) + fit$settings$intercept] <- 0 # it is held, as a zero is
  if (!complete) {
    return(covariance_matrix(errors[sandwich$rows], sandwich$correlation))
  }
  correlation <- matrix(0, length(names), length(names))
  correlation[sandwich$rows, sandwich$rows] <- sandwich$correlation
  covariance_matrix(errors, correlation)
}

# The standard errors show which coefficients diverge, unless the model is too large to have them.
describe_separation <- function(fit) {
  suspects <- tryCatch(scadrisk_error = function(error) NULL, {
    sandwich <- fit_sandwich(fit)
    setdiff(names(fit$coefficients)[sandwich$rows[diverging(fit, sandwich)]], "(Intercept)")
  })
  paste0(
    "some rows are separated, as when a rare level has only one outcome. The coefficients that ",
    "separate them are infinite in truth, and their size means nothing",
    if (length(suspects)) paste(": see", quote_names(suspects))
  )
}
