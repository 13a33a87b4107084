test_that("parsnip fits and predicts through the engine", {
  skip_if_not_installed("parsnip")
  engine <- function(model, ...) parsnip::set_engine(model, "scadrisk", ...)
  linear <- engine(parsnip::linear_reg(penalty = 0.2, mixture = 0.8), penalty = "mcp")
  weights <- rep(1:2, 75)
  fitted <- parsnip::fit(linear, Sepal.Length ~ ., iris,
    case_weights = parsnip::frequency_weights(weights)
  )
  own <- scad_fit(Sepal.Length ~ ., iris,
    lambda = 0.2, alpha = 0.8, penalty = "mcp", counts = weights
  )
  expect_equal(predict(fitted, iris)$.pred, unname(fitted(own)))
  tuned <- parsnip::fit_xy(engine(parsnip::linear_reg()), mtcars[-1], mtcars$mpg)
  own <- scad_fit(mpg ~ ., mtcars)
  expect_equal(coef(parsnip::extract_fit_engine(tuned)), coef(own))
  expect_equal(
    predict(tuned, mtcars, type = "pred_int", level = 0.8)$.pred_upper,
    unname(predict(own, interval = "prediction", level = 0.8)[, "upr"])
  )

  data <- transform(infert, case = factor(case, labels = c("control", "case")))
  fitted <- parsnip::fit(engine(parsnip::logistic_reg()), case ~ education + spontaneous, data)
  own <- scad_fit(case ~ education + spontaneous, data, family = "binomial")
  expect_equal(predict(fitted, data, type = "prob")$.pred_case, unname(fitted(own)))
  expect_equal(predict(fitted, data)$.pred_class, unname(predict(own, type = "class")))
})

test_that("frequency weights are counts, and importance weights are weights", {
  skip_if_not_installed("parsnip")
  model <- parsnip::set_engine(parsnip::logistic_reg(penalty = 0.02), "scadrisk")
  k <- rep_len(1:3, 248)
  data <- with(infert, data.frame(case = factor(case), spontaneous, weights = age))
  limits <- function(fitted) confint(parsnip::extract_fit_engine(fitted))
  own <- function(...) confint(scad_fit(case ~ ., ..., family = "binomial", lambda = 0.02))
  repeated <- own(data[rep(1:248, k), ])
  counts <- parsnip::frequency_weights(k)
  expect_equal(limits(parsnip::fit(model, case ~ ., data, counts)), repeated, tolerance = 1e-6)
  from_columns <- parsnip::fit_xy(model, data[-1], data$case, counts)
  expect_equal(limits(from_columns), repeated, tolerance = 1e-6)
  weighted <- suppressMessages(parsnip::fit(model, case ~ ., data, parsnip::importance_weights(k)))
  expect_equal(limits(weighted), own(data, weights = k / 7), tolerance = 1e-6)
})

test_that("tidy() heeds `penalty`, and every `mixture` that is tuned can be fitted", {
  skip_if_not_installed("parsnip")
  model <- parsnip::set_engine(parsnip::linear_reg(), "scadrisk")
  fitted <- parsnip::fit(model, mpg ~ ., mtcars)
  expect_equal(generics::tidy(fitted), generics::tidy(scad_fit(mpg ~ ., mtcars)))
  expect_equal(
    generics::tidy(fitted, penalty = 2)$estimate,
    unname(coef(scad_fit(mpg ~ ., mtcars), lambda = 2)[, 1])
  )
  fitted <- parsnip::fit(update(model, mixture = 0), mpg ~ ., mtcars)
  expect_equal(coef(fitted$fit), coef(scad_fit(mpg ~ ., mtcars, alpha = 0)))
})
