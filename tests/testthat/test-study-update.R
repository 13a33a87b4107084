test_that("a grown study is identical to one plain run", {
  estimators <- list(scad = est_scad(), own = with_limits, bic = est_subset())
  run <- function(estimators, ...) {
    small_study(estimators, level = 0.9, keep = TRUE, loss = max, contrasts = 1:5, ...)
  }
  plain <- run(estimators, gamma = c(3, 1, 0), n = c(20, 40), reps = 27)
  start <- run(estimators[2:1], gamma = c(0, 3), n = 40, reps = 4)
  saveRDS(update(start, reps = 13), file <- tempfile())
  grown <- update(readRDS(file), gamma = c(3, 1, 0), estimators = estimators)
  grown <- update(grown, reps = 27, n = c(20, 40))
  same <- setdiff(names(plain), "estimators") # functions differ in their environments
  expect_identical(grown[same], plain[same])
  expect_identical(update(grown, reps = 4)$results, update(plain, reps = 4)$results)
})

test_that("replicates can be added at and between the ends of blocks, also where those grow", {
  run <- function(reps) paper_study("II", n = 60, gamma = 2, reps = reps, seed = 1)
  study <- run(100)
  for (reps in c(250, 610, 8100, 8700)) {
    study <- update(study, reps = reps)
    expect_identical(study, run(reps))
  }
})

test_that("only what is new is run", {
  seen <- list2env(list(calls = 0))
  calls_of <- function(code) {
    seen$calls <- 0
    force(code)
    seen$calls
  }
  study <- small_study(list(own = counting(seen)), reps = 14)
  expect_identical(calls_of(update(study)), 0)
  expect_identical(calls_of(update(study, reps = 33)), 2 * 19)
  expect_identical(calls_of(update(study, gamma = c(0, 1, 3))), 14)
  expect_identical(calls_of(update(study, n = c(30, 40))), 2 * 14)
  expect_identical(calls_of(update(study, estimators = list(est_ls(), own = counting(seen)))), 0)
})

test_that("an estimator that has changed under its name is run again", {
  shrunk <- function(share) function(x, y) share * qr.solve(x, y)
  study <- small_study(list(a = est_scad(), b = shrunk(0.5)))
  changed <- list(a = est_lasso(), b = shrunk(0.9))
  expect_identical(update(study, estimators = changed)$results, small_study(changed)$results)
})

test_that("estimators that give the full model an intercept do so in a grown study too", {
  run <- function(estimators) small_study(estimators, design = design_fixed(small_x()))
  both <- list(est_subset(), est_scad())
  expect_message(grown <- update(run(both[1]), estimators = both), "intercept")
  expect_identical(grown, run(both))
})

test_that("update() says what it leaves out, and refuses what would make another study", {
  study <- small_study(est_ls())
  expect_message(update(study, n = 50), "replaces", class = "scadrisk_update_message")
  expect_cause(update(study, seed = 2), "another `seed`")
  expect_cause(update(study, rep = 20), "`rep`")
  expect_cause(update(study, estimators = c(study$estimators, a = est_scad())), "apart")
  expect_cause(update(study, reps = 0), "`reps`")
})

test_that("studies of earlier releases can be grown, by running them again", {
  for (file in c("format-1.rds", "format-2.rds")) {
    old <- readRDS(test_path("saved", file))$study
    expect_message(again <- update(old, reps = old$reps), "another version")
    expect_equal(again$results$mse, old$results$mse, tolerance = 1e-6)
    expect_output(print(summary(old)), "worst case")
    expect_silent(update(again, reps = old$reps + 1))
  }
})
