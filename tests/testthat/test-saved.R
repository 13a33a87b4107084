# Each file in saved/ was written by the release of its format, and is never rewritten.

test_that("fits saved in format 1 work", {
  saved <- readRDS(test_path("saved", "format-1.rds"))
  fit <- saved$fit
  full <- lm(mpg ~ wt + qsec + hp + factor(cyl), mtcars)
  expect_equal(predict(fit, mtcars), drop(model.matrix(full) %*% coef(fit)))
  expect_equal(coef(fit, lambda = 0)[, 1], coef(full))
  expect_equal(confint(fit, variance = "model"), confint(full))
  expect_stationary(fit)
  expect_output(print(summary(fit)), "proved to be the global minimiser")
  expect_equal(
    coef(saved$logistic, lambda = 0)[, 1],
    coef(glm(case ~ age + parity + induced + spontaneous, binomial, infert)),
    tolerance = 1e-7
  )
})

test_that("studies, audits and SRM fits saved in format 1 work", {
  saved <- readRDS(test_path("saved", "format-1.rds"))
  expect_equal(worst_case(saved$study)$gamma, 4)
  expect_equal(
    replay(saved$study, 60, 4, 7)$estimates$scad, unname(saved$study$estimates[7, , 2, 1, 1]),
    tolerance = 1e-6
  )
  expect_output(print(saved$audit), "lower bound")
  rows <- quakes[1:200, ]
  expect_equal(
    srm_certificate(saved$srm)$emp_risk, mean((rows$mag - predict(saved$srm, rows))^2)
  )
})

test_that("results saved in format 2 give the answers that they gave then", {
  skip_if_not_installed("survival")
  saved <- readRDS(test_path("saved", "format-2.rds"))
  data <- list(
    grouped = mtcars, cox = survival::heart, classes = iris, huber = stackloss, bare = infert,
    srm = quakes[1:200, ], hedge = mtcars
  )
  for (name in names(data)) {
    expect_equal(predict(saved[[name]], data[[name]]), saved$answers[[name]], label = name)
  }
  for (name in c("grouped", "cox", "classes", "huber")) {
    expect_output(print(summary(saved[[name]])), "lambda")
  }
  expect_equal(
    coef(saved$grouped, lambda = 0)[, 1], coef(lm(mpg ~ wt + qsec + hp + factor(cyl), mtcars)),
    tolerance = 1e-6
  )
  expect_equal(worst_case(saved$study)$gamma, 4)
  expect_output(print(saved$audit), "lower bound")
})

test_that("weights that format 2 took as counts become counts, and others stay weights", {
  skip_if_not_installed("survival")
  saved <- readRDS(test_path("saved", "format-2-weights.rds"))
  fits <- saved$fits
  expect_equal(lapply(fits, confint), saved$intervals, tolerance = 1e-5)
  expect_equal(
    predict(fits$cox, survival::veteran[1:3, ], type = "survival", times = c(30, 90)),
    saved$survival
  )
  expect_equal(predict(fits$linear, mtcars[1:3, ], interval = "prediction"), saved$limits)
  fitted <- survival::concordance(fits$table)$concordance
  expect_equal(summary(fits$table)$concordance, fitted, tolerance = 0.05)
  expect_output(print(saved$summary), "AUC")
  cells <- as.data.frame(Titanic)
  expect_equal(coef(update(fits$table)), coef(fits$table), tolerance = 1e-6) # the solver's
  expect_equal(update(fits$shares, evaluate = FALSE), fits$shares$call)
})

test_that("SRM fits of every format print, and are judged against a population", {
  for (file in c("format-1.rds", "format-2.rds")) {
    fit <- readRDS(test_path("saved", file))$srm
    oracle <- srm_oracle(fit, population_sample(quakes[-(1:200), ]))
    expect_equal(oracle$risk, mean((quakes$mag - predict(fit, quakes))[-(1:200)]^2))
    for (result in list(fit, summary(fit), oracle, summary(oracle))) {
      expect_match(srm_text(result), "^[^.]*(mean squared error|squared distance)")
    }
  }
})

test_that("results saved in format 3 give the answers that they gave then", {
  skip_if_not_installed("survival")
  saved <- readRDS(test_path("saved", "format-3.rds"))
  data <- list(
    counted = as.data.frame(Titanic), cox = survival::veteran, ridge = mtcars, bare = warpbreaks,
    srm = quakes[1:200, ], hedge = mtcars
  )
  for (name in names(data)) {
    expect_equal(predict(saved[[name]], data[[name]]), saved$answers[[name]], label = name)
  }
  expect_equal(nobs(saved$counted), sum(Titanic))
  expect_output(print(saved$validation), "concordance")
  expect_s3_class(worst_case(saved$study), "data.frame")
})

test_that("smooth fits and those of amounts, saved in format 3, give the answers that they gave", {
  saved <- readRDS(test_path("saved", "format-3-smooth.rds"))
  for (name in names(saved$fits)) {
    expect_equal(predict(saved$fits[[name]], saved$rows), saved$answers[[name]], label = name)
  }
  expect_identical(saved$fits$bare$shape[["speed"]], "curved")
  expect_equal(confint(saved$fits$negbin), saved$limits, tolerance = 1e-6)
})
