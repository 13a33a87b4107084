test_that("the table has the promised columns and a row for each case", {
  table <- as.data.frame(small_study(list(a = est_scad(), b = est_ls()), n = c(30, 20)))
  expect_identical(names(table)[1:10], c(
    "estimator", "n", "gamma", "mrme", "mrme_se", "rel_mse", "rel_mse_se", "correct_zeros",
    "incorrect_zeros", "failed"
  ))
  cases <- expand.grid(
    gamma = c(0, 3), n = c(30, 20), estimator = c("a", "b"), stringsAsFactors = FALSE
  )
  expect_equal(table[1:3], cases[3:1], ignore_attr = TRUE)
})

test_that("named truths are matched to the columns", {
  design <- design_fixed(mtcars[c("wt", "hp", "am")])
  run <- function(...) risk_study(design, est_scad(), gamma = 1, reps = 5, seed = 1, ...)$results
  expect_identical(run(c(am = 2, wt = 1)), run(c(1, 0, 2), direction = c(0, 1, 0)))
  expect_cause(run(c(weight = 1)), "`weight`")
  expect_cause(run(1:2), "`theta` has 2 values")
  expect_cause(run(1:3, n = 50), "32 rows")
})

test_that("contrasts may be a vector, a list or a matrix", {
  run <- function(contrasts) small_study(est_ls(), contrasts = contrasts)$coefficients$mse
  expect_identical(run(c(V3 = 1, V1 = 2)), run(list(c(2, 0, 1, 0, 0))))
  expect_identical(run(rbind(a = 1:5, b = 5:1)), run(list(a = 1:5, b = 5:1)))
  expect_cause(run(list(V1 = 1:5)), "names that differ")
})

test_that("bad arguments are named", {
  expect_cause(risk_study(diag(2), theta = 1:2), "`design`")
  expect_cause(risk_study(small_design()), "`theta`")
  expect_cause(small_study(est_ls(), n = NULL), "needs `n`")
  expect_cause(small_study(est_ls(), n = 20.5), "`n`")
  expect_cause(small_study(est_ls(), gamma = c(1, NA)), "element 2")
  expect_cause(small_study(est_ls(), reps = 0), "`reps`")
  expect_cause(small_study(est_ls(), seed = "a"), "`seed`")
  expect_cause(small_study(est_ls(), level = 95), "`level`")
  expect_cause(small_study(est_ls(), loss = list(max)), "with names")
  expect_cause(small_study(est_ls(), loss = list(mse = max)), "`mse`")
  expect_cause(small_study(est_ls(), loss = abs), "one number")
})

test_that("in a logistic design the comparator is maximum likelihood, and SCAD's risk blows up", {
  design <- design_logistic(ar_covariance(5), baseline = -0.5)
  study <- small_study(
    list(ml = est_ls(), oracle = est_oracle()), design = design, n = 200, reps = 2
  )
  for_each_replicate(study, function(one) {
    slopes <- function(keep) {
      fit <- stats::glm(one$y ~ one$x[, keep], family = stats::binomial(), epsilon = 1e-12)
      replace(numeric(5), keep, stats::coef(fit)[-1])
    }
    expect_equal(
      as.list(one$estimates), list(ml = slopes(1:5), oracle = slopes(one$theta != 0)),
      tolerance = 1e-6
    )
  })
  expect_identical(study$results$rel_mse[1:2], c(1, 1))
  scad <- est_scad(lambda = 0.05)
  risk <- small_study(scad, design = design, gamma = c(0, 6), n = 2000, reps = 150)$results$rel_mse
  expect_lt(risk[1], 1)
  expect_gt(risk[2], 2)
})

test_that("a separated replicate counts as failed", {
  expect_warning(
    study <- small_study(est_ls(), design = design_logistic(diag(5)), gamma = 0, n = 20, reps = 40),
    class = "scadrisk_failed_warning"
  )
  separated <- vapply(1:40, function(rep) {
    one <- replay(study, rep = rep)
    suppressWarnings(stats::glm.fit(one$x, one$y, family = stats::binomial()))$deviance < 1e-4
  }, NA)
  expect_identical(study$results$failed, sum(separated))
})

test_that("a saved study works in a new R process", {
  skip_on_cran()
  skip_if(!file.exists(system.file("Meta", package = "scadrisk")), "scadrisk is not installed")
  study <- small_study(
    list(est_scad(), est_hodges(), est_subset(), est_threshold()),
    design = small_design(errors = local(function(n) stats::rexp(n) - 1, baseenv())), keep = TRUE
  )
  use <- quote({
    grDevices::pdf(NULL)
    plot(study, type = "distribution")
    grDevices::dev.off()
    list(
      replay(study, gamma = 3, rep = 2), worst_case(study), utils::capture.output(summary(study))
    )
  })
  files <- tempfile(fileext = c(".rds", ".R"))
  on.exit(unlink(files))
  saveRDS(study, files[1])
  writeLines(deparse(bquote({
    .libPaths(.(.libPaths()))
    library(scadrisk)
    study <- readRDS(.(files[1]))
    saveRDS(.(use), .(files[1]))
  })), files[2])
  expect_identical(
    system2(
      file.path(R.home("bin"), "Rscript"), c("--vanilla", shQuote(files[2])), env = "R_TESTS="
    ), 0L
  )
  expect_identical(readRDS(files[1]), eval(use))
  study$format_version <- 99L
  expect_cause(worst_case(study), "another version")
})

test_that("a study follows scad_fit() where the default path goes below its usual end", {
  for (tune in c("bic", "cv")) {
    study <- risk_study(
      small_design(), list(scad = est_scad(lambda = lambda_path(), tune = tune)),
      c(1e5, 1, 0, 0, 1),
      n = 60, reps = 3, seed = 1
    )
    for_each_replicate(study, function(one) {
      fit <- scad_fit(one$x, one$y, lambda = lambda_path(), tune = tune)
      expect_lt(min(fit$path$lambda), 1e-4 * max(fit$path$lambda))
      expect_equal(one$estimates$scad[-1], unname(coef(fit))[-(1:2)], tolerance = 1e-5)
    })
  }
})

test_that("sizes that rounding or memory would spoil are refused", {
  expect_cause(small_study(est_ls(), gamma = 1e20), "1e10 standard errors", "limit")
  expect_cause(small_study(est_ls(), gamma = seq_len(1e9)), "tables", "limit")
  expect_cause(design_gaussian(diag(c(1, 1e-300))), "column `V2`", "data")
  expect_cause(threshold_risk(1e300, 1e300), "overflow", "limit")
  skip_if_not_installed("Matrix")
  expect_cause(design_gaussian(Matrix::Diagonal(1e5)), "entries", "limit")
})

test_that("misspelt and empty arguments of a study's methods are named", {
  study <- small_study(est_ls())
  expect_cause(as.data.frame(study, wat = "coefficients"), "`wat`")
  expect_cause(as.data.frame(study, "coefficients"), "`what = `")
  expect_identical(data.frame(study), as.data.frame(study))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_cause(plot(study, mesure = "mse"), "`mesure`")
  expect_cause(plot(study, n = numeric()), "`n`")
})

test_that("a random loss follows the study's seed, and leaves R's stream alone", {
  noise <- function(...) {
    study <- risk_study(
      design_gaussian(diag(2)), list(scad = est_scad()), theta = c(3, 0), n = 30, reps = 400,
      loss = function(s) runif(1), ...
    )
    as.data.frame(study)$loss
  }
  with_seed(1, {
    before <- .Random.seed
    first <- noise(seed = 1)
    expect_identical(.Random.seed, before)
  })
  expect_identical(noise(seed = 1, direction = 0:1, gamma = 0:1), rep(first, 2))
  expect_false(identical(noise(seed = 2), first))
  expect_lt(abs(first - 0.5), 4 * sqrt(1 / 12 / 400))
})
