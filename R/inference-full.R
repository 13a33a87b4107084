# The full model: every column, and no selection.

# With fewer events for each column, coverage falls below 92%: see `limits` in tools/coverage.R.
fewest_events_per_column <- 2

# A correction for bias is right to first order only, so this share of it counts as a further
# standard error. It was set on the strong logistic slopes of tools/coverage.R.
correction_doubt <- 1 / 3

use_double <- "confint(), summary() and anova() can do without it: `method = \"double\"`."

# Why the full model is out of reach before it is tried, or NULL.
no_full_model <- function(fit, variance) {
  size <- length(usable_columns(fit))
  rows <- sample_size(fit$data)
  family <- family_of(fit$family)
  if (size + fit$settings$intercept >= rows && !(family$quadratic && isTRUE(fit$sigma >= 0))) {
    return(paste(with_commas(rows), "rows are too few for", count_of(size, "column")))
  }
  if (variance == "robust" && family$can_separate && size > 0L) {
    few_events(sampled_data(fit), size)
  }
}

# As with_covariance() takes it.
whole_model <- function(fit, variance) {
  kept <- usable_columns(fit)
  reason <- no_full_model(fit, variance)
  if (!is.null(reason)) {
    stop_scadrisk("data", "The full model has no intervals: ", reason, ". ", use_double)
  }
  check_model_size(length(kept), use_double)
  list(data = sampled_data(fit, variance), index = kept, columns = seq_along(fit$columns))
}

full_model_estimates <- function(fit, variance, whole = FALSE) {
  model <- with_covariance(fit, whole_model(fit, variance), variance, whole)
  places <- coefficient_places(fit, model$index)
  estimates <- new_estimates(fit, places, model$parts, "dropped")
  c(estimates, if (whole) list(whole = c(model, list(places = places))))
}

# `model` has the `data`, which hold these `columns` of the fit, and the `index` among them of those
# to use. This adds its `covariance`, the `parts` that new_estimates() takes, and an `estimate` that
# is complete even where the data leave it open.
#
# The jackknife overstates a variance by its `inflation`. Columns that were `selected` on the same
# rows leave residuals that are too small, so there it stands.
with_covariance <- function(fit, model, variance, whole = FALSE) {
  covariance <- unpenalised_covariance(fit, model, variance, whole)
  if (covariance$df <= 0) {
    stop_scadrisk(
      "data", "The full model has no intervals: it has a coefficient for every row. ", use_double
    )
  }
  parts <- if (variance == "robust") {
    if (isTRUE(model$selected)) covariance$robust$inflation <- 1
    robust_parts(covariance, family_of(fit$family))
  } else {
    list(estimate = covariance$estimate, error = covariance$model$error, df = covariance$df)
  }
  estimate <- parts$estimate
  parts <- lapply(list(
    estimate = replace(estimate, !covariance$determined, NA), error = parts$error, df = parts$df,
    least = parts$least %or% 0, skewness = parts$skewness %or% 0, reason = NA_character_
  ), rep_len, length(estimate))
  parts <- withhold(parts, which(covariance$robust$pinned %or% FALSE), "pinned")
  parts <- withhold(parts, !covariance$determined, "collinear")
  c(model, list(covariance = covariance, parts = parts, estimate = estimate))
}

# Mod() adds two errors in quadrature without overflow. Where each row has a loss and a predictor of
# its own, `bias` is what the log link adds to Firth's correction.
robust_parts <- function(covariance, family) {
  robust <- covariance$robust
  link_bias <- if (family$has_baseline || family$by_class) 0 else robust$bias
  errors <- complex(
    real = robust$error / sqrt(robust$inflation),
    imaginary = correction_doubt * ((covariance$correction %or% 0) + link_bias)
  )
  list(
    estimate = covariance$estimate - robust$bias, error = Mod(errors), df = robust$df,
    least = if (!family$has_scale) covariance$model$error, skewness = robust$skewness
  )
}

# Least squares and Firth's fit are made together with their covariance. Firth's objective may have
# several minima, and the one near the maximum-likelihood fit is wanted if there is such a fit.
unpenalised_covariance <- function(fit, model, variance, whole) {
  family <- family_of(fit$family)
  core <- submodel(fit, model$data, model$index)
  if (family$quadratic) {
    return(run_covariance(core, variance, whole, refit = TRUE))
  }
  reduced <- variance == "robust" && family$can_separate
  plain <- finite_fit(fit, model, needed = !reduced)
  core$eta <- plain$linear_predictors
  core$data$theta <- plain$data$theta %or% core$data$theta
  start <- if (!is.null(plain)) plain$coefficients[coefficient_places(plain, model$index)]
  covariance <- if (reduced) {
    run_covariance(core, variance, whole, refit = TRUE, start = start)
  } else {
    replace(run_covariance(core, variance, whole), c("estimate", "converged"), list(start, TRUE))
  }
  if (!covariance$converged) {
    stop_scadrisk(
      "data", "The full model has no intervals: its fit does not converge. Look for extreme ",
      "values and for nearly collinear columns. ", use_double
    )
  }
  covariance
}

# The unpenalised fit of `model`. If it is not finite, NULL or, if it is `needed`, an error.
finite_fit <- function(fit, model, needed) {
  plain <- value_or_reason(unpenalised_fit(fit, model$data, model$columns))
  if (!is.null(plain$value) && !is_separated(plain$value)) {
    return(plain$value)
  }
  if (needed) {
    stop_scadrisk("data", plain$reason %or% paste0(
      "The full model has no intervals: ", describe_separation(plain$value), "."
    ), if (family_of(fit$family)$can_separate) {
      " The default, `variance = \"robust\"`, allows for separation."
    })
  }
}

# The events, or the outcomes of the rarest class.
event_count <- function(data) {
  weight <- row_copies(data)
  if (isTRUE(data$overdispersed)) weight <- weight * data$size
  if (!is.null(data$dispersion)) {
    return(sum(weight[data$y > 0 | !family_of(data$family)$is_amount]))
  }
  if (by_class(data)) {
    return(min(rowsum(weight, data$y)))
  }
  events <- sum(weight * (data$event %or% data$y))
  if (family_of(data$family)$has_classes) min(events, sum(weight) - events) else events
}

few_events <- function(data, columns) {
  events <- event_count(data)
  if (events < fewest_events_per_column * columns) {
    paste0(
      "they need ", fewest_events_per_column, " events for each column, and it has ",
      count_of(events, "event"), " and ", count_of(columns, "column")
    )
  }
}

# The full model's `estimate`, `covariance` and `df` over all of coef(fit), for contrasts. They are
# NA for a column that earlier ones span, and for a coefficient with no robust variance.
full_inference <- function(fit, variance = "robust") {
  check_choice(variance, "variance", variances)
  check_model_size(length(fit$coefficients), use_double)
  estimates <- full_model_estimates(fit, variance, whole = TRUE)
  whole <- estimates$whole
  part <- whole$covariance[[variance]]
  if (variance == "robust" && !family_of(fit$family)$has_scale) {
    part <- at_least(part, whole$covariance$model)
  }
  errors <- replace(estimates$error, whole$places, part$error)
  errors[whole$places[whole$covariance$spanned | (whole$covariance$robust$pinned %or% FALSE)]] <- NA
  correlation <- matrix(0, length(errors), length(errors))
  correlation[whole$places, whole$places] <- part$correlation
  list(
    estimate = replace(estimates$estimate, whole$places, whole$estimate),
    covariance = covariance_matrix(errors, correlation), pinned = estimates$reason %in% "pinned",
    df = min(whole$covariance$df, if (variance == "robust") unit_count(sampled_data(fit)) - 1)
  )
}

# The covariance that equals the larger of two along each of their common principal axes, so that
# no contrast gets less than the model's own variance.
at_least <- function(robust, model) {
  kept <- which(model$error > 0)
  if (length(kept) == 0L) {
    return(model)
  }
  ratio <- robust$error[kept] / model$error[kept]
  # The coefficients of several classes sum to zero, so their covariance is singular.
  own <- eigen(model$correlation[kept, kept, drop = FALSE], symmetric = TRUE)
  free <- own$values > length(kept) * .Machine$double.eps * own$values[1L]
  root <- t(own$vectors[, free, drop = FALSE]) * sqrt(own$values[free])
  whitening <- root / own$values[free] * rep(ratio, each = sum(free))
  axes <- eigen(whitening %*% tcrossprod(robust$correlation[kept, kept], whitening), TRUE)
  raised <- crossprod(sqrt(pmax(axes$values, 1)) * crossprod(axes$vectors, root))
  model$error[kept] <- model$error[kept] * sqrt(diag(raised))
  model$correlation[kept, kept] <- stats::cov2cor(raised)
  model
}
