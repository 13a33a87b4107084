printed <- function(fit, ...) {
  gsub(" +", " ", paste(capture.output(print(fit, ...)), collapse = " "))
}

test_that("print() names the rule, the choice and the selected columns", {
  fit <- scad_fit(mpg ~ ., mtcars)
  expect_match(printed(fit), "chosen by GCV from a grid of 6 values")
  words <- strsplit(printed(fit), " ")[[1]]
  expect_setequal(intersect(words, names(coef(fit))), names(which(coef(fit) != 0)))
  expect_match(printed(fit, max_coefficients = 1), "more: see coef")
  expect_match(printed(update(fit, lambda = 1)), "lambda = 1, not tuned")
  expect_no_warning(edge <- update(fit, lambda = c(3, 4)))
  expect_match(printed(edge), "smallest, so try smaller")
  logistic <- scad_fit(factor(case, labels = c("no", "yes")) ~ age + spontaneous, infert,
    family = "binomial", control = scad_control(folds = 5, measure = "auc", one_se = TRUE)
  )
  expect_match(printed(logistic), "5-fold cross-validation \\(1 - AUC, one-standard-error rule\\)")
  expect_match(printed(logistic), "probability of \"yes\"")
})

test_that("print() names the variables that cost the most rows first", {
  expect_match(printed(scad_fit(Solar.R ~ ., airquality)), "values \\(in `Ozone`, `Solar.R`\\)")
})

test_that("a call that holds its data prints briefly", {
  expect_lt(nchar(printed(do.call(scad_fit, simulated_fit_data(500, 5)))), 700)
})

test_that("printouts leave out what nobody acts on", {
  set.seed(1)
  data <- data.frame(x = rnorm(900), z = rnorm(900), firm = gl(300, 3))
  fit <- scad_fit(x + rnorm(300)[firm] + rnorm(900) / 5 ~ x + z + firm, data, lambda = 0.01)
  for (text in c(printed(fit), printed(summary(fit)))) {
    expect_no_match(text, "firm[0-9]")
    expect_match(text, "299 more")
  }
  expect_match(printed(summary(fit)), "with 95% intervals.* z ")
  expect_output(print(fit, max_coefficients = 400), "firm300")
  expect_no_match(printed(fit), "Solver")
  expect_match(printed(summary(fit)), "Solver")
  x <- matrix(rnorm(40 * 100), 40)
  expect_match(printed(summary(scad_fit(x, x[, 1], lambda = 0.1))), "Not selected: 99 columns")
})
