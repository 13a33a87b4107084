test_that("parsnip fits and predicts through the engine", {
  skip_if_not_installed("parsnip")
  engine <- function(model, ...) parsnip::set_engine(model, "scadrisk", ...)
  linear <- engine(parsnip::linear_reg(penalty = 0.2, mixture = 0.8), penalty = "mcp")
  weights <- rep(1:2, 75)
  fitted <- parsnip::fit(linear, Sepal.Length ~ ., iris,
    case_weights = parsnip::frequency_weights(weights)
  )
  own <- scad_fit(Sepal.Length ~ ., iris,
    lambda = 0.2, alpha = 0.8, penalty = "mcp", weights = weights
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
