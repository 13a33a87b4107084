# Runs the benchmarks in tools/benchmark/ on an installation of the checkout. Use an idle machine.
#   Rscript tools/benchmark.R [area ...]
# They write the tables of vignette("speed").
# An area is a script's name. "ablation", "compilers" and "file-backed" run only when named.
source("tools/setup.R")
install_missing(c(
  "caret", "glmnet", "grpnet", "grpreg", "hdm", "hqreg", "ISLR", "leaps", "mlbench", "ncvreg",
  "picasso", "pls", "spls", "wooldridge"
))
use_checkout()

areas <- commandArgs(TRUE)
if (length(areas) == 0L) {
  areas <- c(
    "default", "fitting", "groups", "families", "growth", "interfaces", "factorisations",
    "inference", "validate", "smooth", "global", "risk", "hedge", "srm"
  )
}
Sys.setenv(OPENBLAS_NUM_THREADS = 1, MKL_NUM_THREADS = 1)
cat(R.version.string, "with", basename(dirname(extSoftVersion()[["BLAS"]])), "\n")
statuses <- vapply(areas, function(area) {
  cat("\n==== ", area, " ====\n", sep = "")
  system2(file.path(R.home("bin"), "Rscript"), shQuote(sprintf("tools/benchmark/%s.R", area)))
}, 0L)
quit(status = any(statuses != 0))
