test_that("a bare function is an estimator, and so is a constructor that was not called", {
  halved <- function(x, y) qr.solve(x, y) / 2
  same <- function(one, other) {
    expect_equal(small_study(one)$results[-1], small_study(other)$results[-1], tolerance = 1e-5)
  }
  same(halved, est_custom(halved))
  same(list(a = scad_fit, b = est_subset), list(est_scad(), est_subset()))
  expect_equal(small_study(halved, comparator = halved)$results$rel_mse, c(1, 1))
  expect_equal(est_apply(lm.fit, mtcars[2:3], mtcars$mpg), coef(lm(mpg ~ 0 + cyl + disp, mtcars)))
  expect_cause(small_study(function(x, y) list(1)), "must return 5 numbers")
})

test_that("a misspelt argument is a classed error in every function", {
  names <- grep("^(est|design|risk|paper)_|^threshold_|^replay$|^worst_case$",
                getNamespaceExports("scadrisk"), value = TRUE)
  expect_gt(length(names), 25)
  for (name in names) expect_cause(do.call(name, list(misspelt = 1)), "`misspelt`")
  expect_cause(est_mcp(penalty = "scad"), "`penalty`")
  expect_cause(paper_figure(1, setup = "II"), "`setup`")
})

test_that("an argument that has no effect is reported", {
  idle <- function(code, name) expect_warning(code, name, class = "scadrisk_unused_warning")
  design <- design_gaussian(diag(2))
  idle(risk_study(design, est_ls(), 0:1, direction = 1:2, n = 9, reps = 2), "`direction`")
  idle(risk_study(design, est_ls(), 1:2, gamma = 0:1, n = 9, reps = 2), "`gamma`")
  idle(est_threshold("soft", a = 3), "`a`")
  idle(threshold_risk(0, 10, a = 3), "`a`")
  idle(est_ridge(lambda = 1, tune = "bic"), "`tune`")
  idle(small_study(est_scad(control = scad_control(seed = 2))), "`seed`")
  idle(small_study(est_scad(control = scad_control(threads = 2))), "`threads`")
  study <- small_study(est_ls())
  idle(capture.output(print(study, digts = 2)), "`digts`")
  pdf(NULL)
  on.exit(dev.off())
  idle(plot(study, type = "worst", by = "n"), "`by`")
})

test_that("a saved study holds what its functions use, and nothing else of their surroundings", {
  build <- function() {
    unrelated <- numeric(1e6)
    share <- 0.5
    scaled <- function(value) share * value
    estimators <- list(
      own = function(x, y) scaled(qr.solve(x, y)),
      cut = est_threshold(threshold = function(n) share),
      scad = est_scad(lambda = lambda_grid(rate = function(n) share)), hodges = est_hodges()
    )
    design <- small_design(errors = function(n) scaled(rnorm(n)))
    small_study(estimators, design = design, loss = function(s) scaled(sum(s)), keep = TRUE)
  }
  saved <- serialize(build(), NULL)
  expect_lt(length(saved), 1e6)
  study <- unserialize(saved)
  expect_equal(as.matrix(replay(study, gamma = 3, rep = 2)$estimates), study$estimates[2, , 2, , 1],
               ignore_attr = TRUE)
})

test_that("a loss may depend on n", {
  losses <- list(plain = function(s) sum(s^2), unscaled = function(s, n) sum(s^2) / n)
  results <- small_study(est_ls(), n = c(20, 50), loss = losses)$results
  expect_equal(results$unscaled, results$mse / results$n)
})

test_that("changing a data.table in place does not change a design or a study", {
  skip_if_not_installed("data.table")
  table <- data.table::data.table(u = cos(1:100), v = sin(1:100), w = 1 + 1:100 / 7, name = "u")
  truth <- data.table::data.table(theta = c(1, 0), gamma = c(1, 2), name = c("u", "v"))
  make <- function() {
    design <- design_fixed(table[, c("u", "v")], weights = table$w, offset = table$v)
    estimators <- list(
      est_scad(protect = truth$name, penalty_factor = truth$gamma, lambda = truth$theta)
    )
    risk_study(design, estimators, truth$theta, truth$gamma, truth$gamma, reps = 2, seed = 1)
  }
  study <- make()
  before <- serialize(study, NULL)
  for (name in names(table)) data.table::set(table, 1L, name, table[[name]][2])
  for (name in names(truth)) data.table::set(truth, 1L, name, truth[[name]][2])
  expect_identical(study, unserialize(before))
})

test_that("integer64 is a number wherever a number is taken", {
  skip_if_not_installed("bit64")
  run <- function(number) {
    x <- data.frame(u = number(1:20), v = number((1:20)^2 %% 7))
    design <- design_fixed(
      x, number(2), function(n) number(rpois(n, 3) - 3),
      weights = number(1:20), offset = number(1:20)
    )
    estimators <- list(own = function(x, y) number(1:2), bic = est_subset(number(3), number(1)))
    risk_study(
      design, estimators, number(1:0), number(0:1), number(0:2), number(20), number(5),
      loss = function(s) number(sum(s > 0)), seed = number(1), contrasts = number(1:2)
    )[c("results", "coefficients")]
  }
  expect_equal(run(bit64::as.integer64), run(as.double))
})

test_that("estimators saved in format 1 run as they did", {
  saved <- readRDS(test_path("saved", "format-1-studies.rds"))
  for (study in saved) {
    for (rep in seq_len(study$reps)) {
      expect_equal(
        as.matrix(replay(study, gamma = 3, rep = rep)$estimates), study$estimates[rep, , 2, , 1],
        tolerance = 1e-5, ignore_attr = TRUE
      )
    }
  }
  arguments <- c("design", "estimators", "theta", "gamma", "n", "reps", "seed")
  again <- do.call(risk_study, saved$linear[arguments])
  expect_equal(again$results$mse, saved$linear$results$mse, tolerance = 1e-5)
})

test_that("a model that has dropped a column is not read as if its intercept were a slope", {
  dropping <- function(x, y) lm(y ~ ., data.frame(x[, -2], y))
  expect_cause(small_study(dropping), "`(Intercept)` in the place of")
  apply_to_cars <- function(value) est_apply(function(x, y) value, mtcars[2:3], mtcars$mpg)
  expect_cause(apply_to_cars(c(disp = 1, 0)), "`disp` in the place of `cyl`")
  expect_equal(apply_to_cars(c(cyl = 1, 0)), c(cyl = 1, disp = 0))
})
