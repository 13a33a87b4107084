# The parts of the local solver that only large or awkward problems reach.

test_that("sparse fits that outgrow their Gram matrix stay stationary, and equal dense ones", {
  skip_if_not_installed("Matrix")
  for (family in fit_families) {
    data <- simulated_fit_data(900, 420, family)
    data$x[abs(data$x) < 2.3] <- 0
    fit <- function(x, ...) {
      scad_fit(x, data$y, family = family, lambda = lambda_path(12, 0.03), tune = "bic", ...)
    }
    sparse <- fit(Matrix::Matrix(data$x, sparse = TRUE), penalty = "lasso", alpha = 0.9)
    expect_gt(max(sparse$path$nonzero), 300)
    expect_stationary(sparse)
    expect_equal(
      sparse$path$objective, fit(data$x, penalty = "lasso", alpha = 0.9)$path$objective,
      tolerance = 1e-9
    )
    if (family == "gaussian") expect_stationary(fit(Matrix::Matrix(data$x, sparse = TRUE)))
  }
})

test_that("thousands of equally correlated coefficients converge", {
  with_seed(1, {
    x <- sqrt(0.2) * matrix(rnorm(40 * 2500), 40) + sqrt(0.8) * rnorm(40)
    y <- x[, 1] + rnorm(40)
  })
  fit <- scad_fit(x, y, alpha = 0.001, lambda = 2)
  expect_gt(fit$path$nonzero, 1300)
  expect_stationary(fit)
})

test_that("a nearly square problem is stationary along its path, with the right trace", {
  data <- simulated_fit_data(130, 120)
  fit <- scad_fit(data$x, data$y, lambda = lambda_path(40, 0.001), tune = "gcv")
  expect_stationary(fit)
  z <- scale(data$x) * sqrt(130 / 129)
  theta <- all_coefficients(fit)[-1, ] * fit$scale
  trace <- vapply(2:40, function(k) {
    t <- abs(theta[theta[, k] != 0, k])
    gram <- crossprod(z[, theta[, k] != 0, drop = FALSE]) / 130
    shrinkage <- diag(reference_slope(t, fit$path$lambda[k], 3.7, "scad") / t, length(t))
    sum(diag(solve(gram + shrinkage, gram)))
  }, 0)
  expect_equal(fit$path$df[-1], trace + 1, tolerance = 1e-8)
})

test_that("screening misses no column, with weights, factors and unscaled columns", {
  for (seed in 1:5) {
    with_seed(seed, {
      x <- matrix(rnorm(40 * 1500), 40) * rep(exp(rnorm(1500)), each = 40)
      fit <- scad_fit(x, x[, 1] + rnorm(40),
        weights = rexp(40), penalty_factor = runif(1500, 0.5, 2), standardize = seed %% 2 == 0,
        tune = "bic"
      )
    })
    expect_stationary(fit)
  }
})

# The kinds of column and response that 16 bits hold worst.
rough_problems <- list(
  plain = function(x, y) list(x = x, y = y),
  units = function(x, y) list(x = x * 10^runif(ncol(x), -100, 100)[col(x)], y = 1e-100 * y),
  means = function(x, y) list(x = x + 1e4, y = y),
  uncentred = function(x, y) list(x = x + 3, y = y, intercept = FALSE),
  tails = function(x, y) list(x = x / abs(rnorm(length(x))), y = y, weights = rexp(nrow(x))^3),
  unused = function(x, y) {
    x[1, ] <- 1e100 * x[1, ]
    list(x = x, y = y, weights = c(0, rep(1, nrow(x) - 1)))
  },
  logistic = function(x, y) list(x = x, y = y > 0, family = "binomial")
)

test_that("a rough copy of a wide matrix hides no column from the sample or its folds", {
  skip_if_not_installed("Matrix")
  set.seed(1)
  for (make in rough_problems) {
    x <- matrix(rnorm(150 * 1400), 150)
    problem <- make(x, drop(x[, 1:30] %*% rnorm(30)) + rnorm(150))
    options <- list(
      penalty = "lasso", lambda = lambda_path(200, 0.3), control = scad_control(folds = 3)
    )
    fit <- do.call(scad_fit, c(problem, options))
    expect_stationary(fit)
    problem$x <- Matrix::Matrix(problem$x, sparse = TRUE) # which has no rough copy
    exact <- do.call(scad_fit, c(problem, options))
    expect_equal(fit$path$criterion / exact$path$criterion, rep(1, 200), tolerance = 1e-6)
  }
})

test_that("nor does it change which local minimum a fit or a fold reaches", {
  skip_if_not_installed("Matrix")
  for (seed in 1:6) {
    set.seed(seed)
    x <- matrix(rnorm(100 * 2500), 100) + rnorm(100)
    y <- drop(x[, 1:8] %*% rnorm(8)) + rnorm(100) > 0
    paths <- lapply(list(x, Matrix::Matrix(x, sparse = TRUE)), function(x) {
      control <- scad_control(folds = 4)
      suppressWarnings(scad_fit(x, y, family = "binomial", a = 3.7, control = control))$path
    })
    expect_equal(paths[[1]]$criterion, paths[[2]]$criterion, tolerance = 1e-4)
  }
})

test_that("least squares is right where only half of an inverse is updated", {
  set.seed(1)
  x <- matrix(rnorm(150 * 121), 150)
  y <- x[, 1] + rnorm(150)
  expect_equal(scad_fit(x, y, lambda = 0)$path$deviance, deviance(lm(y ~ x)))
  expect_stationary(scad_fit(x, y, lambda = 0.1, control = scad_control(start = "ols")))
})

test_that("large fits are identical on one and two threads", {
  for (shape in list(c(3000, 90), c(300, 4000))) {
    with_seed(1, {
      x <- matrix(rnorm(prod(shape)), shape[1])
      y <- x[, 1] + rnorm(shape[1])
    })
    fits <- lapply(1:2, function(threads) {
      scad_fit(x, y, lambda = lambda_path(15, 0.1), control = scad_control(threads = threads))
    })
    expect_identical(fits[[1]]$path, fits[[2]]$path)
    expect_identical(fits[[1]]$path_coefficients, fits[[2]]$path_coefficients)
  }
})

test_that("a fold that holds all of a column's variation is fitted from its own rows", {
  data <- simulated_fit_data(120, 6)
  data$x[1, 4] <- 1e7
  data$x[, 5] <- c(0, 1, rep(0, 118))
  fit <- scad_fit(data$x, data$y,
    tune = "cv", lambda = lambda_path(12, 0.05), control = tight_control(folds = 4)
  )
  errors <- fold_scores(fit, function(eta, rows) mean((data$y - eta)[rows]^2))
  expect_equal(fit$path$criterion, rowMeans(errors), tolerance = 1e-7)
})

test_that("lqa is Fan and Li's iteration", {
  for (seed in 1:10) {
    data <- simulated_fit_data(60, 8, seed = seed)
    x <- data$x
    ols <- summary(lm(data$y ~ x - 1))$coefficients
    theta <- ols[, 1]
    for (step in 1:2000) {
      kept <- abs(theta) >= ols[, 2] / 2
      t <- abs(theta[kept])
      shrinkage <- diag(60 * reference_slope(t, 0.2, 3.7, "scad") / t, length(t))
      theta[] <- 0
      theta[kept] <- solve(crossprod(x[, kept]) + shrinkage, crossprod(x[, kept], data$y))
    }
    fit <- scad_fit(x, data$y,
      lambda = 0.2, solver = "lqa", intercept = FALSE, standardize = FALSE,
      control = tight_control()
    )
    expect_equal(unname(coef(fit)), unname(theta), tolerance = 1e-7)
  }
})

test_that("least squares keeps lm's digits on an ill-conditioned polynomial", {
  x <- outer(seq(1, 3, length.out = 600), 1:6, "^")
  y <- with_seed(1, drop(x %*% c(1, -2, 1, 0.5, -0.3, 0.05)) + rnorm(600, sd = 1e-3))
  fit <- scad_fit(x, y, lambda = 0)
  expect_equal(unname(coef(fit)), unname(coef(lm(y ~ x))), tolerance = 1e-7)
  expect_equal(fit$sigma, summary(lm(y ~ x))$sigma, tolerance = 1e-9)
})

test_that("columns too collinear for a proof still get the better of both starts", {
  t <- seq(1, 3, length.out = 200)
  x <- outer(t, 1:9, "^")
  y <- sin(3 * t) + with_seed(1, rnorm(200, sd = 0.01))
  objective <- function(...) scad_fit(x, y, ...)$path$objective
  from_ols <- objective(solver = "local", control = scad_control(start = "ols"))
  expect_true(all(objective() <= 1.001 * pmin(from_ols, objective(solver = "local"))))
})

test_that("a fold too small for least squares still counts", {
  data <- simulated_fit_data(32, 27)
  criterion <- function(start) {
    control <- scad_control(start = start)
    scad_fit(data$x, data$y, lambda = c(1e3, 999), tune = "cv", control = control)$path$criterion
  }
  expect_equal(criterion("ols"), criterion("path"))
})

test_that("nearly collinear columns get Newton's steps from a fresh Hessian", {
  for (p in c(100, 250)) for (seed in 1:2) {
    set.seed(seed)
    x <- matrix(rnorm(400 * p), 400)
    x[, p] <- x[, 1] + 1e-4 * rnorm(400)
    y <- rpois(400, exp(x[, 2]))
    fit <- expect_silent(scad_fit(x, y, family = "poisson", lambda = 0))
    peer <- suppressWarnings(glm(y ~ x, poisson, control = list(maxit = 99)))
    expect_equal(deviance(fit), peer$deviance, tolerance = 1e-6)
  }
})

test_that("a sparse fit that sweeps cannot finish goes back to a Gram matrix", {
  skip_if_not_installed("Matrix")
  set.seed(2)
  x <- matrix(rnorm(120 * 600), 120) + 0.8 * rnorm(120)
  x <- cbind(Matrix::Matrix(x, sparse = TRUE), Matrix::rsparsematrix(120, 70000, nnz = 300))
  y <- rpois(120, exp(1 + 0.75 * drop(scale(as.matrix(x[, 1:40]) %*% rnorm(40)))))
  fit <- scad_fit(x, y,
    family = "poisson", penalty = "lasso", alpha = 0.5, standardize = FALSE, tune = "none",
    lambda = lambda_path(30, 0.01), penalty_factor = rep(0:1, c(3, ncol(x) - 3))
  )
  expect_true(all(fit$path$converged))
  expect_lt(max(fit$path$kkt / fit$path$lambda), 1e-6)
})
