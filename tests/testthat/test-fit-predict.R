test_that("coef() gives a column for each value, in the order given", {
  fit <- scad_fit(mpg ~ ., mtcars)
  expect_equal(dim(coef(fit, lambda = 0.3)), c(11, 1))
  expect_equal(coef(fit, lambda = fit$lambda)[, 1], coef(fit))
  values <- c(0.3, fit$path$lambda[2], 50, 0.3, 0)
  together <- coef(fit, lambda = values)
  expect_equal(together, do.call(cbind, lapply(values, coef, object = fit)))
  expect_equal(together[, 5], coef(lm(mpg ~ ., mtcars)))
  expect_equal(together[, 1], coef(scad_fit(mpg ~ ., mtcars, lambda = 0.3)))
  expect_equal(predict(fit, mtcars, lambda = values), model.matrix(mpg ~ ., mtcars) %*% together)
  expect_refusal(coef(fit, s = 0.1), "`s`.*`lambda`")
  expect_refusal(coef(fit, lambda = -1), "`lambda`")
})

test_that("a value off the path is solved by continuing the path", {
  for (family in fit_families) {
    for (penalty in c("scad", "lasso")) {
      data <- simulated_fit_data(120, 25, family)
      fit <- function(lambda) {
        scad_fit(
          data$x, data$y, family = family, penalty = penalty, lambda = lambda, tune = "aic",
          solver = "local"
        )
      }
      path <- fit(lambda_path(10, 0.1))
      values <- path$path$lambda[c(7, 2)] * 0.9
      solved <- coef(path, lambda = values)
      expect_lte(max(reference_kkt(fit_problem(path), solved, values) / values), 1e-6)
      continued <- fit(c(path$path$lambda[1:7], values))
      expect_equal(unname(solved), all_coefficients(continued)[, c(9, 3)], tolerance = 1e-4)
    }
  }
})

test_that("new data may be reordered, wider, a single row, or have fewer levels", {
  fits <- list(
    scad_fit(Sepal.Length ~ poly(Sepal.Width, 2) + Petal.Length * Species, iris, lambda = 0.001),
    scad_fit(iris[-1], iris$Sepal.Length), scad_fit(as.matrix(iris[2:4]), iris$Sepal.Length)
  )
  for (fit in fits) {
    expected <- unname(fitted(fit))
    predicted <- function(newdata) unname(predict(fit, newdata))
    expect_equal(predicted(cbind(note = "a", iris[5:2])), expected)
    expect_equal(predicted(droplevels(iris[120, ])), expected[120])
    expect_equal(predicted(as.list(iris[120, ])), expected[120])
    expect_equal(predicted(transform(iris, Species = as.character(Species))), expected)
    expect_equal(predicted(transform(iris[1:2, ], Petal.Length = c(NA, 1.4))), c(NA, expected[2]))
    expect_refusal(predict(fit, iris[-2]), "no column `Sepal.Width`")
    expect_refusal(predict(fit, transform(iris, Petal.Length = "1,4")), "`Petal.Length`")
    expect_refusal(predict(fit, newx = iris), "`newx`")
  }
  expect_length(predict(fits[[2]], iris[0, ]), 0)
  for (fit in fits[1:2]) {
    expect_refusal(predict(fit, transform(iris, Species = "alba")), "`Species`.*`alba`")
  }
})

test_that("matrices match by name when they have names, and by position otherwise", {
  x <- as.matrix(mtcars[-1])
  named <- scad_fit(x, mtcars$mpg)
  expect_equal(predict(named, cbind(other = 0, x[, 10:1])), fitted(named))
  expect_equal(predict(named, x[3, 10:1]), unname(fitted(named)[3]))
  expect_equal(predict(named, unname(x)), unname(fitted(named)))
  unnamed <- scad_fit(unname(x), mtcars$mpg)
  expect_equal(predict(unnamed, x), fitted(named))
  expect_equal(unname(predict(unnamed, as.data.frame(unname(x))[10:1])), fitted(unnamed))
  expect_refusal(predict(unnamed, x[, -1]), "9 columns.*10")
  colnames(x)[2] <- "cyl"
  twice <- scad_fit(x, mtcars$mpg)
  expect_equal(predict(twice, x), fitted(named))
  expect_refusal(predict(twice, x[, 10:1]), "more than one column named `cyl`")
})

test_that("a missing column is never taken from the workspace, and a removed one is not needed", {
  hp <- mtcars$hp
  degree <- 2
  fit <- scad_fit(mpg ~ log(hp) + poly(wt, degree), mtcars)
  expect_refusal(predict(fit, mtcars["wt"]), "`hp`")
  expect_equal(predict(fit, mtcars[c("wt", "hp")]), fitted(fit))
  fit <- scad_fit(mpg ~ . - name, cbind(mtcars, name = rownames(mtcars)))
  expect_equal(predict(fit, mtcars), fitted(fit))
})

test_that("dates keep their unit", {
  days <- data.frame(y = sqrt(1:30), day = as.Date("2021-03-01") + 1:30)
  fit <- scad_fit(y ~ day, days, lambda = 0)
  expect_equal(predict(fit, days), fitted(lm(y ~ day, days)))
  expect_refusal(predict(fit, transform(days, day = as.POSIXct(day))), "`day`.*date")
})

test_that("an offset is recomputed from columns, and otherwise asked for", {
  x <- as.matrix(mtcars[c("wt", "qsec")])
  by_column <- scad_fit(mpg ~ wt + qsec, mtcars, offset = log(hp))
  by_value <- scad_fit(mpg ~ wt + qsec, mtcars, offset = log(mtcars$hp))
  by_matrix <- scad_fit(x, mtcars$mpg, offset = log(mtcars$hp))
  expected <- rev(fitted(by_column))
  expect_equal(predict(by_column, mtcars[32:1, ]), expected)
  for (fit in list(by_value, by_matrix)) {
    expect_refusal(predict(fit, mtcars[32:1, ]), "give `offset`")
    expect_equal(predict(fit, mtcars[32:1, ], offset = log(mtcars$hp[32:1])), expected)
  }
  expect_refusal(predict(scad_fit(x, mtcars$mpg), x, offset = mtcars$hp), "no `offset`")
  expect_refusal(predict(by_matrix, type = "class"), "`type`")
})

test_that("standard errors are those of lm() and glm() at lambda = 0", {
  formula <- carb ~ poly(wt, 2) + factor(gear) + offset(log(cyl))
  rows <- mtcars[c(3, 30), ]
  for (family in list(gaussian(), poisson())) {
    fit <- scad_fit(formula, mtcars, family = family, lambda = 0)
    peer <- glm(formula, family, mtcars, epsilon = 1e-14)
    for (type in c("link", "response", "terms")) {
      expect_equal(
        predict(fit, rows, type = type, se.fit = TRUE, variance = "model"),
        predict(peer, rows, type = type, se.fit = TRUE)[1:2],
        tolerance = 1e-6, ignore_attr = "constant"
      )
    }
  }
  fit <- scad_fit(mpg ~ ., mtcars)
  x <- model.matrix(mpg ~ ., mtcars)
  expect_equal(
    predict(fit, se.fit = TRUE, method = "sandwich")$se.fit,
    sqrt(diag(x %*% vcov(fit, method = "sandwich") %*% t(x)))
  )
  expect_refusal(predict(fit, se.fit = TRUE, lambda = 1), "chosen lambda")
  expect_refusal(predict(fit, variance = "model"), "need `se.fit")
})

test_that("prediction intervals have a row for each row of data", {
  fit <- scad_fit(Ozone ~ ., airquality, na.action = na.exclude)
  own <- predict(fit, interval = "prediction", level = 0.8)
  expect_equal(own[, "fit"], predict(fit))
  complete <- complete.cases(airquality)
  new <- predict(fit, airquality, interval = "prediction", level = 0.8)
  expect_equal(new[complete, ], own[complete, ])
  expect_true(all(predict(fit, interval = "prediction")[, "upr"] > own[, "upr"], na.rm = TRUE))
  expect_equal(dim(predict(fit, airquality[1, ], lambda = 2, interval = "prediction")), c(1, 3))
  expect_refusal(predict(fit, level = 0.9), "`interval")
  expect_refusal(predict(fit, airquality, interval = "prediction", weights = 1:2), "2 values")
})

test_that("lambda = \"1se\" answers as a fit tuned by that rule does", {
  data <- simulated_fit_data(100, 15)
  fit <- scad_fit(data$x, data$y, penalty = "lasso", tune = "cv")
  strict <- update(fit, control = scad_control(one_se = TRUE))
  expect_gt(strict$lambda, fit$lambda)
  expect_equal(coef(fit, lambda = "1se"), coef(strict))
  for (interval in c("none", "prediction")) {
    expect_equal(
      predict(fit, data$x, "1se", interval = interval),
      predict(strict, data$x, interval = interval),
      tolerance = 1e-5
    )
  }
})
