test_that("the sandwich is lm's covariance without a penalty", {
  expect_equal(
    model_vcov(scad_fit(Employed ~ ., longley, lambda = 0)), vcov(lm(Employed ~ ., longley)),
    tolerance = 1e-7
  )
  formula <- mpg ~ wt + I(2 * wt) + hp
  expect_equal(
    model_vcov(scad_fit(formula, mtcars, weights = carb, lambda = 0)),
    vcov(lm(formula, mtcars, weights = carb))
  )
})

test_that("it follows Fan and Li's formula under any penalty settings", {
  set.seed(1)
  for (i in 1:30) {
    case <- random_penalised_case(5L)
    fit <- fit_penalised_case(case)
    problem <- do.call(penalised_problem, case)
    on <- coef(fit) != 0
    x <- cbind(1, case$x)[, on, drop = FALSE]
    w <- if (is.null(case$weights)) rep(1, nrow(x)) else case$weights / mean(case$weights)
    size <- abs(coef(fit)[-1L]) * problem$scale
    slope <- pmin(problem$level, pmax(case$a * problem$level - size, 0) / (case$a - problem$scad))
    ridge <- diag(problem$hessian - do.call(penalised_problem, replace(case, "alpha", 1))$hessian)
    shift <- c(0, (slope / size + ridge) * problem$scale^2)[on]
    meat <- crossprod(x, w * x)
    bread <- solve(meat + nrow(x) * diag(shift, sum(on)))
    expected <- sum(w * residuals(fit)^2) / (nrow(x) - sum(on)) * bread %*% meat %*% bread
    expect_equal(unname(model_vcov(fit, complete = FALSE)), expected, tolerance = 1e-7)
    expect_true(all(model_vcov(fit)[!on, ] == 0))
    half <- qt(0.975, nrow(x) - sum(on)) * sqrt(diag(model_vcov(fit)))
    expect_equal(model_confint(fit, method = "sandwich")[, 2L], coef(fit) + half)
  }
})

test_that("a penalised logistic fit uses its own curvature", {
  fit <- scad_fit(am ~ wt + hp, mtcars, family = "binomial", penalty = "lasso", lambda = 0.03)
  x <- model.matrix(~ wt + hp, mtcars)
  meat <- crossprod(x, fitted(fit) * (1 - fitted(fit)) * x)
  bread <- solve(meat + 32 * diag(c(0, 0.03 * fit$scale / abs(coef(fit)[-1L]))))
  expect_equal(model_vcov(fit), bread %*% meat %*% bread)
})

test_that("standard errors follow the units and ignore the means of the columns", {
  x <- as.matrix(swiss[-1L])
  units <- c(1e-100, 1, 1e100, 1, 1e-8)
  moved <- sweep(x, 2L, units, "*")
  moved[, 4L] <- moved[, 4L] + 1e9
  errors <- function(x) coef(summary(scad_fit(x, swiss$Fertility), method = "sandwich"))[-1L, -1L]
  expect_equal(errors(moved) * units, errors(x), tolerance = 1e-6)
})

test_that("they match the oracle's, and Fan and Li's Table 2 to 10%", {
  set.seed(2)
  root <- chol(0.5^abs(outer(1:8, 1:8, "-")))
  errors <- replicate(300, {
    x <- matrix(rnorm(480), 60) %*% root
    y <- drop(x %*% c(3, 1.5, 0, 0, 2, 0, 0, 0)) + rnorm(60)
    fit <- scad_fit(x, y, intercept = FALSE, standardize = FALSE, solver = "lqa")
    sqrt(c(diag(model_vcov(fit))[c(1L, 2L, 5L)], diag(vcov(lm(y ~ 0 + x[, c(1L, 2L, 5L)])))))
  })
  medians <- apply(errors, 1L, median)
  expect_lt(max(abs(medians[1:3] / medians[4:6] - 1)), 0.03)
  expect_lt(max(abs(medians[1:3] / c(0.161, 0.161, 0.143) - 1)), 0.1)
})

test_that("local convexity follows the eigenvalues of the selected columns", {
  set.seed(3)
  seen <- replicate(60, {
    case <- random_penalised_case(6L)
    fit <- fit_penalised_case(case, solver = "local")
    problem <- do.call(penalised_problem, case)
    on <- coef(fit)[-1L] != 0
    hessian <- problem$hessian - diag((problem$level > 0) / (case$a - problem$scad))
    convex <- !any(on) || min(eigen(hessian[on, on], symmetric = TRUE)$values) > 0
    expect_equal(local_convexity(fit), if (convex) "convex" else "minimum")
    convex
  })
  expect_setequal(seen, c(TRUE, FALSE))
  fit <- scad_fit(Employed ~ GNP + Year, longley, lambda = 0.5, solver = "local")
  expect_output(print(summary(fit)), "local minimum")
  fit$coefficients[-1L] <- 1 / fit$scale
  expect_equal(local_convexity(fit), "saddle")
})

test_that("in a separated fit only the finite coefficients have errors", {
  data <- with_seed(2, data.frame(u = rnorm(400), g = gl(4, 100), y = rpois(400, 1)))
  for (family in c("binomial", "poisson")) {
    for (level in c(1L, 3L)) {
      rows <- transform(data, y = (if (family == "binomial") y > 0 else y) * (g != level))
      fit <- suppressWarnings(scad_fit(y ~ u + g + I(2 * u + (g == 2)), rows, family = family,
                                       lambda = 0))
      limit <- sqrt(diag(vcov(glm(y ~ u + g, family, droplevels(rows[rows$g != level, ])))))
      finite <- if (level == 1L) "u" else names(limit)
      errors <- coef(summary(fit, variance = "model"))[, "Std. Error"]
      expect_equal(errors[!is.na(errors)], limit[finite], tolerance = 1e-4)
      expect_equal(sqrt(diag(model_vcov(fit))), errors)
      expect_identical(is.na(model_confint(fit, method = "sandwich")[, 1L]), is.na(errors))
      expect_cause(model_confint(fit), "some rows are separated", "data")
    }
  }
})

test_that("a variance beyond double precision is refused, and its root is still given", {
  errors <- coef(summary(scad_fit(mpg ~ wt + hp, mtcars)))[, 2L]
  for (unit in c(1e-200, 1e200)) {
    fit <- scad_fit(mpg ~ wt + hp, transform(mtcars, wt = wt * unit))
    expect_cause(model_vcov(fit), "`wt`", "limit")
    expect_equal(coef(summary(fit))[, 2L] * c(1, unit, 1), errors)
  }
})

test_that("with groups, a fit is called a saddle exactly where its objective curves down", {
  set.seed(3)
  group <- c(1, 1, 1, 2, 2, 3)
  verdicts <- replicate(40, {
    x <- (matrix(rnorm(180), 30) %*% chol(0.9^abs(outer(1:6, 1:6, "-"))))[, c(1, 3, 5, 2, 4, 6)]
    fit <- scad_fit(x, rnorm(30), group = group, lambda = 0.2, solver = "local")
    fit$coefficients[-1L] <- rnorm(6, sd = runif(1, 0.05, 0.6))
    centred <- scale(x, scale = FALSE)
    objective <- function(slopes) {
      norms <- vapply(1:3, function(g) sqrt(mean((centred %*% (slopes * (group == g)))^2)), 0)
      mean((centred %*% slopes)^2) / 2 + sum(scad_penalty(norms, 0.2 * sqrt(c(3, 2, 1))))
    }
    hessian <- optimHess(fit$coefficients[-1L], objective, control = list(ndeps = rep(1e-5, 6)))
    c(local_convexity(fit) == "saddle", min(eigen(hessian)$values) < 0)
  })
  expect_equal(verdicts[1L, ], verdicts[2L, ])
  expect_setequal(verdicts[2L, ], c(TRUE, FALSE))
})

test_that("bounds and recoded interactions keep the robust degrees of freedom", {
  limits <- function(...) confint(scad_fit(..., lambda = 0), method = "sandwich")
  expect_equal(
    limits(mpg ~ wt + hp, mtcars, lower = c(-Inf, -0.01))[1:2, ],
    limits(mpg ~ wt + offset(-0.01 * hp), mtcars),
    tolerance = 1e-6
  )
  formula <- mpg ~ factor(am) * wt
  expect_equal(
    limits(formula, mtcars)[4L, ], limits(model.matrix(formula, mtcars)[, -1L], mtcars$mpg)[4L, ],
    tolerance = 1e-6
  )
})
