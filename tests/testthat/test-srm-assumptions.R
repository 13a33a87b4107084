test_that("normal data seldom lose their guarantee", {
  for (n in c(25, 400)) {
    withheld <- vapply(1:150, function(seed) {
      data <- srm_data(n, c(1, 0, 1), seed)
      srm_fit(data$x, data$y, penalty = "gaussian")$guarantee == "none"
    }, NA)
    expect_lte(mean(withheld), 0.04)
  }
})

test_that("the scores of skewness and kurtosis are standard normal", {
  values <- with_seed(1, matrix(rnorm(50 * 4000), 50))
  shape <- column_shapes(values)
  centred <- values[, 1] - mean(values[, 1])
  expect_equal(shape$kurtosis[1], mean(centred^4) / mean(centred^2)^2)
  for (z in normal_scores(shape, 50)) expect_lt(max(abs(c(mean(z), sd(z) - 1))), 0.05)
})

test_that("a refuted assumption keeps the selection, and withholds the bound with its reason", {
  data <- srm_data(600, c(1, 0))
  x <- `colnames<-`(data$x, c("a", "b"))
  noise <- data$y - x[, 1]
  withheld <- function(x, y, penalty, pattern, ...) {
    fit <- srm_fit(x, y, penalty = penalty, ...)
    expect_identical(fit$guarantee, "none")
    expect_match(fit$reason, pattern)
    expect_match(srm_text(fit), paste0("^Nothing is guaranteed.*", pattern))
    expect_true(all(is.finite(fit$models$penalty)))
    if (penalty == "bgh") return()
    of_scad <- srm_certificate(scad_fit(x, y, ...), penalty, cover = "full")
    for (certified in list(srm_certificate(fit), of_scad)) {
      expect_identical(certified$bound, Inf)
      expect_match(certified$reason, pattern)
    }
  }
  withheld(cbind(x, group = 0:1), data$y, "gaussian", "`group` takes only a few")
  withheld(x + 1, data$y, "gaussian", "mean far from zero", intercept = FALSE)
  withheld(cbind(x, c = exp(rev(noise) / 5)), data$y, "gaussian", "`c`")
  withheld(x, x[, 1] + noise^3, "bgh", "error has long tails")
  withheld(x, x[, 1] + noise^3, "bootstrap", "error has long tails")
  withheld(cbind(x, c = exp(2 * rev(noise))), data$y, "bootstrap", "`c` has long tails")
  withheld(cbind(x, c = x[, 2] + rev(noise)^3 / 100), data$y, "bootstrap", "given the others")
  withheld(cbind(x, c = 0), data$y, "bootstrap", "`c` is the same in every row")
  withheld(x[1:40, ], data$y[1:40], "bootstrap", "too few")
  withheld(x, x[, 1] + noise * exp(x[, 1] / 6), "bgh", "error")
  rare <- 1:600 <= 20
  expect_null(srm_fit(cbind(x, rare), data$y, penalty = "bootstrap", resamples = 39)$reason)
  expect_null(srm_fit(cbind(x, group = 0:1), data$y, penalty = "bgh")$reason)
})

test_that("a predictor that never errs in the sample gets no bootstrap bound of zero", {
  fit <- srm_fit(y = numeric(100), models = matrix(0, 100), penalty = "bootstrap")
  expect_identical(srm_certificate(fit)$bound, Inf)
})

test_that("held-out rules hear the fit's own errors, and refuse its clusters", {
  data <- srm_data(600, c(1, 0))
  own <- 1:300
  certify <- function(y, ...) {
    fit <- scad_fit(data$x[own, ], y[own], lambda = 0, ...)
    srm_certificate(fit, "bootstrap", newdata = data$x[-own, ], y = y[-own], resamples = 39)
  }
  expect_null(certify(data$y)$reason)
  expect_match(certify(replace(data$y, 1, 20))$reason, "fit's rows")
  expect_match(certify(replace(data$y, 600, 20))$reason, "held-out")
  expect_match(certify(data$y, cluster = own %% 30)$reason, "clusters")
})

test_that("the checks do not depend on the order of the rows", {
  data <- srm_data(40000, c(1, 0))
  sorted <- order(data$y)
  fit <- function(x, y) srm_fit(x, y, penalty = "gaussian", intercept = FALSE)
  expect_null(fit(data$x[sorted, ], data$y[sorted])$reason)
  for (group in list(rep(0:1, each = 20000), rep(0:1, 20000))) {
    expect_match(fit(cbind(data$x, group), data$y)$reason, "`group`")
  }
  study <- srm_study(design_gaussian(diag(2), errors = "t"), 1:2,
    n = 50, penalty = "gaussian", reps = 2, seed = 1
  )
  expect_match(srm_text(study), "^Nothing is guaranteed.*assumption is false")
})

test_that("two humps and a time series are not independent normal rows", {
  humps <- srm_fit(eruptions ~ waiting, faithful[order(faithful$eruptions), ], penalty = "gaussian")
  expect_match(humps$reason, "two humps")
  data <- srm_data(300, c(1, 0))
  noise <- data$y - data$x[, 1]
  series <- function(values, phi) c(stats::filter(values, phi, "recursive"))
  reason <- function(x, y, penalty = "gaussian") srm_fit(x, y, penalty = penalty)$reason
  for (phi in c(0.5, -0.5)) {
    y <- data$x[, 1] + series(noise, phi)
    for (rule in c("gaussian", "bgh", "bootstrap")) {
      expect_match(reason(data$x, y, rule), "error is correlated")
    }
    expect_match(srm_certificate(scad_fit(data$x, y), "gaussian")$reason, "correlated")
    expect_match(srm_text(srm_fit(data$x, y)), "^With probability.*Caution: neighbouring")
  }
  # "bgh" conditions on the columns, so only its errors need be independent.
  x <- cbind(data$x[, 1], slow = series(data$x[, 2], 0.5))
  expect_match(reason(x, data$y), "`slow` is correlated")
  expect_null(reason(x, data$y, "bgh"))
  for (sorted in list(order(data$y), order(data$x[, 2]), order(-data$x[, 1]))) {
    expect_null(reason(data$x[sorted, ], data$y[sorted]))
    expect_null(srm_fit(data$x[sorted, ], data$y[sorted], models = list(1:2))$notes)
  }
})
