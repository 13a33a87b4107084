# Sends Ctrl-C to each long routine, some seconds after it starts, and prints how soon R has control
# again and how much memory stays behind. Linux only.
# Rscript tools/interrupts.R [pattern [seconds]]
library(scadrisk)
set.seed(1)
dense <- matrix(rnorm(4000 * 3000), 4000)
y <- dense[, 1] + rnorm(4000)
sparse <- Matrix::rsparsematrix(4000, 20000, 0.01)
collinear <- sqrt(0.05) * dense[1:120, 1:60] + sqrt(0.95) * rnorm(120)
crowded <- rowSums(collinear) / 8 + rnorm(120)
whole <- lambda_path(min_ratio = 0.001) # tuning would end these paths at once
small <- scad_fit(dense[1:200, 1:18], y[1:200])

# At the limit of least squares. Run this on the reference BLAS too, whose calls take longest.
largest <- diag(10000) + 1
factorise <- function(kind, a, given = NULL) {
  .Call(asNamespace("scadrisk")$ffi_factorise, list(
    kind = kind, a = a, given = given, weight = rep(1, nrow(a)), in_task = FALSE, repeats = 1L
  ))
}
tall <- rbind(largest, largest[1:100, ])

routines <- alist(
  "Cholesky" = factorise("cholesky", largest),
  "inverse" = factorise("inverse", largest),
  "QR" = factorise("qr", tall, tall[, 1]),
  "eigenvectors" = factorise("eigen", largest),
  "cross-validation" = scad_fit(dense, y, lambda = whole),
  "dense path" = scad_fit(dense, y, lambda = whole, tune = "none"),
  "sparse path" = scad_fit(sparse, y, lambda = whole, tune = "none"),
  "least squares" = scad_fit(dense, y, lambda = lambda_grid()),
  "logistic" = scad_fit(dense[, 1:1500], y > 0, family = "binomial", lambda = whole),
  "Cox" = scad_fit(dense[, 1:1500], cbind(exp(y), 1), family = "cox", lambda = whole),
  "groups" = scad_fit(dense, y, group = rep(1:600, 5), lambda = whole),
  "multinomial" = scad_fit(dense, cut(y, 4), family = "multinomial", lambda = whole),
  "global search" = scad_fit(collinear, crowded,
    solver = "global", tune = "bic", control = scad_control(max_nodes = Inf)
  ),
  "risk study" = paper_study("I", reps = 1e5),
  "risk audit" = risk_audit(small, reps = 1e6),
  "subset search" = srm_fit(dense[1:44, 2:41], y[1:44], models = "subsets", penalty = 0:40 / 1e3),
  "SRM bootstrap" = srm_fit(dense[, 1:150], y, penalty = "bootstrap")
)

resident_mb <- function() {
  gc()
  as.double(gsub("\\D", "", grep("^VmRSS", readLines("/proc/self/status"), value = TRUE))) / 1024
}

given <- replace(c("", "1"), seq_along(commandArgs(TRUE)), commandArgs(TRUE))
wait <- as.double(given[2])
for (name in grep(given[1], names(routines), value = TRUE)) {
  before <- resident_mb()
  sent <- Sys.time() + wait
  system(sprintf("(sleep %g; kill -INT %d)", wait, Sys.getpid()), wait = FALSE)
  finished <- FALSE
  tryCatch(
    {
      eval(routines[[name]])
      finished <- TRUE
      Sys.sleep(wait + 1)
    },
    interrupt = identity
  )
  delay <- as.double(Sys.time() - sent, units = "secs")
  cat(sprintf(
    "%-18s %s, %+.0f MB\n", name,
    if (finished) "finished first" else sprintf("%.2f s", delay), resident_mb() - before
  ))
}
