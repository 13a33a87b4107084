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

test_that("effects are those of lm(), in the data's units", {
  cars <- transform(mtcars, cyl = factor(cyl), am = factor(am))
  formula <- mpg ~ cyl + log(hp) + splines::ns(disp, 2) + wt * am
  fit <- scad_fit(formula, cars, lambda = 0)
  text <- plotted_text(effects <- plot(fit, "effects"))
  expect_named(effects, c("cyl", "log(hp)", "splines::ns(disp, 2)", "wt:am"))
  expect_true(all(c("hp", "disp", "wt") %in% text))
  plain <- lm(formula, cars)
  expect_equal(effects$cyl$effect, c(0, coef(plain)[2:3]), ignore_attr = TRUE)
  hp <- effects[["log(hp)"]]
  expect_equal(hp$effect, coef(plain)[["log(hp)"]] * (log(hp$value) - mean(log(cars$hp))))
  error <- sqrt(vcov(fit, method = "full")["cyl8", "cyl8"])
  expect_equal(effects$cyl$upper[3], coef(plain)[["cyl8"]] + qt(0.975, plain$df.residual) * error)
  joint <- effects[["wt:am"]]
  rows <- data.frame(cyl = "4", hp = 1, disp = 100, wt = joint$value, am = joint$by)
  expect_equal(diff(joint$effect), diff(predict(plain, rows)), ignore_attr = TRUE)

  fit <- scad_fit(mpg ~ wt + I(wt^2) + I((hp - mean(hp))^2), mtcars, lambda = 0)
  plotted_text(effects <- plot(fit, "effects"))
  terms <- predict(fit, type = "terms")
  expect_equal(max(effects[[1]]$effect), max(rowSums(terms[, 1:2])))
  expect_equal(range(effects[[2]]$effect), range(terms[, 3]))
  expect_refusal(plotted_text(plot(fit, "effects", lambda = 1)), "`lambda`")
})

test_that("effects are drawn for smooth, wide, empty and multinomial fits", {
  fit <- scad_fit(Ozone ~ Wind + Temp, airquality, smooth = TRUE)
  plotted_text(wind <- plot(fit, "effects", terms = "Wind", bands = FALSE)$Wind)
  terms <- predict(fit, data.frame(Wind = wind$value, Temp = 70), type = "terms")
  expect_equal(wind, data.frame(value = wind$value, effect = unname(terms[, "Wind"])))
  held <- scad_fit(mpg ~ as.matrix(mtcars[3:4]), mtcars, smooth = TRUE, lambda = 0)
  plotted_text(expect_length(plot(held, "effects"), 2L))
  set.seed(1)
  x <- matrix(rnorm(40 * 60), 40)
  wide <- scad_fit(x, rowSums(x), lambda = 0.5, penalty = "lasso")
  expect_match(plotted_text(plot(wide, "effects")), "The 12 largest", all = FALSE)
  expect_refusal(plot(wide, "effects", bands = TRUE), "too few")
  expect_match(plotted_text(plot(update(wide, lambda = 1e3), "effects")), "No term", all = FALSE)
  classes <- scad_fit(Species ~ Sepal.Width, iris, family = "multinomial", lambda = 0)
  plotted_text(width <- plot(classes, "effects")$Sepal.Width)
  expect_equal(c(rowsum(width$effect, width$value)), 0 * unique(width$value))
})

test_that("termplot() draws what it draws for glm()", {
  formula <- stations ~ log(depth) + mag + cut(lat, 3)
  fit <- scad_fit(formula, quakes, family = "poisson", lambda = 0, control = tight_control())
  plain <- glm(formula, poisson, quakes)
  expect_equal(termplot(fit, plot = FALSE), termplot(plain, plot = FALSE), tolerance = 1e-6)
  expect_equal(residuals(fit, "partial"), residuals(plain, "partial"), tolerance = 1e-6)
  smooth <- update(fit, lambda = NULL, smooth = "mag", control = scad_control())
  text <- plotted_text(termplot(smooth, terms = "mag", se = TRUE, partial.resid = TRUE))
  expect_true("Partial for mag" %in% text)
})
