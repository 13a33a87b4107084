# scad_validate() beside a loop over cv.glmnet() on the same folds.
#   Rscript tools/benchmark/validate.R [pattern]
# One thread is timed by the processor's clock, and two by the wall's.
library(scadrisk)
timing <- new.env()
source("tools/benchmark/timing.R", timing)
cat("glmnet", getNamespaceVersion("glmnet"), "\n")

shapes <- data.frame(
  family = rep(c("gaussian", "binomial", "cox"), each = 2), n = c(5000, 200), p = c(50, 2000)
)
labels <- with(shapes, sprintf("%s %d x %d", family, n, p))
repeats <- 2
for (k in grep(c(commandArgs(TRUE), "")[1], labels)) {
  set.seed(1)
  n <- shapes$n[k]
  family <- shapes$family[k]
  x <- matrix(rnorm(n * shapes$p[k]), n)
  eta <- drop(x[, 1:5] %*% c(1, -1, 0.7, -0.5, 0.3))
  y <- switch(family,
    gaussian = eta + rnorm(n),
    binomial = rbinom(n, 1, plogis(eta)),
    cox = survival::Surv(rexp(n, exp(eta)), rbinom(n, 1, 0.7))
  )
  fit <- scad_fit(x, y, family = family)
  for (warm in 1:2) scad_validate(fit, folds = 2, repeats = 1) # so that R's compiler is done
  best <- function(threads) {
    run <- function() result <<- scad_validate(fit, repeats = repeats, threads = threads)
    times <- replicate(if (family == "gaussian") 5 else 1, system.time(run()))
    times[, which.min(times["elapsed", ])]
  }
  one <- best(1)
  two <- best(2)
  # The peer is slow, so it is timed on the first repeat's folds, or on one where it takes minutes.
  timed <- if (family == "cox") 1 else 5
  peer <- repeats * 5 / timed * system.time(for (fold in seq_len(timed)) {
    held <- result$folds[, 1] == fold
    predict(glmnet::cv.glmnet(x[!held, ], y[!held], family = family), x[held, ], s = "lambda.min")
  })
  seconds <- function(time) time[["user.self"]] + time[["sys.self"]]
  timing$record(name = "validate", data.frame(
    workload = labels[k], ms = 1000 * seconds(one), ratio = seconds(peer) / seconds(one),
    threads = one[["elapsed"]] / two[["elapsed"]]
  ))
}
