emmeans_table <- function(...) unname(as.matrix(Filter(is.numeric, summary(emmeans::emmeans(...)))))

test_that("marginal means are those of the unpenalised lm(), glm() or coxph()", {
  skip_if_not_installed("emmeans")
  skip_if_not_installed("survival")
  same <- function(fit, peer, ...) {
    expect_gt(fit$lambda, 0)
    expect_equal(
      suppressMessages(emmeans_table(fit, ..., variance = "model")),
      suppressMessages(emmeans_table(peer, ...)),
      tolerance = 1e-5
    )
  }
  degree <- 2
  cars <- transform(mtcars, hp = replace(hp, 3, NA))
  formula <- log(mpg) ~ factor(cyl) + poly(wt, degree) + log(hp)
  fit <- scad_fit(formula, cars, subset = gear < 5)
  peer <- lm(log(mpg) ~ factor(cyl) + poly(wt, 2) + log(hp), cars, subset = gear < 5)
  same(fit, peer, ~cyl, type = "response")
  cars$hp <- rev(cars$hp)
  expect_error(emmeans::emmeans(fit, ~cyl), "give `data`")

  looms <- transform(warpbreaks, hours = rep_len(1:4, 54))
  formula <- breaks ~ wool * tension + offset(log(hours))
  fit <- scad_fit(formula, looms, family = "poisson")
  same(fit, glm(formula, poisson, looms), ~ tension | wool, type = "response")
  formula <- case ~ education + spontaneous
  fit <- scad_fit(formula, infert, family = "binomial")
  same(fit, glm(formula, binomial, infert), ~education, type = "response")
  formula <- survival_formula(Surv(time, status) ~ celltype + karno)
  veteran <- survival::veteran
  same(scad_fit(formula, veteran), survival::coxph(formula, veteran), ~celltype)

  empty_cell <- subset(warpbreaks, wool != "A" | tension != "L")
  formula <- breaks ~ wool * tension
  same(scad_fit(formula, empty_cell, lambda = 1), lm(formula, empty_cell), ~ wool * tension)
})

test_that("a contrast that the fit sets to zero keeps its estimate and robust error", {
  skip_if_not_installed("emmeans")
  fit <- scad_fit(breaks ~ wool + tension, warpbreaks, lambda = 5)
  expect_equal(coef(fit)[["woolB"]], 0)
  contrast <- confint(pairs(emmeans::emmeans(fit, ~wool), reverse = TRUE))
  # HC3, from its definition
  peer <- lm(breaks ~ wool + tension, warpbreaks)
  x <- model.matrix(peer)
  influence <- solve(crossprod(x), t(x * residuals(peer) / (1 - hatvalues(peer))))
  expect_equal(contrast$estimate, coef(peer)[["woolB"]])
  expect_equal(contrast$SE, sqrt(sum(influence["woolB", ]^2)))
  wide <- data.frame(simulated_fit_data(20, 30))
  expect_refusal(emmeans::emmeans(scad_fit(y ~ ., wide), ~x.x1), "too few")
  expect_error(emmeans::emmeans(scad_fit(mtcars[-1], mtcars$mpg), ~wt), "not a formula")
})
