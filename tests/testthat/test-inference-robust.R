test_that("a linear fit's covariance is that of refitting without each row or cluster", {
  data <- transform(ChickWeight, w = 1 + seq_along(Time) %% 3 / 2)[-(1:3), ]
  formula <- weight ~ Time * Diet
  refits <- function(unit) {
    tcrossprod(sapply(unique(unit), function(left) {
      coef(lm(formula, data[unit != left, ], weights = w)) - coef(lm(formula, data, weights = w))
    }))
  }
  # Chicks have both more and fewer rows than the model has coefficients.
  fit <- scad_fit(formula, data, weights = w, cluster = Chick, lambda = 0)
  expect_equal(vcov(fit), refits(data$Chick))
  data <- data[seq(1, 575, by = 9), ]
  expect_equal(vcov(scad_fit(formula, data, weights = w, lambda = 0)), refits(seq_len(64)))
})

test_that("the jackknife follows its definition for any shape, family and penalty", {
  set.seed(1)
  shapes <- list(c(60, 3, 60), c(300, 80, 300), c(1300, 70, 9), c(700, 130, 70), c(2e4, 6, 3))
  for (shape in shapes) {
    for (family in c("gaussian", "poisson")) {
      data <- simulated_fit_data(shape[1L], shape[2L], family)
      cluster <- if (shape[3L] < shape[1L]) sample(shape[3L], shape[1L], TRUE, seq_len(shape[3L]))
      fit <- scad_fit(
        data$x, data$y, family = family, penalty = "lasso", lambda = 1e-3, cluster = cluster
      )
      on <- coef(fit) != 0
      shift <- shape[1L] * c(0, 1e-3 * fit$scale / abs(coef(fit)[-1L]))[on]
      curvature <- if (family == "poisson") fitted(fit) else rep(1, shape[1L])
      unit <- cluster %or% seq_along(data$y)
      expected <- reference_jackknife(
        cbind(1, data$x)[, on], curvature, data$y - fitted(fit), unit, shift
      )
      found <- vcov(fit, complete = FALSE, method = "sandwich")
      expect_equal(unname(found), unname(expected), tolerance = 1e-7)
    }
  }
})

test_that("a cluster may be larger than the rows that are held at once", {
  set.seed(1)
  x <- matrix(rnorm(7e4 * 65), ncol = 65)
  cluster <- sample(rep(1:4, c(66000, 2000, 1970, 30)))
  fit <- scad_fit(x, rnorm(7e4), cluster = cluster, lambda = 0)
  expected <- reference_jackknife(cbind(1, x), rep(1, 7e4), residuals(fit), cluster)
  expect_equal(unname(vcov(fit)), expected, tolerance = 1e-6)
})

test_that("intervals use the jackknife's mean and degrees of freedom under normal errors", {
  set.seed(2)
  cluster <- sample(25, 150, TRUE, 1:25)
  x <- cbind(rnorm(150), rexp(150)^2, cluster %% 4 == 0, rnorm(25)[cluster])
  x <- cbind(x, matrix(rnorm(900), 150))
  y <- rnorm(150)
  for (unit in list(NULL, cluster)) {
    fit <- scad_fit(x, y, cluster = unit, lambda = 0)
    exact <- sapply(1:11, reference_moments, x = cbind(1, x), unit = unit %or% 1:150)
    estimates <- full_model_estimates(fit, "robust")
    expect_equal(estimates$error^2 * exact["inflation", ], diag(vcov(fit)))
    expect_lt(max(abs(qt(0.975, estimates$df) / qt(0.975, exact["df", ]) - 1)), 0.15)
    expect_equal(confint(fit)[, 2L], coef(fit) + qt(0.975, estimates$df) * estimates$error)
  }
})

test_that("a group's mean gets nearly Student's interval", {
  data <- data.frame(y = sin(1:40), group = rep(c("a", "b", "c"), c(3, 7, 30)))
  expected <- t(sapply(split(data$y, data$group), function(y) t.test(y)$conf.int))
  expect_equal(unname(confint(scad_fit(y ~ 0 + group, data))), unname(expected), tolerance = 0.01)
})

test_that("Firth's fit adds half an event to each cell, and its rate gets Jeffreys' interval", {
  data <- data.frame(group = gl(2, 200), y = c(rep(0, 200), rep(1:0, c(60, 140))))
  table <- full_table(scad_fit(y ~ group, data, family = "binomial", lambda = 1))
  odds <- log(c(0.5 / 200.5, 60.5 / 140.5))
  expect_equal(unname(table[, 1L]), c(odds[1L], diff(odds)), tolerance = 1e-6)
  limits <- confint(scad_fit(y ~ 0 + group, data, family = "poisson", lambda = 1))
  jeffreys <- rbind(qgamma(c(0.025, 0.975), 0.5), qgamma(c(0.025, 0.975), 60.5)) / 200
  expect_equal(unname(limits), log(jeffreys), tolerance = 1e-5)
})

test_that("Firth's objective is stationary, with separation and with an outlier", {
  set.seed(3)
  for (case in 1:12) {
    family <- if (case %% 2) binomial() else poisson()
    x <- cbind(rnorm(80), rexp(80)^(case %% 3 + 1), 1:80 <= case %/% 2 + 1)
    y <- rbinom(80, 1, plogis(x[, 1L] * case / 2)) * (1 - x[, 3L])
    offset <- runif(80)
    fit <- scad_fit(x, y, family = family, offset = offset, lambda = 10)
    x <- cbind(1, x)
    objective <- function(b) {
      mean <- family$linkinv(drop(x %*% b) + offset)
      sum(family$dev.resids(y, mean, 1)) - log(det(crossprod(x, family$variance(mean) * x)))
    }
    table <- full_table(fit)
    expect_lt(max(abs(numerical_gradient(objective, table[, 1L], 1e-6))), 1e-3)
  }
})

test_that("Cox's full model is Firth's fit after a jackknife step", {
  skip_if_not_installed("survival")
  data <- survival::veteran
  formula <- survival_formula(Surv(time, status) ~ I(karno / 20) + celltype + strata(trt))
  fit <- scad_fit(formula, data, family = "cox", lambda = 0.1)
  at <- function(b) survival::coxph(formula, data, init = b, iter.max = 0, model = TRUE)
  core <- run_covariance(submodel(fit, fit$data, 1:4), "robust", refit = TRUE)
  objective <- function(b) with(at(b), loglik[1L] - log(det(var)) / 2)
  expect_lt(max(abs(numerical_gradient(objective, core$estimate))), 1e-4)

  model <- at(core$estimate)
  x <- fit$data$x
  scores <- residuals(model, "score")
  means <- cox_parts(fit$data, drop(x %*% core$estimate), x)
  rows <- (x * means$expected - means$expected_mean) / sqrt(pmax(means$expected, 1e-300))
  changes <- sapply(1:137, function(i) solve(solve(model$var) - tcrossprod(rows[i, ]), scores[i, ]))
  expect_equal(core$robust$error, sqrt(unname(rowSums(changes^2))), tolerance = 1e-6)
  step <- rowSums(changes) - drop(model$var %*% colSums(scores))
  expect_equal(unname(full_table(fit)[, 1L]), unname(core$estimate + step), tolerance = 1e-6)
})

test_that("Cox's robust variance is near coxph's, by cluster and for matched sets", {
  skip_if_not_installed("survival")
  formula <- survival_formula(Surv(time, status) ~ trt + risk + age)
  fit <- scad_fit(formula, survival::diabetic, family = "cox", cluster = id, lambda = 0)
  ratio <- diag(vcov(fit)) / diag(vcov(survival::coxph(formula, survival::diabetic, cluster = id)))
  expect_true(all(ratio > 1 & ratio < 1.1))
  formula <- survival_formula(Surv(time, status) ~ trt + strata(id))
  fit <- scad_fit(formula, survival::diabetic, family = "cox", lambda = 0)
  expect_equal(vcov(fit), vcov(survival::coxph(formula, survival::diabetic)), tolerance = 0.05)
  expect_match(printed(summary(fit)), "197 strata as independent")
})

test_that("cutting subjects into intervals leaves a Cox model's intervals nearly as they are", {
  skip_if_not_installed("survival")
  whole <- transform(survival::veteran, subject = 1:137)
  cut <- survival::survSplit(survival_formula(Surv(time, status) ~ .), whole, cut = c(30, 100, 200))
  expect_equal(
    confint(scad_fit(survival::Surv(tstart, time, status) ~ karno + trt, cut, cluster = subject)),
    confint(scad_fit(survival::Surv(time, status) ~ karno + trt, whole)),
    tolerance = 0.01
  )
})

test_that("a level seen once costs only its own interval", {
  skip_if_not_installed("MASS")
  fit <- suppressWarnings(scad_fit(low ~ ., birth_data(), family = "binomial", tune = "bic"))
  expect_equal(names(which(is.na(confint(fit)[, 1L]))), c("ptl3", "ftv6"))
  expect_match(printed(summary(fit)), "No interval for `ptl3`, `ftv6`: .*Merge rare levels")
  expect_error(confint(fit, variance = "model"), "separated", class = "scadrisk_data_error")
  cars <- scad_fit(mpg ~ wt + factor(carb), mtcars)
  rest <- scad_fit(mpg ~ wt + factor(carb), mtcars[mtcars$carb < 6, ])
  expect_equal(confint(cars)[1:5, ], confint(rest), tolerance = 1e-3)
})

test_that("clusters' own effects get no interval, and the slope within them does", {
  data <- transform(as.data.frame(Orange), Tree = factor(Tree, ordered = FALSE))
  limits <- confint(scad_fit(circumference ~ age + Tree, data, cluster = Tree))
  slopes <- sapply(split(data, data$Tree), function(tree) coef(lm(circumference ~ age, tree))[[2L]])
  expect_equal(unname(limits["age", ]), c(t.test(slopes)$conf.int))
  expect_true(all(is.na(limits[-2L, ])))
})

test_that("in a Cox model too, a column that marks one cluster gets no interval", {
  data <- simulated_fit_data(120, 3, "cox")
  cluster <- rep(1:20, 6)
  x <- cbind(data$x, one = cluster == 1, two = cluster %in% 2:3)
  fit <- scad_fit(x, data$y, family = "cox", cluster = cluster, lambda = 0)
  expect_equal(names(which(is.na(confint(fit)[, 1L]))), "one")
})

test_that("too few events are refused, with advice", {
  data <- simulated_fit_data(200, 10, "binomial")
  fit <- scad_fit(data$x, 1:200 <= 8, family = "binomial", lambda = 0.03)
  advice <- "8 events and 10 columns.*double"
  expect_error(confint(fit, method = "full"), advice, class = "scadrisk_data_error")
})

test_that("a table of counts gets the intervals of its rows, however it is written", {
  cells <- as.data.frame(Titanic)
  wide <- cbind(cells[1:16, 1:3], no = cells$Freq[1:16], yes = cells$Freq[17:32])
  fit <- function(formula, data, ...) scad_fit(formula, data, family = "binomial", lambda = 0, ...)
  rows <- fit(Survived ~ Class + Sex + Age, cells[rep(1:32, cells$Freq), ])
  tables <- list(
    fit(Survived ~ Class + Sex + Age, cells, counts = cells$Freq),
    fit(cbind(yes, no) ~ Class + Sex + Age, wide)
  )
  for (table in tables) {
    expect_equal(confint(table), confint(rows), tolerance = 1e-5)
    expect_equal(vcov(table), vcov(rows), tolerance = 1e-5)
    double <- function(fit) confint(fit, 2:6, method = "double")
    expect_equal(double(table), double(rows), tolerance = 1e-5)
  }
})

test_that("overdispersed groups of trials are clusters", {
  set.seed(4)
  data <- data.frame(dose = rep(0:3, 15), litter = 1:60)
  data$dead <- rbinom(60, 20, plogis(data$dose / 2 - 1 + rnorm(60)))
  fit <- function(...) {
    scad_fit(cbind(dead, 20 - dead) ~ dose, data, family = "binomial", lambda = 0, ...)
  }
  expect_equal(confint(fit()), confint(fit(cluster = data$litter)))
  expect_match(printed(summary(fit())), "overdispersed")
})

test_that("the units of weights and of rates do not matter", {
  data <- simulated_fit_data(100, 3, "poisson")
  weights <- 1 + sin(1:100) / 2
  limits <- function(y, weights) {
    confint(scad_fit(data$x, y, family = "poisson", weights = weights, lambda = 0))[-1L, ]
  }
  expect_equal(limits(data$y, weights / 1000), limits(data$y, weights), tolerance = 1e-5)
  expect_equal(limits(data$y / 3000, weights), limits(data$y / 3, weights), tolerance = 1e-5)
})

test_that("rows of weight zero change nothing", {
  for (family in fit_families) {
    data <- simulated_fit_data(90, 3, family)
    for (cluster in list(NULL, rep(1:30, each = 3))) {
      both <- scad_fit(
        data$x, data$y, family = family, weights = +(1:90 > 10), cluster = cluster, lambda = 0.02
      )
      rest <- scad_fit(
        data$x[-(1:10), ], take_rows(data$y, -(1:10)), family = family, cluster = cluster[-(1:10)],
        lambda = 0.02
      )
      expect_equal(confint(both), confint(rest), tolerance = 1e-5)
      expect_equal(vcov(both), vcov(rest), tolerance = 1e-5)
    }
  }
})

test_that("the covariance for contrasts is nowhere below the model's or the jackknife's", {
  fit <- scad_fit(case ~ age + parity + spontaneous, infert, family = "binomial")
  full <- full_inference(fit)
  expect_equal(full$estimate, full_table(fit)[, 1L])
  x <- cbind(1, fit$data$x)
  mean <- plogis(drop(x %*% full$estimate))
  floors <- list(
    solve(crossprod(x, mean * (1 - mean) * x)),
    reference_jackknife(x, mean * (1 - mean), infert$case - mean)
  )
  for (floor in floors) expect_equal(min(Re(eigen(solve(floor, full$covariance))$values)), 1)
  linear <- full_inference(scad_fit(mpg ~ wt + hp, mtcars), "model")
  expect_equal(linear$covariance, vcov(lm(mpg ~ wt + hp, mtcars)))
})

test_that("rows that stay sparse give the intervals of dense ones", {
  skip_if_not_installed("Matrix")
  set.seed(1)
  x <- Matrix::rsparsematrix(3000, 205, 0.015)
  y <- rpois(3000, exp(1 + x[, 1] / 3))
  weights <- c(0, runif(2999))
  for (family in c("gaussian", "poisson")) {
    intervals <- lapply(list(x, as.matrix(x)), function(x) {
      fit <- scad_fit(x, y,
        family = family, lambda = 1e-4, weights = weights, intercept = family == "poisson"
      )
      expect_gt(fit$path$nonzero, 200)
      cbind(confint(fit), confint(fit, method = "sandwich"))
    })
    expect_equal(intervals[[1]], intervals[[2]], tolerance = 1e-5)
  }
})

test_that("a third of Firth's correction counts as a further standard error", {
  data <- simulated_fit_data(60, 8, "binomial")
  fit <- scad_fit(data$x, data$y, family = "binomial", lambda = 0.1)
  estimates <- full_model_estimates(fit, "robust")
  x <- cbind(1, unname(data$x))
  mean <- plogis(drop(x %*% estimates$estimate))
  curvature <- mean * (1 - mean)
  correction <- drop(solve(crossprod(x, curvature * x), crossprod(x, data$y - mean)))
  inflation <- sapply(1:9, reference_moments, x = sqrt(curvature) * x)["inflation", ]
  jackknife <- diag(reference_jackknife(x, curvature, data$y - mean))
  expect_equal(
    unname(estimates$error), sqrt(jackknife / inflation + (correction / 3)^2), tolerance = 1e-5
  )
})

test_that("rows that fill little of a cross-classification may be overdispersed", {
  set.seed(4)
  data <- expand.grid(rep(list(gl(3, 1)), 5))[sample(243, 50), ]
  dead <- rbinom(50, 20, plogis(rnorm(50)))
  fit <- function(...) {
    scad_fit(cbind(dead, 20 - dead) ~ ., data, family = "binomial", lambda = 0, ...)
  }
  expect_equal(confint(fit()), confint(fit(cluster = 1:50)))
})

test_that("intervals allow for plots that differ in a factorial design", {
  set.seed(21)
  plots <- expand.grid(a = gl(4, 1), b = gl(4, 1), c = gl(4, 1))
  covered <- replicate(20, {
    plots$alive <- rbinom(64, 100, plogis(rnorm(64, 0, 0.6)))
    fit <- scad_fit(cbind(alive, 100 - alive) ~ ., plots, family = "binomial", lambda = 0.1)
    limits <- confint(fit)[-1, ]
    limits[, 1] < 0 & limits[, 2] > 0
  })
  expect_gt(mean(covered), 0.88)
})

test_that("intervals for rounded amounts do not depend on their unit", {
  set.seed(22)
  x <- rnorm(70)
  y <- round(exp(3 + 0.1 * x) + rnorm(70))
  limits <- function(unit) confint(scad_fit(cbind(x), y * unit, family = "poisson"))["x", ]
  expect_equal(limits(1), limits(0.1), tolerance = 1e-4)
  expect_equal(limits(1), limits(100), tolerance = 0.02)
})

test_that("a gamma intercept's interval allows for the error of its large correction", {
  with_seed(1, {
    found <- replicate(300, {
      x <- matrix(rnorm(100 * 25), 100)
      fit <- scad_fit(x, rexp(100), family = "gamma", lambda = 1e6)
      unlist(full_model_estimates(fit_view(fit), "robust")[c("estimate", "error")])[c(1, 27)]
    })
  })
  expect_equal(sqrt(mean(found[2, ]^2)) / sd(found[1, ]), 1, tolerance = 0.1)
})
