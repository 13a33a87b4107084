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
    text <- gsub("\\s+", " ", paste(capture.output(print(result)), collapse = " "))
    expect_match(text, "log scale.*finite-sample.*95%.*jointly normal with mean zero")
  }
  expect_output(print(srm_fit(data$x, data$y, penalty = "bic")), "Guarantee: none")
})

test_that("a long table keeps the selected and the oracle model", {
  oracle <- srm_oracle(c(rep(1, 49), 9), c(rep(1, 49), 0), 0)
  expect_output(print(oracle), " 50 [^\n]*[*].*38 more")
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
      oracle <- srm_oracle(fit, population_sample(x[1:30, ], data$y[1:30]))
      for (result in list(fit, summary(fit), srm_certificate(fit), oracle)) {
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
