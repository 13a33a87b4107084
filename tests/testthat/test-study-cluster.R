# Workers find the package where this process did.
with_library <- function(code) {
  testthat::skip_on_cran()
  installed <- file.exists(system.file("Meta", package = "scadrisk"))
  testthat::skip_if(!installed, "scadrisk is not installed")
  before <- Sys.getenv("R_LIBS")
  on.exit(Sys.setenv(R_LIBS = before))
  Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  code
}

# An estimator that kills the first worker to run it, or every one.
deadly <- function(once = TRUE) {
  home <- Sys.getpid()
  mark <- tempfile()
  function(x, y) {
    if (Sys.getpid() != home && (dir.create(mark, FALSE) || !once)) {
      tools::pskill(Sys.getpid(), tools::SIGKILL)
    }
    qr.solve(x, y)
  }
}

expect_survives_loss <- function(cluster) {
  estimators <- list(est_scad(), own = deadly())
  run <- function(...) small_study(estimators, reps = 40, ...) # nolint: object_usage_linter.
  testthat::expect_warning(study <- run(cluster = cluster), class = "scadrisk_cluster_warning")
  testthat::expect_identical(study$results, run()$results)
  testthat::expect_identical(suppressWarnings(run(cluster = cluster))$results, study$results)
  estimators$own <- deadly(once = FALSE)
  testthat::expect_error(run(cluster = cluster), "No worker", class = "scadrisk_cluster_error")
}

close_nodes <- function(cluster) for (node in cluster) close(node$con)

test_that("results are identical on a cluster, whose errors keep their class", {
  cluster <- with_library(parallel::makeCluster(2L))
  on.exit(parallel::stopCluster(cluster))
  expect_identical(mixed_study(cluster = cluster), mixed_study())
  design <- small_design(errors = function(n) stats::rexp(n) - 1)
  few <- function(...) small_study(list(est_scad(), est_subset()), gamma = 0:4, keep = TRUE, ...)
  expect_identical(few(design = design, cluster = cluster)[-2L], few(design = design)[-2L])
  expect_cause(small_study(function(x, y) 1, cluster = cluster), "must return 5 numbers")
  expect_identical(parallel::clusterCall(cluster, sqrt, 4), list(2, 2))
  expect_cause(small_study(est_ls(), cluster = 2), "`cluster`")
  expect_cause(small_study(est_ls(), cluster = "none"), "`cluster`")

  # The workspace's variables travel, and so do attached packages.
  assign("share_in_workspace", 0.5, globalenv())
  on.exit(rm("share_in_workspace", envir = globalenv()), add = TRUE)
  own <- function(x, y) do.call(qr.solve, list(x, y)) * share_in_workspace * is.function(est_ls)
  environment(own) <- globalenv()
  expect_identical(small_study(own, cluster = cluster)$results, small_study(own)$results)

  # While one worker is held up, the other takes every further piece.
  dir.create(folder <- tempfile())
  held_up <- function(x, y) {
    if (dir.create(file.path(folder, "first"), FALSE)) {
      for (look in 1:6000) if (length(list.files(folder)) <= 50L) Sys.sleep(0.01)
    }
    file.create(tempfile(paste0(Sys.getpid(), "-"), folder))
    qr.solve(x, y)
  }
  small_study(held_up, gamma = 0, reps = 60, cluster = cluster)
  expect_setequal(c(table(sub("-.*", "", list.files(folder, "-")))), c(10, 50))
})

test_that("a parallelly cluster that loses a worker gives the same results", {
  skip_if_not_installed("parallelly")
  cluster <- with_library(parallelly::makeClusterPSOCK(2L))
  on.exit(close_nodes(cluster))
  expect_survives_loss(cluster)
})

test_that("so does a mirai cluster, and so do mirai's daemons", {
  skip_if_not_installed("mirai")
  cluster <- with_library(mirai::make_cluster(2L))
  on.exit(mirai::stop_cluster(cluster))
  expect_survives_loss(cluster)
  with_library(mirai::daemons(2L, .compute = "study"))
  on.exit(mirai::daemons(0L, .compute = "study"), add = TRUE)
  expect_cause(small_study(function(x, y) 1, cluster = "study"), "must return 5 numbers")
  expect_survives_loss("study")
})
