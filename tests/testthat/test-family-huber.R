# The first tenth of the responses are wild.
wild_data <- function(n, p, seed = 1, size = 1) {
  with_seed(seed, {
    x <- matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("x", seq_len(p))))
    y <- 2 + size * drop(x[, 1:3] %*% c(2, -1.5, 1)) + rnorm(n)
    list(x = x, y = y + 100 * size * (seq_len(n) <= n / 10))
  })
}

clipped <- function(residuals, fit) pmax(pmin(residuals, 1.345 * fit$sigma), -1.345 * fit$sigma)

test_that("every fit on a Huber path is stationary", {
  for (shape in list(c(120, 10), c(60, 150))) for (a in c(3.7, Inf)) {
    data <- wild_data(shape[1], shape[2])
    w <- with_seed(2, runif(shape[1]))
    offset <- sin(seq_along(w))
    fit <- scad_fit(data$x, data$y,
      family = "huber", a = a, weights = w, offset = offset, lambda = lambda_path(30, 0.1),
      tune = "none"
    )
    w <- w / sum(w)
    z <- sweep(data$x, 2, colSums(w * data$x))
    spread <- sqrt(colSums(w * z^2))
    violations <- vapply(fit$path$lambda, function(lambda) {
      beta <- coef(fit, lambda = lambda)[, 1]
      score <- w * clipped(data$y - offset - drop(cbind(1, data$x) %*% beta), fit)
      pull <- colSums(z * score) / spread
      theta <- beta[-1] * spread
      slope <- if (a == Inf) lambda else pmin(lambda, pmax(a * lambda - abs(theta), 0) / (a - 1))
      off <- ifelse(theta == 0, abs(pull) - lambda, abs(pull - sign(theta) * slope))
      max(off, abs(sum(score))) / lambda
    }, 0)
    expect_lt(max(violations), 1e-6)
    expect_gt(max(fit$path$nonzero), 3)
  }
})

test_that("lambda = 0 is the reweighted least-squares fit, with Huber's variances", {
  data <- wild_data(150, 4)
  x <- cbind(1, data$x)
  fit <- scad_fit(data$x, data$y, family = "huber", lambda = 0, control = tight_control())
  residuals <- data$y
  for (step in 1:200) {
    peer <- lm.wfit(x, data$y, pmin(1, 1.345 * fit$sigma / abs(residuals)))
    residuals <- peer$residuals
  }
  expect_equal(unname(coef(fit)), unname(peer$coefficients), tolerance = 1e-8)
  expect_equal(weights(fit, "working"), peer$weights, tolerance = 1e-7)
  score <- clipped(residuals, fit)
  expect_equal(deviance(fit), sum(score * (2 * residuals - score)))

  inside <- score == residuals
  bread <- solve(crossprod(x, x * ifelse(inside, 1, 0.01 * peer$weights)))
  factor <- 1 + 5 / 150 * mean(!inside) / mean(inside)
  model <- factor * sum(score^2) / 145 / mean(inside) * bread
  expect_equal(vcov(fit, variance = "model"), model, ignore_attr = TRUE, tolerance = 1e-6)
  leverage <- rowSums((x %*% bread) * x) * ifelse(inside, 1, 0.01 * peer$weights)
  robust <- crossprod((x * score / (1 - leverage)) %*% bread)
  expect_equal(vcov(fit), robust, ignore_attr = TRUE, tolerance = 1e-6)
  expect_equal(rowMeans(confint(fit)), coef(fit), tolerance = 1e-7)
  skip_if_not_installed("sandwich")
  plain <- crossprod((x * score) %*% bread)
  expect_equal(sandwich::sandwich(fit), plain, ignore_attr = TRUE, tolerance = 1e-6)
})

test_that("the likelihood is that of a density", {
  data <- list(y = 0, corner = 2, sigma = 2 / 1.345, family = "huber")
  density <- Vectorize(function(eta) {
    exp(huber_log_likelihood(data, weighted_deviances(data, eta)))
  })
  expect_equal(integrate(density, -Inf, Inf)$value, 1, tolerance = 1e-5)
})

test_that("the scale is that of the noise, whatever the signals and the wild responses", {
  for (shape in list(c(300, 10), c(200, 1000))) for (size in c(1, 1e4)) {
    data <- wild_data(shape[1], shape[2], size = size)
    offset <- 50 * cos(seq_along(data$y))
    fit <- scad_fit(data$x, data$y + offset, family = "huber", offset = offset, lambda = 1)
    # Such a MAD has the mean 1.14 and a standard error of about 0.1.
    expect_lt(abs(sigma(fit) - 1.14), 0.3)
  }
})

test_that("a Huber fit follows the response's units, and not the size of a wild value", {
  data <- wild_data(100, 8)
  for (tune in c("cv", "bic")) {
    fit <- function(y, ...) scad_fit(data$x, y, family = "huber", tune = tune, a = 3.7, ...)
    plain <- fit(data$y)
    expect_true(all(coef(plain)[1:4] != 0))
    scaled <- fit(1e6 * data$y)
    expect_equal(c(scaled$sigma, coef(scaled)) / 1e6, c(plain$sigma, coef(plain)), tolerance = 1e-5)
    wilder <- fit(replace(data$y, 1:10, 1e9))
    expect_equal(coef(wilder, lambda = plain$lambda)[, 1], coef(plain), tolerance = 1e-5)
    expect_refusal(fit(replace(data$y, 3, 1e20)), "row 3; Huber's loss is limited")
    expect_identical(coef(fit(data$y, control = scad_control(threads = 1))), coef(plain))
  }
})

test_that("counts count a Huber fit's rows", {
  data <- wild_data(60, 5)
  w <- rep(0:3, 15)
  rows <- rep(1:60, w)
  weighted <- scad_fit(data$x, data$y, family = "huber", counts = w, lambda = 0.1)
  repeated <- scad_fit(data$x[rows, ], data$y[rows], family = "huber", lambda = 0.1)
  expect_equal(weighted$sigma, repeated$sigma, tolerance = 1e-6)
  expect_equal(coef(weighted), coef(repeated), tolerance = 1e-6)
  expect_equal(confint(weighted), confint(repeated), tolerance = 1e-5)
  expect_refusal(predict(weighted, interval = "prediction", weights = w), "no effect")
})

test_that("a response that is mostly one value, or has no noise, has a Huber fit", {
  x <- wild_data(100, 4)$x
  mostly_zero <- pmax(x[, 1] - 0.5, 0)
  expect_equal(scad_fit(x, mostly_zero, family = "huber")$sigma, median(setdiff(mostly_zero, 0)))
  expect_equal(unname(coef(scad_fit(x, rep(3, 100), family = "huber"))), c(3, 0, 0, 0, 0))
  exact <- expect_silent(scad_fit(x, replace(1 + 2 * x[, 1], 1:10, 50), family = "huber"))
  expect_equal(unname(coef(exact)), c(1, 2, 0, 0, 0), tolerance = 1e-3)
})

test_that("a Huber fit predicts, with intervals, from any storage", {
  data <- wild_data(1200, 6)
  train <- seq(1, 1200, 3)
  fit <- scad_fit(data$x[train, ], data$y[train], family = "huber")
  limits <- predict(fit, data$x[-train, ], interval = "prediction", level = 0.8)
  inside <- data$y[-train] >= limits[, "lwr"] & data$y[-train] <= limits[, "upr"]
  expect_lt(abs(mean(inside) - 0.8), 0.06)
  expect_output(print(summary(fit)), "Robust residual scale")
  expect_equal(summary(fit)$statistics$sigma, fit$sigma)
  expect_equal(risk_hedge(fit)$variance, "robust")
  expect_refusal(risk_audit(fit), "takes linear")
  small <- update(fit, control = scad_control(keep_data = FALSE))
  expect_equal(predict(unserialize(serialize(small, NULL)), data$x), predict(fit, data$x))
  skip_if_not_installed("Matrix")
  sparse <- update(fit, x = Matrix::Matrix(data$x[train, ], sparse = TRUE))
  expect_equal(coef(sparse), coef(fit), tolerance = 1e-5)
})

test_that("how wild the wild responses are does not change the tuned fit", {
  set.seed(1)
  x <- matrix(rnorm(800), 100)
  y <- 2 * x[, 1] + rnorm(100)
  for (tune in c("cv", "bic", "ebic")) {
    fits <- lapply(c(1e3, 1e8), function(wild) {
      scad_fit(x, replace(y, 1:10, wild), family = "huber", tune = tune)
    })
    expect_equal(coef(fits[[2]]), coef(fits[[1]]), tolerance = 1e-2)
    expect_lt(abs(coef(fits[[2]])[[2]] - 2), 0.3)
  }
})

test_that("repeated rows among many columns do not collapse the scale", {
  set.seed(1)
  x <- matrix(rnorm(100 * 200), 100)
  y <- drop(x[, 1:3] %*% c(2, 2, 2)) + rnorm(100)
  counts <- rpois(100, 2)
  rows <- rep(1:100, counts)
  counted <- scad_fit(x, y, family = "huber", counts = counts, tune = "ebic")
  expect_equal(scad_fit(x[rows, ], y[rows], family = "huber", tune = "ebic")$sigma, counted$sigma)
  expect_lt(abs(log(counted$sigma)), log(2))
})

test_that("a wide path converges where SCAD starts to fit the wild responses", {
  for (seed in 1:6) {
    data <- wild_data(200, 600, seed)
    fit <- scad_fit(data$x, data$y, family = "huber", lambda = lambda_path(60, 0.03), tune = "none")
    expect_true(all(fit$path$converged))
    smallest <- predict(fit, data$x[1:20, ], lambda = min(fit$path$lambda))
    expect_lt(median(abs(data$y[1:20] - smallest)), 10)
  }
})

test_that("the scale is found among many weak signals", {
  scales <- vapply(1:5, function(seed) {
    set.seed(seed)
    x <- matrix(rnorm(400 * 300), 400)
    y <- drop(x[, 1:100] %*% runif(100, -1, 1)) + rnorm(400)
    sigma(scad_fit(x, y, family = "huber", lambda = 10))
  }, 0)
  # The response's own scale is near 6.
  expect_lt(abs(median(scales) - 1), 0.25)
})
