test_that("omitted variables become approximation error", {
  data <- srm_data(400)
  theta <- setNames(srm_theta, letters[1:8])
  colnames(data$x) <- names(theta)
  fit <- srm_fit(data$x[, c("b", "a")], data$y, penalty = "bic")
  oracle <- srm_oracle(fit, population_gaussian(srm_sigma(), theta))
  expect_equal(oracle$split[1:2], c(noise = 1, approximation = 4 * (1 - 0.125^2)))
  expect_error(
    srm_oracle(fit, population_gaussian(srm_sigma(), srm_theta)), "name both",
    class = "scadrisk_data_error"
  )
  expect_error(
    srm_oracle(fit, population_gaussian(1, c(a = 1))), "`b`", class = "scadrisk_data_error"
  )
})

test_that("a Gaussian population equals a discrete one with its moments", {
  signs <- unname(as.matrix(expand.grid(c(-1, 1), c(-1, 1), c(-1, 1))))
  x <- signs[, 1:2] %*% chol(srm_sigma(2)) + rep(c(3, -1), each = 8)
  discrete <- population_discrete(x, 2 + x %*% c(1, -2) + 0.5 * signs[, 3])
  gaussian <- population_gaussian(srm_sigma(2), c(1, -2), 0.5, mean_x = c(3, -1), intercept = 2)
  data <- srm_data(50, c(1, -2))
  fits <- list(
    srm_fit(data$x, data$y, penalty = "bic"), srm_fit(data$x, data$y, penalty = 1, radius = 1),
    srm_fit(
      data$x, data$y, penalty = 1, intercept = FALSE
    ), srm_fit(y = data$y, models = data$x, penalty = 1)
  )
  fields <- c("risk", "risk_star", "null_risk", "models")
  for (fit in fits) {
    expect_equal(srm_oracle(fit, gaussian)[fields], srm_oracle(fit, discrete)[fields])
  }
})

test_that("a discrete population of a formula fit conditions on all but the response", {
  fit <- srm_fit(log(breaks) ~ tension, warpbreaks[c(TRUE, FALSE), ], penalty = "aic")
  oracle <- srm_oracle(fit, population_discrete(warpbreaks))
  expect_equal(oracle$risk_star, deviance(lm(log(breaks) ~ wool * tension, warpbreaks)) / 54)
  expect_equal(oracle$models$best_risk, deviance(lm(log(breaks) ~ tension, warpbreaks)) / 54)
})

test_that("a held-out sample is labelled an estimate", {
  held_out <- quakes[-(1:300), ]
  fit <- srm_fit(stations ~ mag + depth, quakes[1:300, ], penalty = "bic")
  oracle <- srm_oracle(fit, population_sample(held_out))
  expect_equal(oracle$risk, mean((held_out$stations - predict(fit, held_out))^2))
  expect_equal(oracle$risk_star, deviance(lm(stations ~ mag + depth, held_out)) / 700)
  expect_match(srm_text(oracle), "is an estimated")
  expect_identical(
    srm_oracle(fit, population_sample(held_out[3:4], held_out$stations, 50))$risk_star, 50
  )
  expect_error(
    srm_oracle(fit, population_sample(held_out[3:4])), "`stations`", class = "scadrisk_data_error"
  )
})

test_that("impossible populations are refused", {
  refused <- function(code, pattern) expect_error(code, pattern, class = "scadrisk_error")
  refused(population_gaussian(matrix(c(1, 2, 2, 1), 2), 1:2), "semidefinite")
  refused(population_gaussian(diag(2), 1:3), "`theta`")
  refused(population_gaussian(diag(2), 1:2, -1), "`sigma`")
  refused(population_discrete(1:3, 1:3, c(0.5, 0.2, 0.2)), "sum to 1")
  refused(population_discrete(1:3, 1:2), "`y`")
  refused(population_sample(1:3, c(1, NA, 3)), "row 2")
})

test_that("the rows of a fit are not a held-out population", {
  for (rows in list(1:12, 1:200, 1:1000)) {
    for (penalty in c("holdout", "bic")) {
      fit <- srm_fit(stations ~ mag + depth, quakes[rows, ], penalty = penalty)
      expect_error(srm_oracle(fit, population_sample(quakes[rows, ])), "repeat rows of the fit",
        class = "scadrisk_data_error"
      )
      expect_match(srm_text(srm_oracle(fit, population_discrete(quakes[rows, ]))), "own rows")
    }
  }
  fit <- srm_fit(stations ~ mag + depth, quakes[1:200, ])
  expect_error(srm_oracle(fit, population_sample(quakes)), "population_discrete")
  expect_true(srm_oracle(fit, population_sample(quakes[-(1:200), ]))$estimated)
  expect_null(srm_oracle(fit, population_discrete(quakes))$notes)
})
