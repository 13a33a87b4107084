paper_data <- function(n) {
  x <- matrix(rnorm(n * 8), n) %*% chol(0.5^abs(outer(1:8, 1:8, "-")))
  list(x = x, y = drop(x %*% c(3, 1.5, 0, 0, 2, 0, 0, 0)) + rnorm(n))
}

test_that("the worst case is at least that of Setup I's direction on the same columns", {
  set.seed(1)
  data <- paper_data(240)
  fit <- scad_fit(data$x, data$y)
  audit <- risk_audit(fit, seed = 1, errors = "model")
  study <- risk_study(
    design_fixed(data$x, fit$sigma), est_scad(), c(3, 1.5, 0, 0, 2, 0, 0, 0),
    gamma = 0:8, reps = 1000, seed = 2
  )
  expect_gte(audit$risk["worst", "risk"], max(as.data.frame(study)$rel_me))
  expect_lt(audit$risk["best", "risk"], 1)
  expect_equal(which(audit$worst == coef(fit)[-1L]), c(1L, 2L, 5L), ignore_attr = TRUE)
})

test_that("the reported risk and coverage are those of refitting at the worst point", {
  set.seed(2)
  weights <- c(0, rexp(46))
  x <- as.matrix(swiss[-1L])
  fit <- scad_fit(x, swiss$Fertility, weights = weights, penalty_factor = c(Education = 0))
  audit <- risk_audit(fit, seed = 1, errors = "model")
  varied <- audit$coefficients$term
  expect_false("Education" %in% varied)
  relative <- weights / mean(weights[-1L])
  centred <- sweep(x, 2L, colSums(weights * x) / sum(weights))
  runs <- replicate(500, {
    y <- drop(x %*% audit$worst) + audit$sigma * rnorm(47) / sqrt(pmax(relative, 1e-3 * !weights))
    again <- scad_fit(x, y, weights = weights, penalty_factor = c(Education = 0))
    limits <- model_confint(again, varied, method = "sandwich")
    c(
      sum(relative * (centred %*% (coef(again)[-1L] - audit$worst))^2) / (5 * audit$sigma^2),
      mean(limits[, 1L] <= audit$worst[varied] & audit$worst[varied] <= limits[, 2L])
    )
  })
  errors <- apply(runs, 1L, sd) * sqrt(1 / 500 + 1 / audit$reps)
  reported <- unlist(audit$risk["worst", c("risk", "coverage_naive")])
  expect_lt(max(abs(rowMeans(runs) - reported) / errors), 4)
  expect_equal(audit$risk$coverage_full, rep(0.95, 3L), tolerance = 0.03)
})

test_that("an audit is repeatable, and depends on neither threads nor units", {
  fit <- scad_fit(Fertility ~ ., swiss)
  set.seed(3)
  state <- .Random.seed
  audit <- risk_audit(fit, reps = 100, seed = 1, threads = 1)
  expect_identical(.Random.seed, state)
  expect_identical(risk_audit(fit, reps = 100, seed = 1, threads = 2), audit)
  other <- transform(swiss, Fertility = 1e6 * Fertility, Catholic = Catholic / 1e9 + 1e-5, one = 1)
  scaled <- risk_audit(scad_fit(Fertility ~ ., other), reps = 100, seed = 1)
  expect_equal(scaled$risk, audit$risk, tolerance = 1e-5)
  expect_equal(scaled$worst, c(audit$worst * 1e6 * c(1, 1, 1, 1e9, 1), one = 0), tolerance = 1e-5)
})

test_that("without least squares the comparator is named", {
  set.seed(4)
  x <- matrix(rnorm(30 * 40), 30)
  wide <- scad_fit(x, 3 * x[, 1L] + rnorm(30), lambda = lambda_path(10), tune = "ebic")
  collinear <- scad_fit(mpg ~ wt + hp + I(wt + hp / 50) + qsec, mtcars)
  for (fit in list(wide, collinear)) {
    audit <- risk_audit(fit, reps = 40, seed = 1)
    expect_output(print(audit), "against oracle least squares")
    expect_gt(audit$risk["worst", "risk"], audit$risk["best", "risk"])
    expect_true(all(is.na(audit$risk$coverage_full)))
  }
})

test_that("logistic fits, named terms and the plot work", {
  skip_if_not_installed("MASS")
  fit <- scad_fit(
    type ~ glu + cut(age, c(20, 25, 35, 90)) + bmi, MASS::Pima.te,
    family = "binomial", lambda = 0.08
  )
  vary <- c("cut(age, c(20, 25, 35, 90))", "bmi")
  audit <- risk_audit(fit, vary = vary, reps = 40, seed = 1)
  expect_equal(audit$coefficients$term, fit$columns[-1L])
  expect_output(print(audit), "maximum likelihood")
  pdf(NULL)
  on.exit(dev.off())
  before <- par("mar", "mfrow", "las")
  expect_invisible(plot(audit))
  expect_identical(par("mar", "mfrow", "las"), before)
})

test_that("any settings of a fit can be audited", {
  fits <- list(
    scad_fit(mpg ~ wt, mtcars), scad_fit(mpg ~ 0 + wt + qsec, mtcars, standardize = FALSE),
    scad_fit(mpg ~ ., mtcars, penalty = "lasso", alpha = 0.7),
    scad_fit(mpg ~ wt + hp + am, mtcars, a = c(3, 5), solver = "lqa"),
    scad_fit(
      mpg ~ wt + hp + am, mtcars,
      weights = c(0, 1:31), lambda = c(1, 0.3), tune = "cv",
      control = scad_control(folds = rep(1:4, 8))
    ),
    scad_fit(breaks ~ ., warpbreaks, family = "poisson", lambda = 1)
  )
  for (fit in fits) {
    audit <- risk_audit(fit, reps = 50, seed = 1)
    expect_gt(audit$risk["worst", "risk"], audit$risk["best", "risk"])
    expect_no_match(capture.output(print(audit)), "NA|NaN")
  }
})

test_that("dangerous sizes are where the excess risk is half its peak", {
  curve <- data.frame(size = c(0, 1, 2, 3), risk = c(1, 3, 2.5, 1.5), se = 0.1)
  expect_equal(dangerous_sizes(curve), c(0.5, 2.5))
  expect_equal(dangerous_sizes(curve[1:3, ]), c(0.5, Inf))
  both <- rbind(curve, data.frame(size = c(-1, -3), risk = c(2.5, 1.5), se = 0.1))
  expect_equal(dangerous_sizes(both, -1), c(-2 / 3, -2))
  expect_equal(dangerous_sizes(transform(curve, se = 1.5)), c(NA_real_, NA_real_))
})

test_that("what cannot be audited is refused", {
  fit <- scad_fit(mpg ~ wt + hp, mtcars)
  expect_error(risk_audit(lm(mpg ~ wt, mtcars)), "scad_fit", class = "scadrisk_argument_error")
  expect_error(risk_audit(fit, vary = "cyl"), "cyl", class = "scadrisk_argument_error")
  expect_error(risk_audit(fit, reps = 5), "reps", class = "scadrisk_argument_error")
  expect_error(risk_audit(update(fit, lambda = 0)), "nothing", class = "scadrisk_argument_error")
  exact <- scad_fit(I(2 * wt) ~ wt + hp, mtcars)
  expect_error(risk_audit(exact), "sigma", class = "scadrisk_data_error")
  expect_s3_class(risk_audit(exact, sigma = 1, reps = 20), "risk_audit")
  cox <- scad_fit(cbind(mpg, am) ~ wt, mtcars, family = "cox", lambda = 0.1)
  expect_error(risk_audit(cox), "linear", class = "scadrisk_argument_error")
})

test_that("columns of any size give the same audit, with and without least squares", {
  for (rows in list(1:32, 1:9)) {
    run <- function(unit, ...) {
      data <- transform(mtcars[rows, ], wt = wt * unit, qsec = qsec / unit)
      risk_audit(scad_fit(mpg ~ ., data, lambda = 0.5), reps = 20, seed = 1, ...)$risk
    }
    expect_equal(run(2^900), run(1), tolerance = 1e-5)
    expect_cause(run(2^900, measure = "rel_mse"), "`wt`", "data")
  }
  expect_cause(risk_audit(scad_fit(1e60 * mpg ~ ., mtcars)), "noise in the response", "data")
})

test_that("a separated fit is refused with the columns that separate it", {
  data <- transform(mtcars, rare = seq_along(am) <= 2)
  fit <- suppressWarnings(
    scad_fit(am ~ qsec + rare, data, family = "binomial", lambda = 1, penalty_factor = c(rare = 0))
  )
  expect_cause(risk_audit(fit), "see `rareTRUE`", "data")
})

test_that("the printout says what was held, gives both signs, and names the next calls", {
  fit <- scad_fit(mag ~ ., quakes)
  audit <- risk_audit(fit, reps = 300, seed = 1)
  expect_equal(audit$held, c("long", "depth", "stations"))
  text <- paste(capture.output(print(audit)), collapse = " ")
  for (words in c("Held at their estimates: `long`", "risk_hedge(fit)", "vary = TRUE")) {
    expect_match(text, words, fixed = TRUE)
  }
  with(audit$coefficients, expect_equal(opposite_to / to, -1, tolerance = 0.2))
  everything <- risk_audit(fit, vary = TRUE, reps = 300, seed = 1)
  expect_gt(everything$risk["worst", "risk"], 1.5 * audit$risk["worst", "risk"])
  expect_true(all(everything$curve$hedge - 4 * everything$curve$hedge_se < 1.01))
})

test_that("the hedge is recommended only where the audit found it safe", {
  audit <- risk_audit(scad_fit(mpg ~ ., mtcars), reps = 50, seed = 1)
  expect_true("risk_hedge(fit)" %in% names(audit_next_steps(audit)))
  audit$risk["worst", c("hedge", "hedge_se")] <- c(1.6, 0.1)
  expect_false("risk_hedge(fit)" %in% names(audit_next_steps(audit)))
})

test_that("the worst point is the peak of the curve, which is followed until it comes down", {
  plan <- list(by_rows = TRUE, reps = 100)
  hump <- function(sizes) {
    data.frame(size = sizes, risk = 1 + exp(-log(abs(sizes) / 9)^2), se = 0.01, failed = 0)
  }
  curve <- risk_curve(plan, hump)
  expect_lt(max(curve$risk[abs(curve$size) == max(curve$size)]), 1.5)
  expect_gt(max(curve$risk), 1.95)
  audit <- risk_audit(scad_fit(mpg ~ ., mtcars), reps = 50, seed = 1)
  expect_equal(max(audit$curve$risk), audit$risk["worst", "risk"], tolerance = 0.01)
  expect_equal(curve_peak(data.frame(size = 0:4, risk = c(0.5, 2, 2.99, 3, 3.001))), 3)
})

test_that("one sign stands for both only where the other has the same risk", {
  fit <- scad_fit(mag ~ ., quakes)
  audit <- risk_audit(fit, vary = TRUE, reps = 400, seed = 1, errors = "model")
  expect_equal(audit$curve$risk, rev(audit$curve$risk))
  design <- design_fixed(fit$data$x, fit$sigma, intercept = TRUE)
  for (sign in c(-1, 1)) {
    run <- risk_at(design, list(fit = est_scad()), cbind(sign * audit$worst), 2000, 2)$results
    error <- sqrt(run$rel_me_se^2 + audit$risk["worst", "se"]^2)
    expect_lt(abs(run$rel_me - audit$risk["worst", "risk"]), 4 * error)
  }
  held <- risk_audit(fit, reps = 50, seed = 1)$curve
  expect_false(isTRUE(all.equal(held$risk, rev(held$risk))))
})

test_that("a level of one row is set aside, wherever it stands among the levels", {
  set.seed(5)
  data <- data.frame(u = rnorm(200), v = rnorm(200), site = c("b", "c"))
  data$y <- rbinom(200, 1, plogis(data$u))
  for (label in c("a", "z")) {
    data$site[7] <- label
    fit <- suppressWarnings(scad_fit(y ~ ., data, family = "binomial", lambda = 0.05))
    audit <- risk_audit(fit, reps = 20, seed = 1)
    expect_equal(audit$set_aside, 7)
    expect_equal(audit$comparator, "maximum likelihood")
    expect_equal(max(audit$risk$failed), 0)
    expect_output(print(audit), "set\\s+aside:\\s+1\\s+row")
    design <- design_fixed(data[1:3], family = "binomial", intercept = TRUE)
    expect_cause(risk_study(design, est_scad(), c(u = 1)), "row `7`", "data")
  }
})

test_that("a table of counts is audited as its rows are", {
  cells <- as.data.frame(UCBAdmissions / 5)
  cells$Freq <- ceiling(cells$Freq)
  model <- Admit ~ Gender + Dept
  run <- function(fit) risk_audit(fit, reps = 20, seed = 1)[c("risk", "coefficients")]
  expect_equal(
    run(scad_fit(model, cells, counts = Freq, family = "binomial", lambda = 0.02)),
    run(scad_fit(model, cells[rep(1:24, cells$Freq), ], family = "binomial", lambda = 0.02)),
    tolerance = 1e-4
  )
})

test_that("the audited estimator is the fit's own rule", {
  set.seed(6)
  x <- cbind(matrix(rnorm(80 * 20), 80), 1)
  y <- x[, 1] + 0.3 * x[, 2] + rnorm(80)
  fits <- list(
    scad_fit(x, y), scad_fit(x[, 1:5], y, penalty_factor = 0:4),
    scad_fit(x[, 1:5], y, tune = "bic"), scad_fit(x[, 1:5], 0 + (y > 0), family = "binomial"),
    scad_fit(x[, 1:5], y, cluster = rep(1:20, 4), tune = "cv")
  )
  for (fit in fits) {
    plan <- audit_plan(fit, NULL, NULL, audit_sigma(fit, NULL), "rel_me", "model")
    truth <- plan$estimate * plan$scale
    one <- replay(risk_study(plan$design, plan$estimators["own"], truth, reps = 1, seed = 1))
    again <- coef(eval(`[[<-`(fit$call, "y", one$y)))
    expect_equal(one$estimates$own / plan$scale, unname(again[1 + plan$kept]), tolerance = 1e-4)
  }
})
