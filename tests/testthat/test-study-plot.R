study <- small_study(
  list(scad = est_scad(), bic = est_subset()),
  gamma = 0:4, n = c(30, 3000), reps = 50, keep = TRUE, level = 0.9, contrasts = 1:5, loss = max
)

# The text that a plot puts on the page. It must leave the device's settings as they were.
drawn_text <- function(...) {
  file <- tempfile(fileext = ".pdf")
  on.exit(unlink(file))
  grDevices::pdf(file, compress = FALSE, useKerning = FALSE)
  settings <- c("mfrow", "mar", "oma", "mgp", "cex", "las")
  before <- graphics::par(settings)
  after <- tryCatch(list(plot(...), graphics::par(settings))[[2]], finally = grDevices::dev.off())
  testthat::expect_identical(after, before)
  lines <- grep(") Tj$", readLines(file, warn = FALSE), value = TRUE, useBytes = TRUE)
  sub("^[^(]*\\((.*)\\) Tj$", "\\1", lines, useBytes = TRUE)
}

test_that("each kind of plot labels its axes and curves", {
  shows <- function(labels, ...) {
    expect_identical(setdiff(labels, drawn_text(study, ...)), character())
  }
  shows(c("scad, n = 30", "bic, n = 3,000"))
  expect_equal(sum(startsWith(drawn_text(study), "Relative mean")), 1)
  shows(c("n = 30", "n = 3,000", "Median relative model error"), estimator = "scad")
  shows(c("n = 30", "n = 3,000", "scad", "bic"), by = "n")
  shows(c("scad", "bic", "loss", "Title"), "loss", n = 30, main = "Title")
  shows(
    c("n = 3,000", "Coverage of naive intervals, V2"), "coverage_naive", term = 2, by = "estimator"
  )
  shows(c("Scaled bias, contrast", "Worst case over"), type = "worst", term = "contrast")
  shows(c("n = 30", "Own label"), n = 30, gamma = 1, ylab = "Own label", band = FALSE)
  shows(c("Exact zeros", "V3", "scad, n = 3,000,"), type = "distribution")
  shows("contrast", type = "distribution", term = "contrast", gamma = 0:1)
  expect_false("bic" %in% drawn_text(study, estimator = "scad", by = "estimator"))
})

test_that("the oracle's normal has the oracle's variance", {
  cell <- list(term = "V2", gamma = 1, n = 3000)
  expected <- 1.5 * sqrt(solve(study$design$sigma_x[1:4, 1:4])[2, 2])
  expect_within_error(oracle_deviation(study, cell), expected, expected / sqrt(2 * 20000))
})

test_that("plots refuse what the study lacks", {
  expect_cause(drawn_text(small_study(est_ls()), type = "distribution"), "`keep = TRUE`")
  expect_cause(drawn_text(study, n = 31), "`n`")
  expect_cause(drawn_text(study, estimator = "lasso"), "`estimator`")
})
