# The call that users make: scad_fit(x, y, family) beside cv.glmnet(x, y, family), on one thread.
#   Rscript tools/benchmark/default.R [--alone] [pattern]
library(scadrisk)
source("tests/testthat/helper-stationarity.R")
source("tools/benchmark/workloads.R")
timing <- new.env()
source("tools/benchmark/timing.R", timing)

arguments <- commandArgs(TRUE)
pattern <- c(setdiff(arguments, "--alone"), "")[1]
workloads <- c(default_workloads, fresh_default_workloads)
# Loaded now, since a slow call is timed only once.
cat("glmnet", getNamespaceVersion("glmnet"), "\n")
for (label in grep(pattern, names(workloads), value = TRUE)) {
  set.seed(1)
  task <- workloads[[label]]()
  ours <- function(threads = 1) {
    scad_fit(task$x, task$y, family = task$family, control = scad_control(threads = threads))
  }
  peer <- function() suppressWarnings(glmnet::cv.glmnet(task$x, task$y, family = task$family))
  fit <- ours()
  seconds <- c(timing$best_seconds(ours, 3), timing$best_seconds(function() ours(2)))
  glmnet <- if ("--alone" %in% arguments) NA else timing$best_seconds(peer, 2)
  checked <- reference_kkt(fit_problem(fit), coef(fit), fit$lambda, fit$a) / fit$lambda
  cat(sprintf(
    "%-44s %8.1f ms, cv.glmnet %8.1f ms %7.1fx; two threads %.1fx; KKT/lambda %.0e\n", label,
    1000 * seconds[1], 1000 * glmnet, glmnet / seconds[1], seconds[1] / seconds[2], checked
  ))
}
