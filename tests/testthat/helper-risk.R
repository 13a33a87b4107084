ar_covariance <- function(p, rho = 0.5) rho^abs(outer(seq_len(p), seq_len(p), "-"))

# A small study with no special structure: unequal scales, correlation, a truth near zero.
small_study <- function(estimators, ..., design = small_design(), gamma = c(0, 3), n = 40,
                        reps = 6, seed = 1, threads = 1) {
  risk_study(
    design, estimators, c(2, 0, 0, -1, 0), if (any(gamma != 0)) c(0, 1, -2, 0, 0),
    gamma = gamma, n = n, reps = reps, seed = seed, threads = threads, ...
  )
}

small_design <- function(...) {
  design_gaussian(ar_covariance(5) * tcrossprod(c(1, 2, 0.5, 1, 3)), sigma = 1.5, ...)
}

small_x <- function(n = 40) {
  with_seed(7, matrix(stats::rnorm(n * 5, mean = 1), n) %*% chol(ar_covariance(5)))
}

# Calls check(replicate) for every replicate and gamma of a study.
for_each_replicate <- function(study, check) {
  for (gamma in study$gamma) {
    for (rep in seq_len(study$reps)) check(replay(study, gamma = gamma, rep = rep))
  }
}

# Beyond 4.5 standard errors once in 150,000 comparisons.
expect_within_error <- function(estimate, truth, error) {
  testthat::expect_lt(max(abs(estimate - truth) / error), 4.5)
}

expect_cause <- function(code, words, kind = "argument") {
  testthat::expect_error(code, words, class = paste0("scadrisk_", kind, "_error"), fixed = TRUE)
}

mixed_study <- function(...) {
  estimators <- list(
    scad = est_scad(), cv = est_lasso(tune = "cv", lambda = c(0.5, 0.1)), bic = est_subset(),
    adaptive = est_adaptive_lasso(), bridge = est_bridge(),
    noisy = est_custom(local(function(x, y) qr.solve(x, y) + stats::rnorm(5), baseenv()))
  )
  study <- small_study(
    estimators,
    n = c(20, 50), reps = 100, level = 0.9, keep = TRUE, loss = max, ...
  )
  study[c("results", "coefficients", "estimates")]
}

# Least squares with its classical intervals.
with_limits <- function(x, y, level = 0.95) {
  fit <- stats::lm.fit(cbind(1, x), y)
  error <- sqrt(diag(chol2inv(fit$qr$qr)) * sum(fit$residuals^2) / fit$df.residual)
  reach <- stats::qt((1 + level) / 2, fit$df.residual) * error
  estimate <- fit$coefficients
  list(estimate = estimate, lower = estimate - reach, upper = estimate + reach)
}

# Least squares, which counts its calls in `seen`, and is interrupted at call `seen$last`.
counting <- function(seen) {
  function(x, y) {
    seen$calls <- seen$calls + 1
    if (identical(seen$calls, seen$last)) invokeRestart("interrupted")
    qr.solve(x, y)
  }
}
