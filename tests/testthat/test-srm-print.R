test_that("results state their scale, guarantee and assumption", {
  data <- srm_data(300)
  fit <- srm_fit(data$x, data$y, penalty = "gaussian", intercept = FALSE)
  results <- list(
    fit, summary(fit), srm_certificate(fit), srm_oracle(
      fit, population_gaussian(srm_sigma(), srm_theta)
    ),
    srm_study(
      design_gaussian(srm_sigma()), srm_theta, n = 60, penalty = "gaussian", reps = 5, seed = 1
    )
  )
  for (result in results) {
    expect_match(srm_text(result), "^[^.]*mean squared error")
    expect_match(srm_text(result), "probability at least 95%.*jointly normal with mean zero")
  }
  expect_match(srm_text(srm_fit(data$x, data$y, penalty = "bic")), "^Nothing is guaranteed")
})

test_that("a capped bound says so in its first sentence, and a Brier score does not", {
  fit <- srm_fit(stations ~ mag, quakes, loss_bound = 300, level = 0.9)
  bound <- format(fit$models$criterion, digits = 4)
  opening <- paste0("^With probability at least 90%[^.]*capped at 300 [^.]*at most ", bound)
  for (result in list(fit, summary(fit), srm_certificate(fit))) {
    expect_match(srm_text(result), opening)
  }
  classes <- srm_fit(stations > 30 ~ mag, quakes, family = "binomial")
  expect_match(srm_text(classes), "^[^.]*mean Brier score on new rows")
})

test_that("no bound is shown once a condition has failed", {
  shown <- function(oracle) {
    text <- paste(srm_text(oracle), srm_text(summary(oracle)))
    vapply(c("sharp", "simple", "benchmark", "at most", "vacuous"), grepl, NA, text)
  }
  # The conclusion holds by luck, and the simple bound is below the sharp one.
  failed <- srm_oracle(c(1, 2), c(1.5, 2), 0.1, null_risk = 1)
  expect_true(failed$holds && failed$bound_simple < failed$bound_sharp)
  expect_false(any(shown(failed)))
  expect_true(all(shown(srm_oracle(c(1, 2), c(1.5, 2), 0.6, null_risk = 1))))
  withheld <- srm_certificate(srm_fit(eruptions ~ waiting, faithful, penalty = "gaussian"))
  expect_false(grepl("Inf|at most|95%", srm_text(withheld)))
})

test_that("a summary shows every model, or of very many the marked ones", {
  data <- srm_data(100, rep(1, 13))
  lines <- capture.output(print(summary(srm_fit(data$x, data$y, penalty = "bic"))))
  expect_length(grep("^ (\\+ )?V[0-9]+ +[0-9]+ ", lines), 13L)
  oracle <- srm_oracle(c(rep(1, 99), 9), c(rep(1, 99), 0), 0)
  expect_output(print(summary(oracle)), " 100 [^\n]*[*].*20 of 100")
})

test_that("names in another encoding print and plot", {
  pdf(NULL)
  on.exit(dev.off())
  data <- srm_data(60, c(2, 1))
  for (encoding in c("unknown", "latin1")) {
    names <- c(`Encoding<-`("caf\xe9", encoding), strrep("\xe9", 70))
    x <- `colnames<-`(cbind(data$x[, 1], data$x[, 2] > 0), names)
    classes <- list("nested", "subsets", setNames(list(1, 1:2), names), x)
    for (models in classes) {
      fit <- srm_fit(x, data$y, models = models, penalty = "gaussian")
      oracle <- srm_oracle(fit, population_discrete(x, data$y))
      for (result in list(fit, summary(fit), srm_certificate(fit), oracle, summary(oracle))) {
        expect_true(all(validUTF8(capture.output(print(result)))))
      }
      expect_no_error(plot(fit))
      expect_no_error(plot(oracle))
    }
    numbers <- srm_oracle(setNames(1:2, names), 2:1, 0)
    expect_output(print(numbers), "caf")
  }
})

test_that("nested models say that the order of the columns matters", {
  fit <- srm_fit(mpg ~ wt + hp, mtcars, penalty = "bgh")
  text <- paste(capture.output(print(fit)), collapse = " ")
  expect_match(gsub("\\s+", " ", text), "order of the columns")
})
