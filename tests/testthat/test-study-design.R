test_that("bad designs are refused by name", {
  expect_cause(design_gaussian(matrix(1, 2, 3)), "square")
  expect_cause(design_gaussian(matrix(1, 2, 2)), "positive definite")
  expect_cause(design_gaussian(matrix(c(1, 0.5, 0, 1), 2)), "symmetric")
  expect_cause(design_gaussian(matrix(c(1, NA, NA, 1), 2)), "element 2")
  expect_cause(design_gaussian(diag(2), sigma = 0), "`sigma`")
  expect_cause(design_gaussian(diag(2), errors = "cauchy"), "`errors`")
  expect_cause(design_gaussian(diag(2), errors = "t", df = 2), "`df`")
  expect_cause(design_gaussian(diag(2), df = 5), "`df` needs")
  expect_cause(design_logistic(diag(2), baseline = 1, intercept = FALSE), "`baseline`")
  expect_cause(design_fixed(small_x(), family = "binomial", sigma = 2), "no `sigma`")
  expect_cause(design_fixed(replace(small_x(), 45, NA)), "`V2` is NA in row 5", "data")
  expect_cause(design_fixed(small_x(), weights = rep(0:1, 20)), "row 1", "data")
  expect_cause(design_fixed(small_x(), offset = 1:3), "`offset` has 3", "data")
  expect_cause(design_fixed(matrix("1", 3, 2)), "numeric matrix", "data")
})

test_that("a data frame is coded as lm() codes it", {
  expected <- stats::model.matrix(~., iris[-1])[, -1]
  expect_equal(design_fixed(iris[-1])$x, expected, ignore_attr = TRUE)
  expect_identical(design_fixed(iris[-1])$columns, colnames(expected))
})

test_that("a fixed design has an intercept when an estimator does", {
  intercept <- function(estimator, ...) {
    small_study(list(estimator), design = design_fixed(small_x(), ...))$design$intercept
  }
  expect_true(intercept(est_scad()))
  expect_false(intercept(est_scad(intercept = FALSE)))
  expect_false(intercept(est_subset()))
  expect_true(intercept(est_subset(), intercept = TRUE))
  expect_false(intercept(est_scad(), intercept = FALSE))
})

test_that("the units and means of columns do not change relative model error", {
  x <- small_x()
  scale <- c(1e-9, 1, 1e9, 1, 1e3)
  run <- function(x, scale) {
    risk_study(
      design_fixed(x, intercept = TRUE), list(est_scad(), est_subset(), est_garrote()),
      c(2, 0, 0, -1, 0) / scale, 1 / scale,
      gamma = c(0, 3), reps = 40, seed = 1
    )$results[c("mrme", "rel_me", "correct_zeros")]
  }
  expect_equal(run((x + 1e5) * rep(scale, each = 40), scale), run(x, rep(1, 5)), tolerance = 1e-5)
})

test_that("designs and estimators say what they are", {
  expect_output(
    print(design_gaussian(diag(3), errors = "t")), "3 normal regressors, t\\(5\\) errors"
  )
  expect_output(print(design_logistic(1, baseline = 1)), "logistic response, an intercept")
  expect_output(print(est_subset("aic")), "best subset by AIC")
})
