test_that("at lambda = 0 a Cox fit answers as coxph() does", {
  skip_if_not_installed("survival")
  lung <- survival::lung
  veteran <- survival::veteran
  cases <- list(
    list(Surv(time, status) ~ age + sex + ph.ecog + wt.loss, lung),
    list(Surv(ceiling(time / 60), status) ~ age + inst + offset(ph.ecog) + strata(sex), lung),
    list(Surv(time, status) ~ karno + age + strata(celltype) + strata(trt, prior), veteran),
    list(Surv(time, status) ~ karno * celltype - 1, veteran)
  )
  for (case in cases) {
    for (weights in list(NULL, rep_len(c(1, 2.5, 0.5), nrow(case[[2]])))) {
      formula <- survival_formula(case[[1]])
      fit <- scad_fit(formula, case[[2]], family = "cox", weights = weights, lambda = 0)
      weights <- mean_one(weights, fit$na.action)
      peer <- survival::coxph(formula, case[[2]],
        weights = weights, robust = FALSE, model = TRUE, eps = 1e-12, toler.chol = 1e-13
      )
      expect_equal(coef(fit), coef(peer), tolerance = 1e-7)
      expect_equal(logLik(fit), logLik(peer))
      expect_equal(nobs(fit), peer$nevent)
      for (type in c("martingale", "deviance", "score")) {
        expect_equal(residuals(fit, type), residuals(peer, type), tolerance = 1e-6)
      }
      sorted <- function(residuals) apply(residuals, 2, function(column) sort(unname(column)))
      expect_equal(
        sorted(residuals(fit, "schoenfeld")), sorted(residuals(peer, "schoenfeld")),
        tolerance = 1e-6
      )
    }
  }
})

test_that("survival curves are those of survfit()", {
  skip_if_not_installed("survival")
  veteran <- survival::veteran
  weights <- rep_len(1:3, 137)
  times <- c(0, 8, 50, 100.5, 180)
  for (term in c("age", "strata(celltype)")) {
    formula <- survival_formula(reformulate(c("karno", term), quote(Surv(time, status))))
    fit <- scad_fit(formula, veteran, family = "cox", weights = weights, lambda = 0)
    peer <- survival::coxph(formula, veteran, weights = weights, model = TRUE)
    rows <- c(60, 1, 20)
    expected <- t(sapply(rows, function(row) {
      summary(survival::survfit(peer, veteran[row, ]), times, extend = TRUE)$surv
    }))
    curves <- predict(fit, veteran[rows, ], type = "survival", times = times)
    expect_equal(curves, expected, ignore_attr = TRUE, tolerance = 1e-6)
    expect_equal(predict(fit, type = "survival", times = times)[rows, ], curves[, ])
    expect_equal(
      predict(fit, veteran), predict(peer, veteran, reference = "zero"), tolerance = 1e-6
    )
  }
  expect_equal(
    attr(predict(fit, type = "survival"), "times"), sort(unique(veteran$time[veteran$status == 1]))
  )
  other <- predict(update(fit, lambda = 0.3), type = "survival", times = times)
  expect_equal(
    predict(fit, lambda = 0.3, type = "survival", times = times), other, tolerance = 1e-5
  )
  expect_refusal(predict(fit, transform(veteran, celltype = "oat"), type = "survival"), "`oat`")
  expect_refusal(predict(fit, veteran["karno"], type = "survival"), "`celltype`")
})

test_that("strata may come from the formula or the argument", {
  skip_if_not_installed("survival")
  veteran <- survival::veteran
  y <- survival::Surv(veteran$time, veteran$status)
  x <- veteran[c("trt", "karno", "diagtime", "age", "prior")]
  fit <- scad_fit(survival::Surv(time, status) ~ . + strata(celltype), veteran, family = "cox")
  by_matrix <- scad_fit(x, y, family = "cox", strata = veteran$celltype)
  by_argument <- scad_fit(
    y ~ trt + karno + diagtime + age + prior, veteran, family = "cox", strata = celltype
  )
  curves <- predict(fit, veteran, type = "survival")
  expect_equal(coef(by_matrix), coef(fit))
  expect_equal(predict(by_matrix, x, type = "survival", strata = veteran$celltype), curves)
  expect_equal(predict(by_argument, veteran, type = "survival"), curves)
  expect_equal(coef(update(fit, . ~ .)), coef(fit))
  expect_refusal(predict(by_matrix, x, type = "survival"), "give `strata`")
})

test_that("a huge mean in a column does not overflow the hazard", {
  data <- simulated_fit_data(80, 3, "cox")
  curves <- function(x) {
    predict(scad_fit(x, data$y, family = "cox", lambda = 0.01), x, type = "survival")
  }
  expect_equal(curves(data$x + 1e5), curves(data$x), tolerance = 1e-6)
})
