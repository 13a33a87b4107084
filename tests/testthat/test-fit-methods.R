expect_same_model <- function(fit, peer, tolerance = 1e-7, aic = TRUE) {
  same <- function(ours, theirs) testthat::expect_equal(ours, theirs, tolerance = tolerance)
  same(coef(fit), coef(peer))
  same(fitted(fit), fitted(peer))
  same(residuals(fit), residuals(peer))
  for (type in c("response", "working", "pearson", "deviance")) {
    same(residuals(fit, type), residuals(peer, type))
  }
  same(c(nobs(fit), deviance(fit)), c(nobs(peer), deviance(peer)))
  if (aic) same(AIC(fit), AIC(peer))
  testthat::expect_equal(formula(fit), formula(peer), ignore_formula_env = TRUE)
}

test_that("at lambda = 0 a gaussian fit answers as lm() does", {
  weights <- rep(0:3, 8)
  fit <- scad_fit(mpg ~ ., mtcars, weights = weights, lambda = 0)
  peer <- lm(mpg ~ ., mtcars, weights = weights)
  expect_same_model(fit, peer)
  expect_equal(BIC(fit), BIC(peer))
  expect_equal(c(sigma(fit), df.residual(fit)), c(sigma(peer), df.residual(peer)))
  expect_equal(weights(fit), weights(peer))
  expect_equal(model.matrix(fit), model.matrix(peer)[, -1])
  expect_equal(model.frame(fit), model.frame(peer), ignore_attr = "terms")
})

test_that("at lambda = 0 logistic and Poisson fits answer as glm() does", {
  skip_if_not_installed("MASS")
  cases <- list(
    list(Claims ~ District + Group + Age + offset(log(Holders)), MASS::Insurance, poisson()),
    list(Days ~ Eth * Sex + Age, MASS::quine, poisson()),
    list(type ~ ., MASS::Pima.tr2, binomial()),
    list(low ~ age + factor(race) + smoke + offset(-lwt / 100), MASS::birthwt, binomial()),
    list(cbind(Menarche, Total - Menarche) ~ Age, MASS::menarche, binomial())
  )
  for (case in cases) {
    for (weights in list(NULL, rep_len(c(1, 2, 3.5), nrow(case[[2]])))) {
      fit <- scad_fit(case[[1]], case[[2]], family = case[[3]], weights = weights, lambda = 0)
      if (length(weights)) {
        used <- !seq_along(weights) %in% fit$na.action
        weights <- weights / weighted.mean(weights[used], fit$data$size %or% weights[used]^0)
      }
      peer <- glm(case[[1]], case[[3]], case[[2]], weights = weights, epsilon = 1e-13) |>
        suppressWarnings()
      # glm() rounds the weights of single trials for its AIC.
      expect_same_model(fit, peer, aic = is.null(weights) || !is.null(fit$data$size))
      expect_equal(predict(fit, case[[2]], type = "response"), predict(peer, case[[2]], "response"))
    }
  }
  fit <- scad_fit(cases[[1]][[1]], MASS::Insurance, family = "poisson", lambda = 0)
  expect_equal(coef(fit)[["District4"]], 0.2342053, tolerance = 1e-6)
})

test_that("update() changes the formula and the arguments", {
  fit <- scad_fit(mpg ~ ., mtcars, lambda = 0.5)
  expected <- scad_fit(mpg ~ ., mtcars[names(mtcars) != "wt"], penalty = "mcp")
  expect_equal(coef(update(fit, . ~ . - wt, penalty = "mcp", lambda = NULL)), coef(expected))
  expect_equal(update(fit, a = 3, evaluate = FALSE)$a, 3)
  x <- as.matrix(mtcars[-1])
  by_matrix <- scad_fit(x, mtcars$mpg)
  expect_equal(coef(update(by_matrix, lambda = 0.5)), coef(fit))
  expect_refusal(formula(by_matrix), "not a formula")
  expect_refusal(update(fit, gamma = 3), "`gamma`")
  expect_refusal(residuals(fit, "martingale"), "`type`")
  expect_refusal(fitted(fit, lambda = 1), "`lambda`")
})

test_that("update() at the chosen lambda repeats a cross-validated fit", {
  for (family in fit_families) {
    data <- simulated_fit_data(100, 15, family)
    control <- scad_control(folds = 4, one_se = TRUE, tol = 1e-9)
    fit <- scad_fit(data$x, data$y, family = family, control = control)
    again <- expect_silent(update(fit, lambda = fit$lambda))
    expect_equal(coef(again), coef(fit), tolerance = 1e-6)
    expect_equal(again$settings[c("tune", "tol", "a")], list(tune = "none", tol = 1e-9, a = fit$a))
  }
})
