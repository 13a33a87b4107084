test_that("results are identical on one thread and on two", {
  expect_identical(mixed_study(threads = 2), mixed_study(threads = 1))
})

test_that("a study runs in a fork of a process that has used threads", {
  skip_on_os("windows")
  run <- function(...) small_study(est_scad(), reps = 200, threads = 2)$results
  expected <- run()
  expect_identical(parallel::mclapply(1:2, run, mc.cores = 2L), list(expected, expected))
})

test_that("a result does not depend on what else is run", {
  alone <- small_study(list(scad = est_scad()), gamma = 3, n = 50, reps = 600)$results
  crowd <- small_study(
    list(cv = est_scad(tune = "cv", lambda = 1:2), scad = est_scad()),
    gamma = c(9, 3, 0), n = c(20, 50), reps = 600
  )$results
  row <- crowd[crowd$estimator == "scad" & crowd$n == 50 & crowd$gamma == 3, ]
  expect_identical(as.list(row), as.list(alone))
})

test_that("truths that are split over several runs come back in order", {
  estimators <- list(est_hodges(), est_ls())
  many <- small_study(estimators, gamma = 1:2500 / 100, reps = 64, keep = TRUE)
  plan <- plan_size(40, many, 1L)
  expect_lt(truths_per_run(plan, block_ends(plan, FALSE), FALSE), 2400)
  few <- small_study(estimators, gamma = c(1, 24), reps = 64, keep = TRUE)
  expect_identical(as.list(many$results[many$results$gamma %in% few$gamma, ]), as.list(few$results))
  expect_identical(many$estimates[, , c("1", "24"), , , drop = FALSE], few$estimates)
})

test_that("failed replicates are counted, left out and reported once", {
  fussy <- est_custom(function(x, y) if (x[1, 1] > 0) stop("no luck") else qr.solve(x, y))
  expect_warning(
    study <- small_study(list(fussy = fussy, ls = est_ls()), gamma = 0, reps = 100, keep = TRUE),
    "`fussy`.*no luck",
    class = "scadrisk_failed_warning"
  )
  lucky <- suppressWarnings(vapply(1:100, function(rep) replay(study, rep = rep)$x[1, 1] <= 0, NA))
  expect_warning(replay(study, rep = which.min(lucky)), "luck", class = "scadrisk_failed_warning")
  errors <- t(study$estimates[lucky, , 1, "ls", 1]) - study$theta
  expect_identical(study$results$failed, c(sum(!lucky), 0L))
  expect_equal(study$results$mse[1], 40 * mean(colSums(errors^2)))
  expect_output(print(study), "failed and are left out")

  expect_warning(never <- small_study(est_custom(function(x, y) NA), loss = max), "6 of 6")
  expect_identical(unique(unlist(never$results[c("mrme", "rel_mse", "loss_se")])), NA_real_)
  expect_identical(worst_case(never)$gamma, NA_real_)
})

test_that("the progress bar appears once work has lasted a second", {
  meter <- progress_meter(10, TRUE)
  expect_length(capture.output(meter$advance(2), type = "message"), 0L)
  environment(meter$advance)$started <- -Inf
  expect_match(
    capture.output(meter$advance(3), meter$close(), type = "message"), "50%", all = FALSE
  )
})
