test_that("the table holds the estimates, the sandwich and the valid intervals", {
  fit <- scad_fit(mpg ~ ., cbind(mtcars, one = 1), penalty_factor = c(hp = 0))
  result <- summary(fit, level = 0.9)
  table <- coef(result)
  expect_equal(table[, "Estimate"], coef(fit))
  expect_equal(table[, 2L], replace(sqrt(diag(vcov(fit))), coef(fit) == 0, NA))
  expect_equal(table[, 3:4], confint(fit, level = 0.9))
  expect_equal(result$status[c(4L, 12L)], c("forced", "dropped"))
  text <- paste(capture.output(print(result)), collapse = " ")
  expect_match(text, "conditional on the\\s+selection")
  expect_no_match(text, "*", fixed = TRUE)
})

test_that("it says why there are no intervals, and shortens a long table", {
  set.seed(1)
  x <- matrix(rnorm(40 * 100), 40)
  fit <- scad_fit(x, 3 * x[, 1L] + rnorm(40), tune = "ebic")
  expect_equal(ncol(coef(summary(fit))), 2L)
  expect_output(print(summary(fit)), "more rows.*too few")
  expect_equal(
    coef(summary(fit, method = "split", seed = 3))[, 3:4], confint(fit, method = "split", seed = 3)
  )
  expect_error(summary(fit, method = "full"), class = "scadrisk_data_error")
  expect_error(summary(fit, levl = 0.9), "levl", class = "scadrisk_argument_error")
})

test_that("degenerate fits have a summary without NaN", {
  fits <- list(
    scad_fit(mpg ~ 1, mtcars), scad_fit(mpg ~ 0 + wt, mtcars, lambda = 100),
    scad_fit(I(0 * mpg + 2) ~ wt + hp, mtcars), scad_fit(I(2 * wt) ~ wt + hp, mtcars),
    scad_fit(cbind(mpg, am) ~ wt, mtcars, family = "cox", lambda = 10)
  )
  for (fit in fits) {
    result <- summary(fit)
    expect_false(any(is.nan(coef(result))))
    expect_no_match(capture.output(print(result)), "NaN")
  }
})
