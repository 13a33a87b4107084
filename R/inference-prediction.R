#' Prediction intervals
#'
#' `predict(fit, newdata, interval = "prediction", level = 0.95)` gives an interval for each new
#' response of a linear or Huber fit, with any number of columns and however it was tuned.
#'
#' Each fitted row is predicted by a cross-validation fold that did not see it, at the fit's lambda.
#' The interval is the prediction plus or minus a quantile of the sizes of those errors. It assumes
#' neither normal errors nor a true linear model.
#'
#' The level is approximate, and is an average over new rows drawn as the fitted ones were. Every
#' row gets the same width, so rows that are noisier than most, or unlike the fitted ones, are
#' covered less often. `vignette("inference")` has the measured coverage. A 95% interval needs at
#' least 19 rows.
#'
#' With a `cluster`, the folds keep clusters whole and the interval is for a row of a new cluster.
#' If a linear fit has `weights` and those of the predicted rows are known, the width falls with the
#' square root of the weight, as in [predict.lm()].
#'
#' @name prediction_intervals
#' @seealso [predict.scad_fit()], [confint.scad_fit()]
#' @examples
#' fit <- scad_fit(stations ~ ., quakes[1:500, ])
#' new <- quakes[501:1000, ]
#' limits <- predict(fit, new, interval = "prediction")
#' mean(new$stations >= limits[, "lwr"] & new$stations <= limits[, "upr"])
NULL

# `predicted` are the predictions at `lambda`, and `weights` those of their rows, if known.
prediction_interval <- function(fit, predicted, level, lambda = NULL, weights = NULL) {
  fit <- require_data(fit, "A prediction interval")
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  if (!family_of(fit$family)$has_scale) {
    stop_scadrisk(
      "argument", "Prediction intervals are for linear and Huber fits, not the ", fit$family,
      " family."
    )
  }
  if (!is.null(lambda)) lambda <- check_number(lambda, "lambda", min = 0)
  if (!is.null(weights) && !family_of(fit$family)$quadratic) {
    stop_scadrisk(
      "argument", "`weights` has no effect here: those of a ", family_of(fit$family)$title,
      " fit say how much a row matters, not how precise it is."
    )
  }
  check_prediction_rows(fit$n, level)
  held <- held_out_predictions(fit, lambda)
  data <- held_data(fit$data, held$settings)
  errors <- abs(data$y - held$eta)
  if (!is.null(weights)) errors <- errors * sqrt(data$prior %or% 1)
  copies <- weighted_rows(row_copies(data), data)
  half <- error_quantile(
    weighted_rows(errors, data), weighted_rows(data$cluster, data), level, copies
  )
  if (!is.null(weights)) half <- half / sqrt(weights)
  cbind(fit = predicted, lwr = predicted - half, upr = predicted + half)
}

# The next whole number, for a product that may be whole but for rounding.
whole_ceiling <- function(value) ceiling(signif(value, 12L))

check_prediction_rows <- function(n, level) {
  fewest <- whole_ceiling(level / (1 - level))
  if (n < fewest) {
    stop_scadrisk(
      "data", "A ", as_level(level), " prediction interval needs at least ",
      count_of(fewest, "row"), ", and the fit has ", n, ". Lower `level`."
    )
  }
}

# The `eta` of each part that the folds of these `settings` hold out.
held_out_predictions <- function(fit, lambda) {
  eta <- if (is.null(lambda)) held_out_parts(fit)
  if (!is.null(eta)) {
    return(list(eta = eta, settings = fit$settings))
  }
  options <- untuned_options(fit, lambda %or% fit$lambda)
  options[c("tune", "solver")] <- list("cv", fit$options$solver)
  settings <- fit_settings(options, fit$family, fit$n, fit$columns, NULL, fit$data)
  list(eta = run_core(fit$data, settings, fit$columns)$held_out, settings = settings)
}

# A new error is as likely to take any rank among n others, so the one of rank (n + 1) * level
# bounds it. Clusters count as fewer rows, by Kish's design effect on exceeding that quantile.
error_quantile <- function(errors, cluster, level, copies = rep(1, length(errors))) {
  n <- sum(copies)
  order <- order(errors)
  at_rank <- function(effect) {
    rank <- min(whole_ceiling((n + effect) * level), n)
    errors[[order[match(TRUE, cumsum(copies[order]) >= rank)]]]
  }
  if (is.null(cluster)) {
    return(at_rank(1))
  }
  exceeds <- errors >= at_rank(1)
  exceeds <- exceeds - sum(copies * exceeds) / n
  effect <- sum(rowsum(copies * exceeds, cluster)^2) / sum(copies * exceeds^2)
  at_rank(max(effect, 1, na.rm = TRUE))
}
