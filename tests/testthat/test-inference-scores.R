test_that("the sandwich package gives for a penalised fit what it gives for lm, glm and coxph", {
  skip_if_not_installed("sandwich")
  skip_if_not_installed("survival")
  air <- transform(airquality, w = 1 + Day %% 3)
  control <- glm.control(epsilon = 1e-12)
  pairs <- list(
    list(
      scad_fit(Ozone ~ Wind + Temp, air, weights = w, lambda = 0.3),
      lm(Ozone ~ Wind + Temp, air, weights = w)
    ),
    list(
      scad_fit(Ozone ~ Wind, air, family = "poisson", lambda = 0.3, na.action = na.exclude),
      glm(Ozone ~ Wind, poisson, air, na.action = na.exclude, control = control)
    ),
    list(
      scad_fit(cbind(w, Month) ~ Wind, air, family = "binomial", lambda = 0.3),
      glm(cbind(w, Month) ~ Wind, binomial, air, control = control)
    )
  )
  for (pair in pairs) {
    results <- lapply(pair, function(model) {
      list(
        unname(sandwich::estfun(model)[, ]), sandwich::bread(model), sandwich::vcovHC(model),
        sandwich::vcovHC(model, type = "HC1"), sandwich::vcovCL(model, air$Month, type = "HC0")
      )
    })
    expect_equal(results[[1L]], results[[2L]], tolerance = 1e-4)
  }
  formula <- survival::Surv(time, status) ~ karno + celltype
  data <- transform(survival::veteran, w = 1 + age / 100)
  expect_equal(
    sandwich::sandwich(scad_fit(formula, data, weights = w, family = "cox", lambda = 0.3)),
    vcov(survival::coxph(formula, data, weights = w, robust = TRUE)),
    tolerance = 1e-5
  )
})

test_that("sandwich repeats counted rows, and ignores the scale of weights", {
  skip_if_not_installed("sandwich")
  k <- rep_len(c(2, 0, 1, 3), 60)
  w <- 1.5 + sin(1:60)
  rows <- rep(1:60, k)
  for (family in c(fit_families, "huber")) {
    data <- simulated_fit_data(60, 3, sub("huber", "gaussian", family))
    results <- function(x, y, ...) {
      fit <- scad_fit(x, y, ..., family = family, lambda = 0.1)
      c(
        lapply(c("HC3", "HC1", "const"), sandwich::vcovHC, x = fit),
        list(sandwich::vcovCL(fit, rows %% 7, "HC1"), sandwich::NeweyWest(fit, 2, prewhite = FALSE))
      )
    }
    expect_equal(
      results(data$x, data$y, counts = k, weights = w),
      results(data$x[rows, ], take_rows(data$y, rows), weights = 9 * w[rows]),
      tolerance = 1e-5, label = family
    )
  }
})

test_that("what sandwich would get wrong is refused", {
  skip_if_not_installed("sandwich")
  fit <- scad_fit(weight ~ Time + Diet, ChickWeight)
  chick <- ChickWeight$Chick
  expect_equal(
    sandwich::vcovPL(fit, chick, ChickWeight$Time),
    sandwich::vcovPL(lm(weight ~ Time + Diet, ChickWeight), chick, ChickWeight$Time)
  )
  expect_refusal(sandwich::vcovCL(fit, ~Chick, type = "HC0"), "as a vector")
  expect_refusal(sandwich::vcovPL(fit, chick, ~Time), "as a vector")
  expect_refusal(sandwich::vcovCL(fit, chick), "`type`")
  expect_refusal(sandwich::vcovCL(fit, chick, type = "HC3"), "fit with `cluster`")
  expect_refusal(sandwich::vcovCL(fit, chick[-1], type = "HC0"), "577 values")
  expect_refusal(sandwich::vcovHAC(fit, order.by = 1:10), "10 values")
  expect_refusal(sandwich::vcovPC(fit, chick, ChickWeight$Time), "vcovPC")
  expect_refusal(sandwich::vcovBS(fit), "by name")
  expect_refusal(sandwich::vcovOPG(fit), "vcovOPG")
  expect_refusal(sandwich::vcovHC(fit, sandwich = FALSE), "`sandwich = FALSE`")
  expect_refusal(sandwich::vcovHC(fit, omega = 1), "`omega`")
  wide <- simulated_fit_data(20, 30)
  expect_refusal(sandwich::sandwich(scad_fit(wide$x, wide$y)), "too few")
  levels <- data.frame(y = sin(1:12000), f = gl(6000, 2))
  expect_refusal(sandwich::estfun(scad_fit(y ~ f, levels, lambda = 1)), "5,000")
})
