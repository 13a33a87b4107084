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

# Further out, in units of the response's scale, one row's loss hides the others' in its rounding.
wildest_response <- 1e9

# The pilots are SCAD fits, whatever the user's penalty and tuning.
add_huber_scale <- function(data, options, columns) {
  own <- fit_options(
    lambda = 1, solver = "local", intercept = options$intercept,
    control = scad_control(threads = options$control$threads)
  )
  own[c("group", "recoding")] <- list(options$group, options$recoding)
  settings <- fit_settings(own, data$family, sample_size(data), columns)
  found <- .Call(ffi_pilot_scale, c(core_arguments(data, settings), wildest = wildest_response))
  if (is.na(found$scale)) {
    distance <- abs(data$y - (data$offset %or% 0) - found$center)
    far <- distance > wildest_response * found$own & (data$weights %or% 1) > 0
    refuse_rows(far, data$y, "y", x_row_names(data$x), paste(
      "Huber's loss is limited to responses within", wildest_response, "robust scales of the rest.",
      "If this is a code for a missing value, make it NA"
    ))
  }
  replace(data, "corner", huber_k * found$scale)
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
