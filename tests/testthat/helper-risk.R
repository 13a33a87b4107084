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
