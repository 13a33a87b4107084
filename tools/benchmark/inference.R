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
