# The simulations behind vignette("hedge"). Takes about twenty minutes of CPU.
# Rscript tools/hedge-risk.R [errors | cost | setups | search | wide | variance | real]
library(scadrisk)

ar <- function(p, rho = 0.5) rho^abs(outer(1:p, 1:p, "-"))
paper_theta <- c(3, 1.5, 0, 0, 2, 0, 0, 0)
with_error <- function(value, error) sprintf("%.3f (%.3f)", value, error)

worst_of <- function(study) {
  worst <- worst_case(study, "rel_me")
  with_error(worst$rel_me, worst$rel_me_se)
}

source("tools/hedge-errors.R")

errors <- function() do.call(rbind, lapply(seq_along(error_cases), error_case))

# What the robust covariance costs where the errors are even: the paper's design, with its zeros.
cost <- function() {
  estimators <- list(model = est_hedge(), robust = est_hedge(variance = "robust"))
  study <- risk_study(
    design_gaussian(ar(8)), estimators, paper_theta,
    n = c(30, 60, 240, 960), reps = 20000, seed = 1
  )
  study$results[c("estimator", "n", "rel_me", "rel_me_se")]
}

setups <- function() {
  design <- design_gaussian(ar(8))
  n <- c(60, 240, 960, 1e4, 1e6)
  start <- risk_study(design, est_hedge(), paper_theta, n = n, reps = 4e5, seed = 1)$results
  small <- list(I = c(1, 1, 1, 1, 1), II = c(1, 1, 0, 0, 0), III = c(1, 1, 0.1, 0.1, 0.1))
  worst <- vapply(small, function(direction) {
    worst_of(risk_study(
      design, est_hedge(), paper_theta, replace(numeric(8), paper_theta == 0, direction),
      gamma = c(0:8, 10, 13, 16, 20, 30, 40, 60, 80), n = n, reps = 10000, seed = 2
    ))
  }, character(length(n)))
  data.frame(n, at_zero = sprintf("%.4f (%.4f)", start$rel_me, start$rel_me_se), worst)
}

audited <- function(n, p, ...) {
  x <- matrix(rnorm(n * p), n) %*% chol(ar(p))
  y <- drop(x %*% rep_len(paper_theta, p)) + rnorm(n)
  hedge <- risk_hedge(scad_fit(x, y, lambda = 0.1), variance = "model")
  worst <- lapply(list(NULL, paste0("V", which(rep_len(paper_theta, p) == 0))), function(vary) {
    risk_audit(hedge, vary, seed = 1, errors = "model", ...)$risk["worst", ]
  })
  worst <- do.call(rbind, worst)
  data.frame(n, p, vary = c("all", "zeros"), worst = with_error(worst$risk, worst$se))
}

search <- function() {
  set.seed(1)
  narrow <- lapply(c(60, 960, 1e5), audited, 8, reps = 4000)
  do.call(rbind, c(narrow, list(audited(240, 60, reps = 150))))
}

# Equal signals make the weights jump from one mode to another as they grow, which is hardest for
# the sampler. A cheap pass finds the jump, and the default sampler is measured around it.
wide <- function() {
  cases <- expand.grid(signals = c(20, 45, 55), rho = c(0, 0.7))
  cbind(cases, worst = mapply(cases$signals, cases$rho, FUN = function(signals, rho) {
    direction <- sqrt(diag(solve(ar(60, rho)))) * 1:60 %in% round(seq(1, 60, length.out = signals))
    run <- function(estimator, gamma, reps) {
      design <- design_gaussian(ar(60, rho))
      risk_study(design, estimator, numeric(60), direction, gamma, 1000, reps, seed = reps)
    }
    rough <- run(est_hedge(sweeps = 10), 2 * 1.03^(0:110), 40)$results
    jump <- rough$gamma[which.min(diff(rough$rel_me))]
    worst_of(run(est_hedge(), jump * c(0.7, 0.9, 0.95, 1), 400))
  }))
}

# What estimating the variance costs. The hedge's unbiased estimate of its own risk has so little
# noise that a search over its mean finds an excess that simulated losses would hide.
variance <- function() {
  covariance <- solve(ar(8))
  mean_risk <- function(t, df, reps) {
    slopes <- t * sqrt(diag(covariance)) + crossprod(chol(covariance), matrix(rnorm(8 * reps), 8))
    risks <- 1 + apply(slopes, 2L, function(b) {
      .Call(asNamespace("scadrisk")$ffi_hedge, list(
        slopes = b, covariance = covariance, dispersion = rchisq(1, df) / df, df = df,
        settings = list(term = 1:8, prior = c(3, 0.5), sweeps = 0L)
      ))$excess_risk / 8
    })
    c(risk = mean(risks), se = sd(risks) / sqrt(reps))
  }
  set.seed(1)
  t(vapply(c(2, 5, 11, 51, 951), function(df) {
    best <- function(points) points[, which.max(apply(points, 2L, mean_risk, df, 400)["risk", ])]
    point <- best(replicate(100, rnorm(8, sd = runif(1, 1, 10))))
    for (step in 1:10) point <- best(cbind(point, replicate(15, point * exp(rnorm(8, sd = 0.3)))))
    c(df = df, mean_risk(point, df, 20000))
  }, numeric(3)))
}

# Held-out squared error over lm()'s, in 20 repeats of 10-fold cross-validation.
real <- function() {
  diabetes <- get(utils::data("diabetes", package = "lars", envir = environment()))
  prostate <- get(utils::data("Prostate", package = "ncvreg", envir = environment()))
  sets <- list(
    Boston = list(medv ~ ., MASS::Boston), Hitters = list(Salary ~ ., na.omit(ISLR::Hitters)),
    College = list(Grad.Rate ~ ., ISLR::College),
    prostate = list(y ~ ., data.frame(prostate$X, y = prostate$y)),
    diabetes = list(y ~ ., data.frame(unclass(diabetes$x), y = diabetes$y))
  )
  set.seed(1)
  t(vapply(sets, function(set) {
    data <- set[[2]]
    errors <- rowMeans(replicate(20L, held_out_errors(set[[1]], data)), dims = 2L)
    gap <- errors[, "hedge"] - errors[, "lm"]
    c(colMeans(errors)[-1], hedge_se = sd(gap) / sqrt(nrow(data))) / mean(errors[, "lm"])
  }, numeric(3)))
}

held_out_errors <- function(formula, data) {
  fold <- sample(rep_len(1:10, nrow(data)))
  predicted <- matrix(0, nrow(data), 3L, dimnames = list(NULL, c("lm", "scad", "hedge")))
  for (k in 1:10) {
    fit <- scad_fit(formula, data[fold != k, ])
    models <- list(lm(formula, data[fold != k, ]), fit, risk_hedge(fit))
    predicted[fold == k, ] <- sapply(models, predict, data[fold == k, ])
  }
  (predicted - data[[all.vars(formula)[1L]]])^2
}

parts <- list(
  errors = errors, cost = cost, setups = setups, search = search, wide = wide, variance = variance,
  real = real
)
for (name in if (length(commandArgs(TRUE))) commandArgs(TRUE) else names(parts)) {
  cat("\n", name, "\n", sep = "")
  print(parts[[name]](), digits = 5L)
}
