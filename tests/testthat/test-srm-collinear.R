# Each case has badly conditioned columns, and well conditioned ones with the same nested spans.
collinear_cases <- function(n, seed) {
  with_seed(seed, {
    year <- sample(1990:2020, n, TRUE)
    start <- 1.7e9 + round(runif(n, 0, 3e7))
    wait <- round(15 * rexp(n))
    z <- rnorm(n)
    noise <- 0.03 * z + 0.01 * rnorm(n)
    t <- (year - 2005) / 10
    list(
      list(x = cbind(year, year^2, year^3, z), easy = cbind(t, t^2, t^3, z), y = t^3 + noise),
      list(
        x = cbind(start, start + wait, z), easy = cbind(start - 1.7e9, wait, z),
        y = wait / 15 + noise
      )
    )
  })
}

qr_risk <- function(x, y) mean(qr.resid(qr(cbind(1, scale(x)), tol = 1e-9), y)^2)

test_that("raw powers and close timestamps hide nothing from any class of models", {
  for (case in collinear_cases(300, 1)) {
    x <- unname(case$x)
    p <- ncol(x)
    fit <- function(models, ...) srm_fit(x, case$y, models = models, penalty = "bic", ...)
    risks <- vapply(1:p, function(k) qr_risk(case$easy[, 1:k], case$y), 0)
    expect_equal(fit("nested")$models$emp_risk / risks, rep(1, p), tolerance = 1e-6)
    wide_ball <- fit("subsets", radius = 1e9, scale = "log")
    for (chosen in list(fit("nested"), fit("subsets"), fit(list(p:1, 1)), wide_ball)) {
      expect_equal(mean(residuals(chosen)^2) / risks[p], 1, tolerance = 1e-5)
    }
  }
})

test_that("nor from deviations, the bootstrap, certificates or populations", {
  for (k in 1:2) {
    case <- collinear_cases(300, 1)[[k]]
    new <- collinear_cases(500, 2)[[k]]
    judged <- lapply(c("x", "easy"), function(columns) {
      fit <- srm_fit(unname(case[[columns]]), case$y, penalty = "bootstrap", resamples = 39)
      x <- unname(new[[columns]])
      oracle <- srm_oracle(fit, population_sample(x, new$y))
      log(c(
        unlist(oracle$models[c("best_risk", "deviation", "penalty")]), oracle$risk,
        srm_certificate(fit, newdata = x, y = new$y)$bound
      ))
    })
    expect_equal(judged[[1]], judged[[2]], tolerance = 1e-5)
  }
})

test_that("the search on nearly collinear columns finds what enumeration finds", {
  with_seed(1, for (case in 1:25) {
    x <- matrix(rnorm(40 * 7), 40) + rnorm(40)
    gap <- rnorm(40)
    x[, 5] <- x[, 2] + 1e-6 * gap
    if (case %% 2 == 0) x[, 7] <- x[, 1] - x[, 3]
    y <- drop(x %*% rnorm(7, sd = 0.5)) + gap * (case %% 3) + rnorm(40)
    sets <- lapply(1:127, function(mask) which(intToBits(mask) > 0))
    least <- tapply(vapply(sets, function(s) qr_risk(x[, s], y), 0), lengths(sets), min)
    models <- srm_fit(x, y, models = "subsets", penalty = "aic")$models[-1, ]
    expect_identical(models$size, seq_len(6 + case %% 2))
    expect_equal(models$emp_risk, as.vector(least[models$size]), tolerance = 1e-6)
  })
})

test_that("noise far below the signal is measured, not rounded to zero", {
  data <- srm_data(200)
  y <- drop(data$x %*% srm_theta) + 1e-9 * with_seed(2, rnorm(200))
  for (models in c("nested", "subsets")) {
    fit <- srm_fit(data$x, y, models = models, penalty = "gaussian")
    oracle <- srm_oracle(fit, population_gaussian(srm_sigma(), srm_theta, 1e-9))
    expect_equal(fit$emp_risk / qr_risk(data$x[, coef(fit)[-1] != 0], y), 1, tolerance = 1e-5)
    expect_true(oracle$risk > 1e-18 && oracle$risk < 1.2e-18 && oracle$penalty_ok)
  }
})
