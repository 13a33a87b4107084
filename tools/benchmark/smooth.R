# Smooth terms beside mgcv's selection of them. bam() with discrete covariates is its fastest.
library(scadrisk)
timing <- new.env()
source("tools/benchmark/timing.R", timing)

compare <- function(n, p, family) {
  data <- as.data.frame(matrix(runif(n * p), n))
  formula <- reformulate(sprintf("s(%s, bs = 'cr')", names(data)), "y")
  eta <- sin(6 * data$V1) + data$V2 + 2 * data$V3^2 - 1
  data$y <- if (family == "gaussian") rnorm(n, eta) else rbinom(n, 1, plogis(eta))
  control <- scad_control(threads = 1)
  ms <- timing$milliseconds(function() {
    scad_fit(y ~ ., data, family = family, smooth = TRUE, control = control)
  })
  peer <- timing$milliseconds(function() {
    suppressWarnings(mgcv::bam(formula, family, data, select = TRUE, discrete = TRUE))
  })
  timing$record(name = "models", data.frame(
    workload = sprintf("smooth, %s, %d x %d", family, n, p), peer = "mgcv", ms, ratio = peer / ms
  ))
}

set.seed(1)
invisible(loadNamespace("mgcv"))
for (family in c("gaussian", "binomial")) {
  compare(1000, 15, family)
  compare(50000, 30, family)
}
