# What each interface and method costs around the solver, beside what a user of ncvreg would run.
# Run from the package root: Rscript tools/benchmark/interfaces.R
library(scadrisk)
options(scadrisk.threads = 1L, width = 120L)
timing <- new.env()
source("tools/benchmark/timing.R", timing)

compare <- function(job, ours, peer) {
  time <- function(code) timing$milliseconds(function() eval(code, globalenv()))
  ours <- time(substitute(ours))
  peer <- time(substitute(peer))
  data.frame(job, scadrisk_ms = signif(ours, 3), ncvreg_ms = signif(peer, 3), ratio = peer / ours)
}

simulate <- function(n, p) {
  x <- matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("x", seq_len(p))))
  y <- drop(x[, 1:5] %*% c(3, -2, 1.5, 1, -1)) + rnorm(n)
  list(x = x, y = y, frame = data.frame(y, x))
}

ours <- function(...) scad_fit(..., lambda = lambda_path(), tune = "none", solver = "local")
peer <- function(x, y) ncvreg::ncvreg(x, y, penalty = "SCAD", convex = FALSE)
peer_formula <- function(frame) peer(model.matrix(y ~ ., frame)[, -1L], frame$y)

set.seed(1)
small <- simulate(60, 8)
wide <- simulate(200, 5000)
tall <- simulate(50000, 50)
fit <- ours(wide$x, wide$y)
fit_frame <- ours(y ~ ., wide$frame)
peer_fit <- peer(wide$x, wide$y)
lambda <- fit$path$lambda
between <- lambda[50] * 0.99

table <- rbind(
  compare("60 x 8, matrix", ours(small$x, small$y), peer(small$x, small$y)),
  compare("60 x 8, formula", ours(y ~ ., small$frame), peer_formula(small$frame)),
  compare("200 x 5,000, matrix", ours(wide$x, wide$y), peer(wide$x, wide$y)),
  compare(
    "200 x 5,000, data frame", ours(wide$frame[-1], wide$y), peer(as.matrix(wide$frame[-1]), wide$y)
  ),
  compare("200 x 5,000, formula", ours(y ~ ., wide$frame), peer_formula(wide$frame)),
  compare("50,000 x 50, formula", ours(y ~ ., tall$frame), peer_formula(tall$frame)),
  compare("coef, whole path", coef(fit, lambda), coef(peer_fit, peer_fit$lambda)),
  compare(
    "coef, off the path (solved)", coef(fit, between),
    ncvreg::ncvreg(wide$x, wide$y, penalty = "SCAD", lambda = c(lambda[1:50], between))
  ),
  compare(
    "predict, one lambda", predict(fit, wide$x, lambda[50]), predict(peer_fit, wide$x, which = 50)
  ),
  compare("predict, whole path", predict(fit, wide$x, lambda), predict(peer_fit, wide$x)),
  compare(
    "predict, data frame", predict(fit_frame, wide$frame, lambda[50]),
    predict(peer_fit, as.matrix(wide$frame[-1]), which = 50)
  )
)
timing$record(table[c("job", "scadrisk_ms", "ratio")], "interfaces")
