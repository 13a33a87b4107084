start_stop_cases <- function() {
  cgd <- survival::cgd
  list(
    list(Surv(start, stop, event) ~ age + year + surgery + transplant, survival::heart),
    list(Surv(tstart, tstop, status) ~ treat + sex + strata(hos.cat) + offset(age / 50), cgd)
  )
}

test_that("a start-stop fit answers as coxph() does", {
  skip_if_not_installed("survival")
  same <- function(ours, theirs) expect_equal(ours, theirs, tolerance = 1e-6)
  for (case in start_stop_cases()) {
    for (weights in list(NULL, rep_len(c(1, 2.5, 0.5), nrow(case[[2]])))) {
      formula <- survival_formula(case[[1]])
      data <- case[[2]]
      fit <- scad_fit(formula, data, weights = weights, lambda = 0, control = tight_control())
      weights <- mean_one(weights)
      peer <- do.call(survival::coxph, list(
        formula, data, weights = weights, robust = FALSE, model = TRUE, eps = 1e-11
      ))
      same(coef(fit), coef(peer))
      same(logLik(fit), logLik(peer))
      for (type in c("martingale", "deviance", "score")) {
        same(residuals(fit, type), residuals(peer, type))
      }
      by_column <- function(model) unname(apply(residuals(model, "schoenfeld"), 2, sort))
      same(by_column(fit), by_column(peer))
      expected <- survival::concordance(peer)$concordance
      same(survival::concordance(fit)$concordance, expected)
      same(rank_concordance(fit$data, fit$linear_predictors)$value, expected)
      rows <- data[c(3, 150), ]
      fields <- c("time", "n.risk", "n.event", "surv", if (is.null(weights)) c("lower", "upper"))
      ours <- survival::survfit(fit, rows, variance = "model")
      expect_equal(unclass(ours)[fields], unclass(survival::survfit(peer, rows))[fields],
        tolerance = 1e-6, ignore_attr = "dimnames"
      )
    }
  }
})

test_that("cutting a subject's time into rows changes neither the fit nor its variance", {
  skip_if_not_installed("survival")
  whole <- transform(survival::veteran, id = 1:137)
  formula <- survival_formula(Surv(time, status) ~ .)
  cut <- survival::survSplit(formula, whole, cut = c(30, 100, 200))
  one <- scad_fit(survival::Surv(time, status) ~ karno + age + celltype, whole, cluster = id)
  many <- scad_fit(survival::Surv(tstart, time, status) ~ karno + age + celltype, cut, cluster = id)
  expect_equal(coef(many, lambda = 0), coef(one, lambda = 0), tolerance = 1e-6)
  expect_true(all(tapply(many$settings$folds, cut$id, function(fold) all(fold == fold[1]))))
  limits <- function(fit) confint(fit, variance = "model")
  expect_equal(limits(many), limits(one), tolerance = 1e-5)
  # The robust variance's small correction for leverage is made row by row.
  errors <- function(fit) sqrt(diag(vcov(update(fit, lambda = 0))))
  expect_equal(errors(many), errors(one), tolerance = 0.01)
})

test_that("a start that is not before its stop is refused by row", {
  y <- cbind(c(0, 0, 5, 1), c(3, 4, 5, 6), 1)
  expect_refusal(scad_fit(cbind(1:4), y, family = "cox"), "row 3; a start must be before its stop")
})
