# Multinomial and Huber paths beside glmnet's and hqreg's, on the same values of lambda, and the
# default gamma and negative binomial calls beside cv.glmnet() with the family object.
# One thread each. Run from the package root, with one BLAS thread.
library(scadrisk)
timing <- new.env()
source("tools/benchmark/timing.R", timing)
milliseconds <- timing$milliseconds
options(scadrisk.threads = 1)

correlated <- function(n, p) {
  x <- matrix(rnorm(n * p), n)
  for (j in seq_len(p)[-1]) x[, j] <- 0.5 * x[, j - 1] + sqrt(0.75) * x[, j]
  x
}

# `peer` fits its first `values` of lambda, or all. SCAD stops where the classes separate, so it is
# compared on the values that it reaches.
compare <- function(x, y, family, lambda, peer, name) {
  force(lambda) # or our first time would include the peer's fit
  path <- function(values = length(lambda), ...) {
    suppressWarnings(scad_fit(x, y, family = family, lambda = lambda[1:values], tune = "none", ...))
  }
  reached <- sum(path()$path$converged)
  whole <- milliseconds(peer)
  part <- if (reached < length(lambda)) milliseconds(function() peer(reached)) else whole
  ms <- c(milliseconds(function() path(reached)), milliseconds(function() path(penalty = "lasso")))
  timing$record(name = "models", data.frame(
    workload = sprintf("%s, %s, %d x %d", c("SCAD", "lasso"), family, nrow(x), ncol(x)),
    peer = name, ms, ratio = c(part, whole) / ms
  ))
}

# A column's level is lambda times the root of one less than the number of classes.
multinomial <- function(n, p) {
  x <- correlated(n, p)
  y <- max.col(x[, 1:10] %*% matrix(runif(50, -1, 1), 10) - log(-log(runif(5 * n))), "first")
  fit <- function(...) glmnet::glmnet(x, y, "multinomial", type.multinomial = "grouped", ...)
  lambda <- fit()$lambda
  peer <- function(values) if (missing(values)) fit() else fit(lambda = lambda[1:values])
  compare(x, y, "multinomial", lambda / 2, peer, "glmnet")
}

# hqreg is given the corner, which our time includes finding. It divides the loss by the corner.
huber <- function(n, p) {
  x <- correlated(n, p)
  y <- drop(x[, 1:10] %*% runif(10, -1, 1)) + rt(n, 2)
  corner <- 1.345 * scad_fit(x, y, family = "huber", lambda = 1)$sigma
  peer <- function() hqreg::hqreg(x, y, gamma = corner)
  compare(x, y, "huber", peer()$lambda * corner, peer, "hqreg")
}

# glmnet is given the true theta, which our time includes estimating.
log_link <- function(family, n, p) {
  set.seed(1) # the peer draws its folds, unless its time was kept
  x <- correlated(n, p)
  mean <- exp(1 + drop(x[, 1:10] %*% runif(10, -0.5, 0.5)))
  y <- if (family == "gamma") rgamma(n, 2, 2 / mean) else rnbinom(n, 2, mu = mean)
  object <- if (family == "gamma") Gamma("log") else MASS::negative.binomial(2)
  workload <- sprintf("default call, %s, %d x %d", family, n, p)
  ms <- milliseconds(function() scad_fit(x, y, family = family))
  peer <- timing$peer_seconds(workload, function() {
    suppressWarnings(glmnet::cv.glmnet(x, y, family = object))
  })
  rows <- data.frame(workload, peer = "cv.glmnet", ms, ratio = 1000 * peer / ms)
  timing$record(name = "models", rows)
}

set.seed(1)
multinomial(2000, 200)
multinomial(200, 5000)
huber(1000, 200)
huber(200, 5000)
for (family in c("gamma", "negbin")) {
  log_link(family, 2000, 200)
  log_link(family, 200, 2000)
}
