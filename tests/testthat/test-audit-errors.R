own_plan <- function(fit, hedge = NULL) {
  plan_without(fit, hedge, integer(), NULL, NULL, "rel_me", "own")
}

# A column for each replicate.
drawn_responses <- function(design, truth = numeric(design$p), reps = 1) {
  batch <- draw_batch(design, 1L, nrow(design$x), 1L, reps)
  vapply(seq_len(reps), function(index) {
    draw_rows(design, batch, cbind(truth), index)$y
  }, numeric(nrow(design$x)))
}

printed <- function(audit) paste(capture.output(print(audit)), collapse = " ")

test_that("a linear fit's errors are its corrected residuals, with a sign for each unit", {
  set.seed(1)
  cars <- transform(mtcars, w = rexp(32), pair = rep(1:16, 2))
  full <- lm(mpg ~ wt + hp + qsec, cars, weights = w)
  fit <- scad_fit(mpg ~ wt + hp + qsec, cars, weights = w)
  errors <- drawn_responses(own_plan(fit)$design, reps = 200)
  signs <- errors / unname(resid(full) / sqrt(1 - hatvalues(full)))
  expect_equal(abs(signs), matrix(1, 32, 200))
  expect_within_error(mean(signs[1:16, ] * signs[17:32, ]), 0, 1 / sqrt(3200))
  errors <- drawn_responses(own_plan(update(fit, cluster = pair))$design, reps = 20)
  spare <- eigen(diag(2) - tcrossprod(qr.Q(full$qr)[c(3, 19), ]))
  corrected <- spare$vectors %*%
    (crossprod(spare$vectors, weighted.residuals(full)[c(3, 19)]) / sqrt(spare$values))
  signs <- errors[c(3, 19), ] * sqrt(cars$w[c(3, 19)]) / drop(corrected)
  expect_equal(signs[1, ] * signs[2, ], rep(1, 20))
  expect_setequal(round(signs, 6), c(-1, 1))
})

test_that("counts keep their mean, and have the data's dispersion and cluster effect", {
  set.seed(2)
  x <- matrix(rnorm(1200 * 3), 1200)
  cluster <- rep(1:300, 4)
  scores <- sqrt(0.4) * rnorm(300)[cluster] + sqrt(0.6) * rnorm(1200)
  fit <- scad_fit(x, 3 * qpois(pnorm(scores), 2), family = "poisson", cluster = cluster, lambda = 9)
  design <- own_plan(fit)$design
  quasi <- summary(glm(fit$data$y ~ x, quasipoisson))
  expect_equal(design$dispersion, quasi$dispersion, tolerance = 1e-4)
  expect_within_error(design$correlation, 0.4, 0.035)
  y <- drawn_responses(design, reps = 50)
  expect_within_error(mean(y), mean(fit$data$y), sd(colMeans(y)) / sqrt(50))
  expect_equal(var(c(y)) / mean(y), design$dispersion, tolerance = 0.04)
  fit <- scad_fit(x, +(scores > 1), family = "binomial", cluster = cluster, lambda = 9)
  design <- own_plan(fit)$design
  expect_within_error(design$correlation, 0.4, 0.06)
  y <- drawn_responses(design, reps = 50)
  expect_within_error(mean(y), mean(fit$data$y), sd(colMeans(y)) / sqrt(50))
})

test_that("the audit's hedge is the one that users get", {
  set.seed(3)
  x <- matrix(rnorm(60 * 4), 60)
  responses <- hedge_responses(x[, 1] / 2)
  weights <- rexp(60)
  for (k in which(names(responses) %in% families_with("can_simulate"))) {
    for (cluster in list(NULL, sample(20, 60, TRUE))) {
      refit <- function(y) {
        scad_fit(
          x, y,
          family = names(responses)[k], weights = weights, cluster = cluster, lambda = 0.05
        )
      }
      fit <- refit(responses[[k]])
      for (plan in list(own_plan(fit), own_plan(fit, risk_hedge(fit)))) {
        hedge <- plan$estimators[["hedge"]] %or% plan$estimators$own
        one <- replay(risk_study(plan$design, hedge, rep(0.1, 4), reps = 1, seed = 1))
        y <- one$y
        if (length(y) > 60) y <- rowsum(cbind(y, 1 - y), rep(1:60, each = 4))
        expected <- unname(coef(risk_hedge(refit(y)))[-1])
        expect_equal(one$estimates$hedge / plan$scale, expected, tolerance = 1e-4)
      }
    }
  }
})

test_that("the audit finds the loss of a hedge that trusts even errors, and not of the default", {
  set.seed(4)
  x <- outer(ceiling(1:120 / 8), 1:6, "==") + 0
  fit <- scad_fit(x, (1 - 0.7 * rowSums(x)) * rnorm(120))
  worst <- function(...) risk_audit(risk_hedge(fit, ...), reps = 200, seed = 1)$risk["worst", ]
  expect_gt(worst(variance = "model")$risk, 3)
  with(worst(), expect_lt(risk - 3 * se, 1.02))
})

test_that("counts are audited as repeated rows, and weights have no scale", {
  set.seed(5)
  x <- matrix(rnorm(30 * 3), 30)
  responses <- hedge_responses(x[, 1] / 4)
  counts <- rpois(30, 2)
  weights <- runif(30, 0.5, 2)
  for (k in which(names(responses) %in% families_with("can_simulate"))) {
    audit <- function(rows, weights, ...) {
      fit <- scad_fit(
        x[rows, ], rows_of(responses[[k]], rows), ...,
        family = names(responses)[k], weights = weights[rows], lambda = 0.05
      )
      found <- suppressWarnings(risk_audit(fit, reps = 20, seed = 1), "scadrisk_failed_warning")
      found[c("risk", "coefficients", "sigma", "dispersion", "correlation")]
    }
    expect_equal(
      audit(1:30, weights / 77, counts = counts), audit(rep(1:30, counts), weights),
      tolerance = 1e-4
    )
  }
})

test_that("the printout says which errors were simulated", {
  audit <- function(fit, ...) printed(risk_audit(fit, reps = 20, seed = 1, ...))
  fit <- scad_fit(mpg ~ wt + hp + qsec, mtcars, lambda = 1)
  expect_match(audit(fit), "wild bootstrap.*each row")
  expect_match(audit(update(fit, cluster = cyl)), "wild bootstrap.*each cluster")
  expect_match(audit(update(fit, cluster = cyl), errors = "model"), "normal.*rows are clustered")
  counts <- scad_fit(breaks ~ ., warpbreaks, family = "poisson", lambda = 1)
  expect_match(audit(counts), "dispersion of 4.3")
  expect_match(audit(update(counts, cluster = rep(1:18, 3))), "latent correlation")
  expect_match(printed(readRDS(test_path("saved", "format-2.rds"))$audit), "normal and even")
  expect_cause(risk_audit(fit, errors = "wild"), "`errors`")
})

test_that("overdispersed trials are refitted as rows, by the fit's own rule", {
  set.seed(6)
  x <- matrix(rnorm(50 * 8), 50)
  trials <- rpois(50, 15) + 2
  refit <- function(successes, tune) {
    scad_fit(x, cbind(successes, trials - successes), family = "binomial", tune = tune)
  }
  for (tune in c("aic", "bic")) {
    plan <- own_plan(refit(rbinom(50, trials, plogis(x[, 1] + rnorm(50))), tune))
    expect_gt(plan$design$correlation, 0.1)
    truth <- plan$estimate * plan$scale
    one <- replay(risk_study(plan$design, plan$estimators["own"], truth, reps = 1, seed = 1))
    again <- refit(c(rowsum(one$y, rep(1:50, trials))), tune)
    expect_equal(one$estimates$own / plan$scale, unname(coef(again)[-1]), tolerance = 1e-4)
  }
})
