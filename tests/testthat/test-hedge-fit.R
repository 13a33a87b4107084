test_that("at 8 columns the hedge equals a sum over all sets in plain R", {
  set.seed(1)
  x <- matrix(rnorm(60 * 8), 60) %*% chol(ar_covariance(8))
  for (gamma in c(0, 3, 30)) {
    y <- drop(x %*% (paper_theta + gamma / sqrt(60) * (paper_theta == 0))) + rnorm(60)
    hedge <- risk_hedge(scad_fit(x, y), variance = "model")
    plain <- plain_hedge(x, y)
    expect_equal(unname(coef(hedge)), plain$coefficients, tolerance = 1e-10)
    expect_equal(unname(hedge$inclusion), plain$inclusion, tolerance = 1e-10)
    expect_equal(est_apply(est_hedge(), x, y), coef(hedge), tolerance = 1e-10)
  }
})

test_that("terms, forced-in terms, weights and offsets are respected", {
  set.seed(2)
  cars <- transform(mtcars, w = c(0, rexp(31)), cyl = factor(cyl), gear = factor(gear))
  model <- mpg ~ wt + cyl + qsec + gear + drat + offset(hp / 50)
  fit <- scad_fit(model, cars, weights = w, penalty_factor = c(wt = 0))
  hedge <- risk_hedge(fit, prior = c(2, 1), variance = "model")
  x <- model.matrix(model, cars)
  plain <- plain_hedge(x[, -1], cars$mpg - cars$hp / 50, c(0, 1, 1, 2, 3, 3, 4), cars$w, c(2, 1))
  expect_equal(unname(coef(hedge)), plain$coefficients)
  expect_equal(hedge$inclusion, setNames(c(1, plain$inclusion), labels(terms(model))))
  expect_equal(predict(hedge, cars[3:1, ]), drop(x %*% coef(hedge) + cars$hp / 50)[3:1])
  expect_equal(fitted(hedge), predict(hedge, cars))
  summed <- update(fit, contrasts = list(cyl = "contr.sum", gear = "contr.poly"))
  expect_equal(fitted(risk_hedge(summed)), fitted(risk_hedge(fit)))
})

test_that("a fit's groups take the place of its terms", {
  x <- as.matrix(mtcars[2:7])
  fit <- scad_fit(x, mtcars$mpg, group = c("engine", "size", "engine", "gears", "mass", "gears"))
  hedge <- risk_hedge(fit, variance = "model")
  expect_equal(unname(coef(hedge)), plain_hedge(x, mtcars$mpg, fit$group)$coefficients)
  expect_named(hedge$inclusion, c("engine", "size", "gears", "mass"))
  expect_equal(est_apply(est_hedge(group = fit$group), x, mtcars$mpg), coef(hedge))
})

test_that("the estimate of the risk is unbiased, with the variance known or estimated", {
  set.seed(3)
  moments <- ar_covariance(6, 0.7)
  covariance <- solve(moments)
  root <- chol(covariance)
  for (df in c(Inf, 4)) {
    for (theta in list(c(9, 0, 0, 0, 0, 0), c(9, -6, 5, 2, 0, 0))) {
      gaps <- replicate(6000, {
        error <- drop(rnorm(6) %*% root)
        dispersion <- if (is.finite(df)) rchisq(1, df) / df else 1
        hedge <- core_hedge(theta + error, covariance, dispersion = dispersion, df = df)
        miss <- hedge$slopes - theta
        sum(miss * moments %*% miss) - sum(error * moments %*% error) - hedge$excess_risk
      })
      expect_within_error(mean(gaps), 0, sd(gaps) / sqrt(6000))
    }
  }
})

test_that("the estimate of the risk is Stein's, by numerical derivatives", {
  set.seed(4)
  for (df in c(Inf, 5)) {
    z <- c(7, -5, rnorm(4))
    # As a function of z and the RSS, at sigma = 1.
    shift <- function(z, rss) core_hedge(z, diag(6), dispersion = rss, df = df)$slopes - z
    divergence <- sum(vapply(1:6, function(j) {
      step <- 1e-5 * (1:6 == j)
      (shift(z + step, 1) - shift(z - step, 1))[j] / 2e-5
    }, 0))
    # E(V phi(V)) = E(df phi + 2 V phi'), for V chi-squared on df.
    phi <- function(v) sum(shift(z, v / df)^2) / v
    square <- if (is.finite(df)) {
      df * phi(df) + 2 * df * (phi(df + 1e-5) - phi(df - 1e-5)) / 2e-5
    } else {
      sum(shift(z, 1)^2)
    }
    estimate <- core_hedge(z, diag(6), df = df)$excess_risk
    expect_equal(estimate, 2 * divergence + square, tolerance = 1e-6)
  }
})

test_that("sampling the sets agrees with summing them, within its own error", {
  set.seed(5)
  term <- c(1, 2, 0, 3, 2, 4, 5, 5, 6, 7, 8, 9, 9, 9)
  runs <- replicate(40, {
    moments <- ar_covariance(14, runif(1, 0, 0.9))
    covariance <- solve(moments)
    b <- drop(rnorm(14) %*% chol(covariance)) + 6 * sqrt(diag(covariance)) * rbinom(14, 1, 0.3)
    exact <- core_hedge(b, covariance, term, df = 20)
    sampled <- core_hedge(b, covariance, term, 1000, df = 20)
    miss <- sampled$slopes - exact$slopes
    c(
      sum(miss * moments %*% miss), sampled$sampling_error,
      max(abs(sampled$inclusion - exact$inclusion)), abs(sampled$excess_risk - exact$excess_risk)
    )
  })
  means <- rowMeans(runs)
  expect_lt(means[1], 0.001 * 14)
  expect_lt(abs(log(means[1] / means[2])), log(3))
  expect_lt(means[3], 0.03)
  expect_lt(means[4], 0.01 * 14)
})

test_that("weights far beyond the range of a double are summed", {
  set.seed(6)
  b <- rnorm(900) + rep(c(0, 40, 0), each = 300)
  term <- rep(1:3, each = 300)
  for (sweeps in c(0, 10)) {
    expect_equal(core_hedge(b, diag(900), term, sweeps)$slopes, b * (term == 2))
  }
})

test_that("the hedge follows the units, and not the order or storage of the columns", {
  hedge <- risk_hedge(scad_fit(mpg ~ ., mtcars))
  other <- transform(rev(mtcars), mpg = -1e120 * mpg, wt = wt / 1e100, hp = hp + 1e7)
  moved <- risk_hedge(scad_fit(mpg ~ ., other))
  expect_equal(fitted(moved) / -1e120, fitted(hedge), tolerance = 1e-8)
  skip_if_not_installed("Matrix")
  sparse <- Matrix::Matrix(as.matrix(mtcars[-1]), sparse = TRUE)
  expect_equal(fitted(risk_hedge(scad_fit(sparse, mtcars$mpg))), fitted(hedge))
})

test_that("other families are hedged on the full model's normal approximation", {
  model <- case ~ age + parity + spontaneous + induced + stratum
  full <- glm(model, binomial, infert, control = list(epsilon = 1e-14))
  fit <- scad_fit(model, infert, family = "binomial", lambda = 0.01)
  hedge <- risk_hedge(fit, variance = "model")
  expected <- core_hedge(coef(full), vcov(full), 0:5)$slopes
  expect_equal(coef(hedge), expected, tolerance = 1e-5, ignore_attr = TRUE)
  expect_equal(fitted(hedge), plogis(drop(model.matrix(full) %*% coef(hedge))))
  expect_equal(predict(hedge, type = "class"), 0 + (fitted(hedge) > 0.5))
  skip_if_not_installed("survival")
  model <- survival::Surv(time, status) ~ karno + age + diagtime + celltype
  full <- survival::coxph(model, survival::veteran)
  fit <- scad_fit(model, survival::veteran, family = "cox", lambda = 0.1)
  hedge <- risk_hedge(fit, variance = "model")
  expected <- core_hedge(coef(full), vcov(full), c(1:4, 4, 4))$slopes
  expect_equal(coef(hedge), expected, tolerance = 1e-5, ignore_attr = TRUE)
})

test_that("degenerate data give the obvious hedge, and say so", {
  few <- scad_fit(mpg ~ wt + hp + qsec, mtcars, penalty_factor = c(wt = 0))
  expect_warning(hedge <- risk_hedge(few), "fewer than 3", class = "scadrisk_hedge_warning")
  expect_equal(coef(hedge), coef(lm(mpg ~ wt + hp + qsec, mtcars)))
  expect_cause(risk_audit(hedge), "nothing to audit")
  expect_output(print(hedge), "this is the unpenalised fit")
  exact <- risk_hedge(scad_fit(I(2 * wt) ~ wt + hp + qsec + am, mtcars))
  expect_equal(unname(coef(exact)), c(0, 2, 0, 0, 0))
  constant <- risk_hedge(scad_fit(I(0 * wt + 3) ~ wt + hp + qsec + am, mtcars))
  expect_equal(unname(coef(constant)), c(3, 0, 0, 0, 0))
  clean <- risk_hedge(scad_fit(mpg ~ wt + hp + qsec + am, mtcars))
  extra <- risk_hedge(scad_fit(mpg ~ wt + hp + qsec + am + I(wt + hp) + I(0 * wt), mtcars))
  expect_equal(fitted(extra), fitted(clean))
  expect_output(print(extra), "collinear: `I(wt + hp)`, `I(0 * wt)`", fixed = TRUE)
})

test_that("without a full model there is no hedge", {
  expect_cause(risk_hedge(scad_fit(mpg ~ ., mtcars[1:9, ], lambda = 1)), "too few", "data")
  flowers <- droplevels(iris[1:100, ])
  separable <- scad_fit(Species ~ ., flowers, family = "binomial", penalty = "lasso", lambda = 0.1)
  expect_cause(risk_hedge(separable), "separated", "data")
  expect_cause(risk_hedge(lm(mpg ~ wt, mtcars)), "scad_fit()")
  fit <- scad_fit(mpg ~ ., mtcars)
  expect_cause(risk_hedge(fit, prior = 3), "two numbers")
  expect_cause(risk_hedge(fit, steps = 100), "`steps`")
  expect_cause(small_study(est_hedge(group = 1:2)), "2 labels for 5")
  wide <- design_gaussian(diag(1001))
  expect_cause(risk_study(wide, est_hedge(), numeric(1001), n = 2000), "1,000 columns", "limit")
})

test_that("with clusters the hedge is safe where the model's variance is far too large", {
  set.seed(7)
  panel <- rep(1:60, each = 4)
  x <- matrix(rnorm(240 * 6), 240)
  x <- x - rowsum(x, panel)[panel, ] / 4
  losses <- replicate(40, {
    y <- drop(x %*% rep(0.3, 6)) + 3 * rnorm(60)[panel] + rnorm(240)
    hedge <- risk_hedge(scad_fit(x, y, lambda = 0.1, cluster = panel))
    unaware <- risk_hedge(scad_fit(x, y, lambda = 0.1))
    colSums((cbind(hedge$full, coef(hedge), coef(unaware))[-1, ] - 0.3)^2)
  })
  gaps <- losses[2, ] - losses[1, ]
  expect_lt(mean(gaps), 3 * sd(gaps) / sqrt(40))
  expect_gt(mean(losses[3, ]), 3 * mean(losses[1, ]))
  few <- scad_fit(x, rnorm(240), lambda = 0.1, cluster = panel %% 5)
  expect_cause(risk_hedge(few), "few clusters", "data")
})

test_that("print() shows no weights, and claims only what holds for its variance", {
  fit <- scad_fit(mpg ~ ., mtcars)
  text <- function(hedge) paste(capture.output(print(hedge)), collapse = " ")
  expect_no_match(text(risk_hedge(fit)), "Inclusion")
  expect_match(text(risk_hedge(fit)), "large samples of independent rows")
  expect_match(text(risk_hedge(update(fit, cluster = rep(1:16, 2)))), "independent clusters")
  expect_match(text(risk_hedge(fit, variance = "model")), "several times worse")
  saved <- readRDS(test_path("saved", "format-2.rds"))$hedge
  expect_match(text(saved), "several times worse")
  expect_equal(coef(risk_hedge(saved$fit, variance = "model")), coef(saved))
  expect_match(text(replace(saved, "variance", "robust")), "earlier version")
})
