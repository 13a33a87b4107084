# Runs every benchmark in tools/benchmark/ on an installation of the checkout. Use an idle machine.
# Rscript tools/benchmark.R [options of tools/benchmark/fitting.R]
source("tools/setup.R")
install_missing(c("glmnet", "leaps", "ncvreg", "picasso", "pls"))
use_checkout()

Sys.setenv(OPENBLAS_NUM_THREADS = 1, MKL_NUM_THREADS = 1)
cat(R.version.string, "with", basename(dirname(extSoftVersion()[["BLAS"]])), "\n")
failures <- 0
for (area in c("fitting", "growth", "interfaces", "risk", "hedge", "global", "srm", "inference")) {
  cat("\n==== ", area, " ====\n", sep = "")
  arguments <- c(sprintf("tools/benchmark/%s.R", area), shQuote(commandArgs(TRUE)))
  if (area != "fitting") arguments <- arguments[1]
  failures <- failures + (system2(file.path(R.home("bin"), "Rscript"), arguments) != 0)
}
quit(status = failures > 0)
