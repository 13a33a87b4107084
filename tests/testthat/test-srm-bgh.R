test_that("the penalty solves its defining equation, by integration", {
  for (case in list(c(1, 5, 1), c(4, 30, 3), c(9, 1e4, 12))) {
    d <- case[1]
    m <- case[2]
    x <- inverse_dkhi(d, m, case[3])
    # E (X - t)+ is the integral of X's tail, and X_m / m is integrated through its quantiles.
    beyond <- function(t) integrate(pchisq, t, Inf, d, lower.tail = FALSE, abs.tol = 0)$value
    value <- integrate(function(u) vapply(x * qchisq(u, m) / m, beyond, 0), 0, 1, abs.tol = 0)$value
    expect_equal(log(value / d), -case[3], tolerance = 1e-4)
  }
})

test_that("the selection minimises RSS (1 + pen / (n - D)) over nested models, subsets and lists", {
  data <- srm_data(40, c(1, 0.4, 0, 0.3))
  subsets <- lapply(0:15, function(mask) which(intToBits(mask) > 0))
  cases <- list(
    list("nested", lapply(1:4, seq_len), rep(1, 4)),
    list("subsets", subsets, choose(4, pmin(lengths(subsets), 2))),
    list(list(1, 2, c(1, 4)), list(1, 2, c(1, 4)), c(2, 2, 1))
  )
  for (case in cases) {
    d <- lengths(case[[2]]) + 1
    pen <- 1.1 * (40 - d) / (39 - d) * inverse_dkhi(d + 1, 39 - d, log(case[[3]] * d^2))
    rss <- vapply(case[[2]], function(s) sum(lm.fit(cbind(1, data$x[, s]), data$y)$residuals^2), 0)
    fit <- srm_fit(data$x, data$y, models = case[[1]], penalty = "bgh")
    criterion <- rss * (1 + pen / (40 - d))
    expect_equal(min(fit$models$criterion), min(criterion) / 40)
    expect_equal(unname(which(coef(fit)[-1] != 0)), case[[2]][[which.min(criterion)]])
    expect_identical(fit$guarantee, "expected")
  }
})

test_that("both sides of the inequality are those of plain R, in a study too", {
  design <- design_gaussian(srm_sigma(), sigma = 2)
  sides <- vapply(1:3, function(rep) {
    rows <- draw_rows(design, draw_batch(design, 7L, 30, rep, 1L), cbind(srm_theta))
    fit <- srm_fit(rows$x, rows$y, penalty = "bgh", intercept = FALSE)
    mean <- drop(rows$x %*% srm_theta)
    bias <- vapply(1:8, function(d) sum(qr.resid(qr(rows$x[, 1:d]), mean)^2), 0)
    pen <- expm1(fit$models$penalty) * (30 - 1:8)
    bound <- 11 * (min(bias * (1 + pen / (30 - 1:8)) + 4 * (pen - 1:8)) + 4 * 1.1 * sum(1 / 2:9))
    expected <- c(excess = mean((fitted(fit) - mean)^2), excess_bound = bound / 30)
    oracle <- srm_oracle(fit, population_gaussian(srm_sigma(), srm_theta, 2))
    expect_equal(unlist(oracle[names(expected)]), expected)
    expect_match(srm_text(oracle), "^On average over samples.*is at most")
    expected
  }, c(0, 0))
  study <- srm_study(design, srm_theta, n = 30, penalty = "bgh", reps = 3, seed = 7)
  expect_equal(unlist(as.data.frame(study)[rownames(sides)]), rowMeans(sides))
})

test_that("in Setup I nested models stay within a fifth of least squares, and within the bound", {
  results <- as.data.frame(srm_study(design_gaussian(srm_sigma()), srm_theta,
    direction = c(0, 0, 1, 1, 0, 1, 1, 1), gamma = 0:4, n = c(240, 1e6), penalty = "bgh",
    reps = 3000, seed = 1
  ))
  expect_lt(max(results$rel_excess), 1.2)
  expect_lt(max(results$rel_excess[results$gamma == 0]), 0.85)
  expect_true(all(results$excess < results$excess_bound))
})

test_that("it is refused where its theorem does not apply", {
  data <- srm_data(50)
  refused <- function(code, pattern) expect_error(code, pattern, class = "scadrisk_argument_error")
  refused(srm_fit(data$x, data$y, penalty = "bgh", radius = 1), "`radius`")
  refused(srm_fit(y = data$y, models = data$x, penalty = "bgh"), "linear")
  refused(srm_fit(data$x, data$y, models = scad_fit(data$x, data$y), penalty = "bgh"), "settled")
  refused(srm_certificate(srm_fit(data$x, data$y, penalty = "bgh")), "`newdata`")
  few <- srm_fit(data$x[1:8, ], data$y[1:8], penalty = "bgh")
  expect_identical(is.finite(few$models$penalty), 1:8 <= 5)
})
