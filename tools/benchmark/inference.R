# confint() beside the algebra that any full model's covariance needs, on one thread.
library(scadrisk)
timing <- new.env()
sys.source("tools/benchmark/timing.R", timing)
options(scadrisk.threads = 1L)

set.seed(1)
x <- matrix(rnorm(3000 * 1000), 3000)
y <- x[, 1] + rnorm(3000)
fit <- scad_fit(x, y, lambda = 0.2)
clustered <- scad_fit(x, y, lambda = 0.2, cluster = rep(1:100, 30))
milliseconds <- vapply(FUN = timing$milliseconds, FUN.VALUE = 0, list(
  `chol2inv(chol(crossprod(x)))` = function() chol2inv(chol(crossprod(x))),
  model = function() confint(fit, variance = "model"),
  robust = function() confint(fit),
  `100 clusters` = function() confint(clustered)
))
print(cbind(milliseconds, ratio = milliseconds / milliseconds[1]), digits = 3)

# Double selection beside hdm's. That shares no work between terms and takes over half a minute for
# each, so it is timed on the first and multiplied.
double_row <- function(n, p, terms) {
  x <- matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("x", seq_len(p))))
  for (j in 2:p) x[, j] <- 0.5 * x[, j - 1] + sqrt(0.75) * x[, j]
  y <- drop(x[, c(1, 6, 11, 16, 21)] %*% c(1, -1, 1, -1, 1)) + rnorm(n)
  fit <- scad_fit(x, y, lambda = 0.3)
  seconds <- function(code) sum(system.time(code)[1:2])
  ours <- seconds(for (run in 1:5) confint(fit, seq_len(terms) + 1, method = "double")) / 5
  hdm <- terms * seconds(hdm::rlassoEffects(x, y, 1, method = "double selection"))
  timed <- if (terms > 1) sprintf("hdm on 1 term, times %d", terms) else "hdm"
  data.frame(
    job = sprintf("%d x %d, %d term%s", n, p, terms, if (terms > 1) "s" else ""), ms = 1000 * ours,
    peer = timed, ratio = hdm / ours
  )
}

invisible(loadNamespace("hdm"))
timing$record(rbind(double_row(500, 2000, 1), double_row(200, 5000, 20)), "double")
