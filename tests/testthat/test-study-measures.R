test_that("every measure equals its definition, computed from the kept estimates", {
  for (reps in c(2, 75, 600)) {
    study <- small_study(
      list(scad = est_scad(), base = est_ridge(0.1)),
      reps = reps, keep = TRUE, comparator = est_ridge(0.1),
      loss = list(sup = function(s) max(abs(s)), second = function(s) s[["V2"]]),
      contrasts = list(gap = c(V2 = 1, V1 = -1))
    )
    for (point in 1:2) {
      truth <- study$theta + study$gamma[point] / sqrt(40) * study$direction
      estimates <- t(study$estimates[, , point, "scad", 1])
      s <- sqrt(40) * (estimates - truth)
      base <- sqrt(40) * (t(study$estimates[, , point, "base", 1]) - truth)
      me <- function(s) colSums(s * study$design$sigma_x %*% s)
      zeros <- estimates == 0
      totals <- cbind(
        mse = colSums(s^2), me = me(s), correct_zeros = colSums(zeros & truth == 0),
        incorrect_zeros = colSums(zeros & truth != 0),
        all_zeros = colSums(!zeros & truth == 0) == 0,
        exact_model = colSums(zeros != (truth == 0)) == 0, sup = apply(abs(s), 2, max),
        second = s[2, ]
      )
      error_of <- function(values) apply(values, 2, stats::sd) / sqrt(reps)
      row <- unlist(study$results[point, -1])
      expect_equal(row[colnames(totals)], colMeans(totals))
      expect_equal(row[paste0(colnames(totals), "_se")], error_of(totals), ignore_attr = TRUE)
      expect_equal(row[["mrme"]], stats::median(me(s) / me(base)))
      expect_equal(
        row[c("rel_mse", "rel_me")],
        c(rel_mse = sum(s^2) / sum(base^2), rel_me = sum(me(s)) / sum(me(base)))
      )

      terms <- study$coefficients[(point - 1) * 6 + 1:6, ]
      s <- unname(t(rbind(s, s[2, ] - s[1, ])))
      expect_identical(terms$term, c(paste0("V", 1:5), "gap"))
      expect_equal(terms$truth, unname(c(truth, truth[2] - truth[1])))
      expect_equal(as.list(terms[c("bias", "bias_se", "abs_error", "mse", "zero")]), list(
        bias = colMeans(s), bias_se = error_of(s), abs_error = colMeans(abs(s)),
        mse = colMeans(s^2),
        zero = c(unname(rowMeans(zeros)), NA)
      ))
    }
  }
})

test_that("least squares has risk 38 / (3n - 27) in the paper's design", {
  n <- c(20, 60, 960, 1e12)
  design <- design_gaussian(ar_covariance(8))
  results <- risk_study(design, est_ls(), paper_theta, n = n, reps = 40000, seed = 1)$results
  expect_within_error(results$mse / n, 38 / (3 * n - 27), results$mse_se / n)
  exact <- vapply(n, function(n) least_squares_risk(design, n)[["mse"]], 0)
  expect_equal(exact, 38 * n / (3 * n - 27))
  expect_identical(results$mrme, rep(1, 4))
})

test_that("least squares has its exact risk, and scores exactly 1, in every linear design", {
  designs <- list(
    small_design(intercept = TRUE), small_design(errors = "laplace"),
    design_fixed(small_x(15), 2), design_fixed(small_x(15), 2, "logistic", intercept = TRUE),
    design_fixed(small_x(15), weights = 1:15, offset = 15:1, baseline = 4)
  )
  for (design in designs) {
    row <- small_study(est_ls(), design = design, gamma = 1, n = 15, reps = 20000)$results
    exact <- least_squares_risk(settle_intercept(design, list()), 15)
    expect_within_error(c(row$mse, row$me), exact, c(row$mse_se, row$me_se))
    expect_identical(c(row$rel_mse, row$rel_me), c(1, 1))
  }
})

test_that("any copy of the comparator scores 1, whichever replicates it fails on", {
  copies <- list(
    own = function(x, y) qr.solve(x, y), model = function(x, y) lm(y ~ 0 + x),
    fragile = function(x, y) if (y[1] > 0) qr.solve(x, y) else NA,
    unpenalised = est_scad(lambda = 0, intercept = FALSE), uncut = est_threshold(threshold = 0)
  )
  for (reps in c(12, 40)) {
    expect_warning(study <- small_study(copies, reps = reps), class = "scadrisk_failed_warning")
    expect_equal(with(study$results, c(mrme, rel_mse, rel_me)), rep(1, 30))
  }
})

test_that("the control variate leaves the relative risk unbiased", {
  design <- design_fixed(8 * qr.Q(qr(small_x(64)[, 1:2])))
  runs <- vapply(1:150, function(seed) {
    study <- risk_study(design, est_hodges(), c(0.2, 0.5), reps = 200, seed = seed, threads = 1)
    study$results$rel_mse
  }, 0)
  expect_within_error(mean(runs), mean(threshold_risk(c(0.2, 0.5), 64)), sd(runs) / sqrt(150))
})

test_that("standard errors match the spread over repeated studies", {
  measures <- c("mrme", "rel_mse", "rel_me", "correct_zeros")
  for (comparator in list(NULL, est_ls())) {
    runs <- do.call(rbind, lapply(1:250, function(seed) {
      small_study(est_hodges(), gamma = 2, reps = 300, seed = seed, comparator = comparator)$results
    }))
    ratio <- sqrt(colMeans(runs[paste0(measures, "_se")]^2)) / vapply(runs[measures], stats::sd, 0)
    expect_within_error(ratio, 1, 1 / sqrt(2 * 250))
  }
})

test_that("coverage is that of confint() on the replicates", {
  weighted <- design_fixed(small_x(), weights = 1:40)
  cases <- list(
    list(small_design(intercept = TRUE), list(), "gaussian"),
    list(small_design(intercept = TRUE), list(a = c(2.1, 20), alpha = 0.8), "gaussian"),
    list(weighted, list(tune = "cv", lambda = c(0.4, 0.2, 0.1)), "gaussian"),
    list(design_logistic(diag(5), -0.5), list(penalty = "lasso", lambda = 0.05), "binomial")
  )
  for (case in cases) {
    design <- case[[1]]
    study <- small_study(
      do.call(est_scad, case[[2]]),
      design = design, gamma = 2, n = nrow(design$x) %or% 120, reps = 40, level = 0.6
    )
    covered <- vapply(1:40, function(rep) {
      one <- replay(study, rep = rep)
      fit <- do.call(
        scad_fit, c(one[1:2], case[[2]], list(family = case[[3]], weights = design$weights))
      )
      limits <- rbind(
        model_confint(fit, level = 0.6)[-1, ],
        model_confint(fit, level = 0.6, method = "sandwich")[-1, ]
      )
      limits[is.na(limits)] <- 0
      limits[, 1] <= one$theta & one$theta <= limits[, 2]
    }, logical(10))
    expect_equal(
      unlist(study$coefficients[c("coverage_full", "coverage_naive")]), rowMeans(covered),
      ignore_attr = TRUE
    )
    expect_equal(study$results$coverage_naive, mean(covered[6:10, ]))
  }
})

test_that("the oracle's intervals are exact, and selection spoils them", {
  study <- small_study(
    list(est_oracle(), est_subset()), gamma = 2, n = 12, reps = 20000, level = 0.9
  )
  terms <- study$coefficients
  expect_within_error(terms$coverage_full, 0.9, terms$coverage_full_se)
  expect_within_error(terms$coverage_naive[1:4], 0.9, terms$coverage_naive_se[1:4])
  expect_identical(terms$coverage_naive[5], 1)
  expect_lt(terms$coverage_naive[8], 0.7)
})

test_that("the relative risk and its error are the delta method's, with the best power", {
  design <- design_fixed(8 * qr.Q(qr(small_x(64)[, 1:2])))
  theta <- c(0.2, 0.5)
  estimators <- list(hodges = est_hodges(), ls = est_ls())
  study <- risk_study(design, estimators, theta, reps = 40, seed = 1, keep = TRUE)
  losses <- 64 * apply(study$estimates[, , 1, , 1], c(1, 3), function(b) sum((b - theta)^2))
  means <- unname(colMeans(losses))
  own <- losses[, 1] / means[1]
  base <- losses[, 2] / means[2]
  power <- min(max(cov(own, base) / var(base), 0), 1)
  expect_lt(power, 1)
  risk <- means[1] / 2 * (2 / means[2])^power
  expect_equal(study$results$rel_mse[1], risk, tolerance = 1e-5)
  error <- risk * sd(own - power * base) / sqrt(40)
  expect_equal(study$results$rel_mse_se[1], error, tolerance = 1e-5)
})

test_that("with few rows, coverage has the selected model's degrees of freedom", {
  study <- small_study(est_scad(lambda = 1), gamma = 2, n = 8, reps = 40, level = 0.8)
  covered <- vapply(1:40, function(rep) {
    one <- replay(study, rep = rep)
    fit <- scad_fit(one$x, one$y, lambda = 1)
    limits <- model_confint(fit, method = "sandwich", level = 0.8)[-1, ]
    limits[, 1] <= one$theta & one$theta <= limits[, 2]
  }, logical(5))
  expect_equal(study$coefficients$coverage_naive, unname(rowMeans(covered)))
})
