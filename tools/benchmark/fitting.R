# 100-lambda SCAD paths beside ncvreg, picasso and glmnet (which fits the lasso), end to end from R.
# Everyone gets one thread and the same lambdas, except that glmnet goes as far as it must for as
# many nonzeros. Accuracy and objectives are recomputed in plain R.
#
#   Rscript tools/benchmark/fitting.R [--tight] [--alone] [--memory] [pattern]
#
# Its rows replace those of vignettes/tables/speed-paths.csv.
# --tight adds ncvreg at tight tolerance (minutes); --alone times scadrisk only; --memory measures
# that too, where X exceeds 5 MB, for peers that take under 3 s.
library(scadrisk)
source("tests/testthat/helper-stationarity.R")
source("tools/benchmark/workloads.R")
timing <- new.env()
source("tools/benchmark/timing.R", timing)

arguments <- commandArgs(TRUE)
pattern <- c(grep("^--", arguments, value = TRUE, invert = TRUE), "")[1]

# Each returns a function to time.
fit_ours <- function(task, lambda, threads = 1) {
  control <- scad_control(threads = threads)
  if (task$cv) control <- scad_control(threads = threads, folds = task$folds)
  tune <- if (task$cv) "cv" else "bic"
  function() {
    scadrisk::scad_fit(task$x, task$y,
      family = task$family, a = 3.7, lambda = lambda, tune = tune, solver = "local",
      control = control
    )
  }
}

fit_ncvreg <- function(task, lambda, ...) {
  x <- as.matrix(task$x)
  cox <- task$family == "cox"
  function() {
    if (task$cv) {
      ncvreg::cv.ncvreg(x, task$y, penalty = "SCAD", lambda = lambda, fold = task$folds, ...)$fit
    } else if (cox) {
      ncvreg::ncvsurv(x, task$y, penalty = "SCAD", lambda = lambda, ...)
    } else {
      ncvreg::ncvreg(x, task$y, family = task$family, penalty = "SCAD", lambda = lambda, ...)
    }
  }
}

fit_picasso <- function(task, lambda) {
  x <- as.matrix(task$x)
  function() {
    if (task$cv) {
      picasso::cv.picasso(x, task$y,
        lambda = lambda, method = "scad", gamma = 3.7, foldid = task$folds
      )
    } else {
      picasso::picasso(x, task$y,
        lambda = lambda, family = task$family, method = "scad", gamma = 3.7
      )
    }
  }
}

fit_glmnet <- function(task, lambda) {
  function() {
    if (task$cv) {
      glmnet::cv.glmnet(task$x, task$y, lambda = lambda, foldid = task$folds)$glmnet.fit
    } else {
      glmnet::glmnet(task$x, task$y, family = task$family, lambda = lambda)
    }
  }
}

# The lasso's lambdas, at the same spacing, until it has as many nonzeros as `fit` reaches.
as_many_nonzeros <- function(task, lambda, fit) {
  longer <- lambda[1] * (lambda[2] / lambda[1])^(0:149)
  most <- max(fit$path$nonzero, na.rm = TRUE)
  lasso <- suppressWarnings(glmnet::glmnet(task$x, task$y, family = task$family, lambda = lambda))
  if (max(lasso$df) < most) {
    lasso <- suppressWarnings(glmnet::glmnet(task$x, task$y, family = task$family, lambda = longer))
  }
  longer[seq_len(match(TRUE, lasso$df >= most, nomatch = length(lasso$df)))]
}

path_of <- function(fit) {
  if (inherits(fit, "scad_fit")) {
    return(all_coefficients(fit)) # nolint: object_usage_linter.
  }
  if (inherits(fit, "glmnet")) {
    return(as.matrix(stats::coef(fit)))
  }
  if (!is.null(fit$picasso.fit)) fit <- fit$picasso.fit
  rbind(fit[["intercept"]], as.matrix(fit$beta))
}

quietly <- function(run) {
  force(run)
  function() suppressWarnings(run())
}

measure <- function(name, run, problem, lambda) {
  quiet <- quietly(run)
  first <- system.time(fit <- tryCatch(quiet(), error = function(error) NULL))
  first <- first[["user.self"]] + first[["sys.self"]]
  if (is.null(fit)) {
    return(NULL)
  }
  coefficients <- path_of(fit)
  if (name == "glmnet lasso") problem$penalty <- "lasso"
  lambda <- lambda[seq_len(ncol(coefficients))]
  checks <- reference_check(problem, coefficients, lambda) # nolint: object_usage_linter.
  large <- object.size(problem$x) > 5e6 && (first < 3 || startsWith(name, "scadrisk"))
  list(
    name = name, ms = 1000 * if (first > 0.5) first else timing$best_seconds(quiet),
    mb = if (large && "--memory" %in% arguments) timing$peak_megabytes(quiet) else NA,
    lambdas = sum(!is.na(checks$kkt)), kkt = max(checks$kkt / lambda, na.rm = TRUE),
    objective = if (name != "glmnet lasso") checks$objective
  )
}

# A peer that stops early is compared with scadrisk on the lambdas that it returned.
report <- function(label, results, task, lambda) {
  ours <- results[[1]]
  ratios <- c(ncvreg = NA_real_, picasso = NA_real_, `glmnet lasso` = NA_real_)
  cat("\n", label, "\n", sep = "")
  for (result in results) {
    shared <- seq_len(min(result$lambdas, ours$lambdas))
    our_ms <- ours$ms
    if (result$lambdas < ours$lambdas && result$name != "glmnet lasso") {
      shortened <- quietly(fit_ours(task, lambda[shared]))
      our_ms <- 1000 * timing$best_seconds(shortened)
    }
    ratios[result$name] <- result$ms / our_ms
    excess <- mean(result$objective[shared] - ours$objective[shared])
    cat(sprintf(
      "  %-20s %10.2f ms %8.1fx %7.1f MB %4d lambdas  KKT/lambda %7.1e  objective %s\n",
      result$name, result$ms, result$ms / our_ms, result$mb, result$lambdas, result$kkt,
      if (is.nan(excess)) "" else sprintf("%+.1e", excess)
    ))
  }
  if (!"--alone" %in% arguments) {
    timing$record(name = "paths", data.frame(
      workload = label, ms = ours$ms, ncvreg = ratios[[1]], picasso = ratios[[2]],
      glmnet = ratios[[3]], kkt = ours$kkt
    ))
  }
}

run_workload <- function(label, task) {
  ratio <- c(task$ratio, if (nrow(task$x) > ncol(task$x)) 0.001 else 0.05)[1]
  first <- scad_fit(task$x, task$y,
    family = task$family, lambda = lambda_path(2, 0.99), tune = "bic", solver = "local"
  )$path$lambda[1]
  lambda <- first * ratio^seq(0, 1, length.out = 100)
  runs <- list(scadrisk = fit_ours(task, lambda))
  if (task$cv) runs[["scadrisk, 2 threads"]] <- fit_ours(task, lambda, 2)
  if (!"--alone" %in% arguments) {
    slow <- grepl("weak signals", label) # ncvreg needs more than eight minutes there
    if (!slow) runs$ncvreg <- fit_ncvreg(task, lambda)
    if (!slow && "--tight" %in% arguments) {
      runs[["ncvreg, tight"]] <- fit_ncvreg(task, lambda, eps = 1e-8, max.iter = 1e6)
    }
    if (task$family != "cox") runs$picasso <- fit_picasso(task, lambda)
    lasso <- if (task$cv) lambda else as_many_nonzeros(task, lambda, quietly(runs$scadrisk)())
    runs[["glmnet lasso"]] <- fit_glmnet(task, lasso)
  }
  problem <- reference_problem(task$x, task$y, task$family) # nolint: object_usage_linter.
  own <- lapply(names(runs), function(name) if (name == "glmnet lasso") lasso else lambda)
  results <- Map(measure, names(runs), runs, list(problem), own)
  report(label, Filter(Negate(is.null), results), task, lambda)
}

cat("Time, its ratio to scadrisk's, peak extra memory, and mean objective less scadrisk's\n")
workloads <- c(standard_workloads, fresh_workloads)
for (label in grep(pattern, names(workloads), value = TRUE)) {
  set.seed(1)
  run_workload(label, workloads[[label]]())
}
