test_that("the Gaussian penalty is the quantile of the deviation, by eigen()", {
  reps <- 4000
  for (intercept in c(FALSE, TRUE)) {
    deviations <- with_seed(1, replicate(reps, {
      z <- cbind(if (intercept) 1, matrix(rnorm(30 * 4), 30))
      max(abs(log(eigen(crossprod(z) / 30, TRUE, only.values = TRUE)$values)))
    }))
    covered <- mean(deviations <= one_gaussian_penalty(30, 3, 1, intercept, 0.9))
    expect_lt(abs(covered - 0.9), 3 * sqrt(0.09 / reps))
  }
})

test_that("one model is covered at the level, at few rows and at many", {
  for (case in list(c(8, 2), c(14, 8), c(240, 8), c(1e6, 3))) {
    results <- as.data.frame(srm_study(design_gaussian(diag(case[2])), numeric(case[2]),
      n = case[1], models = list(seq_len(case[2])), penalty = "gaussian", intercept = TRUE,
      reps = 20000, seed = 1
    ))
    expect_lt(abs(results$event - 0.95), 3.5 * results$event_se)
  }
})

test_that("models share the Gaussian rule's error probability", {
  data <- srm_data(60)
  penalty <- function(...) srm_fit(data$x, data$y, ..., penalty = "gaussian")$models$penalty
  expect_equal(penalty(), one_gaussian_penalty(60, 1:8, 1, TRUE, 1 - 0.05 / 8))
  expect_equal(penalty(models = "subsets"), one_gaussian_penalty(60, 0:8, 1, TRUE, 1 - 0.05 / 256))
  expect_identical(one_gaussian_penalty(10, 8), Inf)
  expect_true(all(diff(one_gaussian_penalty(2100, 1:2000, 1e200, TRUE)) > 0))
})

test_that("the Gaussian rule covers its level, with and without an intercept", {
  design <- design_gaussian(srm_sigma())
  for (intercept in c(FALSE, TRUE)) {
    for (models in list("nested", "subsets", list(integer()))) {
      results <- as.data.frame(srm_study(design, srm_theta,
        n = c(60, 1e6), models = models, penalty = "gaussian", level = 0.8, intercept = intercept,
        reps = 300, seed = 1
      ))
      expect_gte(min(results$event), 0.8)
    }
  }
})

test_that("the Gaussian rule for fixed predictions covers at any bias", {
  bias <- c(0, 0.03, 0.1, 0.3, 0.5, 1, 3)
  for (n in c(4, 30, 3000)) {
    for (alpha in c(0.1, 0.05, 1e-4)) {
      penalty <- srm_fit(
        y = seq_len(n), models = matrix(0, n), penalty = "gaussian", level = 1 - alpha
      )$models$penalty
      below <- function(ratio) pchisq(ratio * n * (1 + bias^2), n, ncp = n * bias^2)
      failure <- (1 - below(exp(penalty)) + below(exp(-penalty))) / alpha
      expect_lte(max(failure), 1)
      expect_gt(failure[1], 0.98)
    }
  }
})

test_that("Hoeffding's rule counts predictors and covers its level", {
  classes <- function(n) {
    list(one = matrix(0, n), three = matrix(c(0.3, 0.6, 1), n, 3, byrow = TRUE))
  }
  population <- population_discrete(c(1, 1), 0:1)
  fit <- function() {
    srm_fit(
      y = rbinom(50, 1, 0.5), models = classes(50), penalty = "hoeffding", loss_bound = 1,
      level = 0.8
    )
  }
  expect_equal(with_seed(1, fit())$models$penalty, sqrt(log(2 * 2 * c(1, 3) / 0.2) / 100))
  expect_gte(mean(with_seed(1, replicate(200, srm_oracle(fit(), population)$penalty_ok))), 0.8)
})

test_that("the Rademacher rule is the stated one and covers its level", {
  with_seed(1, for (intercept in c(FALSE, TRUE)) {
    population <- srm_discrete_case(2)$population
    bound <- (1 + 0.5 * sqrt(2 + intercept))^2
    fit <- function(rows) {
      srm_fit(population$x[rows, ], population$y[rows],
        penalty = "rademacher", radius = 0.5, loss_bound = bound, intercept = intercept, level = 0.8
      )
    }
    rows <- rep(1:12, 100)
    w <- cbind(population$y, 0.5 * intercept, 0.5 * population$x)
    t <- log(2 * 2 / 0.2)
    s <- cumsum(sqrt(colMeans(w^4)))[3:4]
    expect_equal(
      fit(rows)$models$penalty,
      2 * (s + bound * sqrt(2 * t / 1200)) / sqrt(1200) + bound * sqrt(t / 2400)
    )
    covered <- replicate(
      100, srm_oracle(fit(sample.int(12, 80, TRUE, population$prob)), population)$penalty_ok
    )
    expect_gte(mean(covered), 0.8)
  })
})

test_that("the bootstrap nears its level, repeats, and leaves R's stream alone", {
  results <- as.data.frame(srm_study(design_gaussian(diag(2)), c(1, 0),
    n = 400, penalty = "bootstrap", level = 0.8, resamples = 199, reps = 300, seed = 1
  ))
  expect_lt(abs(results$event - 0.8), 3 * sqrt(0.8 * 0.2 / 300))
  penalty <- function(...) srm_fit(Fertility ~ ., swiss, penalty = "bootstrap", ...)$models$penalty
  with_seed(1, {
    before <- .Random.seed
    expect_identical(penalty(threads = 1), penalty(threads = 2))
    expect_identical(.Random.seed, before)
  })
  expect_false(identical(penalty(seed = 2), penalty()))
})

test_that("one predictor's bootstrap penalty is the normal interval's half-width", {
  y <- srm_data(2000)$y
  fit <- srm_fit(
    y = y, models = matrix(0, 2000), penalty = "bootstrap", scale = "risk", resamples = 9999
  )
  expect_equal(fit$models$penalty, qnorm(0.975) * sd(y^2) / sqrt(2000), tolerance = 0.03)
})

test_that("a model that resamples cannot determine does not spoil the others", {
  data <- srm_data(50)
  fit <- srm_fit(cbind(data$x[, 1], 1:50 == 1), data$y, penalty = "bootstrap")
  expect_identical(is.finite(fit$models$penalty), c(TRUE, FALSE))
})

test_that("AIC and BIC cap the size when columns outnumber rows", {
  data <- srm_data(30, c(3, numeric(49)))
  fit <- srm_fit(data$x, data$y, penalty = "aic")
  expect_identical(is.finite(fit$models$penalty), 1:50 <= 30 / log(30))
})

test_that("a rule that does not fit the classes or the scale is an error", {
  x <- as.matrix(mtcars[-1])
  refused <- function(pattern, ...) {
    expect_error(srm_fit(x, mtcars$mpg, ...), pattern, class = "scadrisk_error")
  }
  refused("\"log\"", penalty = "gaussian", radius = 1)
  refused("\"log\"", penalty = "bic", scale = "risk")
  refused("linear", penalty = "aic", models = x)
  refused("fixed", penalty = "hoeffding", loss_bound = 1)
  refused("\"risk\"", penalty = "hoeffding", loss_bound = 1, models = x, scale = "log")
  refused("`radius`", penalty = "rademacher", loss_bound = 1)
  refused("`radius`", penalty = "bootstrap", scale = "risk")
  refused("`loss_bound`", penalty = "rademacher", radius = 1)
  refused("`loss_bound`", penalty = "gaussian", loss_bound = 1)
  refused("above `loss_bound`", penalty = "rademacher", radius = 1, loss_bound = 1)
  refused("above `loss_bound`", penalty = "hoeffding", models = x, loss_bound = 1)
  refused("`resamples`", penalty = "bootstrap", resamples = 10)
})

test_that("past the table's size the bootstrap gives nearly the table's penalties", {
  data <- srm_data(80, numeric(6))
  x <- cbind(data$x, rare = 1:80 <= 3)
  penalty <- function(models, resamples) {
    srm_fit(x, data$y, models = models, penalty = "bootstrap", resamples = resamples)
  }
  # Copies change nothing but the count, which takes the same 999 resamples past the table.
  sets <- lapply(1:7, seq_len)
  tabled <- penalty(sets, 999)$models$penalty
  piloted <- penalty(rep(sets, c(1, 1, 1, 1, 1, 50100, 1)), 999)$models$penalty
  expect_equal(piloted[c(1:6, length(piloted))], tabled, tolerance = 0.08)
  expect_identical(tabled[7], Inf)
})

test_that("an argument that has no effect is reported", {
  idle <- function(code, pattern) expect_warning(code, pattern, class = "scadrisk_argument_warning")
  x <- as.matrix(swiss[-1])
  y <- swiss$Fertility
  idle(srm_fit(x, y, penalty = "bic", level = 0.9), "`level` has no effect")
  idle(srm_fit(x, y, penalty = "gaussian", resamples = 99), "`resamples`")
  idle(srm_fit(Fertility ~ ., swiss, penalty = 0, seed = 2), "`seed`")
  idle(srm_fit(x, y, models = x / 2, penalty = 0), "`x`")
  idle(srm_fit(Fertility ~ Catholic, swiss, models = x, penalty = 0), "right side")
  fit <- scad_fit(x[1:30, ], y[1:30])
  idle(srm_certificate(fit, "gaussian", seed = 2), "`seed`")
  idle(srm_certificate(fit, "gaussian", radius = 1e3), "`radius`")
  idle(srm_certificate(fit, newdata = x[31:47, ], y = y[31:47], resamples = 99), "`resamples`")
  idle(srm_certificate(fit, "gaussian", newdata = x[46:47, ], y = 1:2, cluster = 1:2), "`cluster`")
  study <- function(...) srm_study(design_gaussian(diag(2)), 1:2, n = 20, reps = 2, seed = 1, ...)
  idle(study(penalty = "bgh", level = 0.9), "`level`")
  idle(study(penalty = "bgh", direction = 1:2), "`direction`")
  expect_no_warning(srm_fit(x, y, penalty = "bootstrap", level = 0.9, resamples = 19, seed = 2))
})

test_that("the bootstrap takes the deviation of rank level * (resamples + 1), rounded up", {
  penalty <- function(level) {
    srm_fit(
      y = swiss$Fertility, models = matrix(70, 47), penalty = "bootstrap", scale = "risk",
      resamples = 19, level = level
    )$models$penalty
  }
  expect_lt(penalty(18 / 20), penalty(18.2 / 20))
  expect_equal(penalty(18.2 / 20), penalty(19 / 20))
})
