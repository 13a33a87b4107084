# Huber's loss: quadratic up to `data$corner`, and linear beyond. The fields are described in
# families.R.

huber_score <- function(data, eta) pmax(pmin(data$y - eta, data$corner), -data$corner)

huber_unit_deviance <- function(y, eta, data) {
  size <- abs(y - eta)
  clipped <- pmin(size, data$corner)
  clipped * (2 * size - clipped)
}

# Of the density proportional to exp(-loss / sigma^2): normal inside, and exponential beyond.
huber_log_likelihood <- function(data, deviance) {
  sigma <- data$sigma
  k <- data$corner / sigma
  area <- sqrt(2 * pi) * (2 * stats::pnorm(k) - 1) + 2 * exp(-k^2 / 2) / k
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

register_family("huber",
  title = "Huber", link = "identity", method = "Huber's M-estimation",
  deviance_name = "Huber deviance", has_scale = TRUE, can_separate = FALSE,
  needs_scale = TRUE, read_response = add_gaussian,
  mean = function(eta) eta,
  slope = function(eta) rep(1, length(eta)),
  variance = function(eta, data) rep(1, length(eta)),
  unit_deviance = huber_unit_deviance, log_likelihood = huber_log_likelihood,
  score = huber_score, squares = huber_squares,
  working_weights = function(data, eta) pmin(data$corner / abs(data$y - eta), 1),
  residual_types = c("response", "deviance", "pearson", "working")
)
