rules <- list(
  hard = function(z, cut) z * (abs(z) > cut),
  soft = function(z, cut) sign(z) * pmax(abs(z) - cut, 0),
  scad = function(z, cut) scad_threshold(z, cut, a = 3)
)

test_that("Hodges' estimator has its known worst risk", {
  for (case in list(c(100, 0.29660, 5.582034), c(1e4, 0.088346, 68.89130))) {
    peak <- stats::optimize(
      threshold_risk, c(0, 1.5) * case[1]^-0.25, case[1], maximum = TRUE, tol = 1e-9
    )
    expect_equal(peak$maximum, case[2], tolerance = 2e-5)
    expect_equal(peak$objective, case[3], tolerance = 2e-7)
  }
})

test_that("the closed forms agree with quadrature", {
  u <- stats::qnorm(stats::ppoints(2e5))
  cases <- with_seed(
    1, cbind(stats::rnorm(6, sd = 0.5), stats::rexp(6, 3), stats::runif(6, 0.5, 2))
  )
  q <- c(-Inf, -4, -1.1, 0, 0.3, 2, Inf)
  for (rule in names(rules)) {
    for (i in 1:6) {
      theta <- cases[i, 1]
      estimate <- rules[[rule]](theta + cases[i, 3] * u / 5, cases[i, 2])
      s <- 5 * (estimate - theta)
      given <- c(list(theta, 25, rule, cases[i, 2], sigma = cases[i, 3]), a = if (rule == "scad") 3)
      exact <- function(f, ...) do.call(f, c(list(...), given))
      expect_equal(exact(threshold_risk), mean(s^2), tolerance = 2e-4)
      points <- c(q, -5 * theta, -5 * theta - 1e-9)
      expect_lt(max(abs(exact(threshold_cdf, points) - stats::ecdf(s)(points))), 1e-5)
      expect_lt(
        abs(threshold_zero(theta, 25, cases[i, 2], cases[i, 3]) - mean(estimate == 0)), 1e-5
      )
    }
  }
})

test_that("the limits are right", {
  expect_equal(threshold_risk(c(-1, 0, 2), 50, "scad", threshold = 0, sigma = 3), rep(9, 3))
  expect_equal(threshold_risk(1e200, 1e12, "scad"), 1)
  expect_equal(threshold_risk(1e3, 100, "soft", 0.2), 5)
  expect_equal(threshold_zero(-2, 100, 0.1) / stats::pnorm(-19), 1)
  expect_cause(threshold_risk(1:3, c(10, 20)), "differ in length")
  expect_cause(threshold_risk(1, 10, "firm"), "`rule`")
})

test_that("simulated thresholding, and the fitted lasso and SCAD, match the exact formulas", {
  x <- 8 * qr.Q(qr(with_seed(1, matrix(stats::rnorm(128), 64))))
  plain <- function(...) est_scad(..., lambda = 0.3, intercept = FALSE, standardize = FALSE)
  estimators <- c(
    lapply(names(rules), est_threshold, threshold = 0.3, units = "absolute"),
    list(plain(penalty = "lasso"), plain())
  )
  study <- risk_study(
    design_fixed(x, sigma = 1.5), estimators, c(0, 0.5), c(1, -0.1),
    gamma = c(0, 2, 4), reps = 20000, seed = 1
  )
  terms <- study$coefficients
  rule <- rep(c(names(rules), "soft", "scad"), each = 6)
  expect_within_error(
    terms$mse, mapply(threshold_risk, terms$truth, 64, rule, 0.3, sigma = 1.5), terms$mse_se
  )
  expect_within_error(terms$zero, threshold_zero(terms$truth, 64, 0.3, 1.5), terms$zero_se)
})
