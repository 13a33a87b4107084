# AR(0.5) columns, three signals, and a response of the family.
simulated_fit_data <- function(n, p, family = "gaussian", seed = 1) {
  with_seed(seed, {
    x <- matrix(rnorm(n * p), n) %*% chol(0.5^abs(outer(1:p, 1:p, "-")))
    colnames(x) <- paste0("x", 1:p)
    eta <- drop(x[, 1:3] %*% c(1, -0.7, 0.4))
    y <- switch(family,
      gaussian = 2 + eta + rnorm(n),
      binomial = rbinom(n, 1, plogis(eta)),
      poisson = rpois(n, exp(eta / 2)),
      cox = cbind(time = ceiling(20 * rexp(n, exp(eta))), status = rbinom(n, 1, 0.75))
    )
    list(x = x, y = y)
  })
}

fit_families <- c("gaussian", "binomial", "poisson", "cox")

# A Poisson number of gamma variables, with this mean and the variance dispersion * mean^power.
draw_tweedie <- function(mean, power = 1.5, dispersion = 1) {
  count <- rpois(length(mean), mean^(2 - power) / (dispersion * (2 - power)))
  scale <- dispersion * (power - 1) * mean^(power - 1)
  rgamma(length(mean), count * (2 - power) / (power - 1), scale = scale)
}

log_kinds <- c("gamma", "tweedie", "negbin")

# Each is a family, but for "trials", which are binomial.
response_kinds <- c(
  "gaussian", "huber", "binomial", "trials", "poisson", "multinomial", "cox", log_kinds
)

draw_response <- function(kind, eta) {
  n <- length(eta)
  successes <- rbinom(n, 4, plogis(eta))
  switch(kind,
    gaussian = eta + rnorm(n),
    huber = eta + rt(n, 3),
    binomial = rbinom(n, 1, plogis(eta)),
    trials = cbind(successes, 4 - successes),
    poisson = ,
    negbin = rnbinom(n, 3, mu = exp(eta / 2)),
    gamma = rgamma(n, 2, 2 / exp(eta / 2)),
    tweedie = draw_tweedie(exp(eta / 2)),
    multinomial = factor(max.col(cbind(eta, 0, -eta) - log(matrix(rexp(3 * n), n)))),
    cox = cbind(time = ceiling(4 * rexp(n, exp(eta))), status = rbinom(n, 1, 0.8))
  )
}

take_rows <- function(y, rows) if (is.matrix(y)) y[rows, , drop = FALSE] else y[rows]

expect_refusal <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "scadrisk_error")
}

# The formula with survival's functions in reach, the package not being attached.
survival_formula <- function(formula) {
  environment(formula) <- list2env(
    list(Surv = survival::Surv, strata = survival::strata),
    parent = environment(formula)
  )
  formula
}

tight_control <- function(...) scad_control(tol = 1e-10, ...)

# The linear predictors of all rows, by row of the path, from the fit that leaves out each fold.
fold_predictions <- function(fit) {
  data <- fit$data
  y <- if (fit$family == "cox") cbind(data$y, data$event) else data$y
  lapply(seq_len(max(fit$settings$folds)), function(fold) {
    rows <- fit$settings$folds != fold
    by_a <- lapply(unique(fit$path$a), function(a) {
      lambda <- fit$path$lambda[fit$path$a == a]
      part <- scad_fit(data$x[rows, ], take_rows(y, rows),
        family = fit$family, a = a, lambda = lambda, tune = "none", solver = "local",
        weights = data$weights[rows], control = tight_control()
      )
      unname(predict(part, data$x, lambda = lambda))
    })
    do.call(cbind, by_a)
  })
}

cv_fit <- function(family, ..., weights = NULL) {
  data <- simulated_fit_data(120, 6, family)
  scad_fit(data$x, data$y,
    family = family, tune = "cv", lambda = lambda_path(12, 0.05), weights = weights,
    control = tight_control(folds = 4, ...)
  )
}

# A row for each lambda and a column for each fold.
fold_scores <- function(fit, score) {
  eta <- fold_predictions(fit)
  sapply(seq_along(eta), function(fold) apply(eta[[fold]], 2, score, fit$settings$folds == fold))
}

# Weights as a fit takes them outside the linear family.
mean_one <- function(weights, omitted = NULL) {
  if (length(weights)) weights / mean(weights[!seq_along(weights) %in% omitted])
}
