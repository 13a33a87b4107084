auc <- function(eta, y) mean((sign(outer(eta[y == 1], eta[y == 0], `-`)) + 1) / 2)

test_that("with few events the AUC comes from fits tuned without the rows they score", {
  data <- simulated_fit_data(60, 8, "binomial")
  labels <- rep_len(1:4, 60)
  fit <- function(rows) {
    scad_fit(data$x[rows, ], data$y[rows],
      family = "binomial", control = tight_control(folds = labels[rows])
    )
  }
  eta <- numeric(60)
  for (fold in 1:4) {
    all <- predict(fit(labels != fold), data$x)
    eta[labels == fold] <- round(all - mean(all), 10)[labels == fold]
  }
  summary <- summary(fit(1:60))
  expect_equal(summary$concordance, auc(eta, data$y))
  expect_match(printed(summary), "held out from both fitting and tuning")
})

test_that("a fit without columns has a concordance of a half, with few events or many", {
  set.seed(1)
  x <- matrix(rnorm(1800), 600)
  for (y in list(+(1:600 <= 7), +(1:600 <= 293), cbind(rexp(600), 1))) {
    fit <- scad_fit(x, y, family = if (is.matrix(y)) "cox" else "binomial", lambda = c(10, 9))
    expect_equal(summary(fit, method = "none")$concordance, 0.5)
  }
})

test_that("held-out Cox predictors are comparable between folds, whatever a column's origin", {
  data <- simulated_fit_data(400, 4, "cox")
  stratum <- rep(1:2, 200)
  held_out <- function(x) scad_fit(x, data$y, family = "cox", strata = stratum)$held_out
  expect_equal(held_out(data$x + 2000), held_out(data$x), tolerance = 1e-4)
  moved <- scad_fit(data$x + 50 * stratum, data$y, family = "cox", strata = stratum, lambda = 0,
    tune = "cv"
  )
  expect_gt(cor(moved$held_out, predict(moved, type = "lp")), 0.99)
})

test_that("no standard error stands beside a shrunken estimate", {
  skip_if_not_installed("generics")
  fit <- scad_fit(mpg ~ ., mtcars)
  full <- lm(mpg ~ ., mtcars)
  expect_true(all(is.na(c(generics::tidy(fit)$std.error, coef(summary(fit))[, "Std. Error"]))))
  expect_equal(vcov(fit, variance = "model"), vcov(full))
  pooled <- generics::tidy(fit, parametric = TRUE, variance = "model")
  expect_equal(pooled$estimate, unname(coef(full)))
  reach <- pooled$std.error * qt(0.975, df.residual(fit))
  expect_equal(pooled$estimate + reach, unname(confint(full)[, 2]))
  predicted <- predict(fit, se.fit = TRUE, variance = "model")
  expect_equal(predicted$fit, fitted(fit))
  expect_equal(
    predicted$se.fit^2, predict(full, se.fit = TRUE)$se.fit^2 + (fitted(fit) - fitted(full))^2
  )
  wide <- scad_fit(mpg ~ ., mtcars[1:9, ])
  expect_refusal(vcov(wide, method = "full"), "too few")
  expect_refusal(generics::tidy(wide, method = "full", parametric = TRUE), "too few")
})
