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
  expect_lt(max(abs(fitted(fit) / ave(data$y, data$group) - 1)), 1e-2)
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

test_that("well-predicted rows are not taken for separation", {
  with_seed(1, {
    x <- matrix(rnorm(1500), 300)
    y <- rbinom(300, 1, plogis(2 * x[, 1] - x[, 2]))
    counts <- rpois(300, exp(-x[, 1]))
  })
  # A row that is fitted with certainty says nothing about the coefficients.
  cases <- list(list(y, "binomial", which(y == 1)[1]), list(counts, "poisson", which(!counts)[1]))
  for (case in cases) {
    row <- case[[3]]
    fit <- scad_fit(replace(x, row, 99999999), case[[1]], family = case[[2]], lambda = 0)
    expect_identical(fit$path$status, "converged")
    rest <- glm(case[[1]][-row] ~ x[-row, ], case[[2]])
    expect_equal(unname(coef(fit)), unname(coef(rest)), tolerance = 1e-3)
  }
})

test_that("a skewed column beside a rare level keeps its coefficient", {
  data <- with_seed(1, data.frame(income = rlnorm(1000, 0, 2), z = rnorm(1000), rare = 0))
  data$y <- with_seed(2, rbinom(1000, 1, plogis(data$income - 1 + data$z)))
  data$rare[which(data$y == 0)[1:3]] <- 1
  expect_warning(fit <- scad_fit(y ~ ., data, family = "binomial", lambda = 0), "see `rare`")
  limit <- suppressWarnings(glm(y ~ income + z, binomial, data, subset = rare == 0))
  expect_equal(coef(fit)[1:3], coef(limit), tolerance = 1e-5)
})

# With two coefficients the cone of separating directions, if there is one, has an edge along which
# some constraint is tight, so trying each constraint's two normals is exact.
test_that("separation is reported exactly when a separating direction exists", {
  exists <- function(constraints) {
    edges <- cbind(constraints[, 2], -constraints[, 1])
    moves <- constraints %*% t(rbind(edges, -edges))
    any(colSums(moves < 0) == 0 & colSums(moves > 0) > 0)
  }
  verdicts <- vapply(1:240, function(seed) {
    family <- c("binomial", "poisson", "cox")[1 + seed %% 3]
    with_seed(seed, {
      x <- rbind(diag(2), c(1, 1), matrix(sample(-3:3, 10, TRUE), 5))
      y <- c(1, 0, rbinom(6, 1, if (family == "poisson") 0.15 else 0.5))
      time <- sample(4, 8, TRUE)
    })
    pairs <- which(outer(time, time, "<=") & y == 1, TRUE)
    constraints <- switch(family,
      binomial = x * (2 * y - 1), poisson = rbind(-x, x[y > 0, ]),
      cox = x[pairs[, 1], , drop = FALSE] - x[pairs[, 2], , drop = FALSE]
    )
    response <- if (family == "cox") cbind(time, y) else y
    status <- tryCatch(scadrisk_data_error = function(error) "saturated", suppressWarnings(
      scad_fit(x, response, family = family, lambda = 0, intercept = FALSE)$path$status
    ))
    if (qr(constraints)$rank < 2) NA else 2 * exists(constraints) + (status != "converged")
  }, 0)
  expect_setequal(stats::na.omit(verdicts), c(0, 3))
  expect_gt(min(table(verdicts)), 15)
})

test_that("a Cox fit's methods survive an extreme row", {
  skip_if_not_installed("survival")
  with_seed(1, {
    x <- matrix(rnorm(600), 300)
    y <- survival::Surv(rexp(300, exp(x[, 1])), rep(1, 300))
  })
  first <- which.min(y[, 1])
  fit <- scad_fit(replace(x, first, 2000), y, lambda = 0)
  rest <- survival::coxph(y[-first] ~ x[-first, ])
  expect_equal(AIC(fit), AIC(rest))
  expect_equal(unname(residuals(fit)[-first]), unname(residuals(rest)), tolerance = 1e-6)
})

test_that("heavy ties beside a level without events are not taken for a perfect Cox fit", {
  skip_if_not_installed("survival")
  data <- with_seed(1, data.frame(z = rnorm(200), noise = rnorm(200), rare = 1:200 <= 5))
  data$y <- survival::Surv(1 + (data$z + data$noise / 2 > 0), !data$rare)
  fit <- suppressWarnings(scad_fit(y ~ z + rare, data, family = "cox", lambda = 0))
  expect_equal(coef(fit)["z"], coef(survival::coxph(y ~ z, data[-(1:5), ])), tolerance = 1e-6)
})
