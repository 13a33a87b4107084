test_that("a line through the origin cannot follow a parabola", {
  x <- rep(-1:1, 5)
  fit <- srm_fit(x, x^2, penalty = 0, intercept = FALSE)
  oracle <- srm_oracle(fit, population_discrete(-1:1, (-1:1)^2, rep(1 / 3, 3)))
  expect_equal(unname(coef(fit)), 0)
  expect_equal(oracle$models$best_risk, 2 / 3)
  expect_identical(oracle$risk_star, 0)
  expect_equal(oracle$models$gap, 2 / 3)
  expect_equal(oracle$split, c(noise = 0, approximation = 2 / 3, estimation = 0))
})

test_that("rational constants approach an infimum that none attains", {
  risk <- (sqrt(2) - floor(sqrt(2) * 10^(0:7)) / 10^(0:7))^2
  oracle <- srm_oracle(risk, risk, 0.01, model = rep("rational", 8), best_risk = 0, risk_star = 0)
  expect_true(all(risk > 0))
  expect_identical(oracle$models$best_risk, 0)
  expect_false(oracle$models$attained)
  expect_identical(oracle$selected, 8L)
  expect_true(oracle$penalty_ok && oracle$holds)
  expect_output(print(summary(oracle)), "attained")
})

test_that("three constants give the worked values, by numbers and from data", {
  constant <- c(0, 0.2, 0.8)
  penalty <- c(0.12, 0.08, 0.15)
  y <- rep(1:0, c(3, 7))
  predictions <- function(n) matrix(constant, n, 3, byrow = TRUE)
  fit <- srm_fit(y = y, models = predictions(10), penalty = penalty, scale = "risk")
  risk <- colSums(c(0.6, 0.4) * (0:1 - predictions(2))^2)
  oracles <- list(
    srm_oracle(risk, colMeans((y - predictions(10))^2), penalty, risk_star = 0.4 * 0.6),
    srm_oracle(fit, population_discrete(predictions(2), 0:1, c(0.6, 0.4))),
    srm_oracle(population = population_discrete(c(1, 1), 0:1, c(0.6, 0.4)), fit = fit)
  )
  for (oracle in oracles) {
    expect_identical(oracle$selected, 2L)
    expect_equal(oracle$models$delta, c(0.10, 0.06, 0.06))
    expect_equal(
      unlist(oracle[c("risk", "benchmark", "bound_sharp", "bound_simple", "risk_star")]),
      c(risk = 0.28, benchmark = 0.36, bound_sharp = 0.42, bound_simple = 0.44, risk_star = 0.24)
    )
    expect_true(oracle$event && oracle$penalty_ok && oracle$holds && oracle$vacuous)
  }
  expect_true(srm_oracle(risk, fit$models$emp_risk, penalty, delta = c(0.1, 0.06, 0.06))$event)
})

test_that("each failed condition is reported for its own model", {
  oracle <- srm_oracle(c(a = 1, b = 2, c = 3), c(1.5, 2.1, 3), c(c = 0, a = 1, b = 0.05),
    delta = c(0.2, 0.1, 0)
  )
  expect_identical(oracle$models$event, c(FALSE, TRUE, TRUE))
  expect_identical(oracle$models$penalty_ok, c(TRUE, FALSE, TRUE))
  expect_false(oracle$event || oracle$penalty_ok)
  expect_match(srm_text(oracle), "exceeds `delta` in 1 model \\(`a`\\)")
})

test_that("penalties that are too small let the bound fail", {
  data <- srm_data(25, c(1, numeric(19)))
  population <- population_gaussian(srm_sigma(20), c(1, numeric(19)))
  oracle <- srm_oracle(srm_fit(data$x, data$y, penalty = 0), population)
  expect_identical(oracle$selected, 20L)
  expect_false(oracle$penalty_ok)
  expect_false(oracle$holds)
  expect_match(srm_text(oracle), "^The theorem guarantees nothing")
  paid <- srm_fit(data$x, data$y, penalty = oracle$models$delta)
  expect_true(srm_oracle(paid, population)$holds)
})

test_that("for finite classes the bound never fails while the conditions hold", {
  verdicts <- with_seed(1, replicate(1000, {
    model <- c(1:3, sample.int(3, 4, TRUE))
    risk <- runif(7, 0.3, 1)
    arguments <- list(
      risk = risk, emp_risk = risk + runif(7, -0.2, 0.2), model = model,
      penalty = runif(3, 0, 0.8), scale = sample(c("risk", "log"), 1),
      delta = if (runif(1) < 0.5) runif(3, 0, 0.4),
      best_risk = if (runif(1) < 0.5) tapply(risk, model, min) * runif(3)
    )
    oracle <- do.call(srm_oracle, arguments)
    c(oracle$event && oracle$penalty_ok, oracle$holds && oracle$bound_sharp <= oracle$bound_simple)
  }))
  expect_gt(sum(verdicts[1, ]), 100)
  expect_true(all(verdicts[2, verdicts[1, ]]))
  expect_false(all(verdicts[2, ]))
})

test_that("for linear classes the least sufficient penalties keep the bound", {
  held <- with_seed(2, replicate(200, {
    case <- srm_discrete_case(sample.int(4, 1), points = sample(3:12, 1), n = sample(5:60, 1))
    radius <- sample(c(0.1, 1, Inf), 1)
    arguments <- list(
      x = case$x, y = case$y, intercept = runif(1) < 0.5, radius = radius,
      scale = if (is.finite(radius)) sample(c("risk", "log"), 1) else "log"
    )
    judge <- function(penalty) {
      fit <- suppressWarnings(do.call(srm_fit, c(arguments, list(penalty = penalty))))
      srm_oracle(fit, case$population)
    }
    oracle <- judge(judge(0)$models$delta)
    oracle$event && oracle$penalty_ok && oracle$holds
  }))
  expect_true(all(held))
})

test_that("fits, best risks and deviations over a ball match brute force", {
  with_seed(3, for (p in 1:3) {
    for (radius in c(0.2, 3)) {
      case <- srm_discrete_case(p)
      expect_brute_force(case$x, case$y, case$population, radius)
      expect_brute_force(case$x, case$y, case$population, radius, "log")
      if (p < 3) expect_brute_force(case$x, case$y, case$population, radius, intercept = TRUE)
    }
  })
})

test_that("the hard case of the trust region is exact", {
  # Both laws are symmetric in x1, so the linear term has no part along it.
  x <- unname(as.matrix(expand.grid(c(-2, -1, 1, 2), c(-1, 1), c(0, 1))))
  y <- x[, 2] / 2 + x[, 3]
  population <- population_discrete(x, y, rep(1 / 16, 16))
  rows <- c(1:16, rep(which(abs(x[, 1]) == 2), 3), which(x[, 2] == 1 & x[, 3] == 1))
  with_seed(4, for (p in 1:3) {
    population$x <- x[, 1:p, drop = FALSE]
    for (tilt in c(0, 1e-15, 1e-9)) {
      expect_brute_force(x[rows, 1:p, drop = FALSE], y[rows] + tilt * x[rows, 1], population, 2)
    }
  })
  population$x <- x[, 1, drop = FALSE]
  fit <- srm_fit(x[rows, 1], y[rows], penalty = 0, radius = 2, intercept = FALSE)
  expect_equal(
    srm_oracle(fit, population)$models$delta,
    4 * (mean(x[rows, 1]^2) - mean(x[, 1]^2)) + mean(y[rows]^2) - mean(y^2)
  )
})

test_that("singular moments match brute force", {
  with_seed(5, for (widen in list(function(x) cbind(x, x %*% c(1, -2)), function(x) cbind(0, x))) {
    case <- srm_discrete_case(2)
    population <- case$population
    population$x <- widen(population$x)
    for (radius in c(0.1, 2)) {
      expect_brute_force(widen(case$x), case$y, population, radius)
      expect_brute_force(widen(case$x), case$y, population, radius, "log")
    }
    expect_brute_force(widen(case$x)[1:2, ], case$y[1:2], population, 0.3)
    wide <- srm_oracle(srm_fit(widen(case$x), case$y, penalty = 0), population)$models
    narrow <- srm_oracle(srm_fit(case$x, case$y, penalty = 0), case$population)$models
    expect_equal(
      wide[3, c("best_risk", "delta")], narrow[2, c("best_risk", "delta")], ignore_attr = TRUE
    )
  })
})

test_that("log deviations of unbounded classes match a search over directions", {
  with_seed(6, for (p in 1:3) {
    case <- srm_discrete_case(p)
    population <- case$population
    gap <- function(v) {
      log(risk_of_rows(cbind(case$x, case$y), 0, v)) -
        log(risk_of_rows(cbind(population$x, population$y), 0, v, population$prob))
    }
    searched <- -min(search_ball(gap, p + 1, 1), search_ball(function(v) -gap(v), p + 1, 1))
    models <- srm_oracle(srm_fit(case$x, case$y, penalty = 0, intercept = FALSE), population)$models
    expect_equal(models$delta[p], searched, tolerance = 1e-6)
    expect_equal(
      models$best_risk[p],
      sum(population$prob * lm.wfit(population$x, population$y, population$prob)$residuals^2)
    )
  })
})

test_that("on the log scale a vast ball is the unbounded class", {
  data <- srm_data(100)
  delta <- function(radius) {
    fit <- srm_fit(data$x, data$y, penalty = 0, radius = radius, scale = "log")
    srm_oracle(fit, population_gaussian(srm_sigma(), srm_theta))$models$delta
  }
  for (radius in 10^c(6, 13, 30, 70)) expect_equal(delta(radius), delta(Inf))
})

test_that("every subset, and large nested models, agree with eigen()", {
  by_eigen <- function(columns, data, theta) {
    sigma <- srm_sigma(length(theta))
    cross <- sigma %*% theta
    truth <- rbind(c(1, 0 * theta, 0), cbind(0, sigma, cross), c(0, cross, sum(theta * cross) + 1))
    kept <- c(1, columns + 1, length(theta) + 2)
    sample <- crossprod(cbind(1, data$x, data$y)[, kept]) / length(data$y)
    ratios <- Re(eigen(solve(truth[kept, kept], sample), only.values = TRUE)$values)
    c(1 / rev(diag(solve(truth[kept, kept])))[1], max(abs(log(ratios))))
  }
  check <- function(theta, models, sets) {
    data <- srm_data(300, theta)
    fit <- srm_fit(data$x, data$y, models = models, penalty = "bic")
    oracle <- srm_oracle(fit, population_gaussian(srm_sigma(length(theta)), theta))
    expected <- vapply(sets, by_eigen, c(0, 0), data, theta)
    expect_equal(oracle$models$best_risk, expected[1, ])
    expect_equal(oracle$models$delta, expected[2, ])
    expect_identical(oracle$models$model[oracle$selected], fit$models$model[fit$selected])
  }
  check(srm_theta, "subsets", lapply(0:255, function(mask) which(intToBits(mask) > 0)))
  check(sin(1:70), "nested", lapply(1:70, seq_len))
})

test_that("deviations are infinite where they should be", {
  data <- srm_data(6)
  population <- population_gaussian(srm_sigma(), srm_theta)
  fit <- srm_fit(data$x, data$y, penalty = 1, intercept = FALSE)
  expect_identical(is.finite(srm_oracle(fit, population)$models$delta), 1:8 < 6)
  trap <- srm_oracle(srm_fit(data$x, data$y, penalty = 1, scale = "risk"), population)
  expect_identical(trap$models$delta, rep(Inf, 8))
  expect_true(trap$vacuous && !trap$penalty_ok)
  noiseless <- srm_oracle(fit, population_gaussian(srm_sigma(), c(1, numeric(7)), sigma = 0))
  expect_identical(noiseless$models$delta, rep(Inf, 8))
})

test_that("an exact fit has zero risk and keeps the bound", {
  x <- srm_data(200)$x
  fit <- srm_fit(x, x %*% srm_theta + 5, penalty = "gaussian")
  oracle <- srm_oracle(fit, population_gaussian(srm_sigma(), srm_theta, 0, intercept = 5))
  expect_identical(fit$selected, 5L)
  expect_identical(oracle$risk, 0)
  expect_true(oracle$penalty_ok && oracle$holds)
})

test_that("the paper's design gives a useful log bound and a vacuous ball bound", {
  population <- population_gaussian(srm_sigma(), srm_theta)
  data <- srm_data(960)
  fit <- srm_fit(data$x, data$y, penalty = "gaussian", intercept = FALSE)
  oracle <- srm_oracle(fit, population)
  expect_lt(oracle$bound_sharp, 2 * min(oracle$models$best_risk))
  expect_false(oracle$vacuous)
  error <- coef(fit) - srm_theta
  expect_equal(oracle$risk, 1 + drop(error %*% srm_sigma() %*% error))
  expect_equal(sum(oracle$split), oracle$risk)
  data <- srm_data(240)
  ball <- srm_fit(data$x, data$y, penalty = 20, radius = 5, intercept = FALSE)
  expect_output(print(srm_oracle(ball, population)), "vacuous")
})

test_that("diagnostics do not depend on the number of threads", {
  data <- srm_data(300, sin(1:13))
  fit <- srm_fit(data$x, data$y, models = "subsets", penalty = "bic")
  population <- population_gaussian(srm_sigma(13), sin(1:13))
  expect_identical(
    srm_oracle(fit, population, threads = 1), srm_oracle(fit, population, threads = 2)
  )
})

test_that("models follow their values, levels or first appearance", {
  labels <- function(model) srm_oracle(1:3, 1:3, 0, model)$models$model
  expect_identical(labels(c(2, 1, 2)), c(1, 2))
  expect_identical(labels(c("b", "a", "b")), c("b", "a"))
  expect_identical(labels(factor(c("b", "a", "b"), c("a", "z", "b"))), c("a", "b"))
})

test_that("bad numbers are refused by name", {
  refused <- function(code, pattern) expect_error(code, pattern, class = "scadrisk_argument_error")
  refused(srm_oracle(1:2, 1:3, 0), "`emp_risk` has 3")
  refused(srm_oracle(c(1, NA), 1:2, 0), "`risk`.*element 2")
  refused(srm_oracle(1:2, 1:2, -1), "`penalty`")
  refused(srm_oracle(1:2, 1:2, 1:3), "one for each model")
  refused(srm_oracle(1:2, 1:2, 0, model = c(1, NA)), "`model`")
  refused(srm_oracle(1:2, 1:2, 0, best_risk = c(1, 3)), "`best_risk` of model 2")
  refused(srm_oracle(1:2, 1:2, 0, risk_star = 1.5), "`risk_star`")
  refused(srm_oracle(1:2, 1:2, 0, deltas = 1), "`deltas`")
  refused(srm_oracle(1:2), "`emp_risk`")
  refused(srm_oracle(srm_fit(mpg ~ wt, mtcars, penalty = 0), mtcars), "`population`")
})

test_that("risks are matched by name, and `fit` must be a selection", {
  risk <- c(a = 1, b = 2)
  expect_equal(srm_oracle(risk, c(b = 2.1, a = 1), 0.2), srm_oracle(risk, c(a = 1, b = 2.1), 0.2))
  expect_error(srm_oracle(fit = 1), "srm_fit", class = "scadrisk_argument_error")
})

test_that("a ball that holds an exact fit has the log deviation of the whole class", {
  with_seed(1, for (case in 1:60) {
    x <- matrix(rnorm(36), 12)
    rows <- sample(12, 40, TRUE)
    fit <- srm_fit(x[rows, ], 2 * x[rows, 1],
      models = list(1:3), penalty = 0, intercept = FALSE, radius = 3, scale = "log"
    )
    ratios <- Re(eigen(solve(crossprod(x) / 12, crossprod(x[rows, ]) / 40))$values)
    deviation <- srm_oracle(fit, population_discrete(x, 2 * x[, 1]))$models$deviation
    expect_equal(deviation, max(abs(log(ratios))), tolerance = 1e-7)
  })
})
