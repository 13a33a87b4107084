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
