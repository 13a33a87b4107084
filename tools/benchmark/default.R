# The call that users make: scad_fit() beside cv.glmnet() with the same arguments, on one thread.
#   Rscript tools/benchmark/default.R [pattern]
# Its rows replace those of vignettes/tables/speed-default.csv.
library(scadrisk)
source("tests/testthat/helper-stationarity.R")
source("tests/testthat/helper-classes.R")
source("tools/benchmark/workloads.R")
timing <- new.env()
source("tools/benchmark/timing.R", timing)
options(scadrisk.threads = 1L)

pattern <- c(commandArgs(TRUE), "")[1]
sets <- list(
  arguments = argument_workloads, untouched = untouched_workloads,
  simulated = c(default_workloads, fresh_default_workloads)
)

fit_ours <- function(task) {
  given <- as.list(task[["ours"]])
  control <- names(given) %in% names(formals(scad_control))
  if (any(control)) {
    given <- c(given[!control], list(control = do.call(scad_control, given[control])))
  }
  suppressWarnings(do.call(scad_fit, c(alist(task$x, task$y, family = task$family), given)))
}

fit_glmnet <- function(task) {
  x <- if (is.null(task$indicators)) task$x else task$indicators
  given <- list(x, task$y, family = task$family, type.multinomial = "grouped")
  suppressWarnings(do.call(glmnet::cv.glmnet, c(given, task[["peer"]])))
}

# Of the chosen fit, over lambda: recomputed in plain R, except for a data frame's groups and a
# sparse matrix with copies of columns, which R would make dense.
violation <- function(fit, task) {
  chosen <- fit$path$lambda == fit$lambda & fit$path$a == fit$a
  if (is.data.frame(task$x) || isS4(task$x) && any(fit$state > 1)) {
    return(fit$path$kkt[chosen] / fit$lambda)
  }
  if (task$family == "multinomial") {
    columns <- seq_len(ncol(task$x))
    return(class_violations(fit, task$x, task$y, columns, lambda = fit$lambda)) # nolint
  }
  reference_kkt(fit_problem(fit), coef(fit), fit$lambda, fit$a) / fit$lambda # nolint
}

# Loaded now, since a slow call is timed only once.
cat("glmnet", getNamespaceVersion("glmnet"), "\n")
for (set in names(sets)) {
  for (label in grep(pattern, names(sets[[set]]), value = TRUE)) {
    set.seed(1)
    task <- sets[[set]][[label]]()
    seconds <- timing$best_seconds(function() fit <<- fit_ours(task))
    key <- paste("cv.glmnet", label)
    peer <- timing$peer_seconds(key, function() fit_glmnet(task), limit = 30)
    timing$record(name = "default", data.frame(
      workload = label, set, ms = 1000 * seconds, ratio = c(peer) / seconds,
      stopped = isTRUE(attr(peer, "stopped")), kkt = violation(fit, task)
    ))
  }
}

# A million rows, beside one unpenalised fit.
label <- "logistic 1,000,000 x 20"
if (grepl(pattern, label)) {
  set.seed(1)
  task <- default_task(1e6, 20, 10, "binomial")()
  peer <- timing$best_seconds(function() glm.fit(cbind(1, task$x), task$y, family = binomial()))
  seconds <- c(
    timing$best_seconds(function() fit_ours(task)),
    timing$best_seconds(function() fit_ours(c(task, list(ours = list(tune = "bic")))))
  )
  timing$record(name = "models", data.frame(
    workload = paste(c("default call,", "tuned by BIC,"), label), peer = "one glm.fit",
    ms = 1000 * seconds, ratio = peer / seconds
  ))
}
