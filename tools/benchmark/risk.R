# Risk studies beside an R loop over ncvreg. Run from the package root, with one BLAS thread.
library(scadrisk)
timing <- new.env()
source("tools/benchmark/timing.R", timing)

seconds <- function(run, times = 5L) min(replicate(times, system.time(run())[["elapsed"]]))

show <- function(title, table) {
  cat("\n", title, "\n", sep = "")
  print(table, row.names = FALSE, digits = 3L)
}

sigma_x <- 0.5^abs(outer(1:8, 1:8, "-"))
theta <- c(3, 1.5, 0, 0, 2, 0, 0, 0)
sizes <- c(60, 120, 240, 480, 960)
gammas <- seq(0, 8, length.out = 101L)

# Figure 1 as one would write it with ncvreg. It shares each draw across gamma as we do, uses
# ncvreg's loose default tolerance, and counts nonzeros in GCV in place of the dearer trace.
ncvreg_figure <- function(reps) {
  for (n in rep(sizes, each = reps)) {
    x <- matrix(rnorm(n * 8), n) %*% chol(sigma_x)
    e <- rnorm(n)
    full <- .lm.fit(x, e)
    lambda <- seq(1.9, 0.9, -0.2) * sqrt(sum(full$residuals^2) / (n - 8) / n) * log(n) / log(60)
    base <- sum(full$coefficients * sigma_x %*% full$coefficients)
    ratios <- numeric(length(gammas))
    for (i in seq_along(gammas)) {
      truth <- theta + gammas[i] / sqrt(n) * (theta == 0)
      fit <- ncvreg::ncvreg(
        x, drop(x %*% truth) + e,
        penalty = "SCAD", lambda = lambda, convex = FALSE, returnX = FALSE
      )
      error <- fit$beta[-1L, which.min(fit$loss / (1 - colSums(fit$beta != 0) / n)^2)] - truth
      ratios[i] <- sum(error * sigma_x %*% error) / base
    }
  }
}

set.seed(1)
figure <- function(threads) function() paper_study("I", seed = 1, threads = threads)
loop <- timing$best_seconds(function() ncvreg_figure(5L), 3) * 100
one <- timing$best_seconds(figure(1), 3)
timing$record(name = "studies", data.frame(
  job = "Figure 1, 252,500 tuned fits", ms = 1000 * one, peer = "an R loop over ncvreg",
  ratio = loop / one
))
cat("A second thread gains", seconds(figure(1)) / seconds(figure(2)), "\n")

n <- c(60, 960, 1e6, 1e9)
by_n <- vapply(n, function(n) seconds(function() paper_study("VI", n, seed = 1, threads = 1)), 0)
show("Growth with n (Setup VI)", data.frame(n, us_per_fit = by_n / 0.0505, ratio = by_n / by_n[1L]))

# The peak resident size of a new process, as Linux reports it.
million <- system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(paste(
  "time <- system.time(scadrisk::paper_study('I', 960, 4, 1e6, seed = 1, threads = 1))[[3]];",
  "peak <- grep('VmHWM', readLines('/proc/self/status'), value = TRUE);",
  "cat(time, as.numeric(gsub('[^0-9]', '', peak)) / 1024, sep = '\\n')"
))), stdout = TRUE)
show("A million replicates at one gamma", data.frame(
  seconds = as.numeric(million[1L]), peak_mb = as.numeric(million[2L]), target_mb = 500
))

per_fit <- function(estimator, design = design_gaussian(sigma_x), reps = 1000) {
  run <- function() {
    risk_study(design, estimator, theta, NULL, 0:9, 240, reps, seed = 1, threads = 1)
  }
  seconds(run, 3L) / reps * 1e5
}
estimators <- list(
  est_scad(), est_mcp(), est_lasso(), est_adaptive_lasso(), est_bridge(0.5), est_bridge(1.5),
  est_ridge(), est_garrote(), est_subset(), est_pretest(), est_hodges(), est_james_stein(),
  est_oracle(), est_ls(), est_hedge()
)
times <- c(
  stats::setNames(vapply(estimators, per_fit, 0), vapply(estimators, `[[`, "", "label")),
  "SCAD, t errors" = per_fit(est_scad(), design_gaussian(sigma_x, errors = "t")),
  "SCAD, 10-fold CV over 100 values" = per_fit(est_scad(tune = "cv"), reps = 50),
  "SCAD, logistic, BIC over 100 values" = per_fit(
    est_scad(tune = "bic"), design_logistic(sigma_x), 10
  ),
  "an R function" = per_fit(function(x, y) .lm.fit(x, y)$coefficients)
)
show("Each estimator, n = 240, 10 values of gamma, 1 thread", data.frame(
  estimator = names(times), us_per_fit = times
))
