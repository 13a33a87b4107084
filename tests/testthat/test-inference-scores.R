test_that("the sandwich package gives what it gives for lm, glm and coxph", {
  skip_if_not_installed("sandwich")
  skip_if_not_installed("survival")
  air <- transform(airquality, w = 1 + Day %% 3)
  control <- glm.control(epsilon = 1e-12)
  pairs <- list(
    list(
      scad_fit(Ozone ~ Wind + Temp, air, weights = w, lambda = 0),
      lm(Ozone ~ Wind + Temp, air, weights = w)
    ),
    list(
      scad_fit(Ozone ~ Wind, air, family = "poisson", lambda = 0, na.action = na.exclude),
      glm(Ozone ~ Wind, poisson, air, na.action = na.exclude, control = control)
    ),
    list(
      scad_fit(cbind(w, Month) ~ Wind, air, family = "binomial", lambda = 0),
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
    sandwich::sandwich(scad_fit(formula, data, weights = w, family = "cox", lambda = 0)),
    vcov(survival::coxph(formula, data, weights = w, robust = TRUE)),
    tolerance = 1e-5
  )
})

test_that("the bread of a penalised fit holds the penalty", {
  skip_if_not_installed("sandwich")
  fit <- scad_fit(mpg ~ wt + hp + drat + gear, mtcars, penalty = "lasso", lambda = 1)
  on <- coef(fit) != 0
  x <- model.matrix(~ wt + hp + drat + gear, mtcars)[, on]
  shift <- c(0, fit$scale / abs(coef(fit)[-1L]))[on]
  expect_equal(sandwich::bread(fit), solve(crossprod(x) / 32 + diag(shift)))
  expect_equal(sandwich::estfun(fit), x * residuals(fit))
})
