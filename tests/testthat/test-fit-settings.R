test_that("the default rule follows the family and the shape", {
  rule <- function(n, p, family = "gaussian", ...) {
    settings <- fit_settings(fit_options(...), family, n, paste0("x", seq_len(p)))
    paste(settings$lambda_kind, settings$tune)
  }
  expect_equal(rule(40, 20), "grid gcv")
  expect_equal(rule(39, 20), "path cv")
  expect_equal(rule(500, 21), "path cv")
  expect_equal(rule(500, 21, lambda = lambda_grid()), "grid gcv")
  expect_equal(rule(40, 5, "binomial"), "path cv")
  expect_equal(rule(40, 5, tune = "bic"), "path bic")
  expect_equal(rule(40, 5, lambda = lambda_path()), "path gcv")
  expect_equal(rule(40, 5, lambda = 1:2), "values gcv")
  expect_equal(rule(40, 30, lambda = 1:2), "values cv")
  expect_equal(rule(40, 30, lambda = c(1, 1)), "values none")
  expect_equal(rule(40, 5, lambda = 1, a = 3:4), "values gcv")
})

test_that("options that do not apply are refused", {
  logistic <- function(...) scad_fit(am ~ wt, mtcars, family = "binomial", ...)
  expect_refusal(logistic(lambda = lambda_grid()), "lambda_grid.*gaussian")
  expect_refusal(logistic(tune = "gcv"), "gcv.*gaussian")
  expect_refusal(logistic(solver = "global"), "global.*gaussian")
  expect_refusal(logistic(control = scad_control(measure = "concordance")), "cox family")
  expect_refusal(logistic(tune = "aic", control = scad_control(one_se = TRUE)), "one_se")
  expect_refusal(logistic(control = list(tol = 1)), "scad_control")
  expect_refusal(logistic(penalty = "lasso", a = 3), "no `a`")
  expect_refusal(logistic(penalty = "mcp", a = 1), "above 1")
  expect_refusal(logistic(alpha = -0.1), "`alpha`")
  expect_refusal(logistic(alpha = 0, tune = "bic"), "`alpha = 0`")
  expect_refusal(logistic(lambda = "lambda.min"), "`lambda`")
  expect_refusal(scad_control(tol = 0), "`tol`")
  expect_refusal(scad_control(folds = 1), "`folds`")
})

test_that("penalty factors are matched by column or term", {
  factors <- function(factor, ...) {
    scad_fit(Sepal.Length ~ ., iris, penalty_factor = factor, lambda = 1, ...)$settings$factor
  }
  expect_equal(factors(c(Species = 0, Sepal.Width = 2)), c(2, 1, 1, 0, 0))
  expect_equal(factors(c(Speciesvirginica = 3, Species = 0), group = FALSE), c(1, 1, 1, 0, 3))
  expect_equal(factors(1:4), c(1, 2, 3, 4, 4))
  expect_refusal(factors(c(species = 0)), "`species`")
  expect_refusal(factors(c(Species = 0, Species = 1)), "twice")
  expect_refusal(factors(1:2), "2 values.*5 columns")
  expect_refusal(factors(c(Species = -1)), "`penalty_factor`")
  cars <- setNames(mtcars[1:3], c("mpg", "cyl", "cubic inches"))
  fit <- scad_fit(mpg ~ ., cars, penalty_factor = c("cubic inches" = 0))
  expect_equal(fit$settings$factor, c(1, 0))
})

test_that("forced columns are fitted first, and the path starts where the others leave", {
  fit <- scad_fit(mpg ~ ., mtcars,
    penalty_factor = c(qsec = 0, am = 0), penalty = "lasso", lambda = lambda_path(5)
  )
  forced <- lm(mpg ~ qsec + am, mtcars)
  first <- coef(fit, lambda = fit$path$lambda[1])[, 1]
  expect_equal(first[first != 0], coef(forced))
  scaled <- scale(mtcars[-1]) * sqrt(32 / 31)
  expect_equal(
    fit$path$lambda[1], max(abs(crossprod(scaled, residuals(forced)))) / 32, tolerance = 1e-5
  )
})

test_that("the criteria have their stated forms", {
  data <- simulated_fit_data(90, 7)
  fit <- function(tune) {
    scad_fit(data$x, data$y, tune = tune, lambda = lambda_path(12), solver = "local")
  }
  path <- fit("aic")$path
  rss <- unname(colSums((data$y - predict(fit("aic"), lambda = path$lambda))^2))
  expect_equal(path$criterion, log(rss / 90) + 2 * path$df / 90)
  bic <- log(rss / 90) + log(90) * path$df / 90
  expect_equal(fit("bic")$path$criterion, bic)
  expect_equal(fit("ebic")$path$criterion, bic + 2 * lchoose(7, path$nonzero) / 90)
  counted <- scad_fit(data$x, data$y, control = scad_control(df = "count"))$path
  expect_equal(counted$df, counted$nonzero + 1)
  for (family in fit_families[-1]) {
    data <- simulated_fit_data(90, 7, family)
    tuned <- scad_fit(data$x, data$y, family = family, tune = "ebic", lambda = lambda_path(12))
    size <- sum(tail(coef(tuned), 7) != 0)
    expect_equal(
      min(tuned$path$criterion),
      deviance(tuned) / (tuned$dispersion %|% 1) +
        log(nobs(tuned)) * (size + (family != "cox")) + 2 * lchoose(7, size)
    )
  }
})

test_that("several values of a are tuned along with lambda", {
  each <- lapply(c(2.5, 6), function(a) scad_fit(Fertility ~ ., swiss, a = a))
  both <- scad_fit(Fertility ~ ., swiss, a = c(2.5, 6))
  expect_equal(both$path$criterion, c(each[[1]]$path$criterion, each[[2]]$path$criterion))
  expect_equal(both$path$criterion[both$chosen], min(both$path$criterion))
  best <- each[[match(both$a, c(2.5, 6))]]
  lambda <- c(best$path$lambda, 0.77)
  expect_equal(coef(both, lambda = lambda), coef(best, lambda = lambda))
})

test_that("an argument that is left out has the default in its function's usage", {
  for (fun in c(scad_fit.default, scad_fit.formula, est_scad)) {
    written <- lapply(formals(fun)[names(default_options)], eval)
    expect_identical(given_options(written, names(written)), default_options)
  }
  checked <- do.call(scad_control, as.list(formals(scad_control)))
  expect_identical(`attr<-`(checked, "given", NULL), scad_control())
})
