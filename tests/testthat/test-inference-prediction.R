half_width <- function(limits) unname(limits[, "upr"] - limits[, "fit"])

test_that("the width is a rank of the errors of fits that left the rows out", {
  data <- simulated_fit_data(59, 100)
  folds <- rep_len(1:5, 59)
  weights <- 1 + 1:59 %% 3
  lasso <- function(rows, lambda, ...) {
    scad_fit(
      data$x[rows, ], data$y[rows], weights = weights[rows], penalty = "lasso", lambda = lambda, ...
    )
  }
  errors <- function(lambda) {
    abs(data$y - unsplit(lapply(1:5, function(k) {
      predict(lasso(folds != k, lambda), data$x[folds == k, ])
    }), folds))
  }
  fit <- lasso(1:59, c(0.6, 0.3, 0.2), tune = "cv", control = scad_control(folds = folds))
  interval <- function(...) half_width(predict(fit, data$x[1:2, ], interval = "prediction", ...))
  expect_equal(interval(), rep(sort(errors(fit$lambda))[57L], 2L), tolerance = 1e-4)
  expect_equal(interval(level = 0.5, lambda = 0.4)[1L], sort(errors(0.4))[30L], tolerance = 1e-4)
  expect_equal(
    half_width(predict(fit, interval = "prediction")),
    sort(errors(fit$lambda) * sqrt(weights))[57L] / sqrt(weights), tolerance = 1e-4
  )
})

test_that("new rows are covered however the fit was tuned", {
  set.seed(1)
  for (tune in c("gcv", "bic", "cv")) {
    covered <- replicate(40, {
      rows <- sample(1000, 100)
      fit <- scad_fit(stations ~ ., quakes[rows, ], tune = tune)
      limits <- predict(fit, quakes[-rows, ], interval = "prediction", level = 0.9)
      mean(abs(quakes$stations[-rows] - limits[, "fit"]) <= half_width(limits))
    })
    expect_lt(abs(mean(covered) - 0.9), 0.02)
  }
})

test_that("copies of a row in one cluster count once", {
  errors <- sqrt(1:39)
  expect_equal(error_quantile(errors, NULL, 0.9), 6)
  expect_equal(error_quantile(rep(errors, 10), rep(1:39, 10), 0.9), 6)
  expect_equal(error_quantile(rep(1:35, 10), rep(1:35, 10), 0.9), ceiling(36 * 0.9))
})

test_that("too few rows and other families are refused", {
  fit <- scad_fit(mpg ~ wt, mtcars[1:18, ])
  expect_refusal(predict(fit, interval = "prediction"), "at least 19 rows")
  expect_true(all(half_width(predict(fit, interval = "prediction", level = 0.9)) > 0))
  fit <- scad_fit(am ~ wt, mtcars, family = "binomial", lambda = 0.1)
  expect_refusal(predict(fit, interval = "prediction"), "linear")
})
