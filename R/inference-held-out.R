# The AUC or Harrell's C that summary() shows.

# With fewer events, choosing lambda on the held-out rows flatters their concordance by 0.01 or
# more.
most_nested_events <- 250

# The `value`, and the `rows` that it scores: "fitted" ones, those of the folds that "tuned" the
# fit, or "held out" from the tuning too.
summary_concordance <- function(fit) {
  if (is.null(family_of(fit$family)$rank_measure)) {
    return(NULL)
  }
  if (is.null(fit$held_out)) {
    return(list(value = rank_concordance(fit$data, fit$linear_predictors), rows = "fitted"))
  }
  tuned <- nrow(fit$path) > 1L
  nested <- is.null(fit$validation) || tuned && event_count(fit$data) < most_nested_events
  # A fold's level reflects the outcomes that it lacks, so it is taken off before folds are
  # compared.
  eta <- if (nested) {
    nested_predictors(fit)
  } else {
    held_out_parts(fit) - fit$validation$level[fit$settings$folds]
  }
  list(
    value = rank_concordance(held_data(fit$data, fit$settings), eta),
    rows = if (tuned && !nested) "tuned" else "held out"
  )
}

# For each held-out part, from a fit that was tuned without its fold; NA if there is no such fit.
nested_predictors <- function(fit) {
  settings <- fit$settings
  options <- replace(fit$options, c("tune", "penalty_factor"), list("cv", settings$factor))
  if (max(settings$folds) < fewest_held_out) options$control$folds <- default_control$folds
  rows <- settings$parts$row %or% seq_along(settings$folds)
  eta <- rep(NA_real_, length(rows))
  for (fold in unique(settings$folds)) {
    held <- settings$folds == fold
    eta[held] <- value_or_reason({
      data <- training_data(fit$data, settings, fold)
      inner <- fit_settings(options, fit$family, sample_size(data), fit$columns, NULL, data)
      levelled_predictors(fit, chosen_coefficients(fit, run_core(data, inner, fit$columns)))
    })$value[rows[held]] %or% NA
  }
  eta
}

# With the mean of each stratum at its offset's.
levelled_predictors <- function(fit, coefficients) {
  data <- fit$data
  slopes <- coefficients[slope_rows(fit)]
  eta <- c(x_product(data$x, which(slopes != 0), slopes[slopes != 0]))
  stratum <- data$strata %or% rep(1L, length(eta))
  sums <- rowsum(row_weights(fit) * cbind(eta, 1), stratum)
  eta - (sums[, 1L] / sums[, 2L])[match(stratum, sort(unique(stratum)))] + (data$offset %or% 0)
}

rank_concordance <- function(data, eta) {
  by <- data$weights %or% rep(1, length(eta))
  pairs <- .Call(ffi_concordance, c(data, list(eta = as.double(eta), by = by)))
  1 - sum(pairs$discordant) / sum(pairs$all)
}
