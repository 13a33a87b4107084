# The hedge's time beside its targets. Run from the package root, with one BLAS thread.
library(scadrisk)

seconds <- function(run) min(replicate(3L, system.time(run())[["user.self"]]))
ar <- function(p) 0.5^abs(outer(1:p, 1:p, "-"))
theta <- function(p) rep_len(c(3, 1.5, 0, 0, 2, 0, 0, 0), p)

in_study <- seconds(function() {
  risk_study(design_gaussian(ar(8)), est_hedge(), theta(8), n = 240, reps = 2e4, threads = 1)
}) / 2e4

# Signals of about 3.5 standard errors are the slowest to sample, since they are kept half the time.
on_data <- function(p) {
  x <- matrix(rnorm(2000 * p), 2000) %*% chol(ar(p))
  fit <- scad_fit(x, drop(x %*% (0.1 * sign(theta(p)))) + rnorm(2000), lambda = 0.05)
  seconds(function() risk_hedge(fit))
}

set.seed(1)
p <- c(20, 21, 60, 100, 300)
print(row.names = FALSE, digits = 2L, data.frame(
  what = c("a replicate of a study", rep("risk_hedge(), 2,000 rows", length(p))),
  columns = c(8, p), sets = rep(c("summed", "sampled"), c(2, 4)),
  ms = 1000 * c(in_study, vapply(p, on_data, 0)), target_ms = c(0.05, 1000, NA, NA, 5000, NA)
))
