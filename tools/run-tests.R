# Runs the tests on the installed package. A skip fails the run unless it is expected, since a
# missing package would otherwise pass for a working one. EXPECTED_SKIPS is a regular expression for
# further reasons to expect.
# Rscript tools/run-tests.R [pattern of test file names]
Sys.setenv(NOT_CRAN = "true")
results <- testthat::test_dir(
  "tests/testthat",
  filter = c(commandArgs(TRUE), "")[1], reporter = "check", stop_on_failure = FALSE,
  package = "scadrisk", load_package = "installed"
)

# mirai and parsnip are only enhanced, so tools/test.R does not install them.
expected <- c(
  Sys.getenv("EXPECTED_SKIPS", "mirai|parsnip"),
  if (Sys.info()[["sysname"]] != "Linux") "On Windows|/proc/|prlimit|profmem"
)
outcomes <- unlist(lapply(results, `[[`, "results"), recursive = FALSE)
skips <- Filter(function(outcome) inherits(outcome, "expectation_skip"), outcomes)
is_expected <- function(skip) any(vapply(Filter(nzchar, expected), grepl, NA, skip$message))
unexpected <- Filter(Negate(is_expected), skips)
for (skip in unexpected) cat("Unexpected skip:", skip$test, "--", skip$message, "\n")
failed <- vapply(outcomes, inherits, NA, c("expectation_failure", "expectation_error"))
quit(status = any(failed) || length(unexpected) > 0)
