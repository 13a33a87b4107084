cox_at_zero <- function(formula, data, ...) scad_fit(formula, data, lambda = 0, ...)

test_that("an effect may differ by stratum, as in coxph()", {
  skip_if_not_installed("survival")
  veteran <- transform(survival::veteran, strata = trt, old = factor(age > 60))
  formulas <- list(
    Surv(time, status) ~ karno * strata(trt),
    Surv(time, status) ~ age + karno:strata(celltype) + strata(celltype),
    Surv(time, status) ~ old * strata(celltype) + strata(prior),
    Surv(time, status) ~ strata(trt) / karno,
    Surv(time, status) ~ (karno + strata(strata))
  )
  for (formula in lapply(formulas, survival_formula)) {
    fit <- cox_at_zero(formula, veteran)
    peer <- survival::coxph(formula, veteran, model = TRUE)
    expect_equal(coef(fit), coef(peer), tolerance = 1e-6)
    expect_equal(predict(fit, veteran[137:136, ]), predict(fit)[137:136])
    expect_equal(fitted(update(fit, . ~ ., data = veteran)), fitted(fit))
  }
  both <- survival_formula(Surv(time, status) ~ karno * survival::strata(trt, prior))
  plain <- survival_formula(Surv(time, status) ~ karno * strata(trt, prior))
  peer <- survival::coxph(plain, veteran)
  expect_equal(unname(coef(cox_at_zero(both, veteran))), unname(coef(peer)), tolerance = 1e-6)
})

test_that("a special is known by its call, not by a variable's name", {
  skip_if_not_installed("survival")
  data <- transform(survival::veteran, frailty = rep_len(1:20, 137), tt = age, cluster = trt)
  refused <- c("frailty(frailty)", "frailty.gaussian(age)", "tt(tt)", "age:survival::ridge(trt)")
  for (term in refused) {
    formula <- survival_formula(reformulate(c("karno", term), quote(Surv(time, status))))
    expect_refusal(cox_at_zero(formula, data), "not supported")
  }
  smooth <- survival::pspline
  expect_refusal(cox_at_zero(survival::Surv(time, status) ~ smooth(age), data), "not supported")
  expect_length(coef(cox_at_zero(survival::Surv(time, status) ~ frailty + tt + cluster, data)), 3)
  for (formula in list(mpg ~ I(am | vs), mpg ~ ifelse(am | vs, wt, 0))) {
    expect_equal(coef(scad_fit(formula, mtcars, lambda = 0)), coef(lm(formula, mtcars)))
  }
  expect_equal(
    coef(scad_fit(mpg ~ wt + stats::offset(qsec), mtcars, lambda = 0)),
    coef(lm(mpg ~ wt + offset(qsec), mtcars))
  )
})

test_that("missing strata are a stratum when strata() or the factor says so", {
  skip_if_not_installed("survival")
  lung <- survival::lung
  lung$ph.ecog[1:30] <- NA
  formula <- survival_formula(Surv(time, status) ~ age + strata(ph.ecog, na.group = TRUE))
  expected <- coef(survival::coxph(formula, lung))
  fit <- cox_at_zero(formula, lung)
  expect_equal(coef(fit), expected, tolerance = 1e-6)
  expect_equal(predict(fit, lung, type = "survival"), predict(fit, type = "survival"))
  by_level <- cox_at_zero(survival::Surv(time, status) ~ age, lung, strata = addNA(lung$ph.ecog))
  expect_equal(coef(by_level), expected, tolerance = 1e-6)
  formula <- survival_formula(Surv(time, status) ~ age + strata(ph.ecog, na.group = FALSE))
  expect_equal(
    coef(cox_at_zero(formula, lung)), coef(survival::coxph(formula, lung)), tolerance = 1e-6
  )
})

test_that("strata on the response are used, and a Surv response means Cox", {
  skip_if_not_installed("survival")
  skip_if_not_installed("glmnet")
  veteran <- survival::veteran
  y <- glmnet::stratifySurv(survival::Surv(veteran$time, veteran$status), veteran$celltype)
  formula <- survival_formula(Surv(time, status) ~ trt + karno + strata(celltype))
  fit <- scad_fit(veteran[c("trt", "karno")], y, lambda = 0)
  expect_equal(coef(fit), coef(survival::coxph(formula, veteran)), tolerance = 1e-6)
  expect_equal(
    coef(scad_fit(y ~ trt + karno, veteran, subset = age > 50, lambda = 0)),
    coef(survival::coxph(formula, veteran, subset = age > 50)),
    tolerance = 1e-6
  )
  expect_refusal(scad_fit(veteran["karno"], y, strata = veteran$trt), "only once")
  expect_refusal(scad_fit(y ~ karno + strata(trt), veteran), "only once")
  expect_refusal(scad_fit(y ~ karno, veteran, family = "gaussian"), "cox")
})

test_that("clusters follow the rows that are kept, however they are given", {
  data <- transform(airquality, week = paste("week", seq_along(Day) %/% 7))
  data$week[1] <- NA
  kept <- with(data, !is.na(Ozone) & !is.na(week) & Month != 7)
  expected <- match(data$week[kept], unique(data$week[kept]))
  fits <- list(
    scad_fit(Ozone ~ Wind + Temp, data, cluster = week, subset = Month != 7),
    scad_fit(Ozone ~ . + cluster(week), data[c(1, 3, 4, 7)], subset = data$Month != 7),
    scad_fit(data[kept, 3:4], data$Ozone[kept], cluster = factor(data$week[kept]))
  )
  for (fit in fits) {
    expect_identical(fit$data$cluster, expected)
    expect_named(coef(fit), c("(Intercept)", "Wind", "Temp"))
    expect_length(predict(fit, data[1:2, 3:4]), 2)
  }
  expect_identical(update(fits[[2]], . ~ . - Wind)$data$cluster, expected)
  expect_refusal(scad_fit(Ozone ~ Wind + cluster(week), data, cluster = Day), "one variable")
  expect_refusal(scad_fit(Ozone ~ Wind, data, cluster = Day > 0), "at least two")
  expect_refusal(scad_fit(data[3:4], data$Day, cluster = data$week), "`cluster` is NA in row 1")
  expect_refusal(scad_fit(data[3:4], data$Day, cluster = 1:3), "3 values")
})
