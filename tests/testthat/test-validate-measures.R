estimates <- function(result) with(result$measures, stats::setNames(estimate, measure))

# The standard error behind an interval that is symmetric on some scale.
error_of <- function(result, score, sample = result$samples[[1L]]) {
  sqrt(row_variance(score, sample)[["variance"]] * (1 - 1 / result$n))
}

test_that("the measures of two classes are those of glm() and concordance()", {
  skip_if_not_installed("survival")
  data <- simulated_fit_data(120, 5, "binomial")
  weights <- with_seed(2, rexp(120) + 0.1)
  fit <- scad_fit(data$x, data$y, family = "binomial", weights = weights, lambda = 0.03)
  result <- scad_validate(fit, 4, 2)
  y <- rep(data$y, 2)
  w <- rep(weights, 2)
  eta <- c(result$held_out)
  line <- function(formula) coef(glm(formula, quasibinomial, weights = w, epsilon = 1e-12))
  ranks <- apply(result$centred, 2L, function(own) {
    survival::concordance(data$y ~ own, weights = weights)$concordance
  })
  expect_equal(estimates(result), tolerance = 1e-6, c(
    deviance = weighted.mean(-2 * dbinom(y, 1, plogis(eta), log = TRUE), w), auc = mean(ranks),
    brier = weighted.mean((y - plogis(eta))^2, w),
    calibration_intercept = line(y ~ offset(eta))[[1L]], calibration_slope = line(y ~ eta)[[2L]]
  ))
})

test_that("a Cox fit's measures are those of survival, with strata, ties and late entry", {
  skip_if_not_installed("survival")
  data <- simulated_fit_data(120, 5, "cox")
  y <- survival::Surv(rep(c(0, 0, 0.9), 40) * data$y[, 1L], data$y[, 1L], data$y[, 2L])
  site <- rep(1:2, 60)
  result <- scad_validate(scad_fit(data$x, y, strata = site, lambda = 0.03), 4, 1)
  eta <- c(result$held_out)
  formula <- survival_formula(y ~ eta + strata(site))
  model <- survival::coxph(formula, robust = TRUE, id = 1:120)
  ranks <- survival::concordance(formula, reverse = TRUE)
  expect_equal(estimates(result), tolerance = 1e-6, c(
    deviance = -survival::coxph(formula, init = 1)$loglik[1L] / 60,
    concordance = ranks$concordance, calibration_slope = coef(model)[[1L]]
  ))
  expect_equal(error_of(result, rank_score(result$samples[[1L]])), sqrt(c(ranks$var)))
  slope <- calibration_scores(result$samples, cox_slope_terms)[[1L]]
  expect_equal(error_of(result, slope), sqrt(c(model$var)), tolerance = 1e-5)
})

test_that("the Brier score at a time weights by the chance of being followed", {
  skip_if_not_installed("survival")
  data <- simulated_fit_data(120, 5, "cox")
  time <- data$y[, 1L]
  event <- data$y[, 2L] == 1
  fit <- scad_fit(data$x, data$y, family = "cox", lambda = 0.03)
  result <- scad_validate(fit, 4, 1, times = 12)
  risk <- 1 - c(result$survival)
  # An event comes before the censoring that it is tied with.
  curve <- survival::survfit(survival::Surv(time - event / 2, !event) ~ 1)
  followed <- stepfun(curve$time, c(1, curve$surv))
  weights <- ifelse(time > 12, 1 / followed(12), event / followed(time - 0.5))
  expect_equal(estimates(result)[["brier"]], mean(weights * ((time <= 12) - risk)^2))

  # A constant prediction is calibrated by Kaplan and Meier's estimate, with Greenwood's error.
  empty <- scad_fit(data$x, data$y, family = "cox", lambda = 10)
  result <- scad_validate(empty, newdata = data$x, y = data$y, times = 12)
  observed <- summary(survival::survfit(survival::Surv(time, event) ~ 1), times = 12)
  expect_equal(
    estimates(result)[["calibration_intercept"]],
    qlogis(result$survival[1L]) - qlogis(observed$surv), tolerance = 1e-6
  )
  status <- binary_samples(result$samples[[1L]], 12)[[1L]]
  expect_equal(error_of(result, mean_score(status$data, status$data$y), status), observed$std.err)
})

test_that("numbers and several classes are scored by their definitions", {
  fit <- scad_fit(mpg ~ wt + hp, mtcars, lambda = 0)
  model <- lm(mpg ~ wt + hp, mtcars)
  expect_equal(estimates(scad_validate(fit, newdata = mtcars)), c(
    deviance = deviance(model) / 32, r_squared = summary(model)$r.squared,
    rmse = sqrt(deviance(model) / 32)
  ))
  fit <- scad_fit(Species ~ Sepal.Length, iris, family = "multinomial", lambda = 0.02)
  measures <- as.data.frame(scad_validate(fit, newdata = iris))
  p <- predict(fit, iris, type = "response")
  is_class <- outer(iris$Species, levels(iris$Species), `==`)
  expect_equal(measures$estimate[1:2], c(-2 * mean(log(p[is_class])), sum((is_class - p)^2) / 150))
  second <- measures$estimate[measures$class %in% "versicolor"]
  ranks <- wilcox.test(p[51:100, 2L], p[-(51:100), 2L], exact = FALSE)$statistic[[1L]]
  expect_equal(second[1L], ranks / 5000)
  line <- glm(is_class[, 2L] ~ qlogis(p[, 2L]), binomial)
  expect_equal(second[3L], coef(line)[[2L]], tolerance = 1e-6)
})

test_that("the influence of a row on the partial deviance is its derivative", {
  data <- simulated_fit_data(40, 3, "cox")
  rows <- model_data("cox", data$x, cbind(data$y[, 1L] + 1:40 / 50, data$y[, 2L]), "y",
    rep(1, 40), NULL, rep(1:2, 20)
  )
  value <- function(row, step) {
    rows$weights <- 40 * proportions(1 + step * (1:40 == row))
    partial_deviance_score(rows, data$x[, 1L])$value
  }
  slopes <- vapply(1:40, function(row) (value(row, 1e-5) - value(row, -1e-5)) / 2e-5, 0)
  expect_equal(partial_deviance_score(rows, data$x[, 1L])$influence, slopes, tolerance = 1e-6)
})

test_that("intervals come from the independent rows, and neither repeats nor copies narrow them", {
  data <- simulated_fit_data(100, 4, "binomial")
  fit <- scad_fit(data$x, data$y, family = "binomial", lambda = 0)
  widths <- function(result) with(result$measures, upper - lower)
  expect_true(all(widths(scad_validate(fit, repeats = 8)) > 0.9 * widths(scad_validate(fit, 5, 1))))
  rows <- rep(1:100, 3)
  expect_equal(
    scad_validate(fit, newdata = data$x[rows, ], y = data$y[rows], cluster = rows)$measures,
    scad_validate(fit, newdata = data$x, y = data$y)$measures
  )
  ordered <- scad_validate(fit, newdata = data$x, y = predict(fit) > 0)$measures
  expect_equal(ordered$lower[2L], 0.025^(1 / min(table(predict(fit) > 0))))
  expect_true(is.na(ordered$estimate[5L]))
})

test_that("a fit without columns ranks at chance, and has no slope", {
  data <- simulated_fit_data(100, 4)
  fit <- scad_fit(data$x, +(1:100 <= 7), family = "binomial", lambda = 10)
  expect_equal(estimates(scad_validate(fit, 5, 2))[c(2L, 5L)], c(auc = 0.5, calibration_slope = NA))
})

test_that("the concordance of matched pairs has the interval of a binomial share", {
  set.seed(1)
  x <- matrix(rnorm(400))
  first <- rbinom(200, 1, plogis(x[1:200] - x[201:400]))
  y <- cbind(1, c(first, 1 - first))
  fit <- scad_fit(x, y, family = "cox", strata = rep(1:200, 2), lambda = 0)
  found <- scad_validate(fit, newdata = x, y = y, strata = rep(1:200, 2))$measures
  peer <- prop.test(sum(first == (x[1:200] > x[201:400])), 200, correct = FALSE)
  expected <- unname(c(peer$estimate, peer$conf.int))
  expect_equal(unname(unlist(found[2L, -1L])), expected, tolerance = 0.002) # t against normal
})
