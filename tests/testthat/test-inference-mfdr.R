# The chance that the first column's score, with residuals drawn at random, passes the threshold.
drawn_chance <- function(fit, draws = 20000) {
  column <- (fit$data$x[, 1] - fit$center[1]) / fit$scale[1]
  residuals <- fit$data$y - fitted(fit)
  scores <- column %*% matrix(sample(residuals, fit$n * draws, TRUE), fit$n)
  mean(abs(scores) > fit$n * fit$lambda * sqrt(1 - sum(coef(fit) != 0) / fit$n))
}

test_that("a column's chance is that of drawn residuals, though it is rare and they are skewed", {
  with_seed(1, for (column in list(rnorm(100), rexp(100)^2, +(1:100 <= 3))) {
    x <- cbind(column, rnorm(100))
    fit <- scad_fit(x, 3 * x[, 2] + rexp(100), lambda = 0.2, penalty_factor = 1:0)
    fits <- sparse_coefficients(path_at(fit, NULL))
    expect_equal(sum(noise_selected(fit, fits, 0.2, cbind(c(9, 9)))) / drawn_chance(fit), 1,
      tolerance = 0.25
    )
  })
})

test_that("rare signals are found, and the false share holds", {
  false <- NULL
  for (family in c("gaussian", "poisson", "cox")) {
    shares <- with_seed(1, replicate(20, {
      x <- matrix(rbinom(400 * 100, 1, 0.03), 400)
      eta <- rowSums(x[, 1:5])
      y <- switch(family,
        gaussian = rnorm(400, 1.3 * eta), poisson = rpois(400, exp(eta)),
        cox = (function(time, end) cbind(pmin(time, end), time < end))(
          rexp(400, exp(2.5 * eta)), rexp(400, 0.3)
        )
      )
      fit <- scad_fit(x, y, family = family, a = Inf, lambda = lambda_path(20, 0.2), tune = "none")
      rates <- scad_mfdr(fit)
      lambda <- rates$lambda[which.max(rates$nonzero * (rates$mfdr <= 0.1))]
      found <- tail(coef(fit, lambda = lambda), 100) != 0
      c(mean(found[1:5]), sum(found[-(1:5)]) / max(sum(found), 1))
    }))
    expect_gt(mean(shares[1, ]), 0.6)
    false <- c(false, shares[2, ])
  }
  expect_lt(mean(false), 0.1 + 2 * sd(false) / sqrt(length(false)))
})

test_that("counts, trials, storage and the scale of weights change nothing", {
  rates <- function(...) {
    as.data.frame(scad_mfdr(scad_fit(..., tune = "none", control = tight_control())))
  }
  k <- rep_len(0:3, 80)
  i <- rep(1:80, k)
  w <- 1.5 + sin(1:80)
  for (family in c(fit_families, "huber")) {
    data <- simulated_fit_data(80, 12, if (family == "huber") "gaussian" else family)
    x <- pmax(data$x, 0)
    group <- c(1:10, 4, 4)
    of <- function(...) rates(..., family = family, lambda = c(0.3, 0.15, 0.1), group = group)
    for (site in list(NULL, rep(1:20, each = 4))) {
      expect_equal(
        of(Matrix::Matrix(x, sparse = TRUE), data$y, counts = k, weights = 7 * w, cluster = site),
        of(x[i, ], take_rows(data$y, i), weights = w[i], cluster = site[i]),
        tolerance = 1e-5
      )
    }
  }
  won <- with_seed(1, matrix(rbinom(240, 1, plogis(x[, 1] - 1)), 80))
  of <- function(x, y) rates(x, y, family = "binomial", lambda = c(0.1, 0.06))
  expect_equal(of(x, cbind(rowSums(won), 3 - rowSums(won))), of(x[row(won), ], c(won)))
})

test_that("copies within a cluster add nothing", {
  data <- simulated_fit_data(200, 30)
  i <- rep(1:200, 4)
  count <- function(...) scad_mfdr(scad_fit(..., lambda = 0.13, penalty = "lasso"))$expected_false
  expect_equal(count(data$x[i, ], data$y[i], cluster = i), count(data$x, data$y), tolerance = 0.15)
})

test_that("print() names the largest model within a rate, though a later one is smaller", {
  rates <- data.frame(lambda = 4:1, nonzero = c(0, 3, 3, 1), expected_false = 0, mfdr = 0:3 / 100)
  rates <- structure(rates, class = c("scad_mfdr", "data.frame"), chosen = 1L)
  lambda <- rates$lambda[which.max(rates$nonzero * (rates$mfdr <= 0.1))]
  expect_match(printed(rates), paste("within 10%", lambda, "3 "))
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

test_that("clustered rows of trials have the rates of their outcomes", {
  set.seed(1)
  x <- matrix(rnorm(600), 60)
  cluster <- rep(1:30, 2)
  successes <- rbinom(60, 5, plogis(x[, 1]))
  rows <- rep(1:60, each = 5)
  rates <- function(x, y, cluster) {
    scad_mfdr(scad_fit(
      x, y, family = "binomial", cluster = cluster, lambda = c(0.1, 0.05, 0.02), tune = "none"
    ))
  }
  expect_equal(
    rates(x, cbind(successes, 5 - successes), cluster),
    rates(x[rows, ], rep(1:5, 60) <= successes[rows], cluster[rows]),
    tolerance = 1e-3
  )
})
