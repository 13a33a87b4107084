# Double selection. `x1` confounds `d` but says little about the response once `d` is known, `x2`
# predicts only the response, and `x3` only the treatment.
confounded_data <- function(n = 120, p = 150, seed = 1) {
  set.seed(seed)
  x <- matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("x", seq_len(p))))
  d <- x[, 1] + x[, 3] + rnorm(n) / 2
  eta <- d / 2 + x[, 1] / 4 + 1.5 * x[, 2]
  list(x = cbind(d, x), y = list(
    gaussian = eta + rnorm(n), huber = eta + rt(n, 3), binomial = rbinom(n, 1, plogis(eta)),
    poisson = rpois(n, exp(eta / 2)), cox = cbind(rexp(n, exp(eta)), rbinom(n, 1, 0.8))
  ))
}

treated_fit <- function(x, y, ..., lambda = 0.3) {
  scad_fit(x, y, ..., lambda = lambda, penalty_factor = c(d = 0))
}

controls_of <- function(fit, column = 1L) {
  fit <- fit_view(fit)
  fit$columns[select_controls(fit, sampled_data(fit), list(column), 50L)[[1L]]]
}

test_that("the interval is that of lm, glm or coxph with the controls of both selections", {
  skip_if_not_installed("survival")
  data <- confounded_data()
  for (family in c("gaussian", "binomial", "poisson", "cox")) {
    y <- data$y[[family]]
    fit <- treated_fit(data$x, y, family = family)
    controls <- controls_of(fit)
    expect_true(all(c("x1", "x2", "x3") %in% controls) && length(controls) < 10L)
    x <- data$x[, c("d", controls)]
    expected <- switch(family,
      gaussian = confint(lm(y ~ x)),
      cox = confint(survival::coxph(survival::Surv(y[, 1L], y[, 2L]) ~ x)),
      confint.default(glm(y ~ x, family = family, epsilon = 1e-12))
    )
    expect_equal(confint(fit, "d", variance = "model")[1L, ], expected["xd", ], tolerance = 1e-5)
  }
})

test_that("the robust error is HC3, and nothing is random", {
  data <- confounded_data()
  fit <- treated_fit(data$x, data$y$gaussian)
  state <- .Random.seed
  result <- summary(fit)
  expect_identical(.Random.seed, state)
  x <- cbind(1, data$x[, c("d", controls_of(fit))])
  plain <- lm.fit(x, data$y$gaussian)
  error <- sqrt(reference_jackknife(x, 1 + 0 * x[, 1L], plain$residuals)[2L, 2L])
  expect_equal(unname(result$intervals["d", 1:2]), c(plain$coefficients[["d"]], error))
  two <- treated_fit(data$x, data$y$gaussian, control = scad_control(threads = 2))
  one <- treated_fit(data$x, data$y$gaussian, control = scad_control(threads = 1))
  expect_identical(confint(two, 2:30), confint(one, 2:30))
  empty <- treated_fit(data$x, data$y$gaussian, lambda = 5)
  expect_identical(confint(fit, "d"), confint(empty, "d"))
})

test_that("intervals cover where the selected fit's do not", {
  covered <- vapply(1:100, function(seed) {
    data <- confounded_data(60, 70, seed)
    y <- data$y$gaussian + data$x[, "x1"] / 4
    fit <- treated_fit(data$x, y, lambda = 0.4)
    naive <- confint(lm(y ~ data$x[, coef(fit)[-1L] != 0]))[2L, ]
    c(prod(confint(fit, "d") - 0.5), prod(naive - 0.5)) < 0
  }, logical(2L))
  expect_gt(mean(covered[1L, ]), 0.95 - 3 * sqrt(0.95 * 0.05 / 100))
  expect_lt(mean(covered[2L, ]), 0.6)
})

test_that("counts are repeated rows, and the scales of weights and columns do not matter", {
  data <- confounded_data(120, 40)
  counts <- rep(c(2, 0, 1, 1), 30)
  rows <- rep(1:120, counts)
  weights <- runif(120)
  for (family in names(data$y)) {
    y <- as.matrix(data$y[[family]])
    results <- function(x, y, ...) {
      fit <- treated_fit(x, y, family = family, ...)
      tests <- anova(fit, terms = "x2", method = "double")
      list(confint(fit, c("d", "x2"), method = "double"), tests$p.value)
    }
    repeated <- results(data$x[rows, ], y[rows, ])
    expect_equal(results(data$x, y[TRUE, ], counts = counts), repeated, tolerance = 1e-4)
    moved <- data$x
    moved[, c("x1", "x3")] <- 1e-40 * (moved[, c("x1", "x3")] + 1e4)
    weighted <- results(data$x, y[TRUE, ], weights = weights)
    expect_equal(results(moved, y[TRUE, ], weights = 1e6 * weights), weighted, tolerance = 1e-4)
  }
})

test_that("sparse and file-backed columns give the same intervals", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("bigmemory")
  data <- confounded_data()
  x <- data$x * (abs(data$x) > 0.5)
  for (family in c("gaussian", "cox")) {
    limits <- function(x) confint(treated_fit(x, data$y[[family]], family = family), 2:4)
    expect_equal(limits(Matrix::Matrix(x, sparse = TRUE)), limits(x), tolerance = 1e-6)
    expect_equal(limits(bigmemory::as.big.matrix(x)), limits(x), tolerance = 1e-6)
  }
})

test_that("a confounder is found within strata and forced terms, and when it is rare", {
  data <- confounded_data()
  site <- rep(1:4, 30)
  x <- data$x
  x[, "x1"] <- x[, "x1"] + 50 * site
  expect_true("x1" %in% controls_of(treated_fit(x, data$y$cox, family = "cox", strata = site)))
  factors <- c(d = 0, site = 0)
  forced <- scad_fit(cbind(x, site), data$y$gaussian, lambda = 1, penalty_factor = factors)
  expect_true("x1" %in% controls_of(forced))
  x <- data$x
  x[, "x9"] <- 1:120 <= 4
  x[, "d"] <- x[, "d"] + 5 * x[, "x9"]
  expect_true("x9" %in% controls_of(treated_fit(x, data$y$gaussian)))
})

test_that("clusters raise the level for columns that they share", {
  set.seed(1)
  cluster <- rep(1:40, 8)
  x <- matrix(rnorm(40 * 400), 40, dimnames = list(NULL, c("d", 2:400)))
  x <- x[cluster, ] + rnorm(320 * 400)
  y <- rnorm(40)[cluster] + rnorm(320)
  size <- function(...) length(controls_of(treated_fit(x, y, ...)))
  expect_lt(size(cluster = cluster), size() / 2)
})

test_that("every method reports the same terms, the selected ones at a raised level", {
  skip_if_not_installed("generics")
  data <- confounded_data()
  fit <- treated_fit(data$x, data$y$gaussian, lambda = 0.15)
  reported <- names(which(coef(fit)[-1L] != 0))
  level <- 1 - 0.05 * (length(reported) - 1) / 150
  limits <- confint(fit)
  levels <- setNames(ifelse(reported == "d", 0.95, level), reported)
  expect_equal(attr(limits, "level"), levels)
  expected <- rbind(confint(fit, "d"), confint(fit, reported[-1L], level))
  expect_equal(colnames(expected), c("2.5 %", "97.5 %"))
  colnames(expected) <- c("lower", "upper")
  expect_equal(limits[TRUE, ], expected)
  expect_equal(as.data.frame(limits), as.data.frame(expected))
  shown <- as_level(level)
  expect_match(printed(exp(limits)), paste0("95% intervals: `d`.*", shown, " intervals: `x"))
  result <- summary(fit)
  expect_equal(result$intervals[reported, 3:5], cbind(expected, level = levels))
  expect_match(printed(result), paste0("lower +upper +level.* 95% .*x2 .* ", shown))
  expect_no_match(printed(result), "97.5 %|with 95%")
  tidied <- subset(generics::tidy(fit, conf.int = TRUE), model == "double")
  expect_equal(tidied$conf.low, unname(expected[, 1L]))
  expect_equal(tidied$conf.level, unname(levels))
  expect_equal(sqrt(diag(vcov(fit)))[reported], result$intervals[reported, 2L])
  tests <- anova(fit)
  expect_equal(tests$q.value, c(NA, p.adjust(tests$p.value[-1L], "BH", 150)))
  expect_match(printed(result), "Double selection.*rate of 10%: 1 of .*`x2`.*few columns matter")
  expect_equal(generics::tidy(fit, parametric = TRUE)$term, colnames(data$x))
})

test_that("the covariance of two terms with the same controls is that of one model", {
  data <- confounded_data(300, 3)
  x <- data$x[, c("d", "x1", "x2")]
  for (family in c("gaussian", "poisson", "cox")) {
    fit <- scad_fit(x, data$y[[family]], family = family, lambda = 0, penalty_factor = numeric(3))
    both <- lapply(c("double", "full"), function(method) {
      cov2cor(vcov(fit, method = method)[colnames(x), colnames(x)])
    })
    expect_equal(both[[1L]], both[[2L]], tolerance = 0.1)
  }
})

test_that("a term that others nearly span is explained, and one without room is refused", {
  data <- confounded_data()
  x <- data$x
  x[, "d"] <- x[, "x5"] - x[, "x6"] + rnorm(120) / 20
  near <- printed(summary(treated_fit(x, data$y$gaussian)))
  expect_match(near, "`d` is nearly a combination of `x[56]`, `x[56]` ")
  x[, "d"] <- x[, "x5"] - x[, "x6"]
  expect_match(printed(summary(treated_fit(x, data$y$gaussian))), "No interval for `d`: collinear")
  rare <- treated_fit(data$x, +(1:120 <= 5), family = "binomial")
  expect_error(confint(rare, "d"), "too many controls", class = "scadrisk_data_error")
  expect_match(printed(summary(rare)), "too many controls")
  empty <- scad_fit(data$x, rep(1, 120), lambda = 1)
  expect_equal(c(nrow(confint(empty)), nrow(anova(empty))), c(0L, 0L))
  expect_true(all(is.na(vcov(empty))))
  expect_match(printed(summary(empty)), "No term is selected")
})

test_that("pooled imputations of a wide fit follow Rubin's rules", {
  skip_if_not_installed("mice")
  fits <- lapply(1:2, function(seed) {
    data <- confounded_data(30, 32, seed)
    treated_fit(data$x, data$y$gaussian)
  })
  each <- sapply(fits, function(fit) summary(fit)$intervals["d", 1:2])
  pooled <- mice::pool(fits)$pooled
  expect_equal(pooled$m, rep(2L, 33L))
  errors <- sapply(fits, function(fit) diff(confint(fit, "d")[1L, ]) / qt(0.975, df.residual(fit)))
  expect_equal(pooled$t[1L], mean(pmax(errors / 2, each[2L, ])^2) + 1.5 * var(each[1L, ]))
})

test_that("a study scores the intervals that confint() gives", {
  study <- risk_study(
    design_gaussian(diag(30)), list(zero = function(x, y) numeric(30), oracle = est_oracle()),
    theta = c(0, 1, numeric(28)), gamma = 0:1, n = 25, reps = 6, level = 0.5, seed = 1,
    comparator = function(x, y) rep(1, 30), double = 2:3, direction = c(0, 0, 1, numeric(27))
  )
  covered <- sapply(1:6, function(rep) {
    drawn <- replay(study, gamma = 1, rep = rep)
    limits <- confint(scad_fit(drawn$x, drawn$y, intercept = FALSE, lambda = 9), 2:3, 0.5)
    limits[, 1L] < drawn$theta[2:3] & drawn$theta[2:3] < limits[, 2L]
  })
  expect_equal(study$results$coverage_double[c(2L, 4L)], rep(mean(covered), 2L))
  expect_equal(study$results$coverage_double_se[2L], sd(colMeans(covered)) / sqrt(6))
  expect_equal(study$coefficients$coverage_double[31:34], unname(c(NA, rowMeans(covered), NA)))
})
