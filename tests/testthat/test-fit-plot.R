# The strings drawn on a page.
plotted_text <- function(code) {
  file <- tempfile(fileext = ".pdf")
  on.exit(unlink(file))
  pdf(file, compress = FALSE, useKerning = FALSE)
  before <- par("mar", "mfrow", "las", "xpd")
  tryCatch(
    {
      code
      testthat::expect_equal(par(names(before)), before)
    },
    finally = dev.off()
  )
  lines <- grep("\\) Tj$", readLines(file, warn = FALSE), value = TRUE, useBytes = TRUE)
  sub(".*\\((.*)\\) Tj$", "\\1", lines)
}

test_that("the path plot names the selected columns", {
  fit <- scad_fit(mpg ~ ., mtcars, tune = "bic", solver = "local")
  selected <- names(which(coef(fit)[-1] != 0))
  text <- plotted_text(plot(fit, labels = length(selected), main = "Cars"))
  expect_setequal(intersect(text, names(mtcars)), selected)
  expect_true("Cars" %in% text)
})

test_that("the criterion plot names the rule and each a", {
  fit <- scad_fit(mpg ~ ., mtcars, tune = "cv", a = 3:4)
  wanted <- c("Cross-validated mean squared error", "SCAD, a = 3", "SCAD, a = 4")
  expect_true(all(wanted %in% plotted_text(plot(fit, "criterion"))))
  expect_refusal(plot(scad_fit(mpg ~ ., mtcars, lambda = 1), "criterion"), "not tuned")
})

test_that("single values, zero, empty models and saturated paths are drawn", {
  fits <- c(
    lapply(list(1, 0, c(1, 0), 100), function(lambda) scad_fit(mpg ~ ., mtcars, lambda = lambda)),
    list(suppressWarnings(scad_fit(am ~ ., mtcars, family = "binomial", tune = "aic")))
  )
  for (fit in fits) {
    expect_no_warning(text <- plotted_text(plot(fit)))
    expect_true("Standardised coefficient" %in% text)
  }
  expect_true("AIC" %in% plotted_text(plot(fit, "criterion")))
})
