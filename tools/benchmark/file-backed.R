# A path on a file-backed matrix of 2 GB, beside biglasso's lasso on the same values of lambda. One
# thread each, and the file is in the page cache. Linux only.
# MALLOC_MMAP_THRESHOLD_=65536 OPENBLAS_NUM_THREADS=1 Rscript tools/benchmark/file-backed.R [n [p]]
# The first variable keeps malloc from hiding growth in blocks that it has freed.
library(scadrisk)
options(scadrisk.threads = 1)
shape <- replace(c(2500L, 100000L), seq_along(commandArgs(TRUE)), as.integer(commandArgs(TRUE)))
n <- shape[1]
p <- shape[2]

# AR(0.5) columns. The file is in R's temporary folder, and goes with it.
set.seed(1)
x <- bigmemory::filebacked.big.matrix(n, p,
  backingfile = "x.bin", backingpath = tempdir(), descriptorfile = "x.desc"
)
column <- rnorm(n)
for (block in split(seq_len(p), seq_len(p) %/% ceiling(2e6 / n))) {
  x[, block] <- vapply(block, function(j) column <<- 0.5 * column + sqrt(0.75) * rnorm(n), column)
}
eta <- drop(x[, round(seq(1, p, length.out = 10))] %*% runif(10, -1, 1))
responses <- list(gaussian = eta + rnorm(n), binomial = rbinom(n, 1, plogis(eta)))
invisible(bigmemory::flush(x))

# The processor time of a call, and the most memory that it holds besides the file's pages, which
# this process reads off a forked child every few milliseconds.
measure <- function(run) {
  held <- function(pid) {
    file <- sprintf("/proc/%d/status", pid) # gone once the child has ended
    status <- tryCatch(readLines(file), condition = function(e) "")
    sum(as.double(gsub("\\D", "", grep("^RssAnon", status, value = TRUE)))) / 1024
  }
  gc()
  before <- peak <- held(Sys.getpid())
  job <- parallel::mcparallel(sum(system.time(run())[1:2]))
  while (is.null(seconds <- parallel::mccollect(job, wait = FALSE, timeout = 0.005))) {
    peak <- max(peak, held(job$pid))
  }
  c(seconds = seconds[[1]], added_mb = peak - before)
}

cat(n, "x", p, "=", round(8 * n * p / 2^20), "MB\n")
peer <- loadNamespace("biglasso")
for (family in names(responses)) {
  y <- responses[[family]]
  fit <- scad_fit(x, y, family = family, a = 3.7, tune = "bic")
  lambda <- fit$path$lambda[!is.na(fit$path$criterion)]
  cat("\n", family, ": ", length(lambda), " values of lambda, down to ", sep = "")
  cat(max(fit$path$nonzero[!is.na(fit$path$criterion)]), "nonzero coefficients\n")
  ours <- function(...) measure(function() scad_fit(x, y, family = family, ...))
  print(digits = 3, rbind(
    "SCAD path" = ours(a = 3.7, lambda = lambda, tune = "bic"),
    "lasso path" = ours(penalty = "lasso", lambda = lambda, tune = "bic"),
    "biglasso" = measure(function() peer$biglasso(x, y, family = family, lambda = lambda)),
    "default call" = ours(),
    "predict()" = measure(function() predict(fit, x))
  ))
}
