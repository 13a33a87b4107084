# What the core does only when a problem outgrows its memory, its Gram matrix or its digits.

test_that("folds that are built again go on along the same path, also without a level", {
  set.seed(1)
  n <- 420
  level <- factor(c(2, rep(c(1, 3), length.out = n - 1)))
  z <- matrix(rnorm(n * 300), n) + 3 * rnorm(n)
  x <- cbind(model.matrix(~level)[, -1], z)
  y <- 8 * (level == 3) + drop(z[, 1:20] %*% rep(c(1, -1), 10)) + rnorm(n)
  # So many folds of so many columns cannot all be kept from one stretch to the next.
  fit <- function(lambda) {
    control <- scad_control(folds = 190)
    scad_fit(x, y, a = 3.7, lambda = lambda, group = c(1, 1:301), control = control)
  }
  resumed <- fit(lambda_path(35))$path
  unbroken <- fit(resumed$lambda)$path
  expect_gt(nrow(resumed), 12)
  expect_equal(resumed$criterion, unbroken$criterion, tolerance = 1e-5)
})

test_that("levels that separate are found in a factor too wide for a Gram matrix", {
  skip_if_not_installed("Matrix")
  set.seed(1)
  level <- factor(rep(1:300, 5))
  rows <- data.frame(level, y = rbinom(1500, 1, plogis(2 * rnorm(300)[level])))
  fit <- suppressWarnings(scad_fit(y ~ level, rows, family = "binomial", lambda = 0.001))
  expect_identical(as.character(fit$path$status), "separated")
  expect_lt(max(abs(predict(fit, rows, type = "response") - ave(rows$y, level))), 1e-5)
})

test_that("a value that dwarfs its column does not keep a fit from converging", {
  for (seed in 1:10) {
    set.seed(seed)
    x <- matrix(rnorm(1500), 300)
    y <- rpois(300, exp(-x[, 1]))
    row <- match(0, y)
    fit <- scad_fit(replace(x, row, 1e9), y, family = "poisson", lambda = 0)
    expect_identical(fit$path$status, "converged")
    rest <- glm(y[-row] ~ x[-row, ], poisson)
    expect_equal(unname(coef(fit)), unname(coef(rest)), tolerance = 1e-5)
  }
})
