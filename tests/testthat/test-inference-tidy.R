test_that("tidy() and glance() agree with lm and glm without a penalty", {
  skip_if_not_installed("generics")
  model <- lm(mpg ~ wt + hp, mtcars, weights = carb)
  fit <- scad_fit(mpg ~ wt + hp, mtcars, weights = carb, lambda = 0)
  table <- subset(generics::tidy(fit, conf.int = TRUE, variance = "model"), model == "full")
  expect_equal(table$term, names(coef(model)))
  expect_equal(
    unname(as.matrix(table[c("estimate", "std.error", "conf.low", "conf.high")])),
    unname(cbind(coef(summary(model))[, 1:2], confint(model)))
  )
  expect_equal(
    unname(unlist(generics::glance(fit)[c("r.squared", "sigma", "AIC", "nobs")])),
    c(summary(model)$r.squared, sigma(model), AIC(model), 32)
  )
  model <- glm(am ~ wt, binomial, mtcars)
  fit <- scad_fit(am ~ wt, mtcars, family = "binomial", lambda = 0)
  odds <- generics::tidy(fit, conf.int = TRUE, exponentiate = TRUE, variance = "model")[3:4, ]
  expect_equal(log(odds$conf.low), unname(confint.default(model)[, 1L]), tolerance = 1e-4)
  expect_equal(
    generics::glance(fit)$deviance.explained, 1 - model$deviance / model$null.deviance,
    tolerance = 1e-6
  )
})

test_that("augment() lines up with the data when rows are missing", {
  skip_if_not_installed("generics")
  model <- lm(Ozone ~ Wind + Temp, airquality, na.action = na.exclude)
  for (action in list(na.omit, na.exclude)) {
    fit <- scad_fit(Ozone ~ Wind + Temp, airquality, lambda = 0, na.action = action)
    expect_equal(generics::augment(fit, airquality)$.resid, unname(residuals(model)))
    own <- generics::augment(fit)
    expect_equal(own$.fitted + own$.resid, own$Ozone)
  }
  new <- generics::augment(fit, newdata = airquality[1:5, ])
  expect_equal(new$.fitted, unname(predict(model, airquality[1:5, ])))
  expect_error(generics::augment(fit, airquality[1:5, ]), "newdata", class = "scadrisk_error")
})

test_that("augment() takes matrix, sparse and Cox fits", {
  skip_if_not_installed("generics")
  skip_if_not_installed("Matrix")
  x <- as.matrix(mtcars[c("wt", "am")])
  expect_named(generics::augment(scad_fit(x, mtcars$mpg)), c("wt", "am", ".fitted", ".resid"))
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  fit <- scad_fit(sparse, cbind(mtcars$mpg, mtcars$vs), family = "cox", lambda = 0.01)
  expect_equal(generics::augment(fit)$.resid, unname(residuals(fit)))
})

test_that("tidy() keeps the selected fit and the full model in their own rows", {
  skip_if_not_installed("generics")
  fit <- scad_fit(mpg ~ wt + hp + drat, mtcars, lambda = 1)
  blocks <- split(generics::tidy(fit, conf.int = TRUE, effects = "fixed"), ~model)
  expect_equal(blocks$selected$estimate, unname(coef(fit)))
  expect_true(all(is.na(blocks$selected$conf.low)))
  expect_equal(blocks$full$estimate, unname(coef(lm(mpg ~ wt + hp + drat, mtcars))))
  expect_equal(blocks$full$conf.high, unname(confint(fit)[, 2L]))
  own <- generics::tidy(fit, conf.int = TRUE, method = "sandwich")
  expect_equal(own$conf.low, unname(confint(fit, method = "sandwich")[, 1L]))
  expect_equal(generics::glance(fit, unknown = 1), generics::glance(fit))
})

test_that("mice pools the full models, whatever each fit selected", {
  skip_if_not_installed("mice")
  imputed <- mice::mice(mice::nhanes, m = 6, seed = 1, printFlag = FALSE)
  fits <- with(imputed, scad_fit(chl ~ bmi + age + hyp, penalty = "lasso", lambda = 12))
  estimates <- sapply(fits$analyses, coef)
  expect_true(any(rowSums(estimates != 0) %in% 1:5))
  full <- sapply(fits$analyses, function(fit) summary(fit)$intervals[, 1:2])
  estimates <- sapply(with(imputed, lm(chl ~ bmi + age + hyp))$analyses, coef)
  widths <- sapply(fits$analyses, function(fit) {
    confint(fit) %*% c(-1, 1) / (2 * qt(0.975, df.residual(fit)))
  })
  within <- rowMeans(pmax(full[5:8, ], widths)^2)
  pooled <- mice::pool(fits)$pooled
  expect_equal(pooled$estimate, unname(rowMeans(estimates)))
  expect_equal(pooled$t, unname(within + 7 / 6 * apply(estimates, 1L, var)))
  plain <- mice::pool(with(imputed, scad_fit(chl ~ bmi + age, lambda = 0)))$pooled
  linear <- mice::pool(with(imputed, lm(chl ~ bmi + age)))$pooled
  expect_equal(plain[c("estimate", "b", "dfcom")], linear[c("estimate", "b", "dfcom")])
})

test_that("a fit without its data has its estimates and their status, and no errors", {
  skip_if_not_installed("generics")
  tables <- lapply(c(TRUE, FALSE), function(keep) {
    generics::tidy(scad_fit(
      mpg ~ wt + hp + gear + one, cbind(mtcars, one = 1), lambda = 1,
      penalty_factor = c(hp = 0, gear = 100), control = scad_control(keep_data = keep)
    ))
  })
  expect_equal(tables[[2L]]$status, c("forced", "selected", "forced", "zero", "dropped"))
  expect_equal(tables[[2L]], transform(tables[[1L]], std.error = NA_real_))
})

test_that("an argument that would change the table is not dropped", {
  skip_if_not_installed("generics")
  fit <- scad_fit(mpg ~ wt + hp, mtcars)
  expect_refusal(generics::tidy(fit, penalty = 2), "`penalty`")
  expect_refusal(generics::glance(fit, lambda = 2), "`lambda`")
  expect_refusal(generics::augment(fit, newdata = mtcars, se.fit = TRUE), "`se.fit`")
})

test_that("pooling keeps the wide interval of a rare treatment", {
  skip_if_not_installed("mice")
  set.seed(3)
  data <- data.frame(treated = rep(1:0, c(3, 77)), z = rnorm(80), y = rnorm(80))
  fit <- scad_fit(y ~ ., data)
  pooled <- summary(mice::pool(list(fit, fit)), conf.int = TRUE)
  limits <- unlist(pooled[2L, c("2.5 %", "97.5 %")])
  expect_equal(limits, confint(fit)["treated", ], tolerance = 0.01)
})
