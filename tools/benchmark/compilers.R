# Builds the checkout in several ways, and prints each build's processor time over gcc's.
# Rscript tools/benchmark/compilers.R [pattern of builds]
builds <- c(
  "gcc" = "CC = gcc",
  "clang" = "CC = clang",
  "clang, no OpenMP" = "CC = clang\nSHLIB_OPENMP_CFLAGS =",
  "gcc, baseline" = "CC = gcc -DSCADRISK_BASELINE",
  "clang, baseline, no OpenMP" = "CC = clang -DSCADRISK_BASELINE\nSHLIB_OPENMP_CFLAGS ="
)

time_workloads <- function() {
  source("tools/benchmark/workloads.R", local = (workloads <- new.env()))
  options(scadrisk.threads = 1)
  fit <- function(..., settings = list(tune = "bic")) {
    task <- workloads$simulated(...)()
    function() do.call(scadrisk::scad_fit, c(list(task$x, task$y, family = task$family), settings))
  }
  set.seed(1)
  runs <- list(
    "1,000 x 100" = fit(1000, 100),
    "20,000 x 200" = fit(20000, 200),
    "200 x 10,000" = fit(200, 10000),
    "sparse 3,000 x 3,000" = fit(3000, 3000, density = 0.01),
    "binomial 1,000 x 200" = fit(1000, 200, "binomial"),
    "Poisson 1,000 x 200" = fit(1000, 200, "poisson"),
    "Cox 1,000 x 200" = fit(1000, 200, "cox"),
    "cross-validated 600 x 300" = fit(600, 300, settings = list(tune = "cv")),
    "global, 100 x 20" = fit(100, 20, rho = 0.9, settings = list(tune = "bic", solver = "global")),
    "risk study" = function() scadrisk::paper_study("I", reps = 20)
  )
  vapply(runs, function(run) {
    seconds <- function(calls) sum(system.time(for (k in seq_len(calls)) run(), FALSE)[1:2]) / calls
    run()
    calls <- ceiling(0.08 / max(seconds(1), 1e-3))
    min(replicate(3, seconds(calls)))
  }, 0)
}

time_build <- function(makevars) {
  scratch <- tempfile()
  dir.create(library <- file.path(scratch, "library"), recursive = TRUE)
  on.exit(unlink(scratch, recursive = TRUE))
  file.copy(c("DESCRIPTION", "NAMESPACE", "R", "src"), scratch, recursive = TRUE)
  writeLines(makevars, settings <- file.path(scratch, "Makevars"))
  status <- system2(
    file.path(R.home("bin"), "R"), c("CMD INSTALL --preclean --no-docs -l", library, scratch),
    stdout = FALSE, stderr = FALSE, env = paste0("R_MAKEVARS_USER=", settings)
  )
  stopifnot(status == 0)
  parallel::mccollect(parallel::mcparallel({
    loadNamespace("scadrisk", lib.loc = library)
    suppressWarnings(time_workloads())
  }))[[1]]
}

chosen <- union(1L, grep(c(commandArgs(TRUE), "")[1], names(builds)))
seconds <- sapply(builds[chosen], time_build)
ratios <- seconds[, -1L, drop = FALSE] / seconds[, 1L]
print(digits = 3, rbind(
  cbind(gcc_ms = 1000 * seconds[, 1L], ratios),
  "geometric mean" = c(NA, exp(colMeans(log(ratios))))
))
