# The data sets of the fitting benchmark. Each entry makes list(x, y, family, cv, folds).

correlated_columns <- function(n, p, rho, pattern) {
  x <- matrix(rnorm(n * p), n)
  if (pattern == "equal") {
    return(sqrt(1 - rho) * x + sqrt(rho) * rnorm(n))
  }
  for (j in seq_len(p)[-1]) x[, j] <- rho * x[, j - 1] + sqrt(1 - rho^2) * x[, j]
  x
}

as_task <- function(x, y, family = "gaussian", cv = FALSE) {
  list(x = x, y = y, family = family, cv = cv, folds = sample(rep_len(1:10, nrow(x))))
}

simulated_response <- function(family, eta) {
  n <- length(eta)
  switch(family,
    gaussian = eta + rnorm(n),
    binomial = rbinom(n, 1, plogis(eta)),
    poisson = rpois(n, exp(eta)),
    cox = survival::Surv(rexp(n, exp(eta)), rbinom(n, 1, 0.7))
  )
}

# Evenly spaced signals of alternating sign, weaker outside the gaussian family.
simulated <- function(n, p, family = "gaussian", rho = 0.5, pattern = "ar", density = NULL,
                      cv = FALSE, signals = 10, strength = 1) {
  function() {
    x <- if (is.null(density)) {
      correlated_columns(n, p, rho, pattern)
    } else {
      Matrix::rsparsematrix(n, p, density, rand.x = rnorm) / sqrt(density)
    }
    signals <- min(signals, ceiling(p / 3))
    size <- c(gaussian = 1, binomial = 0.5, poisson = 0.25, cox = 0.4)[[family]]
    theta <- strength * size * rep_len(c(1, -1), signals) * runif(signals, 0.5, 1.5)
    eta <- as.vector(x[, round(seq(1, p, length.out = signals))] %*% theta)
    as_task(x, simulated_response(family, eta), family, cv)
  }
}

from_formula <- function(formula, data, family = "gaussian") {
  function() {
    frame <- model.frame(formula, data)
    as_task(model.matrix(terms(frame), frame)[, -1], model.response(frame), family)
  }
}

standard_workloads <- list(
  "60 x 8" = simulated(60, 8),
  "1,000 x 100" = simulated(1000, 100),
  "1,000 x 100, equicorrelated 0.8" = simulated(1000, 100, rho = 0.8, pattern = "equal"),
  "100,000 x 100" = simulated(1e5, 100),
  "200 x 20,000" = simulated(200, 20000),
  "200 x 20,000, equicorrelated 0.8" = simulated(200, 20000, rho = 0.8, pattern = "equal"),
  "2,000 x 5,000" = simulated(2000, 5000),
  "sparse 5,000 x 10,000, 1%" = simulated(5000, 10000, density = 0.01),
  "binomial 1,000 x 200" = simulated(1000, 200, "binomial"),
  "binomial 500 x 5,000" = simulated(500, 5000, "binomial"),
  "Poisson 1,000 x 200" = simulated(1000, 200, "poisson"),
  "Cox 1,000 x 200" = simulated(1000, 200, "cox"),
  "10-fold CV, 1,000 x 100" = simulated(1000, 100, cv = TRUE),
  "10-fold CV, 200 x 20,000" = simulated(200, 20000, cv = TRUE)
)

fresh_workloads <- list(
  "300 x 30, AR 0.95" = simulated(300, 30, rho = 0.95),
  "700 x 160, AR 0.65" = function() c(simulated(700, 160, rho = 0.65)(), ratio = 0.005),
  "500 x 450" = simulated(500, 450),
  "5,000 x 1,000, 100 signals" = simulated(5000, 1000, signals = 100),
  "1,000 x 3,000, 200 signals" = simulated(1000, 3000, signals = 200),
  "100 x 50,000, independent" = simulated(100, 50000, rho = 0),
  "sparse 20,000 x 500, 2%" = simulated(20000, 500, density = 0.02),
  "sparse 5,000 x 10,000, weak signals" = simulated(5000, 10000, density = 0.01, strength = 0.1),
  "binomial 20,000 x 50" = simulated(20000, 50, "binomial"),
  "Poisson 300 x 3,000" = simulated(300, 3000, "poisson"),
  "Cox 5,000 x 40" = simulated(5000, 40, "cox"),
  "Boston, all interactions" = from_formula(medv ~ .^2, MASS::Boston),
  "gasoline spectra" = from_formula(octane ~ NIR, pls::gasoline),
  "Pima, all interactions" = from_formula(
    as.integer(type == "Yes") ~ .^2, rbind(MASS::Pima.tr, MASS::Pima.te), "binomial"
  )
)

# For the default call: AR(0.5) columns, or sparse ones with ten entries a row, and signals uniform
# on (-1, 1), divided by 3 for Poisson and by 2 for Cox.
default_task <- function(n, p, signals, family = "gaussian", sparse = FALSE, rho = 0.5) {
  function() {
    x <- if (sparse) {
      Matrix::rsparsematrix(n, p, nnz = 10 * n, rand.x = rnorm)
    } else {
      correlated_columns(n, p, rho, "ar")
    }
    theta <- runif(signals, -1, 1) / switch(family, poisson = 3, cox = 2, 1)
    eta <- as.vector(x[, sample.int(p, signals), drop = FALSE] %*% theta)
    as_task(x, simulated_response(family, eta), family)
  }
}

default_workloads <- list(
  "1,000 x 100" = default_task(1000, 100, 10),
  "100,000 x 100" = default_task(1e5, 100, 10),
  "200 x 20,000" = default_task(200, 20000, 10),
  "600 x 590" = default_task(600, 590, 10),
  "3,000 x 800, 80 signals" = default_task(3000, 800, 80),
  "sparse 2,500 x 2,500, no signal" = default_task(2500, 2500, 0, sparse = TRUE),
  "sparse 20,000 x 3,000, 30 signals" = default_task(20000, 3000, 30, sparse = TRUE),
  "logistic 1,000 x 200" = default_task(1000, 200, 10, "binomial"),
  "logistic 400 x 300" = default_task(400, 300, 10, "binomial"),
  "logistic 200 x 5,000" = default_task(200, 5000, 10, "binomial"),
  "logistic 100,000 x 50" = default_task(1e5, 50, 10, "binomial"),
  "Poisson 300 x 3,000" = default_task(300, 3000, 10, "poisson"),
  "Cox 1,000 x 200" = default_task(1000, 200, 10, "cox"),
  "Cox 300 x 3,000" = default_task(300, 3000, 10, "cox"),
  "Cox 50,000 x 40" = default_task(50000, 40, 10, "cox")
)

fresh_default_workloads <- c(list(
  "300 x 30" = default_task(300, 30, 5),
  "1,000 x 3,000, 100 signals" = default_task(1000, 3000, 100),
  "5,000 x 300, AR 0.9, 150 signals" = default_task(5000, 300, 150, rho = 0.9),
  "sparse logistic 10,000 x 1,000, 50 signals" = default_task(10000, 1000, 50, "binomial", TRUE),
  "logistic 5,000 x 300, 60 signals" = default_task(5000, 300, 60, "binomial"),
  "Poisson 20,000 x 60" = default_task(20000, 60, 10, "poisson")
), fresh_workloads[c("Boston, all interactions", "gasoline spectra", "Pima, all interactions")])
