test_that("plots hold their data and restore the layout", {
  pdf(NULL)
  on.exit(dev.off())
  data <- srm_data(40)
  population <- population_gaussian(srm_sigma(), srm_theta)
  for (models in list("nested", "subsets", list(1, 1:8))) {
    fit <- srm_fit(data$x, data$y, models = models, penalty = "gaussian")
    expect_identical(plot(fit, main = "Fit"), fit)
    oracle <- plot(srm_oracle(fit, population), log = "")
    expect_true(par("usr")[3] <= oracle$risk && oracle$bound_sharp <= par("usr")[4])
  }
  for (gamma in list(0, 0:2)) {
    plot(
      srm_study(
        design_gaussian(diag(2)), 1:2, 0:1, gamma, c(5, 50), penalty = "gaussian", reps = 5,
        seed = 1
      )
    )
    expect_identical(par("mfrow"), c(1L, 1L))
  }
})

test_that("of all subsets, the marked ones are drawn", {
  models <- data.frame(size = c(0, 1, 1, 2), emp_risk = c(4, 2, 3, 1))
  expect_identical(plotted_rows(models, "subsets", c(selected = 4L, oracle = 3L)), c(1L, 3L, 4L))
})

test_that("every model's label is drawn, upright if need be, until only numbers fit", {
  pdf(NULL, width = 7, height = 5)
  on.exit(dev.off())
  plot.new()
  expect_false(model_axis(c("a", "+ b"), 0:1)$upright)
  labels <- paste("+ variable", 1:13)
  axis <- model_axis(labels, c(0, 2e4))
  expect_true(axis$upright)
  expect_gt(axis$margins[1] * par("csi"), max(strwidth(labels, "inches")))
  expect_null(model_axis(paste("+ variable", 1:100), 0:1)$labels)
  margins <- par("mar")
  plot(srm_fit(mpg ~ ., mtcars))
  expect_identical(par("mar"), margins)
})
