# Runs the benchmarks in tools/benchmark/ on an installation of the checkout. Use an idle machine.
#   Rscript tools/benchmark.R [area ...]
# An area is a script's name. "ablation", "compilers" and "file-backed" run only when named.
# "tables" stands for those that write the tables of vignette("speed"), and runs two at a time.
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
run_area <- function(area) {
  cat("\n==== ", area, " ====\n", sep = "")
  system2(file.path(R.home("bin"), "Rscript"), shQuote(sprintf("tools/benchmark/%s.R", area)))
}

# The longest scripts go first, and the one that times two threads runs alone.
run_tables <- function() {
  scripts <- dir("tools/benchmark", full.names = TRUE)
  records <- vapply(scripts, function(path) any(grepl("[$]record[(]", readLines(path))), NA)
  areas <- union(c("default", "fitting", "families"), sub("[.]R$", "", basename(scripts[records])))
  paired <- setdiff(areas, "validate")
  statuses <- parallel::mclapply(paired, run_area, mc.cores = 2L, mc.preschedule = FALSE)
  c(unlist(statuses), run_area("validate"))
}

statuses <- if (identical(areas, "tables")) run_tables() else vapply(areas, run_area, 0L)
quit(status = any(statuses != 0))
