submodel <- function(one, keep) {
  slopes <- numeric(ncol(one$x))
  if (any(keep)) slopes[keep] <- stats::coef(stats::lm(one$y ~ one$x[, keep]))[-1]
  slopes
}

rss_of <- function(one, slopes) sum(scale(one$y - one$x %*% slopes, scale = FALSE)^2)

test_that("selection estimators agree with lm() and enumeration", {
  study <- small_study(design = small_design(intercept = TRUE), list(
    ls = est_ls(), oracle = est_oracle(), aic = est_subset("aic"), bic = est_subset(protect = 5),
    t = est_pretest(0.1, protect = "V5"),
    f = est_pretest(function(n) 8 / n, "F", protect = c(1, 4)),
    stein = est_james_stein(protect = 1)
  ))
  subsets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), 5)))
  for_each_replicate(study, function(one) {
    full <- stats::lm(one$y ~ one$x)
    all <- submodel(one, rep(TRUE, 5))
    rss <- apply(subsets, 1, function(keep) rss_of(one, submodel(one, keep)))
    best <- function(price) submodel(one, subsets[which.min(40 * log(rss) + price), ])
    p_value <- stats::anova(stats::lm(one$y ~ one$x[, c(1, 4)]), full)[2, "Pr(>F)"]
    target <- submodel(one, 1:5 == 1)
    factor <- 1 - 2 / 36 * rss_of(one, all) / (rss_of(one, target) - rss_of(one, all))
    expect_equal(as.list(one$estimates), list(
      ls = all, oracle = submodel(one, one$theta != 0), aic = best(2 * rowSums(subsets)),
      bic = best(log(40) * rowSums(subsets) + ifelse(subsets[, 5], 0, Inf)),
      t = submodel(one, stats::coef(summary(full))[-1, 4] < 0.1 | 1:5 == 5),
      f = submodel(one, p_value < 0.2 | 1:5 %in% c(1, 4)),
      stein = target + max(factor, 0) * (all - target)
    ))
  })
})

test_that("thresholds act on least squares, in standard errors or absolutely", {
  study <- small_study(list(
    hard = est_threshold(), soft = est_threshold("soft", 1.5, protect = 2), hodges = est_hodges()
  ))
  for_each_replicate(study, function(one) {
    table <- unname(stats::coef(summary(stats::lm(one$y ~ one$x - 1))))
    b <- table[, 1]
    expect_equal(as.list(one$estimates), list(
      hard = b * (abs(table[, 3]) > sqrt(log(40))),
      soft = sign(b) * pmax(abs(b) - 1.5 * table[, 2] * (1:5 != 2), 0),
      hodges = b * (abs(b) > 40^-0.25)
    ))
  })
})

test_that("the adaptive lasso is the lasso with weights from the unpenalised fit", {
  for (tune in c("bic", "cv")) {
    lambda <- if (tune == "bic") lambda_grid(2^(-2:3)) else c(0.3, 0.1, 0.01)
    study <- small_study(list(a = est_adaptive_lasso(2, lambda, tune, 5, TRUE)), reps = 3)
    for_each_replicate(study, function(one) {
      full <- stats::lm(one$y ~ one$x)
      size <- abs(stats::coef(full)[-1]) * apply(one$x, 2, stats::sd) * sqrt(39 / 40)
      if (tune == "bic") size <- size / (stats::sigma(full) / sqrt(40))
      fit <- scad_fit(
        one$x, one$y,
        penalty = "lasso", lambda = lambda, tune = tune,
        penalty_factor = unname(size^-2 * (1:5 != 5))
      )
      expect_equal(one$estimates$a, unname(coef(fit)[-1]), tolerance = 1e-5)
    })
  }
})

test_that("no single coefficient can improve a Bridge or garrote fit, even under collinearity", {
  problems <- list(list(longley[-7], longley$Employed), list(mtcars[-1], mtcars$mpg))
  for (problem in problems) {
    x <- scale(problem[[1]])
    y <- problem[[2]] - mean(problem[[2]])
    b <- qr.solve(x, y)
    for (q in c(0.1, 0.5, 0.9, 1, 1.05, 1.5, 2, 4, NA)) {
      for (lambda in c(0.002, 0.05, 1)) {
        estimator <- if (is.na(q)) est_garrote else function(...) est_bridge(q, ...)
        theta <- est_apply(estimator(lambda, standardize = FALSE), x, y)[-1]
        cost <- function(t, j) if (is.na(q)) ifelse(t / b[j] < 0, Inf, t / b[j]) else abs(t)^q
        gains <- vapply(seq_along(b), function(j) {
          steps <- c(-theta[[j]], outer(c(-1, 1), 10^seq(-5, 1, 0.02)))
          slope <- mean(x[, j] * (y - x %*% theta))
          rise <- cost(theta[[j]] + steps, j) - cost(theta[[j]], j)
          max(slope * steps - mean(x[, j]^2) * steps^2 / 2 - lambda * rise)
        }, 0)
        expect_lt(max(gains), 1e-10)
      }
    }
  }
})

test_that("Bridge with q = 1 is the lasso, and ridge has its closed form and GCV", {
  x <- as.matrix(mtcars[-1])
  y <- mtcars$mpg
  for (tune in c("gcv", "aic", "bic")) {
    grid <- lambda_grid(2^(-3:2))
    expect_equal(
      est_apply(est_bridge(1, grid, tune, protect = "cyl"), x, y),
      est_apply(est_lasso(lambda = grid, tune = tune, protect = "cyl"), x, y),
      tolerance = 1e-5
    )
  }
  z <- scale(x) * sqrt(32 / 31)
  lambda <- 2^(-6:2)
  smoothers <- lapply(
    lambda, function(value) z %*% solve(crossprod(z) + 32 * value * diag(10), t(z)) + 1 / 32
  )
  gcv <- vapply(smoothers, function(s) mean((y - s %*% y)^2) / (1 - sum(diag(s)) / 32)^2, 0)
  expect_equal(
    cbind(1, x) %*% est_apply(est_ridge(lambda), x, y), smoothers[[which.min(gcv)]] %*% y
  )
})

tuned_estimators <- list(
  est_scad(), est_mcp(), est_lasso(), est_adaptive_lasso(), est_bridge(0.5), est_bridge(1.5),
  est_ridge(), est_garrote(), est_subset(), est_pretest(), est_threshold("scad"), est_james_stein()
)

test_that("no default depends on the units of x or y", {
  x <- as.matrix(swiss[-1])
  units <- c(1e-8, 1, 1e8, -1, 5)
  for (estimator in tuned_estimators) {
    expect_equal(
      est_apply(estimator, x * rep(units, each = 47), -1e6 * swiss$Fertility) * c(1, units) / -1e6,
      est_apply(estimator, x, swiss$Fertility),
      tolerance = 1e-5
    )
  }
})

test_that("a constant or exactly fitted response gives the obvious fit", {
  x <- small_x()
  for (estimator in tuned_estimators) {
    expect_equal(unname(est_apply(estimator, x, rep(3, 40))), c(3, 0, 0, 0, 0, 0))
    expect_equal(
      unname(est_apply(estimator, x, 1 + 2 * x[, 2])), c(1, 0, 2, 0, 0, 0), tolerance = 1e-6
    )
  }
})

test_that("a signal that dwarfs the noise does not change the selection", {
  x <- small_x()
  noise <- with_seed(2, stats::rnorm(40)) + 0.6 * x[, 3] + 0.3 * x[, 5]
  for (
    estimator in list(est_subset("aic"), est_pretest(), est_garrote(), est_bridge(protect = 1))
  ) {
    fit <- function(size) est_apply(estimator, x, size * x[, 1] + noise)[-2]
    expect_equal(fit(1e9), fit(1e4), tolerance = 1e-4)
  }
})

test_that("sparse estimators find the zeros as n grows, unless those are protected", {
  study <- small_study(n = 1e9, gamma = 0, reps = 200, list(
    est_scad(), est_mcp(), est_adaptive_lasso(), est_bridge(), est_subset(), est_hodges(),
    est_threshold(), protected = est_scad(protect = 2), aic = est_subset("aic")
  ))
  expect_gt(min(study$results$exact_model[1:7]), 0.95)
  expect_equal(study$results$correct_zeros[8], 2, tolerance = 0.05)
  expect_equal(study$results$all_zeros[8], 0)
  expect_lt(study$results$exact_model[9], 0.8)
})

test_that("a custom estimator sees the replicate that the others see", {
  study <- small_study(reps = 70, list(
    ls = est_ls(intercept = TRUE), plain = est_custom(function(x, y) stats::coef(stats::lm(y ~ x))),
    reversed = est_custom(function(x, y) rev(stats::lm.fit(cbind(1, x), y)$coefficients))
  ))
  expect_equal(study$results[3:4, -1], study$results[1:2, -1], ignore_attr = TRUE)
  expect_equal(study$results[5:6, -1], study$results[1:2, -1], ignore_attr = TRUE)
  expect_cause(small_study(est_custom(function(x, y) 1:2)), "must return 5 numbers")
})

test_that("estimators check their arguments", {
  expect_cause(est_scad(gamma = 3), "`gamma`")
  expect_cause(est_lasso(lambda.min = 0.1), "`lambda.min`")
  expect_cause(est_scad(weights = 1:3), "design_fixed()")
  expect_cause(est_scad(a = 2), "`a`")
  expect_cause(est_bridge(0), "`q`")
  expect_cause(est_ridge(lambda_path()), "numbers or lambda_grid()")
  expect_cause(est_subset("cp"), "`criterion`")
  expect_cause(est_pretest(1), "`level`")
  expect_cause(est_threshold(threshold = -1), "`threshold`")
  expect_cause(est_custom("lm"), "`fun`")
})
