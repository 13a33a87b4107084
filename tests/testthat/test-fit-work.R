# What the solver does and how much of it, by the core's own counters.

work_of <- function(fit, threads = 1L) {
  .Call(ffi_fit, replace(core_arguments(fit$data, fit$settings), "threads", threads))$work
}

# Columns that share a few factors, as genes do.
genes <- function(n, p) {
  matrix(rnorm(n * 5), n) %*% matrix(rnorm(5 * p, sd = 0.4), 5) + rnorm(n * p)
}

test_that("a path of least squares takes few sweeps and updates, on any number of threads", {
  set.seed(1)
  x <- matrix(rnorm(400 * 60), 400)
  y <- drop(x[, 1:10] %*% runif(10)) + rnorm(400)
  work <- work_of(scad_fit(x, y, lambda = lambda_path(100, 0.001), tune = "none", solver = "local"))
  # A coefficient that enters and crosses both knots needs three updates.
  expect_lt(work$updates, 5 * 60)
  expect_lt(work$sweeps, 2 * 100)
  expect_identical(work$factorings, 0)
  validated <- scad_fit(x, y > 0, family = "binomial")
  expect_identical(work_of(validated, 2L), work_of(validated))
})

test_that("a likelihood's Hessian serves several steps, and each takes a few passes", {
  set.seed(2)
  x <- matrix(rnorm(2000 * 40), 2000)
  y <- rbinom(2000, 1, plogis(x[, 1:10] %*% runif(10)))
  fit <- scad_fit(x, y, family = "binomial", lambda = lambda_path(100, 0.01), tune = "none")
  work <- work_of(fit)
  expect_lt(work$hessians, 50)
  expect_lt(work$passes, 280)
})

test_that("most columns of a wide matrix are not read at most values", {
  set.seed(3)
  x <- genes(60, 3000)
  fit <- scad_fit(x, x[, 1] + rnorm(60), lambda = lambda_path(100, 0.05), tune = "none")
  expect_lt(work_of(fit)$products, 100 * 3000 / 4)
})

test_that("with a ridge part, a value costs some passes however many columns are in", {
  set.seed(4)
  x <- genes(40, 1000)
  responses <- list(gaussian = x[, 1] + rnorm(40), binomial = x[, 1] + rnorm(40) > 0)
  for (family in names(responses)) {
    fit <- scad_fit(x, responses[[family]],
      family = family, alpha = 0.02, lambda = lambda_path(50, 0.01), tune = "none"
    )
    expect_stationary(fit)
    size <- max(fit$path$nonzero)
    expect_gt(size, 5 * 40)
    expect_lt(work_of(fit)$cost / 50, 30 * 2 * 40 * size)
  }
})

test_that("alpha = 0 is ridge regression, tall or wide, and copies share a coefficient", {
  set.seed(5)
  for (p in c(6, 30, 300)) {
    x <- genes(50, p)
    x[, 2] <- x[, 1]
    y <- x[, 1] + rnorm(50)
    spread <- sqrt(colMeans(scale(x, scale = FALSE)^2))
    z <- scale(x, scale = spread)
    for (tune in c("cv", "gcv")) {
      fit <- scad_fit(x, y, alpha = 0, tune = tune)
      shift <- 50 * fit$lambda / sqrt(mean((y - mean(y))^2))
      slopes <- solve(crossprod(z) + diag(shift, p), crossprod(z, y)) / spread
      expect_equal(unname(coef(fit)[-1]), drop(slopes), tolerance = 1e-5)
    }
    values <- svd(z)$d^2
    expect_equal(fit$path$df[fit$path$lambda == fit$lambda], 1 + sum(values / (values + shift)))
    expect_lt(min(fit$path$criterion), 0.9 * fit$path$criterion[1])
  }
})

test_that("a ridge's path does not end while the ridge still holds everything back", {
  set.seed(6)
  x <- matrix(rnorm(20))
  y <- 3 * x[, 1] + rnorm(20)
  fit <- scad_fit(x, y, alpha = 0, tune = "cv")
  expect_equal(coef(fit)[[2]], coef(lm(y ~ x))[[2]], tolerance = 0.1)
})

test_that("the lasso limit passes over values, but not over a clearly better one", {
  set.seed(7)
  x <- genes(60, 500)
  y <- x[, 1] + x[, 2] > 0
  control <- scad_control(folds = rep(1:5, 12))
  path <- scad_fit(x, y, family = "binomial", control = control)$path
  lasso <- path[path$a == Inf, ]
  every <- lasso$lambda[1] * (path$lambda[2] / path$lambda[1])^(0:399)
  every <- every[every > 0.999 * min(lasso$lambda)]
  whole <- scad_fit(x, y, family = "binomial", a = Inf, lambda = every, control = control)$path
  expect_lt(nrow(lasso), 0.7 * nrow(whole))
  expect_lt(min(lasso$criterion) - min(whole$criterion), 0.25 / 60)
})

test_that("a large factor's sweeps do not pass over the rows", {
  set.seed(8)
  data <- data.frame(u = rnorm(6000), v = rnorm(6000), f = factor(sample.int(400, 6000, TRUE)))
  data$y <- rpois(6000, exp(1 + 0.5 * data$u + rnorm(400, sd = 0.5)[data$f]))
  fit <- scad_fit(y ~ ., data, family = "poisson", lambda = lambda_path(20, 0.01), tune = "none")
  expect_lt(work_of(fit)$sweeps, 20 * 60)
  expect_lt(work_of(fit)$passes, 20 * 8)
  residual <- data$y - predict(fit, data, lambda = min(fit$path$lambda), type = "response")
  expect_lt(max(abs(rowsum(residual, data$f)), abs(sum(residual * data$u))), 1e-3)
})

test_that("a bound that never binds changes nothing", {
  for (seed in 1:8) {
    set.seed(seed)
    family <- c("gaussian", "gaussian", "poisson", "binomial")[seed %% 4 + 1]
    x <- genes(80, c(12, 70, 150)[seed %% 3 + 1])
    y <- random_response(family, x[, 1] - x[, 2])
    if (family == "gaussian") y <- y / sd(y) + rnorm(80)
    fit <- function(...) {
      suppressWarnings(scad_fit(x, y, family = family, alpha = 1 - seed %% 2 / 2, ...))
    }
    free <- fit()
    bounded <- fit(lower = -1e8, upper = 1e8)
    expect_equal(coef(bounded), coef(free))
    expect_equal(bounded$certified, free$certified)
    fitted <- which(free$path$converged & free$path$status != "separated")
    expect_equal(bounded$path$objective[fitted], free$path$objective[fitted])
  }
})

test_that("the storage changes neither the chosen fit nor the path", {
  for (density in c(0.04, 0.3)) {
    set.seed(9)
    x <- Matrix::rsparsematrix(360, 300, density, rand.x = rnorm)
    y <- as.vector(x[, 1:60] %*% rnorm(60)) + rnorm(360)
    for (lambda in list(NULL, lambda_path(30, 0.005))) {
      fits <- lapply(list(x, as.matrix(x)), scad_fit, y, lambda = lambda)
      expect_equal(coef(fits[[1]]), coef(fits[[2]]), tolerance = 1e-5)
      expect_identical(fits[[1]]$path$nonzero, fits[[2]]$path$nonzero)
    }
    expect_gt(max(fits[[1]]$path$nonzero), 256)
  }
})

test_that("a bounded copy of a column is dropped, unless the bound is met", {
  set.seed(10)
  x <- matrix(rnorm(80 * 6), 80)
  x[, 3] <- x[, 1]
  y <- 2 * x[, 1] - x[, 2] + rnorm(80)
  free <- scad_fit(x, y)
  slack <- scad_fit(x, y, lower = -1e8, upper = 1e8)
  expect_identical(slack$state, free$state)
  expect_equal(coef(slack), coef(free))
  tight <- scad_fit(x, y, upper = 1.2, lambda = 0.01)
  whole <- coef(scad_fit(x, y, lambda = 0.01))[[2]]
  expect_equal(sum(coef(tight)[c(2, 4)]), whole, tolerance = 1e-5)
})

test_that("a fit that only its penalty keeps from separating is accurate at a tiny lambda", {
  set.seed(11)
  x <- genes(40, 200)
  y <- factor(max.col(x[, 1:3], "first"))
  fit <- scad_fit(x, y,
    family = "multinomial", a = Inf, lambda = lambda_path(60, 1e-7), tune = "none"
  )
  expect_lt(max(fit$path$kkt / fit$path$lambda), 1e-6)
})

test_that("a likelihood with a ridge part is solved in the rows' space, with few Hessians", {
  set.seed(12)
  x <- genes(40, 600)
  eta <- (x[, 1] + rnorm(40)) / 2
  given <- list(
    list(y = eta > 0, family = "binomial", penalty_factor = rep(0:2, c(1, 299, 300))),
    list(y = eta > 0, family = "binomial", intercept = FALSE, lower = -0.005),
    list(y = rpois(40, exp(eta)), family = "poisson", offset = runif(40), weights = rexp(40))
  )
  for (own in given) {
    common <- list(x, alpha = 0.05, a = Inf, lambda = lambda_path(50, 0.01), tune = "none")
    fit <- do.call(scad_fit, c(common, own))
    expect_stationary(fit)
    expect_lt(work_of(fit)$hessians, 30)
  }
})

test_that("a group of nearly collinear columns converges at a tiny lambda", {
  set.seed(13)
  x <- rnorm(150) + matrix(rnorm(150 * 45, sd = 1e-4), 150)
  y <- (x[, 1] - x[, 2]) * 1e4 + rnorm(150) > 0
  fit <- scad_fit(x, y,
    family = "binomial", group = rep(1, 45), alpha = 0.5, lambda = lambda_path(25, 1e-6),
    tune = "none", control = scad_control(max_iter = 300)
  )
  expect_true(all(fit$path$converged))
  expect_lt(work_of(fit)$sweeps, 1000)
})

test_that("the gradient of groups does not drift along a long path of least squares", {
  expect_identical(random_verdict(8802), "stationary")
})

test_that("on many rows the folds pass over values far from the best, and find the same fit", {
  set.seed(14)
  x <- matrix(rnorm(3000 * 10), 3000)
  y <- rpois(3000, exp(x[, 1] - x[, 2] / 2))
  fit <- scad_fit(x, y, family = "poisson", a = 3.7)
  whole <- update(fit, lambda = lambda_path(100, 0.001))
  expect_lt(nrow(fit$path), 0.7 * sum(whole$path$lambda >= min(fit$path$lambda)))
  expect_equal(coef(fit), coef(whole), tolerance = 0.01)
  expect_equal(coef(update(fit, lambda = fit$lambda)), coef(fit), tolerance = 1e-6)
})
