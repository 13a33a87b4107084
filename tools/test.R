# Installs what the tests need, and runs them against the checkout.
# Rscript tools/test.R [pattern of test file names]
source("tools/setup.R")
suggested <- strsplit(gsub("\\([^)]*\\)|\\s", "", read.dcf("DESCRIPTION", "Suggests")), ",")[[1]]
install_missing(setdiff(suggested, c("knitr", "rmarkdown")))
use_checkout()

Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = c(commandArgs(TRUE), "")[1], reporter = "summary", stop_on_failure = FALSE,
  package = "scadrisk", load_package = "installed"
))
failed <- sum(results$failed) + sum(results$error)
cat(sum(results$passed), "passed,", failed, "failed,", sum(results$skipped), "skipped\n")
quit(status = failed > 0)
