# The gamma, Tweedie, negative binomial and quasi families.

glm_problem <- function(kind, n = 120, seed = 1) {
  with_seed(seed, {
    data <- data.frame(g = gl(3, 1, n), u = rnorm(n), v = rnorm(n), z = rnorm(n))
    data <- transform(data, o = rnorm(n) / 4, w = n * proportions(rexp(n) + 0.5))
    data$y <- draw_response(kind, 2 + 1.5 * data$u - (data$g == 2)) # nolint: object_usage_linter.
    data
  })
}

glm_formula <- y ~ g + u + v + z + offset(o)

test_that("without a penalty, each fit and its methods are glm()'s", {
  for (package in c("MASS", "mgcv", "sandwich")) skip_if_not_installed(package)
  families <- list(
    gamma = Gamma("log"), tweedie = mgcv::Tweedie(1.3), tweedie = mgcv::Tweedie(1.9),
    negbin = MASS::negative.binomial(2.123456), poisson = quasipoisson(), trials = quasibinomial()
  )
  for (k in seq_along(families)) {
    kind <- names(families)[k]
    data <- glm_problem(kind)
    fit <- scad_fit(glm_formula, data, family = families[[k]], weights = w, lambda = 0)
    peer <- glm(glm_formula, families[[k]], data, weights = w, epsilon = 1e-15, maxit = 100)
    same <- function(read) expect_equal(read(fit), read(peer), tolerance = 1e-5, label = kind)
    for (read in c(coef, deviance, AIC, fitted, sandwich::sandwich, sandwich::vcovHC)) same(read)
    for (type in c("deviance", "pearson", "working")) same(function(one) residuals(one, type))
    same(function(one) weights(one, "working"))
    dispersion <- if (kind == "negbin") 1 else summary(peer)$dispersion
    expect_equal(summary(fit)$dispersion %or% 1, dispersion, tolerance = 1e-5)
    covariance <- vcov(peer, dispersion = dispersion)
    expect_equal(vcov(fit, variance = "model"), covariance, tolerance = 1e-5)
    critical <- qt(0.975, if (kind == "negbin") Inf else df.residual(peer))
    expect_equal(
      confint(fit, variance = "model")[, 2], coef(peer) + critical * sqrt(diag(covariance)),
      tolerance = 1e-5
    )
    expect_equal(
      predict(fit, data, type = "response", se.fit = TRUE, variance = "model")$se.fit,
      predict(peer, data, type = "response", se.fit = TRUE, dispersion = dispersion)$se.fit,
      tolerance = 1e-5
    )
  }
})

test_that("theta is glm.nb()'s in the full model, whatever the fit's lambda", {
  skip_if_not_installed("MASS")
  data <- glm_problem("negbin")
  peer <- MASS::glm.nb(glm_formula, data, weights = w, control = glm.control(1e-13, 100))
  fit <- scad_fit(glm_formula, data, family = "negbin", weights = w, lambda = 0)
  expect_equal(c(coef(fit), fit$theta), c(coef(peer), peer$theta), tolerance = 1e-6)
  expect_equal(logLik(fit), logLik(peer), ignore_attr = "nobs")
  shrunken <- update(fit, lambda = 0.3)
  expect_equal(vcov(shrunken, variance = "model"), vcov(peer), tolerance = 1e-5)
  expect_identical(update(fit, lambda = NULL, penalty = "lasso")$theta, shrunken$theta)
  expect_output(print(fit), paste("theta estimated at", signif(peer$theta, 3)))
})

test_that("theta is found among many columns, and is infinite for narrow counts", {
  x <- with_seed(1, matrix(rnorm(200 * 400), 200))
  mean <- exp(2 + x[, 1] - x[, 2] / 2)
  y <- with_seed(2, rnbinom(200, 5, mu = mean))
  known <- optimize(function(theta) -sum(dnbinom(y, theta, mu = mean, log = TRUE)), c(1, 50))
  fit <- scad_fit(x, y, family = "negbin", lambda = 1)
  expect_equal(fit$theta, known$minimum, tolerance = 0.25)
  narrow <- scad_fit(x[, 1:3], round(mean), family = "negbin", lambda = 0)
  plain <- update(narrow, family = "poisson")
  expect_identical(narrow$theta, Inf)
  expect_equal(c(coef(narrow), logLik(narrow)), c(coef(plain), logLik(plain)))
  expect_equal(confint(narrow), confint(plain))
})

test_that("Tweedie's density is mgcv's, from few terms to many", {
  skip_if_not_installed("mgcv")
  y <- 10^(-3:4)
  for (power in c(1.05, 1.5, 1.95)) {
    for (dispersion in c(0.02, 1, 3)) {
      peer <- mgcv::ldTweedie(y, y, power, dispersion)[, 1]
      expect_equal(tweedie_peak(y, power, dispersion), peer, tolerance = 1e-7)
    }
  }
})

test_that("paths are stationary with weights, offsets, groups, bounds, a ridge and sparse x", {
  for (kind in log_kinds) {
    data <- glm_problem(kind)
    x <- model.matrix(~ g + u + v + z, data)[, -1]
    for (columns in list(x, Matrix::Matrix(x, sparse = TRUE))) {
      fit <- scad_fit(columns, data$y,
        family = kind, weights = data$w, offset = data$o, group = c(1, 1, 2:4), alpha = 0.8,
        upper = c(u = 0.5), tune = "bic"
      )
      expect_stationary(fit)
      expect_equal(fit$path$objective, path_objective(fit))
    }
  }
})

test_that("the units of an amount change neither the choice nor the slopes' intervals", {
  for (kind in c("gamma", "tweedie")) {
    data <- glm_problem(kind)
    for (tune in c("cv", "aic", "bic", "ebic")) {
      fits <- lapply(c(1, 1e-9, 1e12), function(unit) {
        scad_fit(glm_formula, transform(data, y = unit * y), family = kind, tune = tune)
      })
      read <- function(fit) c(coef(fit)[-1], confint(fit)[-1, ], scad_mfdr(fit)$mfdr[1:5])
      for (fit in fits[-1]) expect_equal(read(fit), read(fits[[1]]), tolerance = 1e-4)
    }
    double <- lapply(fits, confint, "u", method = "double")
    expect_equal(double[[3]], double[[1]], tolerance = 1e-4)
  }
})

test_that("the interval for a gamma mean is unbiased, and leans upward as the exact one does", {
  y <- with_seed(1, rgamma(30, 1))
  fit <- scad_fit(cbind(one = rep(1, 30)), y, family = "gamma", intercept = FALSE, lambda = 0)
  shape <- 30 * mean(y)^2 / var(y)
  # The log of a gamma mean falls short by 1 / (2 shape), to first order.
  centre <- log(mean(y)) + 1 / (2 * shape)
  expect_equal(summary(fit)$intervals[[1, "Estimate"]], centre)
  reach <- c(confint(fit)) - centre
  exact <- -log(qgamma(c(0.975, 0.025), shape, shape))
  expect_equal(reach[2] / reach[1], exact[2] / exact[1], tolerance = 1e-3)
})

test_that("the full model's estimate is near the root of the bias-reducing score", {
  for (kind in log_kinds) {
    data <- glm_problem(kind, 200)
    fit <- scad_fit(y ~ g + u + v + z, data, family = kind, lambda = 0)
    x <- cbind(1, model.matrix(fit))
    left <- function(estimate) {
      mean <- exp(drop(x %*% estimate))
      variance <- if (kind == "negbin") mean + mean^2 / fit$theta else mean^fit$power
      variance <- variance * (summary(fit)$dispersion %or% 1)
      leverage <- hat(x * mean / sqrt(variance), intercept = FALSE)
      sqrt(sum(crossprod(x, (data$y - mean) * mean / variance + leverage / 2)^2))
    }
    expect_lt(left(summary(fit)$intervals[, "Estimate"]), left(coef(fit)) / 10)
  }
})

test_that("a quasi family differs from its namesake only in the model's variance", {
  for (kind in c("poisson", "trials")) {
    name <- sub("trials", "binomial", kind)
    plain <- scad_fit(glm_formula, glm_problem(kind), family = name, tune = "bic")
    quasi <- update(plain, family = paste0("quasi", name))
    expect_equal(cbind(coef(quasi), confint(quasi)), cbind(coef(plain), confint(plain)))
    expect_output(print(summary(quasi)), "dispersion")
    expect_refusal(risk_hedge(quasi, variance = "model"), "dispersion")
  }
})

test_that("a family's parameter lasts through calls, saving, studies and SRM", {
  skip_if_not_installed("MASS")
  data <- glm_problem("negbin")
  x <- as.matrix(data[c("u", "v", "z")])
  for (family in list(family_tweedie(1.25), MASS::negative.binomial(0.7))) {
    fit <- do.call(scad_fit, list(x, data$y, family = family, tune = "bic"))
    given <- c(fit$power, fit$theta)
    expect_true(given %in% c(1.25, 0.7))
    small <- update(unserialize(serialize(fit, NULL)), control = scad_control(keep_data = FALSE))
    expect_identical(c(small$power, small$theta), given)
    expect_equal(predict(small, x, type = "response"), fitted(fit))
    expect_equal(est_apply(est_scad(tune = "bic", family = family), x, data$y), coef(fit))
    selected <- srm_fit(x, data$y, models = fit)
    expect_identical(c(selected$data$power, selected$data$theta), given)
    scored <- scad_validate(fit, newdata = x + 0, y = data$y) |> suppressWarnings()
    expect_equal(scored$measures$estimate[1], deviance(fit) / nrow(x))
  }
  first <- srm_fit(x, data$y, family = "negbin", seed = 1)
  changed <- replace(data$y, first$holdout$rows, 0)
  expect_identical(srm_fit(x, changed, family = "negbin", seed = 1)$data$theta, first$data$theta)
})

test_that("other links, powers and responses are refused, with what to write", {
  x <- matrix(c(1:5, 2, 7, 1, 8, 2), 5, dimnames = list(letters[1:5], NULL))
  fit <- function(family, y = 1:5) scad_fit(x, y, family = family, lambda = 0)
  expect_refusal(fit(Gamma()), "inverse link. Write `family = Gamma\\(\"log\"\\)`")
  expect_refusal(fit(quasipoisson("sqrt")), "Write `family = quasipoisson\\(\\)`")
  expect_refusal(fit(inverse.gaussian()), "must be one of")
  for (power in list(1, 2.1, NA_real_, "a", 1:2)) expect_refusal(family_tweedie(power), "`power`")
  for (theta in list(0, -Inf, NA_real_, 1:2)) expect_refusal(family_negbin(theta), "`theta`")
  expect_identical(fit(family_tweedie(2))$family, "gamma")
  expect_refusal(fit("gamma", c(1, 2, 0, 3, 4)), "is 0 in row \"c\".*tweedie")
  expect_refusal(fit("negbin", c(1, 2, 0, 3.5, 4)), "is 3.5 in row \"d\"")
  for (family in c(log_kinds, "poisson", "binomial", "quasipoisson", "quasibinomial")) {
    expect_refusal(fit(family, c(1, -1, 1, 1, 1)), "is -1 in row \"b\"")
  }
  expect_refusal(scad_fit(unname(x), c(1:4, -1), family = "poisson", subset = 2:5), "in row 5")
  for (kind in c("tweedie", "negbin")) expect_refusal(fit(kind, numeric(5)), "no finite fit")
  expect_refusal(risk_audit(fit("gamma")), "can simulate")
  skip_if_not_installed("mgcv")
  expect_refusal(fit(mgcv::tw()), "family_tweedie")
  skip_if_not_installed("statmod")
  expect_identical(fit(statmod::tweedie(1.23456789, 0))$power, 1.23456789)
  expect_refusal(fit(statmod::tweedie(1.5)), "log link")
})
