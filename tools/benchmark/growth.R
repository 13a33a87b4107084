# How time and memory grow with the rows, the columns and the folds, on one thread.
# Run from the package root: Rscript tools/benchmark/growth.R
library(scadrisk)
options(scadrisk.threads = 1L)
source("tools/benchmark/workloads.R")
timing <- new.env()
source("tools/benchmark/timing.R", timing)

cost <- function(n, p, folds = NULL, ...) {
  set.seed(1)
  task <- simulated(n, p, ...)() # nolint: object_usage_linter.
  arguments <- list(task$x, task$y,
    family = task$family, tune = if (is.null(folds)) "bic" else "cv", solver = "local",
    lambda = lambda_path(min_ratio = if (n > p) 0.001 else 0.05), a = 3.7,
    control = if (is.null(folds)) scad_control() else scad_control(folds = folds)
  )
  run <- function() suppressWarnings(do.call(scadrisk::scad_fit, arguments))
  c(ms = timing$milliseconds(run), mb = timing$peak_megabytes(run))
}

show <- function(job, before, after) {
  timing$record(name = "growth", data.frame(
    job, time = after[["ms"]] / before[["ms"]], mb_before = before[["mb"]], mb_after = after[["mb"]]
  ))
}

show("rows: 100,000 x 100", cost(1e5, 100), cost(1e6, 100))
show("columns: 200 x 20,000", cost(200, 2e4), cost(200, 2e5))
show("folds: 10, at 10,000 x 100", cost(1e4, 100, 10), cost(1e4, 100, 100))
for (family in c("binomial", "cox")) {
  show(
    paste("rows:", family, "10,000 x 50"),
    cost(1e4, 50, family = family), cost(1e5, 50, family = family)
  )
}
show(
  "sparse: 10,000 x 10,000, 1e5 nonzeros",
  cost(1e4, 1e4, density = 1e-3), cost(1e5, 1e5, density = 1e-4)
)
