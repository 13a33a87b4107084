test_that("a study's hedge is risk_hedge() on its replicate, at any number of threads", {
  for (variance in c("model", "robust")) {
    estimators <- list(
      exact = est_hedge(protect = 1, variance = variance),
      sampled = est_hedge(sweeps = 50, variance = variance)
    )
    hedged <- function(fit, ...) unname(coef(risk_hedge(fit, ..., variance = variance))[-1])
    study <- small_study(estimators, design = small_design(intercept = TRUE), reps = 3)
    for_each_replicate(study, function(one) {
      expect_equal(one$estimates$exact, hedged(scad_fit(one$x, one$y, penalty_factor = c(V1 = 0))))
      expect_equal(one$estimates$sampled, hedged(scad_fit(one$x, one$y), sweeps = 50))
    })
    expect_identical(
      small_study(estimators, reps = 50, threads = 2)$results,
      small_study(estimators, reps = 50)$results
    )
  }
})

test_that("outside linear models too", {
  designs <- list(
    design_logistic(ar_covariance(5), baseline = 0.5),
    design_fixed(small_x(200) / 4, family = "poisson", intercept = TRUE)
  )
  for (design in designs) {
    for (variance in c("model", "robust")) {
      study <- small_study(est_hedge(variance = variance), design = design, n = 200, reps = 2)
      for_each_replicate(study, function(one) {
        fit <- scad_fit(one$x, one$y, family = design$family, lambda = 0.1)
        expected <- coef(risk_hedge(fit, variance = variance))[-1]
        expect_equal(one$estimates$hedge, unname(expected), tolerance = 1e-5)
      })
    }
  }
})

test_that("in Setup I the hedge gains at the sparse truth and never loses", {
  study <- paper_study("I", c(60, 960), c(0, 2, 4, 8, 30), reps = 2000, hedge = TRUE, seed = 1)
  hedge <- subset(as.data.frame(study), estimator == "hedge")
  start <- hedge[hedge$gamma == 0, ]
  expect_true(all(start$rel_me - 3 * start$rel_me_se < c(0.55, 0.45)))
  expect_true(all(hedge$rel_me - 3 * hedge$rel_me_se < 1.01))
  expect_gt(max(study$results$rel_me), 2)
})

test_that("the audit's search finds no point at which the hedge loses", {
  audit <- risk_audit(risk_hedge(scad_fit(Fertility ~ ., swiss)), reps = 500, seed = 1)
  expect_lt(audit$risk["worst", "risk"] - 3 * audit$risk["worst", "se"], 1.01)
  expect_lt(audit$risk["best", "risk"], 0.5)
  expect_output(print(audit), "audit of the hedge")
})

test_that("the sum is exact while that is quick", {
  expect_true(sums_quickly(rep(1, 20)))
  expect_false(sums_quickly(rep(1, 21)))
  expect_true(sums_quickly(rep(300, 3)))
  expect_false(sums_quickly(rep(50, 20)))
})
