# The full model: every column, and no selection.

# With fewer events for each column, coverage falls below 92%: see `limits` in tools/coverage.R.
fewest_events_per_column <- 2

# Firth's correction is right to first order only, so this share of it counts as a further standard
# error. It matters near separation, and was set on the strong logistic slopes of tools/coverage.R.
correction_doubt <- 1 / 3

full_model_estimates <- function(fit, variance, whole = FALSE) {
  kept <- which(fit$state %in% c(0L, 3L))
  advice <- "Use `method = \"split\"`."
  rows <- sample_size(fit$data)
  solved <- family_of(fit$family)$quadratic && isTRUE(fit$sigma >= 0)
  if (length(kept) + fit$settings$intercept >= rows && !solved) {
    stop_scadrisk(
      "data", "The full model has no intervals: ", rows, " rows are too few for ", length(kept),
      " columns. ", advice
    )
  }
  check_model_size(length(kept), advice)
  model <- list(
    data = sampled_data(fit, variance), index = kept, columns = seq_along(fit$columns),
    name = "The full model",
    advice = "Leave out columns without looking at the outcome, or use `method = \"split\"`."
  )
  unpenalised_estimates(fit, model, variance, "dropped", whole)
}

# `model` has the `data`, which hold these `columns` of the fit; the `index` among them of those to
# use; and a `name` and `advice` for messages. The fit's other coefficients have no interval, for
# the reason `otherwise`.
unpenalised_estimates <- function(fit, model, variance, otherwise, whole = FALSE) {
  covariance <- unpenalised_covariance(fit, model, variance, whole)
  if (covariance$df <= 0) {
    stop_scadrisk("data", model$name, " has no intervals: it has a coefficient for every row.")
  }
  parts <- if (variance == "robust") {
    robust_parts(covariance, family_of(fit$family))
  } else {
    list(estimate = covariance$estimate, error = covariance$model$error, df = covariance$df)
  }
  places <- coefficient_places(fit, model$columns[model$index])
  estimates <- new_estimates(fit, places, parts, otherwise)
  estimates <- withhold(estimates, places[covariance$robust$pinned], "pinned")
  estimates <- withhold(estimates, places[!covariance$determined], "collinear")
  estimates$estimate[places[!covariance$determined]] <- NA
  c(estimates, if (whole) {
    list(whole = list(places = places, estimate = parts$estimate, covariance = covariance))
  })
}

# Mod() adds two errors in quadrature without overflow.
robust_parts <- function(covariance, family) {
  robust <- covariance$robust
  errors <- complex(
    real = robust$error / sqrt(robust$inflation),
    imaginary = correction_doubt * (covariance$correction %or% 0)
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
  if (reduced) check_events(model)
  plain <- finite_fit(fit, model, needed = !reduced)
  core$eta <- plain$linear_predictors
  start <- if (!is.null(plain)) plain$coefficients[coefficient_places(plain, model$index)]
  covariance <- if (reduced) {
    run_covariance(core, variance, whole, refit = TRUE, start = start)
  } else {
    replace(run_covariance(core, variance, whole), c("estimate", "converged"), list(start, TRUE))
  }
  if (!covariance$converged) {
    stop_scadrisk(
      "data", model$name, " has no intervals: its fit does not converge. Look for extreme values ",
      "and for nearly collinear columns."
    )
  }
  covariance
}

# The unpenalised fit of `model`. If it is not finite, NULL or, if it is `needed`, an error.
finite_fit <- function(fit, model, needed) {
  plain <- value_or_reason(unpenalised_fit(fit, model$data, model$columns, model$name))
  if (!is.null(plain$value) && !is_separated(plain$value)) {
    return(plain$value)
  }
  if (needed) {
    stop_scadrisk("data", plain$reason %or% paste0(
      model$name, " has no intervals: ", describe_separation(plain$value), "."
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
    return(sum(weight))
  }
  if (by_class(data)) {
    return(min(rowsum(weight, data$y)))
  }
  events <- sum(weight * (data$event %or% data$y))
  if (family_of(data$family)$has_classes) min(events, sum(weight) - events) else events
}

check_events <- function(model) {
  events <- event_count(model$data)
  if (events < fewest_events_per_column * length(model$index)) {
    stop_scadrisk(
      "data", model$name, " has no intervals: they need ", fewest_events_per_column,
      " events for each column, and it has ", count_of(events, "event"), " and ",
      count_of(length(model$index), "column"), ". ", model$advice
    )
  }
}

# The full model's `estimate`, `covariance` and `df` over all of coef(fit), for contrasts. They are
# NA for a column that earlier ones span, and for a coefficient with no robust variance.
full_inference <- function(fit, variance = "robust") {
  check_choice(variance, "variance", variances)
  check_model_size(length(fit$coefficients))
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
