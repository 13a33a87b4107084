test_that("the table holds the estimates and the valid intervals", {
  fit <- scad_fit(mpg ~ ., cbind(mtcars, one = 1), penalty_factor = c(hp = 0))
  result <- summary(fit, level = 0.9)
  table <- coef(result)
  expect_equal(table[, "Estimate"], coef(fit))
  own <- summary(fit, method = "sandwich")
  expect_equal(
    coef(own)[, 2L], replace(sqrt(diag(vcov(fit, method = "sandwich"))), coef(fit) == 0, NA)
  )
  expect_match(printed(own), "take the selection as given")
  expect_equal(table[, 3:4], confint(fit, level = 0.9))
  expect_equal(result$status[c(4L, 12L)], c("forced", "dropped"))
  text <- paste(capture.output(print(result)), collapse = " ")
  expect_match(text, "Selected fit\\s+Estimate\\s+\\(Intercept")
  expect_no_match(text, "*", fixed = TRUE)
})

test_that("it says why there are no intervals, and shortens a long table", {
  set.seed(1)
  x <- matrix(rnorm(40 * 100), 40)
  fit <- scad_fit(x, 3 * x[, 1L] + rnorm(40), tune = "ebic")
  expect_equal(ncol(coef(summary(fit, method = "none"))), 2L)
  expect_output(print(summary(fit)), "Not selected.*Double selection")
  expect_error(summary(fit, method = "full"), class = "scadrisk_data_error")
  expect_error(summary(fit, levl = 0.9), "levl", class = "scadrisk_argument_error")
})

test_that("degenerate fits have a summary without NaN", {
  fits <- list(
    scad_fit(mpg ~ 1, mtcars), scad_fit(mpg ~ 0 + wt, mtcars, lambda = 100),
    scad_fit(I(0 * mpg + 2) ~ wt + hp, mtcars), scad_fit(I(2 * wt) ~ wt + hp, mtcars),
    scad_fit(cbind(mpg, am) ~ wt, mtcars, family = "cox", lambda = 10)
  )
  for (fit in fits) {
    result <- summary(fit)
    expect_false(any(is.nan(coef(result))))
    expect_no_match(capture.output(print(result)), "NaN")
  }
})

test_that("each interval is printed beside its own estimate", {
  fit <- scad_fit(mpg ~ wt + hp + drat, mtcars, lambda = 1)
  result <- summary(fit)
  expect_equal(result$intervals[, "Estimate"], coef(lm(mpg ~ wt + hp + drat, mtcars)))
  lines <- capture.output(print(result))
  blocks <- split(lines, cumsum(grepl("^(Selected fit|Full model)", lines)))
  expect_length(blocks, 3L)
  expect_no_match(blocks[[2L]], "97.5 %|^drat")
  row <- scan(text = sub("drat", "", grep("^drat", blocks[[3L]], value = TRUE)), quiet = TRUE)
  expect_equal(row, unname(result$intervals["drat", ]), tolerance = 1e-3)
})

test_that("the level rises when only selected rows are printed", {
  data <- simulated_fit_data(300, 60)
  fit <- scad_fit(data$x, data$y, lambda = 0.2)
  level <- 1 - 0.05 * sum(coef(fit)[-1L] != 0) / 60
  lines <- capture.output(print(summary(fit)))
  row <- scan(text = sub("x1", "", grep("^x1 ", lines, value = TRUE)[2L]), quiet = TRUE)
  expect_equal(row[3:4], c(confint(fit, "x1", level = level)), tolerance = 1e-3)
  expect_match(printed(summary(fit)), "level is raised from 95%")
  expect_match(printed(summary(fit), max_coefficients = 61), "with 95% intervals")
})

test_that("a saved summary of a split sample prints the terms that it selected", {
  result <- readRDS(test_path("saved", "summary-2-split.rds"))
  lines <- capture.output(print(result))
  lines <- lines[-seq_len(grep("^Split sample", lines))]
  shown <- sub(" .*", "", grep("^V[0-9]", lines, value = TRUE))
  expect_equal(shown, names(which(!is.na(result$intervals[-1L, 3L]))))
  expect_match(printed(result), "these columns alone")
})

test_that("ratios and the concordance are shown", {
  skip_if_not_installed("survival")
  formula <- survival::Surv(time, status) ~ karno + age
  result <- summary(scad_fit(formula, survival::veteran, family = "cox", lambda = 0))
  model <- survival::coxph(formula, survival::veteran)
  expect_equal(result$concordance, model$concordance[["concordance"]], tolerance = 1e-4)
  expect_match(printed(result), paste0("Hazard ratio karno .* ", signif(exp(coef(model)[[1L]]), 4)))
  expect_match(printed(result), "on the fitted rows")
  fit <- scad_fit(case ~ age + parity + spontaneous, infert, family = "binomial")
  expect_match(printed(summary(fit)), "Odds ratio.*AUC 0[.0-9]+, on rows held out")
  fit <- scad_fit(I(mag > 4.5) ~ lat + long + depth, quakes, family = "binomial")
  eta <- fit$held_out - fit$validation$level[fit$settings$folds]
  ranks <- wilcox.test(eta[quakes$mag > 4.5], eta[quakes$mag <= 4.5])
  expect_equal(summary(fit)$concordance, ranks$statistic[[1L]] / prod(table(quakes$mag > 4.5)))
  expect_match(printed(summary(fit)), "by the folds that also chose lambda")
})

test_that("a summary saved in format 1 prints its intervals", {
  saved <- readRDS(test_path("saved", "summary-1.rds"))
  expect_match(printed(saved), "Full model.* wt -5.172 -2.584 .*trust the model")
})

test_that("a spline has a test, and no odds ratios", {
  fit <- scad_fit(case ~ splines::ns(age, 3) + spontaneous, infert, family = "binomial", lambda = 0)
  summary <- summary(fit)
  expect_false(grepl("3)1", printed(summary), fixed = TRUE))
  expect_match(printed(summary), "tested as a whole.*splines::ns\\(age, 3\\) 3")
  expect_equal(summary$tests$p.value, anova(fit)$p.value[1])
  expect_identical(nrow(summary$intervals), 5L)
})
