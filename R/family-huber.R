# Huber's loss: quadratic up to `data$corner`, and linear beyond. The fields are described in
# family.R.

# The corner in units of the scale. It costs 5% of least squares' efficiency under normal errors.
huber_k <- 1.345

huber_score <- function(data, eta) pmax(pmin(data$y - eta, data$corner), -data$corner)

huber_unit_deviance <- function(y, eta, data) {
  size <- abs(y - eta)
  clipped <- pmin(size, data$corner)
  clipped * (2 * size - clipped)
}

# Of the density proportional to exp(-loss / sigma^2): normal inside, and exponential beyond.
huber_log_likelihood <- function(data, deviance) {
  sigma <- data$corner / huber_k
  area <- sqrt(2 * pi) * (2 * stats::pnorm(huber_k) - 1) + 2 * exp(-huber_k^2 / 2) / huber_k
  -weighted_sum(rep(log(sigma * area), length(data$y)), data) - deviance / sigma^2 / 2
}

# The weighted share of the rows that are inside the corner, which is the loss's mean curvature.
share_inside <- function(data, eta) {
  inside <- abs(data$y - eta) <= data$corner
  weighted_sum(inside, data) / weighted_sum(inside | TRUE, data)
}

# Huber's formula for the covariance with the inverse Hessian, with his factor for few rows.
huber_squares <- function(data, eta, coefficients) {
  n <- sample_size(data)
  inside <- max(share_inside(data, eta), 1 / n)
  factor <- 1 + coefficients / n * (1 - inside) / inside
  factor * weighted_sum(huber_score(data, eta)^2, data) / inside
}

# Robust scale -----------------------------------------------------------------------------------

# Pilot fits end when the scale moves by less than this share, far below its sampling error.
settled_scale <- 0.02
most_pilots <- 30L

# Without noise the scale would fall for ever. It stops at this share of the response's own.
least_scale_share <- 1e-7

# Up to so many columns, with so many rows for each, the pilot fits need no penalty.
most_plain_pilot_columns <- 50L
plain_pilot_rows <- 3

# A penalised pilot lets in columns of noise until they are about this share of its columns.
pilot_false_share <- 0.25

# The scale starts as the response's own. Each pilot fit has its corner and its lambda from the last
# scale, and its residuals give the next. None of this depends on the user's penalty or tuning.
add_huber_scale <- function(data, options, columns) {
  own <- data$y - (data$offset %or% 0)
  start <- robust_scale(own, data, options$intercept)
  sigma <- if (start > 0) start else scale_of_ties(own, data, options$intercept)
  selected <- 0L
  for (pilot in seq_len(if (start > 0) most_pilots else 0L)) {
    data$corner <- huber_k * sigma
    result <- pilot_fit(data, options, columns, selected)
    selected <- length(result$value)
    found <- residual_scale(data, result$eta, selected + options$intercept, options$intercept)
    last <- sigma
    sigma <- min(max(found, least_scale_share * start), start)
    if (sigma > (1 - settled_scale) * last) break
  }
  replace(data, "corner", huber_k * sigma)
}

pilot_fit <- function(data, options, columns, selected) {
  n <- sample_size(data)
  p <- length(columns)
  plain <- p <= most_plain_pilot_columns && n >= plain_pilot_rows * (p + 1)
  # A column of noise has a score of about this size, under normal errors.
  noise <- 0.84 * data$corner / huber_k / sqrt(n)
  false <- max(pilot_false_share * min(selected, n / log(n + 1)), 1 / 2)
  lambda <- if (plain) 0 else noise * stats::qnorm(false / (2 * max(p, 1)), lower.tail = FALSE)
  own <- fit_options(
    lambda = lambda, solver = "local", intercept = options$intercept,
    control = scad_control(tol = 1e-4, threads = options$control$threads)
  )
  own[c("via", "group", "recoding")] <- list(lambda, options$group, options$recoding)
  run_core(data, fit_settings(own, data$family, n, columns), columns)
}

# Had a row been left out, its residual would be larger by its score times df / (rows inside - df).
# Such residuals hold the error of the fit too, which the root of 1 - df / n takes out.
residual_scale <- function(data, eta, df, centred) {
  n <- sample_size(data)
  spare <- n * share_inside(data, eta) - df
  if (spare < 1) {
    return(data$corner / huber_k)
  }
  left_out <- data$y - eta + huber_score(data, eta) * df / spare
  robust_scale(left_out, data, centred) * sqrt(1 - df / n)
}

# The median absolute deviation, as an estimate of a normal standard deviation.
robust_scale <- function(value, data, centred) {
  weighted_median(deviations(value, data, centred), data$weights) / stats::qnorm(0.75)
}

# Over half of the values are equal, so the others give the scale; if there are none, any will do.
scale_of_ties <- function(value, data, centred) {
  size <- deviations(value, data, centred)
  weights <- (data$weights %or% 1) * (size > 0)
  if (any(weights > 0)) weighted_median(size, weights) else 1
}

deviations <- function(value, data, centred) {
  abs(value - if (centred) weighted_median(value, data$weights) else 0)
}

weighted_median <- function(value, weights) {
  if (is.null(weights)) {
    return(stats::median(value))
  }
  order <- order(value)
  below <- signif(cumsum(weights[order]) / sum(weights), 12L)
  mean(value[order[c(match(TRUE, below >= 1 / 2), match(TRUE, below > 1 / 2))]])
}

family_huber <- list(
  title = "Huber", link = "identity", method = "Huber's M-estimation",
  deviance_name = "Huber deviance", has_scale = TRUE, can_separate = FALSE,
  read_response = add_gaussian, prepare = add_huber_scale,
  sigma = function(data) data$corner / huber_k,
  mean = function(eta) eta,
  variance = function(eta) rep(1, length(eta)),
  unit_deviance = huber_unit_deviance, log_likelihood = huber_log_likelihood,
  score = huber_score, squares = huber_squares,
  working_weights = function(data, eta) pmin(data$corner / abs(data$y - eta), 1),
  residual_types = c("response", "deviance", "pearson", "working")
)
