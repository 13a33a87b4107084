test_that("the expected count follows its formula, by row and by cluster", {
  data <- simulated_fit_data(90, 30, "poisson")
  for (cluster in list(NULL, rep(1:30, 3))) {
    fit <- scad_fit(
      data$x, data$y, family = "poisson", lambda = 0.27, alpha = 0.8, cluster = cluster,
      offset = sin(1:90) / 5, penalty_factor = c(x1 = 0, x5 = 2)
    )
    terms <- scale(data$x, scale = fit$scale) * (data$y - fitted(fit))
    variance <- colSums(rowsum(terms, cluster %or% 1:90)^2) * 90 / (90 - sum(coef(fit) != 0))
    chance <- 2 * pnorm(-90 * 0.27 * 0.8 * (1 + (1:30 == 5)) / sqrt(variance))
    rates <- scad_mfdr(fit)
    expect_equal(rates$nonzero, sum(coef(fit)[-(1:2)] != 0))
    expect_lt(sum(chance[-1L]), rates$nonzero)
    expect_equal(rates$expected_false, sum(chance[-1L]))
    expect_equal(rates$mfdr, rates$expected_false / rates$nonzero)
  }
})

test_that("it is near the number of noise columns selected, in every family", {
  for (family in fit_families) {
    counts <- rowSums(sapply(1:25, function(seed) {
      data <- simulated_fit_data(200, 3, family, seed)
      x <- cbind(data$x, with_seed(-seed, matrix(rnorm(200 * 100), 200)))
      lambda <- if (family == "binomial") 0.06 else 0.13
      fit <- scad_fit(unname(x), data$y, family = family, penalty = "lasso", lambda = lambda)
      c(scad_mfdr(fit)$expected_false, sum(tail(coef(fit), 100L) != 0))
    }))
    expect_gt(counts[1L], 0.9 * counts[2L])
    expect_lt(counts[1L], 1.6 * counts[2L])
  }
})

test_that("it prints, plots and subsets", {
  data <- simulated_fit_data(100, 150)
  fit <- scad_fit(data$x, data$y)
  rates <- scad_mfdr(fit)
  expect_equal(rates$nonzero[rates$lambda == fit$lambda], sum(coef(fit)[-1L] != 0))
  expect_match(printed(rates), "Chosen fit .* Largest within 5% ")
  expect_identical(class(head(rates)), "data.frame")
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(rates, main = "Rates"), rates)
  expect_refusal(plot(scad_mfdr(scad_fit(mpg ~ wt, mtcars, lambda = 0))), "two positive")
  expect_refusal(scad_mfdr(lm(mpg ~ wt, mtcars)), "scad_fit")
})
