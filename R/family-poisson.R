# Counts, with the log link. The fields are described in families.R.

add_poisson <- function(data, y, name, rows) {
  data$y <- read_numbers(y, name, rows)
  refuse_rows(data$y < 0, data$y, name, rows, "a count must be at least 0")
  if (!any(weighted_rows(data$y, data) > 0)) {
    stop_scadrisk("data", "Every count in `", name, "` is 0, so no finite fit exists.")
  }
  data
}

register_family("poisson",
  title = "Poisson", link = "log", mean_name = "rate", ratio_name = "rate ratio",
  read_response = add_poisson, mean = exp, variance = function(eta, data) exp(eta),
  unit_deviance = function(y, eta, data) 2 * (x_log_x(y) - y * eta - y + exp(eta)),
  log_likelihood = function(data, deviance) {
    weighted_sum(x_log_x(data$y) - data$y - lgamma(data$y + 1), data) - deviance / 2
  },
  fold_groups = function(data) data$y > 0,
  can_simulate = TRUE, response_name = "a Poisson response",
  # A count is the Poisson quantile at a normal score.
  latent_law = list(family = "poisson", errors = "normal", sigma = 1, df = Inf)
)
