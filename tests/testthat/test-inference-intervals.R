test_that("the model's intervals are lm's, whatever was selected", {
  expect_equal(model_confint(scad_fit(mpg ~ ., mtcars)), confint(lm(mpg ~ ., mtcars)))
  expect_equal(
    model_confint(scad_fit(Employed ~ ., longley, penalty_factor = c(GNP = 0)), level = 0.8),
    confint(lm(Employed ~ ., longley), level = 0.8),
    tolerance = 1e-7
  )
  cars <- transform(mtcars, w = c(0, 0, 1:30), cyl = factor(cyl))
  formula <- mpg ~ 0 + wt + cyl + offset(drat)
  expect_equal(
    model_confint(scad_fit(formula, cars, weights = w)), confint(lm(formula, cars, weights = w))
  )
})

test_that("generalised linear models agree with glm", {
  skip_if_not_installed("MASS")
  control <- glm.control(epsilon = 1e-13)
  births <- transform(MASS::birthwt, w = rep(0:2, 63))
  cases <- list(
    list(low ~ age + lwt + factor(race), data = births, family = "binomial", weights = births$w),
    list(cbind(ncases, ncontrols) ~ agegp + alcgp, data = esoph, family = "binomial"),
    list(Claims ~ District + Age + offset(log(Holders)), data = MASS::Insurance, family = "poisson")
  )
  for (case in cases) {
    reference <- do.call(glm, c(case, list(control = control)))
    names(case)[names(case) == "weights"] <- "counts"
    unpenalised <- do.call(scad_fit, c(case, lambda = 0))
    expect_equal(model_vcov(unpenalised), vcov(reference), tolerance = 1e-5)
    expect_equal(
      model_confint(do.call(scad_fit, c(case, lambda = 0.05))), confint.default(reference),
      tolerance = 1e-5
    )
  }
})

test_that("Cox models agree with coxph, with ties, weights and strata", {
  skip_if_not_installed("survival")
  strata <- survival::strata
  data <- transform(survival::veteran, w = mean_one(rep_len(c(1, 2.5, 0.5), 137)))
  formula <- survival::Surv(time, status) ~ karno + age + celltype + strata(trt)
  reference <- survival::coxph(formula, data, weights = w, robust = FALSE)
  fit <- function(lambda) scad_fit(formula, data, weights = w, family = "cox", lambda = lambda)
  expect_equal(model_vcov(fit(0)), vcov(reference), tolerance = 1e-5)
  expect_equal(model_confint(fit(0.1)), confint(reference), tolerance = 1e-5)
})

test_that("coefficients that the data do not determine have no interval", {
  cars <- transform(mtcars[c("mpg", "wt", "hp", "qsec")], sum = wt + qsec, one = 1, again = hp)
  limits <- model_confint(scad_fit(mpg ~ ., cars))
  known <- c("(Intercept)", "hp")
  expect_equal(limits[known, ], confint(lm(mpg ~ ., cars))[known, ])
  expect_true(all(is.na(limits[setdiff(rownames(limits), known), ])))
  trap <- model_confint(scad_fit(mpg ~ wt + am + I(1 - am), mtcars))
  expect_equal(unname(is.na(trap[, 1L])), c(TRUE, FALSE, TRUE, TRUE))
})

test_that("sparse and dense columns give the same inference", {
  skip_if_not_installed("Matrix")
  set.seed(2)
  sparse <- Matrix::rsparsematrix(300, 6, 0.4)
  eta <- as.vector(sparse %*% c(1, -1, 0.4, 0, 0, 0))
  responses <- list(
    gaussian = eta + rnorm(300), binomial = rbinom(300, 1, plogis(eta)),
    poisson = rpois(300, exp(eta)), cox = cbind(rexp(300, exp(eta)), rbinom(300, 1, 0.8))
  )
  for (family in names(responses)) {
    both <- lapply(list(sparse, as.matrix(sparse)), function(x) {
      fit <- scad_fit(x, responses[[family]], family = family, lambda = 0.05)
      list(vcov(fit), confint(fit), confint(fit, method = "double"))
    })
    expect_equal(both[[1L]], both[[2L]], tolerance = 1e-5)
  }
})

test_that("bad requests are refused by name", {
  fit <- scad_fit(mpg ~ ., mtcars)
  expect_equal(confint(fit, "wt"), confint(fit, 6))
  expect_error(confint(fit, "weight"), "weight", class = "scadrisk_argument_error")
  expect_error(confint(fit, 12), "parm", class = "scadrisk_argument_error")
  expect_error(confint(fit, level = 95), "level", class = "scadrisk_argument_error")
  expect_error(confint(fit, metod = "full"), "metod", class = "scadrisk_argument_error")
  expect_error(confint(fit, method = "split"), "double", class = "scadrisk_argument_error")
  separated <- scad_fit(I(wt > 3) ~ wt + hp, mtcars, family = "binomial", lambda = 1)
  expect_error(model_confint(separated), "separated", class = "scadrisk_data_error")
  wide <- scad_fit(matrix(sin(1:60000), 10), 1:10, lambda = 2)
  expect_error(model_vcov(wide), "complete", class = "scadrisk_limit_error")
  expect_equal(nrow(model_vcov(wide, complete = FALSE)), sum(coef(wide) != 0))
})

test_that("intervals stay accurate on nearly collinear columns", {
  data <- data.frame(t = 1:31, y = sin(1:31))
  formula <- y ~ poly(t, 8, raw = TRUE)
  expect_lt(max(abs(model_confint(scad_fit(formula, data)) / confint(lm(formula, data)) - 1)), 1e-3)
})

test_that("the full model's intervals cover along Setup I, where the sandwich's do not", {
  study <- paper_study("I", n = 960, gamma = c(0, 2, 4, 8), reps = 4000, level = 0.95, seed = 1)
  expect_gte(min(study$results$coverage_full), 0.94)
  expect_lt(max(study$results$coverage_naive[2:3]), 0.6)
})
