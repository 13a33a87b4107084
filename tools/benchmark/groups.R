# Group SCAD against grpreg and grpnet, and the start-stop Cox lasso against glmnet, on one thread.
# Every package fits the same values of lambda, at its own default tolerance.
library(scadrisk)
timing <- new.env()
sys.source("tools/benchmark/timing.R", timing)
sys.source("tools/benchmark/workloads.R", timing)
options(scadrisk.threads = 1L)

# The first five groups of five matter. The path is as much of grpreg's as it fits.
group_row <- function(n, groups, family) {
  set.seed(1)
  x <- timing$correlated_columns(n, 5 * groups, 0.5, "ar")
  y <- timing$simulated_response(family, drop(x[, 1:25] %*% runif(25, -0.5, 0.5)))
  group <- rep(seq_len(groups), each = 5)
  grpreg <- function(...) grpreg::grpreg(x, y, group, "grSCAD", family, gamma = 3.7, ...)
  lambda <- suppressWarnings(grpreg())$lambda
  times <- suppressWarnings(vapply(FUN = timing$milliseconds, FUN.VALUE = 0, list(
    function() {
      scad_fit(x, y,
        family = family, group = group, lambda = lambda, tune = "none", solver = "local"
      )
    },
    function() grpreg(lambda = lambda),
    function() grpnet::grpnet(x, y, group, family, penalty = "SCAD", gamma = 3.7, lambda = lambda)
  )))
  data.frame(
    workload = sprintf("SCAD, %s, %d x %d groups", family, n, groups), scadrisk = times[1],
    peer = c("grpreg", "grpnet")[which.min(times[-1])], peer_ms = min(times[-1])
  )
}

start_stop_row <- function(n = 20000, p = 50) {
  set.seed(1)
  x <- timing$correlated_columns(n, p, 0.5, "ar")
  start <- runif(n)
  stop <- start + 1e-4 + rexp(n, exp(drop(x[, 1:10] %*% runif(10, -0.5, 0.5))))
  y <- survival::Surv(start, stop, rbinom(n, 1, 0.7))
  lambda <- glmnet::glmnet(x, y, "cox")$lambda
  data.frame(
    workload = sprintf("lasso, start-stop Cox, %d x %d", n, p),
    scadrisk = timing$milliseconds(function() {
      scad_fit(x, y, penalty = "lasso", lambda = lambda, tune = "none")
    }),
    peer = "glmnet", peer_ms = timing$milliseconds(function() {
      glmnet::glmnet(x, y, "cox", lambda = lambda)
    })
  )
}

rows <- Map(
  group_row, c(1000, 300, 20000), c(100, 1000, 40), rep(c("gaussian", "binomial"), each = 3)
)
table <- do.call(rbind, c(rows, list(start_stop_row())))
timing$record(name = "models", data.frame(
  table[c("workload", "peer")],
  ms = table$scadrisk, ratio = table$peer_ms / table$scadrisk
))
