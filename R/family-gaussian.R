# Least squares. The fields are described in families.R.

add_gaussian <- function(data, y, name, rows) {
  if (is.object(y) && is.factor(y)) {
    stop_scadrisk(
      "data", "`", name, "` is a factor: for two classes, use `family = \"binomial\"`, and for ",
      "more, `family = \"multinomial\"`."
    )
  }
  y <- read_numbers(y, name, rows)
  size <- max(abs(y))
  if (size > 0 && size < 1 / largest_value) {
    stop_scadrisk("data", "`", name, "` is below 1e-150 in size: change its units.")
  }
  data$y <- y
  data
}

# With the variance at its maximum-likelihood value.
gaussian_log_likelihood <- function(data, deviance) {
  n <- sample_size(data)
  precision <- sum(weighted_rows(row_repeats(data) * log(data$prior %or% 1), data))
  (precision - n * (1 + log(2 * pi * deviance / n))) / 2
}

register_family("gaussian",
  title = "Linear", link = "identity", method = "least squares",
  deviance_name = "mean squared error", quadratic = TRUE, has_scale = TRUE, can_separate = FALSE,
  read_response = add_gaussian,
  mean = function(eta) eta,
  slope = function(eta) rep(1, length(eta)),
  variance = function(eta, data) rep(1, length(eta)),
  unit_deviance = function(y, eta, data) (y - eta)^2,
  log_likelihood = gaussian_log_likelihood,
  residual_types = c("response", "deviance", "pearson", "working"), can_simulate = TRUE
)

# What the columns alone decide, such as leverage and rank, is read off this family's fit.
least_squares_family <- "gaussian"
