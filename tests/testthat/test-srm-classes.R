test_that("branch and bound finds what enumeration finds", {
  with_seed(1, for (case in 1:60) {
    p <- sample.int(7, 1)
    n <- sample(c(6, 12, 40), 1)
    x <- matrix(rnorm(n * p), n) + rnorm(n)
    if (p > 3 && case %% 2 == 0) x[, 2] <- x[, 1] - x[, 4]
    y <- drop(x %*% rnorm(p, sd = 0.5)) + rnorm(n)
    intercept <- case %% 3 > 0
    sets <- lapply(seq_len(2^p) - 1, function(mask) which(intToBits(mask) > 0))
    rss <- vapply(sets, function(set) {
      sum(qr.resid(qr(cbind(rep(intercept, n), x[, set, drop = FALSE])), y)^2)
    }, 0)
    fit <- srm_fit(x, y, models = "subsets", penalty = "aic", intercept = intercept)
    least <- as.vector(tapply(rss, lengths(sets), min))
    expect_equal(fit$models$emp_risk, least[fit$models$size + 1] / n)
    listed <- srm_fit(x, y, models = sets, penalty = "aic", intercept = intercept)
    expect_equal(predict(fit), predict(listed))
  })
})

test_that("the best subsets of 20 columns are those of leaps", {
  skip_if_not_installed("leaps")
  data <- srm_data(100, rep(c(0.3, 0, 0.15, 0), 5))
  fit <- srm_fit(data$x, data$y, models = "subsets", penalty = "bic")
  best <- summary(leaps::regsubsets(data$x, data$y, nvmax = 20))
  expect_equal(fit$models$emp_risk[-1] * 100, best$rss)
  expect_identical(unname(coef(fit) != 0), unname(best$which[which.min(best$bic), ]))
})

test_that("a ball too wide to matter gives the subset of the search", {
  penalty <- (0:5) * 0.1
  searched <- srm_fit(Fertility ~ ., swiss, models = "subsets", penalty = penalty)
  visited <- srm_fit(
    Fertility ~ ., swiss, models = "subsets", penalty = penalty, radius = 1e4, scale = "log"
  )
  expect_identical(nrow(visited$models), 32L)
  expect_equal(coef(visited), coef(searched))
  expect_identical(visited$models$model[visited$selected], searched$models$model[searched$selected])
})

test_that("column sets may be names, terms, positions or flags", {
  sets <- list(
    a = "Species", b = 3:2, c = c(FALSE, TRUE, TRUE),
    d = c("Speciesvirginica", "Speciesversicolor"), NULL
  )
  fit <- srm_fit(Sepal.Length ~ Sepal.Width + Species, iris, models = sets, penalty = 0)
  expect_equal(fit$models$emp_risk[1:4], rep(deviance(lm(Sepal.Length ~ Species, iris)) / 150, 4))
  expect_identical(fit$models$model, c("a", "b", "c", "d", "(none)"))
  for (bad in list(list("nope"), list(9), list(1.5), list())) {
    expect_error(
      srm_fit(mpg ~ wt + hp, mtcars, models = bad, penalty = 0), "`models", class = "scadrisk_error"
    )
  }
})

test_that("a path's supports are matched by name, and pay for all subsets", {
  data <- srm_data(500)
  colnames(data$x) <- letters[1:8]
  path <- scad_fit(data$x, data$y, lambda = lambda_path(30), tune = "bic", solver = "local")
  fit <- srm_fit(data$x[, 8:1], data$y, models = path, penalty = "gaussian", intercept = FALSE)
  expect_setequal(fit$models$size, path$path$nonzero)
  expect_setequal(names(which(coef(fit) != 0)), c("a", "b", "e"))
  size <- fit$models$size
  expect_equal(fit$models$penalty, one_gaussian_penalty(500, size, 9 * choose(8, pmin(size, 4))))
  resampled <- function(models) {
    srm_fit(data$x, data$y, models = models, penalty = "bootstrap", resamples = 99)
  }
  expect_equal(unique(resampled(path)$models$penalty), resampled(list(1:8))$models$penalty)
  expect_error(
    srm_fit(data$x[, -1], data$y, models = path, penalty = 0), "`a`", class = "scadrisk_data_error"
  )
})

test_that("requests past a limit are refused", {
  data <- srm_data(70, numeric(60))
  subsets <- function(p, rows = 1:70, ...) {
    srm_fit(data$x[rows, 1:p], data$y[rows], models = "subsets", ...)
  }
  limited <- function(code, pattern) expect_error(code, pattern, class = "scadrisk_limit_error")
  limited(subsets(60, penalty = "bic"), "40 columns")
  limited(subsets(21, penalty = 0, radius = 1), "20 columns")
  limited(subsets(40, 1:30, penalty = 0), "must visit")
  limited(subsets(21, penalty = "bootstrap"), "20 columns")
  limited(
    srm_oracle(subsets(21, penalty = "bic"), population_gaussian(diag(21), numeric(21))),
    "20 columns"
  )
  limited(srm_fit(matrix(0, 2, 2001), 1:2, penalty = 0), "2000")
})

test_that("a limit is met before any row is read", {
  # Reading these rows would be an error of another class.
  x <- matrix(NA_real_, 50, 2001)
  limited <- function(p, ...) {
    expect_error(srm_fit(x[, 1:p], 1:50, ...), class = "scadrisk_limit_error")
  }
  limited(2001, penalty = "bootstrap")
  limited(41, models = "subsets", penalty = "bic")
  limited(21, models = "subsets", penalty = "bootstrap")
  limited(2000, models = rep(list(1:2000), 700), penalty = "bootstrap")
  fit <- srm_fit(srm_data(50, numeric(21))$x, 1:50, models = "subsets", penalty = "bic")
  expect_error(srm_oracle(fit, population_sample(x[, 1:21], 1:50)), class = "scadrisk_limit_error")
})
