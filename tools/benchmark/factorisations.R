# The package's factorisations beside LAPACK as base R calls it, and beside the small kernels that
# tasks use. Each is the least processor time of a few runs, in milliseconds.
# OPENBLAS_NUM_THREADS=1 Rscript tools/benchmark/factorisations.R
core <- asNamespace("scadrisk")

processor_ms <- function(run, runs = 4L) {
  1000 * min(replicate(runs, sum(system.time(run(), gcFirst = FALSE)[1:2])))
}

ours <- function(kind, a, given = NULL, in_task = FALSE, repeats = 1L) {
  arguments <- list(kind = kind, a = a, given = given, in_task = in_task, repeats = repeats)
  arguments$weight <- rep(1, nrow(a))
  processor_ms(function() .Call(core$ffi_factorise, arguments), if (in_task) 2L else 4L) / repeats
}

compare <- function(task, lapack, ...) {
  row <- data.frame(task, ours = ours(...), lapack = processor_ms(lapack))
  cbind(row, ratio = row$ours / row$lapack, small_kernel = ours(..., in_task = TRUE))
}

set.seed(1)
x <- matrix(rnorm(5000 * 2000), 5000)
gram <- crossprod(x)
x <- x[, 1:1000]
y <- rnorm(5000)
part <- gram[1:700, 1:700]

# qr(LAPACK = TRUE) pivots, which is slower, so dgeqrf is called directly.
dgeqrf <- getNativeSymbolInfo("dgeqrf_", dyn.load(La_library()))
lapack_qr <- function(x) {
  work <- 64L * ncol(x)
  .C(dgeqrf, nrow(x), ncol(x), x, nrow(x), double(ncol(x)), double(work), work, 0L, NAOK = TRUE)
}

cat("BLAS:", extSoftVersion()[["BLAS"]], "\n")
print(digits = 3, row.names = FALSE, rbind(
  compare("Cholesky, 2,000", function() chol(gram), "cholesky", gram),
  compare("inverse, 2,000", function() chol2inv(chol(gram)), "inverse", gram),
  compare("QR, 5,000 x 1,000", function() lapack_qr(x), "qr", x, y),
  compare("eigenvectors, 700", function() eigen(part, TRUE), "eigen", part),
  compare("eigenvalues, 700", function() eigen(part, TRUE, TRUE), "eigen_range", part),
  compare("Gram, 5,000 x 1,000", function() crossprod(x), "gram", x)
))

cat("\nThe small kernel's time over LAPACK's, or 1 where both are the small kernel\n")
print(digits = 2, sapply(c(`65` = 65L, `100` = 100L, `200` = 200L, `400` = 400L), function(p) {
  vapply(c("cholesky", "inverse", "qr", "eigen"), function(kind) {
    tall <- kind == "qr"
    time <- function(in_task) {
      a <- if (tall) x[1:1000, seq_len(p)] else gram[seq_len(p), seq_len(p)]
      ours(kind, a, if (tall) y, in_task, as.integer(1 + (if (tall) 5e7 else 2e8) / p^3))
    }
    time(TRUE) / time(FALSE)
  }, 0)
}))
