custom_study <- function(draw, estimators, ..., family = "gaussian", reps = 4, n = 60) {
  risk_study(
    design_custom(draw, family), estimators, c(1, 0, 0.4, 0),
    n = n, reps = reps, seed = 1, keep = TRUE, ...
  )
}

clustered <- function(n, theta) {
  cluster <- rep_len(1:12, n)
  x <- matrix(stats::rnorm(n * 4), n) + matrix(stats::rnorm(48), 12)[cluster, ]
  offset <- stats::runif(n)
  y <- x %*% theta + offset + stats::rnorm(12)[cluster] + stats::rnorm(n)
  list(x = x, y = y, cluster = cluster, weights = stats::runif(n, 1, 2), offset = offset)
}

# Whether the limits that `limits_of` finds for each replicate cover, by coefficient.
coverage_by_hand <- function(study, limits_of) {
  unname(rowMeans(vapply(seq_len(study$reps), function(rep) {
    one <- replay(study, rep = rep)
    limits <- limits_of(one)
    limits[, 1] <= one$theta & one$theta <= limits[, 2]
  }, logical(study$design$p))))
}

test_that("a design that restates a built-in one gives its risks", {
  root <- chol(ar_covariance(5))
  restated <- design_custom(intercept = FALSE, function(n, theta) {
    x <- matrix(stats::rnorm(n * 5), n) %*% root
    list(x = x, y = x %*% theta + stats::rnorm(n))
  })
  run <- function(design, reps) {
    small_study(est_scad(intercept = FALSE), design = design, gamma = 2, reps = reps)$results
  }
  own <- run(restated, 200)
  built_in <- run(design_gaussian(ar_covariance(5)), 4000)
  for (measure in c("mrme", "rel_mse", "me", "correct_zeros")) {
    expect_within_error(own[[measure]], built_in[[measure]], own[[paste0(measure, "_se")]])
  }
})

test_that("estimators see a replicate's clusters, weights and offset", {
  by_lm <- function(x, y, weights, offset) lm(y ~ x, weights = weights, offset = offset)
  study <- custom_study(clustered, level = 0.6, list(
    scad = est_scad(), ls = est_ls(), oracle = est_oracle(), own = by_lm,
    all = est_subset(0), hedge = est_hedge(variance = "robust")
  ))
  one <- replay(study, rep = 3)
  fit <- do.call(scad_fit, one[c("x", "y", "cluster", "weights", "offset")])
  full <- function(one) with(one, by_lm(x, y, weights, offset))
  found <- study$estimates[3, , 1, , 1]
  expect_equal(found, as.matrix(one$estimates), ignore_attr = TRUE)
  expect_equal(found[, "scad"], coef(fit)[-1])
  expect_equal(found[, "hedge"], coef(risk_hedge(fit))[-1])
  expect_equal(c(found[, c("ls", "own", "all")]), rep(unname(coef(full(one))[-1]), 3L))
  one$x <- one$x[, c(1, 3)]
  expect_equal(unname(found[c(1, 3, 2), "oracle"]), unname(c(coef(full(one))[-1], 0)))
  covered <- coverage_by_hand(study, function(one) confint(full(one), level = 0.6)[-1, ])
  terms <- split(study$coefficients, study$coefficients$estimator)
  expect_equal(terms$scad$coverage_full, covered)
  expect_equal(terms$all$coverage_naive, covered)
})

test_that("survival times are fitted as coxph() fits them, and one with no event fails", {
  skip_if_not_installed("survival")
  times <- function(n, theta) {
    x <- matrix(stats::rnorm(n * 4), n)
    time <- stats::rexp(n, exp(x %*% theta))
    list(x = x, y = survival::Surv(time, time < 2 & x[1, 1] < 0.5), strata = rep_len(1:2, n))
  }
  estimators <- list(ls = est_ls(), scad = est_scad(tune = "bic"))
  expect_warning(
    study <- custom_study(times, estimators, family = "cox", reps = 10, level = 0.9), "no events"
  )
  drawn <- suppressWarnings(lapply(1:10, function(rep) replay(study, rep = rep)))
  usable <- vapply(drawn, function(one) one$x[1, 1] < 0.5, NA)
  expect_identical(study$results$failed, rep(sum(!usable), 2L))
  one <- drawn[usable][[1L]]
  strata <- survival::strata
  expect_equal(
    one$estimates$ls, unname(coef(survival::coxph(one$y ~ one$x + strata(one$strata)))),
    tolerance = 1e-6
  )
  expect_cause(custom_study(times, est_hodges(), family = "cox"), "needs one of the families")
})

test_that("a data frame's factors are coded, and other families reach every estimator", {
  counts <- function(n, theta) {
    x <- data.frame(dose = stats::rnorm(n), arm = gl(4, 1, n))
    list(x = x, y = stats::rpois(n, exp(stats::model.matrix(~., x)[, -1] %*% theta)))
  }
  study <- custom_study(counts, family = "poisson", list(
    scad = est_scad(tune = "bic"), all = est_threshold(threshold = 0),
    own = function(x, y) glm(y ~ ., poisson, x)
  ))
  one <- replay(study, rep = 2)
  expect_identical(row.names(one$estimates), c("dose", "arm2", "arm3", "arm4"))
  expect_equal(one$estimates$all, one$estimates$own, tolerance = 1e-6)
  fit <- scad_fit(one$x, one$y, family = "poisson", tune = "bic")
  expect_equal(one$estimates$scad, unname(coef(fit)[-1]))
})

test_that("a custom study is repeatable, grows, and leaves R's stream alone", {
  set.seed(5)
  before <- .Random.seed
  plain <- custom_study(clustered, est_subset(), reps = 13, n = c(30, 60))
  expect_identical(.Random.seed, before)
  grown <- update(custom_study(clustered, est_subset()), reps = 13, n = c(30, 60))
  expect_identical(grown[-2L], plain[-2L])
})

test_that("the model error is weighed by sigma_x, or by the drawn rows", {
  x <- small_x()
  fixed <- function(n, theta) list(x = x, y = x %*% theta + stats::rnorm(40))
  for (sigma_x in list(NULL, diag(1:5))) {
    design <- design_custom(fixed, sigma_x = sigma_x)
    study <- small_study(est_ls(), design = design, gamma = 0, keep = TRUE)
    errors <- t(study$estimates[, , 1, 1, 1]) - study$theta
    metric <- sigma_x %or% (cov(x) * 39 / 40)
    expect_equal(study$results$me, 40 * mean(colSums(errors * metric %*% errors)))
  }
})

test_that("a faulty design is refused with its cause", {
  run <- function(change, ...) {
    custom_study(function(n, theta) change(clustered(n, theta)), est_ls(), ...)
  }
  expect_cause(design_custom(function(n) n), "`n` and `theta`")
  expect_cause(design_custom(clustered, "multinomial"), "single linear predictor")
  expect_cause(run(function(rows) rows$x), "list with `x` and `y`")
  expect_cause(run(function(rows) stop("broken")), "theta = (1, 0, 0.4, 0): broken")
  expect_cause(run(function(rows) replace(rows, "y", 1)), "`y` with 1")
  expect_cause(run(function(rows) list(x = rows$x[, 1:3], y = rows$y)), "has 3 columns")
  expect_cause(run(identity, family = "binomial"), "binomial family")
  expect_warning(run(function(rows) c(rows, clusters = 1)), "`clusters`.*has no effect")
  expect_cause(srm_study(design_custom(clustered), 1:4, n = 50, penalty = "gaussian"), "known")
})

test_that("Huber's estimator runs in a linear design, as scad_fit() fits it", {
  study <- small_study(
    list(huber = est_scad(family = "huber", tune = "bic")),
    design = small_design(errors = "t", df = 3), gamma = 3, level = 0.6, keep = TRUE
  )
  fit <- function(one) scad_fit(one$x, one$y, family = "huber", tune = "bic")
  expect_equal(study$estimates[2, , 1, 1, 1], coef(fit(replay(study, rep = 2)))[-1])
  expect_equal(study$coefficients$coverage_naive, coverage_by_hand(study, function(one) {
    confint(fit(one), level = 0.6, method = "sandwich", variance = "model")[-1, ] %|% 0
  }))
  expect_cause(small_study(est_scad(family = "poisson")), "does not take")
})

test_that("a function's own intervals are scored, and no others are listed under it", {
  first_only <- function(x, y) {
    own <- with_limits(x, y)
    list(estimate = own$estimate, lower = c(own$lower[2], rep(NA, 4)), upper = rep(Inf, 5))
  }
  study <- small_study(
    list(ls = est_ls(TRUE), own = with_limits, plain = qr.solve, first = first_only),
    gamma = 3, reps = 25, level = 0.6, contrasts = 1:5
  )
  terms <- split(study$coefficients, study$coefficients$estimator)
  expect_equal(terms$own$coverage, terms$ls$coverage_naive)
  expect_equal(terms$own$coverage_se, terms$ls$coverage_naive_se)
  widths <- sqrt(40) * vapply(1:25, function(rep) {
    unname(with(replay(study, rep = rep), confint(lm(y ~ x), level = 0.6))[-1, ] %*% c(-1, 1))
  }, numeric(5))
  expect_equal(terms$own$width[1:5], rowMeans(widths))
  expect_equal(study$results$width, c(NA, mean(widths), NA, Inf))
  expect_equal(study$results$width_se[2], sd(colMeans(widths)) / 5)
  expect_identical(is.na(terms$first$coverage), 1:6 > 1)
  peak <- summary(study)$peak
  expect_setequal(peak$measure[peak$estimator == "own"], c("mrme", "rel_mse", "coverage", "width"))
  expect_output(print(study), "coverage +width")

  halves <- function(...) function(x, y) list(estimate = 1:5, ...)
  expect_cause(small_study(halves(lower = 1:5)), "both `lower` and `upper`")
  expect_cause(small_study(halves(lower = 1:5, upper = 0:4)), "above its `upper`")
  expect_cause(small_study(halves(lower = 1:2, upper = 1:5)), "as `lower` 5 numbers")
  expect_cause(small_study(with_limits, loss = list(width = max)), "`width`")
  expect_cause(worst_case(small_study(est_ls()), "coverage"), "none did")
})

test_that("double selection is scored with the design's clusters, and grows", {
  run <- function(reps) custom_study(clustered, est_ls(), level = 0.5, double = 3, reps = reps)
  study <- run(12)
  covered <- coverage_by_hand(study, function(one) {
    fit <- do.call(scad_fit, c(one[c("x", "y", "cluster", "weights", "offset")], lambda = 1))
    confint(fit, "V3", 0.5, "double")[rep(1L, 4L), ]
  })
  expect_equal(study$coefficients$coverage_double, c(NA, NA, covered[3], NA))
  expect_equal(study$results$coverage_double, covered[3])
  expect_identical(update(run(5), reps = 12)[-2L], study[-2L])
})

test_that("a column of ones is named as the cause of failures", {
  ones <- design_custom(function(n, theta) list(x = cbind(1, rnorm(n)), y = rnorm(n)))
  expect_warning(risk_study(ones, est_ls(), theta = 1:2, n = 20, reps = 2, seed = 1), "constant")
})

test_that("the infinite width of one-sided intervals can be plotted", {
  above <- function(x, y) list(estimate = c(0, 0), lower = c(0, 0), upper = c(Inf, Inf))
  study <- risk_study(design_gaussian(diag(2)), above, 1:0, gamma = 0:1, n = 20, reps = 2, seed = 1)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  for (type in c("curves", "worst")) expect_silent(plot(study, "width", type))
})
