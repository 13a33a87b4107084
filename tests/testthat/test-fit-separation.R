# Data on which a likelihood is close to having no maximum, or has none.

test_that("a rare level with one outcome does not cost the other coefficients", {
  with_seed(1, {
    x <- matrix(rnorm(2400), 300, dimnames = list(NULL, letters[1:8]))
    y <- rbinom(300, 1, plogis(-2 + x[, 1] + x[, 2]))
  })
  rare <- as.double(seq_along(y) %in% which(y == 1)[1:5])
  expect_warning(
    fit <- scad_fit(cbind(x, rare), y, family = "binomial", tune = "bic"),
    "see `rare`", class = "scadrisk_separation_warning"
  )
  expect_output(print(fit), "separated")
  # In the limit the separated rows drop out of the likelihood.
  limit <- glm(y ~ x[, 1:2], binomial, subset = rare == 0)
  expect_equal(unname(coef(fit)[1:3]), unname(coef(limit)), tolerance = 1e-5)
  expect_lt(max(abs(all_coefficients(fit))), 40)
  expect_lt(max(kkt_violation(fit) / pmax(1e-6 * fit$path$lambda, 1e-9)), 1)
})

test_that("separation among many factor levels is reported, at glm's deviance", {
  skip_if_not_installed("MASS")
  models <- list(
    list(cbind(ncases, ncontrols) ~ .^2, esoph, family = "binomial"),
    list(y ~ lbase * trt + lage + V4 + factor(subject), MASS::epil, family = "poisson")
  )
  for (model in models) {
    expect_warning(
      fit <- scad_fit(model[[1]], model[[2]], family = model$family, lambda = 0),
      class = "scadrisk_separation_warning"
    )
    # The other terms of the second model are constant within a subject, and glm() trips on them.
    formula <- if (model$family == "poisson") y ~ V4 + factor(subject) else model[[1]]
    reference <- suppressWarnings(glm(formula, model$family, model[[2]]))
    expect_equal(deviance(fit), deviance(reference), tolerance = 1e-5)
    expect_refusal(confint(fit, variance = "model"), "separated")
  }
})

test_that("counts of very different sizes are not taken for separation", {
  data <- data.frame(group = factor(rep(1:3, c(100, 97, 3))))
  data$y <- with_seed(1, rpois(200, c(1e8, 1e7, 2)[data$group]))
  fit <- scad_fit(y ~ group, data, family = "poisson", lambda = 0)
  expect_equal(unname(fitted(fit)), ave(data$y, data$group), tolerance = 1e-2)
  expect_identical(fit$path$status, "converged")
})

test_that("a Cox fit survives an extreme value and a shift between strata", {
  skip_if_not_installed("survival")
  data <- with_seed(1, data.frame(z = rnorm(300), u = rnorm(300), s = 1:3))
  data$time <- with_seed(2, rexp(300, exp(data$z + data$u)))
  formula <- survival_formula(Surv(time) ~ z + u + strata(s))
  first <- which.min(data$time)
  odd <- transform(data, z = replace(z, first, 9999) + 2000 * s)
  # A row that is certain to die first says nothing about the coefficients.
  expect_equal(
    coef(scad_fit(formula, odd, family = "cox", lambda = 0)),
    coef(survival::coxph(formula, data[-first, ])),
    tolerance = 1e-6
  )
})

test_that("a column that is constant within strata is dropped, as coxph() drops it", {
  skip_if_not_installed("survival")
  formula <- survival_formula(Surv(time, status) ~ rx + sex + strata(litter))
  fit <- scad_fit(formula, survival::rats, family = "cox", lambda = 0)
  expect_identical(fit$dropped, c(sexm = "aliased"))
  expect_equal(coef(fit)[1], coef(survival::coxph(formula, survival::rats))[1], tolerance = 1e-7)
})

test_that("the path goes on wherever a rare level enters it, and only that level is named", {
  for (seed in 1:40) {
    with_seed(seed, {
      x <- matrix(rnorm(1200), 300, dimnames = list(NULL, letters[1:4]))
      y <- rbinom(300, 1, plogis(-2 + x[, 1] + x[, 2]))
    })
    rare <- as.double(seq_along(y) %in% which(y == 1)[seq_len(2 + seed %% 6)])
    fit <- suppressWarnings(scad_fit(cbind(x, rare), y, family = "binomial", tune = "aic"))
    expect_true(all(fit$path$converged) && all(coef(fit)[c("a", "b")] > 0))
    if (is_separated(fit)) expect_match(describe_separation(fit), "see `rare`$")
  }
})
