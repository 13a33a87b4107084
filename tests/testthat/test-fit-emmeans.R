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
  means <- emmeans_table(fit, ~cyl)
  same(fit, peer, ~cyl, data = cars[cars$gear < 5, ])
  cars$hp <- rev(cars$hp)
  expect_identical(emmeans_table(fit, ~cyl), means)
  fit$frame$sources <- NULL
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
  unnamed <- scad_fit(mtcars[-1], mtcars$mpg)
  told <- function(...) tryCatch(emmeans::emmeans(unnamed, ~wt), ...)
  expect_match(told(scadrisk_error = conditionMessage), "not a formula")
  expect_match(told(error = conditionMessage), "not a formula")
})

test_that("emmeans' own arguments act as they do on lm(), glm() and coxph()", {
  skip_if_not_installed("emmeans")
  skip_if_not_installed("survival")
  same <- function(fit, peer, ...) {
    ours <- suppressMessages(emmeans_table(fit, ..., variance = "model"))
    expect_equal(ours, suppressMessages(emmeans_table(peer, ...)), tolerance = 1e-5)
  }
  looms <- transform(warpbreaks,
    id = 1:54, day = as.Date("2020-01-01") + (1:54 * 7) %% 54, z = 2 + sin(1:54), w = 1:54 %% 5 + 1
  )
  same(scad_fit(breaks ~ . - id, looms), lm(breaks ~ . - id, looms), ~wool)
  formula <- log(breaks) ~ wool + tension + z
  fit <- scad_fit(formula, looms, lambda = 1)
  peer <- lm(log(breaks) ~ wool + tension + z, looms)
  same(fit, peer, ~wool, type = "response", bias.adjust = TRUE)
  same(fit, peer, ~wool, type = "response", bias.adjust = TRUE, sigma = 2)
  same(fit, peer, ~wool, nuisance = "tension", at = list(z = 3))
  same(fit, peer, ~wool, regrid = "response")
  expect_refusal(emmeans_table(fit, ~wool, regrid = "response", bias.adjust = TRUE), "regrid")
  expect_equal(
    summary(emmeans::emtrends(fit, ~wool, "z", variance = "model"))$z.trend,
    rep(coef(peer)[["z"]], 2)
  )
  expect_equal(
    emmeans_table(fit, ~wool, vcov. = 4 * vcov(peer)),
    emmeans_table(peer, ~wool, vcov. = 4 * vcov(peer))
  )
  expect_refusal(emmeans_table(fit, ~wool, vcov. = diag(2)), "each coefficient")
  expect_refusal(emmeans_table(fit, ~wool, submodel = "minimal"), "`submodel`")

  fit <- scad_fit(breaks ~ tension + log(z), looms, family = "poisson", offset = log(w))
  eta <- coef(glm(breaks ~ tension + log(z), poisson, looms, offset = log(w)))
  rate <- exp(eta[[1]] + eta[["log(z)"]] * log(mean(looms$z)) + mean(log(looms$w)))
  for (data in list(NULL, list(data = looms), list(data = looms[54:1, ]))) {
    arguments <- list(fit, ~tension, type = "response", bias.adjust = TRUE, variance = "model")
    means <- suppressWarnings(do.call(emmeans_table, c(arguments, data)))
    expect_equal(means[1], rate, tolerance = 1e-6)
  }

  formula <- survival_formula(Surv(time, status) ~ celltype + karno)
  ratios <- function(...) {
    summary(pairs(emmeans::emmeans(..., specs = ~celltype), type = "response"))$ratio
  }
  expect_equal(
    ratios(scad_fit(formula, survival::veteran), variance = "model"),
    ratios(survival::coxph(formula, survival::veteran)),
    tolerance = 1e-5
  )
})

test_that("marginal means repeat counted rows and trials, and ignore the scale of weights", {
  skip_if_not_installed("emmeans")
  data <- with_seed(1, data.frame(
    g = gl(2, 1, 60), h = sample(letters[1:3], 60, TRUE), z = rexp(60), k = sample(0:3, 60, TRUE),
    w = runif(60) + 0.5, y = rpois(60, 4) + 1, s = rbinom(60, 5, 0.4)
  ))
  long <- data[rep(1:60, data$k), ]
  table <- function(fit) {
    suppressWarnings(
      emmeans_table(fit, ~g, weights = "proportional", type = "response", bias.adjust = TRUE)
    )
  }
  responses <- alist(gaussian = log(y), huber = log(y), poisson = y, binomial = cbind(s, 5 - s))
  for (family in names(responses)) {
    formula <- reformulate(c("g", "h", "sqrt(z)"), responses[[family]])
    fit <- function(...) scad_fit(formula, ..., family = family, lambda = 0.05)
    expect_equal(
      table(fit(data, counts = k, weights = w)), table(fit(long, weights = 7 * w)),
      tolerance = 1e-5, label = family
    )
  }
  formula <- cbind(ncases, ncontrols) ~ agegp + alcgp
  fit <- scad_fit(formula, esoph, family = "binomial")
  youngest <- predict(glm(formula, binomial, esoph), transform(esoph, agegp = "25-34"))
  expect_equal(
    emmeans_table(fit, ~agegp, weights = "proportional", variance = "model")[1],
    weighted.mean(youngest, esoph$ncases + esoph$ncontrols),
    tolerance = 1e-5
  )
})

test_that("a contrast has the degrees of freedom that it has as a coefficient", {
  skip_if_not_installed("emmeans")
  data <- with_seed(1, data.frame(site = rep(1:30, each = 6), z = rnorm(180), y = rpois(180, 3)))
  data$arm <- cut(data$site, c(0, 3, 7, 30), c("a", "b", "c"))
  for (family in c("gaussian", "poisson")) {
    fit <- scad_fit(y ~ arm + z, data, family = family, cluster = site, lambda = 0)
    recoded <- update(fit, data = transform(data, arm = relevel(arm, "c"), z = z - mean(z)))
    df <- full_model_estimates(recoded, "robust")$df
    means <- emmeans::emmeans(fit, "arm")
    expect_equal(summary(pairs(means))$df[2:3], unname(df[c("arma", "armb")]), tolerance = 1e-4)
    expect_equal(summary(means)$df[3], df[["(Intercept)"]], tolerance = 1e-4)
    expect_lt(df[["arma"]], 4)
  }
})
