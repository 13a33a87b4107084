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

# Pilot fits end when the scale falls by less than this share. Its next fall would be far smaller.
settled_scale <- 0.1
most_pilots <- 30L

# Without noise the scale would fall for ever. It stops at this share of the response's own.
least_scale_share <- 1e-7

# Along a pilot's path, the number of columns that noise would let in grows by this factor, to half
# the rows. It passes the last pilot's size by no more than `pilot_reach`, to bound the work.
pilot_growth <- 3
pilot_reach <- 100

# A wild response still pulls on a fit, enough to hide signals among many columns. So a pilot leaves
# out the rows whose last residuals were this many scales from their median.
wild_residual <- 4

# Further out, in units of the response's scale, one row's loss hides the others' in its rounding.
wildest_response <- 1e9

# The scale starts as the response's own. Each pilot has its corner and its path from the last
# scale, and its residuals give the next. None of this depends on the user's penalty or tuning.
add_huber_scale <- function(data, options, columns) {
  own <- data$y - (data$offset %or% 0)
  start <- robust_scale(own, data, options$intercept)
  sigma <- if (start > 0) start else scale_of_ties(own, data, options$intercept)
  far <- deviations(own, data, options$intercept) > wildest_response * sigma
  refuse_rows(far & (data$weights %or% 1) > 0, data$y, "y", x_row_names(data$x), paste(
    "Huber's loss is limited to responses within", wildest_response, "robust scales of the rest.",
    "If this is a code for a missing value, make it NA"
  ))
  best <- list(size = 0L, residuals = own)
  n <- effective_rows(data, columns)
  for (pilot in seq_len(if (start > 0) most_pilots else 0L)) {
    data$corner <- huber_k * sigma
    tame <- deviations(best$residuals, data, options$intercept) <= wild_residual * sigma
    best <- best_pilot(data, n, tame, options, columns, best$size)
    last <- sigma
    sigma <- min(max(best$scale, least_scale_share * start), start)
    if (sigma > (1 - settled_scale) * last) break
  }
  replace(data, "corner", huber_k * sigma)
}

# A pilot can fit heavy or repeated rows exactly, however many they count for. So it goes by Kish's
# effective number of the distinct rows, which an arbitrary combination of columns tells apart.
effective_rows <- function(data, columns) {
  mixed <- x_product(data$x, seq_along(columns), matrix(sin(seq_along(columns))))
  key <- complex(real = data$y, imaginary = signif(mixed, 10L))
  pooled <- rowsum(data$weights %or% rep(1, length(key)), match(key, key), reorder = FALSE)
  1 / sum((pooled / sum(pooled))^2)
}

# The `scale`, `size` and `residuals` of the best fit on a short SCAD path. Each of k columns out of
# p costs 2 log(e p / k), which is about what the best k columns of noise gain, per residual.
best_pilot <- function(data, n, tame, options, columns, last_size) {
  p <- max(length(columns), 1L)
  most <- min(n / 2, p, 2 * last_size + pilot_reach)
  false <- most / pilot_growth^(max(ceiling(log(2 * most, pilot_growth)), 0):0)
  # A column of noise has a score of this size, under normal errors.
  noise <- 0.84 * data$corner / huber_k / sqrt(n)
  lambda <- noise * stats::qnorm(false / (2 * p), lower.tail = FALSE)
  own <- fit_options(
    lambda = lambda, tune = "none", solver = "local", intercept = options$intercept,
    control = scad_control(threads = options$control$threads)
  )
  own[c("via", "group", "recoding")] <- list(lambda, options$group, options$recoding)
  part <- recounted(replace(data, "weights", list((data$weights %or% 1) * tame)))
  result <- run_core(part, fit_settings(own, data$family, sample_size(data), columns), columns)
  fits <- sparse_coefficients(list(stored = result, rows = seq_along(lambda), saturated = FALSE))
  eta <- unname(sparse_predictors(data$x, fits, data$offset))
  size <- result$path$nonzero
  scale <- vapply(seq_along(size), function(k) {
    residual_scale(data, n, eta[, k], size[k] + options$intercept, options$intercept)
  }, 0)
  price <- size * log(exp(1) * p / pmax(size, 1))
  best <- which.min(log(scale) + price / pmax(n - size, 1))
  list(scale = scale[best], size = size[best], residuals = data$y - eta[, best])
}

# Had a row been left out, its residual would be larger by its score times df / (rows inside - df).
# Such residuals hold the error of the fit too, which the root of 1 - df / n takes out.
residual_scale <- function(data, n, eta, df, centred) {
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
