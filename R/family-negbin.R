# Counts with the log link, and the variance mean + mean^2 / theta. The fields are described in
# families.R.

#' @rdname scad_families
#' @export
family_negbin <- function(theta = NULL) {
  if (is.null(theta)) {
    return(new_family("negbin"))
  }
  if (!identical(theta, Inf)) theta <- check_number(theta, "theta", least_theta, largest_label)
  new_family("negbin", theta = theta)
}

least_theta <- 1e-8

add_negbin <- function(data, y, name, rows) {
  data <- add_poisson(data, y, name, rows)
  rule <- "a count must be whole. For rates, give the counts and an offset; for amounts, use"
  refuse_rows(!is_whole(data$y), data$y, name, rows, paste(rule, "`family = \"tweedie\"`"))
  data$y <- round(data$y)
  data$free_theta <- if (is.null(data$theta)) TRUE
  data
}

# The first maximum of the likelihood in theta, going by powers of 10 from 1. It is Inf, which is
# Poisson's law, if the likelihood still rises where theta adds under `negligible` to any variance.
likeliest_theta <- function(data, eta) {
  negligible <- 1e-5
  weight <- weighted_rows(data$weights %or% rep(1, length(data$y)), data)
  y <- weighted_rows(data$y, data)
  mean <- exp(weighted_rows(eta, data))
  values <- unique(y)
  mass <- c(rowsum(weight, match(y, values)))
  score <- function(log_theta) {
    theta <- exp(log_theta)
    sum(mass * (digamma(values + theta) - digamma(theta))) +
      sum(weight * ((mean - y) / (mean + theta) - log1p(mean / theta)))
  }
  ends <- c(0, 0)
  step <- if (score(0) > 0) log(10) else -log(10)
  repeat {
    ends <- ends[2L] + c(0, step)
    if (score(ends[2L]) * step <= 0) break
    if (ends[2L] < log(least_theta)) return(least_theta)
    if (ends[2L] > log(min(max(mean, 1) / negligible, largest_label))) return(Inf)
  }
  exp(stats::uniroot(score, ends, tol = 1e-10)$root)
}

negbin_unit_deviance <- function(y, eta, data) {
  mean <- exp(eta)
  theta <- data$theta
  rest <- if (theta < Inf) (y + theta) * (log1p(y / theta) - log1p(mean / theta)) else y - mean
  2 * (x_log_x(y) - y * eta - rest)
}

register_family("negbin",
  title = "Negative binomial", link = "log", mean_name = "rate", ratio_name = "rate ratio",
  read_response = add_negbin, mean = exp, likeliest_theta = likeliest_theta,
  describe = function(data) {
    how <- if (isTRUE(data$free_theta)) "estimated at" else "fixed at"
    paste("theta", how, format(data$theta, digits = 3L))
  },
  variance = function(eta, data) exp(eta) * (1 + exp(eta) / data$theta),
  score = function(data, eta) (data$y - exp(eta)) / (1 + exp(eta) / data$theta),
  working_weights = function(data, eta) 1 / (exp(-eta) + 1 / data$theta),
  unit_deviance = negbin_unit_deviance,
  log_likelihood = function(data, deviance) {
    weighted_sum(stats::dnbinom(data$y, data$theta, mu = data$y, log = TRUE), data) - deviance / 2
  },
  fold_groups = function(data) data$y > 0
)
