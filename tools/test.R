# Installs what the tests need, and runs them against the checkout.
# Rscript tools/test.R [pattern of test file names]
source("tools/setup.R")
suggested <- strsplit(gsub("\\([^)]*\\)|\\s", "", read.dcf("DESCRIPTION", "Suggests")), ",")[[1]]
install_missing(setdiff(suggested, c("knitr", "rmarkdown")))
use_checkout()
source("tools/run-tests.R")
