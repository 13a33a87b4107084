test_that("the grid has every rate", {
  unit <- sigma(lm(mpg ~ ., mtcars)) / sqrt(32)
  grid <- function(rate) scad_fit(mpg ~ ., mtcars, lambda = lambda_grid(1:2, rate))$path$lambda
  expect_equal(grid("log"), 2:1 * unit * log(32) / log(60))
  expect_equal(grid(0), 2:1 * unit)
  expect_equal(grid(1 / 4), 2:1 * unit * (32 / 60)^(1 / 4))
  expect_equal(grid(sqrt), 2:1 * unit * sqrt(32))
  expect_refusal(grid(function(n) -1), "rate")
  expect_refusal(lambda_grid(rate = "sqrt"), "`rate`")
  expect_refusal(lambda_grid(0), "`delta`")
})

test_that("a path is log-spaced and starts at the empty model", {
  path <- scad_fit(mpg ~ ., mtcars, lambda = lambda_path(5, 1e-2))$path
  expect_equal(path$lambda / path$lambda[1], 10^seq(0, -2, -0.5))
  expect_equal(path$nonzero[1], 0)
  expect_refusal(lambda_path(1e6), "`length`")
  expect_refusal(lambda_path(min_ratio = 1), "`min_ratio`")
})

test_that("numbers may come in any order, repeated or alone", {
  fit <- function(lambda) scad_fit(mpg ~ ., mtcars, lambda = lambda)$path
  expect_equal(fit(c(0.1, 1, 0.1, 0, 2)), fit(c(2, 1, 0.1, 0)))
  expect_named(fit(1), names(fit(1:2)))
})

test_that("the rules print what they mean", {
  expect_output(
    print(lambda_grid(1:2, 0.25)), "{1, 2} * sigma_hat / sqrt(n) * (n / 60)^0.25", fixed = TRUE
  )
  expect_output(print(lambda_path(20, 0.1)), "20 log-spaced values.*0.1")
})

test_that("the default path reaches the signals behind a dominant one", {
  for (shape in list(c(200, 1000, 30), c(500, 30, 1000))) {
    with_seed(1, {
      x <- matrix(rnorm(shape[1] * shape[2]), shape[1])
      y <- drop(x[, 1:3] %*% c(shape[3], 1, 0.5)) + rnorm(shape[1])
    })
    expect_equal(unname(coef(scad_fit(x, y))[3:4]), c(1, 0.5), tolerance = 0.3)
    fixed <- scad_fit(x, y, lambda = lambda_path(min_ratio = 0.05))$path$lambda
    expect_equal(fixed[100] / fixed[1], 0.05)
  }
})

test_that("the lambda that the default path chose gives the same fit on its own", {
  skip_if_not_installed("MASS")
  for (a in list(NULL, 3.7)) {
    fit <- scad_fit(medv ~ .^2, MASS::Boston, a = a)
    again <- scad_fit(medv ~ .^2, MASS::Boston, lambda = fit$lambda, a = fit$a, solver = fit$solver)
    expect_equal(coef(again), coef(fit), tolerance = 1e-6)
  }
})

test_that("where a path ends does not depend on the unit of the penalty factors", {
  data <- simulated_fit_data(100, 120)
  y <- data$y + 100 * data$x[, 1]
  path <- function(unit) scad_fit(data$x, y, tune = "none", penalty_factor = rep(unit, 120))$path
  plain <- path(1)
  expect_gt(nrow(plain), 100)
  expect_equal(path(50)$lambda * 50, plain$lambda)
})

test_that("BIC and EBIC go on through the rise that shrunken signals cause on wide data", {
  cases <- list(
    list("gaussian", "ebic", 4, 0.4), list("gaussian", "ebic", 12, 0.6),
    list("gaussian", "bic", 20, 1), list("binomial", "ebic", 4, 1.2), list("negbin", "ebic", 4, 0.5)
  )
  with_seed(1, for (case in rep(cases, 2)) {
    x <- matrix(rnorm(200 * 300), 200)
    eta <- case[[4]] * rowSums(x[, seq_len(case[[3]])])
    y <- switch(case[[1]],
      gaussian = eta + rnorm(200),
      binomial = rbinom(200, 1, plogis(eta)),
      negbin = rnbinom(200, 3, mu = exp(1 + eta))
    )
    chosen <- function(...) coef(scad_fit(x, y, family = case[[1]], tune = case[[2]], ...))
    expect_equal(chosen(), chosen(lambda = lambda_path(67, 0.01^(66 / 99))), tolerance = 1e-3)
  })
})
