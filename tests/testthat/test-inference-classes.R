test_that("a multinomial fit's robust covariance is the one-step jackknife", {
  data <- class_data(120, 2)
  x <- model.matrix(y ~ ., data)
  to_sum_zero <- kronecker((diag(4) - 1 / 4)[, -1], diag(5))
  for (cluster in list(NULL, rep(1:30, 4))) {
    fit <- class_fit(y ~ ., data, lambda = 0, cluster = cluster)
    parts <- row_parts(x, data$y, coef(fit))
    changes <- sapply(split(parts, cluster %or% 1:120), function(own) {
      solve(sum_of(parts, "information") - sum_of(own, "information"), sum_of(own, "score"))
    })
    expected <- tcrossprod(to_sum_zero %*% changes)
    expect_equal(vcov(fit), expected, tolerance = 1e-5, ignore_attr = TRUE)
  }
})

test_that("the penalty's term in the sandwich is the one that makes the fit a ridge fit", {
  data <- class_data(200, 2)
  for (standardize in c(TRUE, FALSE)) {
    fit <- class_fit(y ~ . - g, data, lambda = 0.03, alpha = 0.8, standardize = standardize)
    kept <- rowSums(coef(fit) != 0) > 0
    beta <- coef(fit)[kept, ]
    parts <- row_parts(model.matrix(y ~ . - g, data)[, kept], data$y, beta)
    # At the fit, each column's score is its coefficients times the ridge that stands in for it.
    ridge <- rowSums(matrix(sum_of(parts, "score"), sum(kept)) * (beta[, -1] - beta[, 1])) /
      rowSums(beta^2)
    shift <- kronecker(diag(3) - 1 / 4, diag(ridge))
    information <- sum_of(parts, "information")
    bread <- kronecker((diag(4) - 1 / 4)[, -1], diag(sum(kept))) %*% solve(information + shift)
    expect_gt(max(ridge), 1)
    expect_equal(
      model_vcov(fit, complete = FALSE), bread %*% information %*% t(bread),
      tolerance = 1e-4, ignore_attr = TRUE
    )
  }
})

test_that("nearly collinear columns have errors as large as they are close", {
  set.seed(1)
  x <- matrix(rnorm(600), 200)
  y <- factor(sample(3, 200, TRUE))
  error <- function(gap) {
    x[, 3] <- x[, 1] + gap * x[, 3]
    sqrt(diag(vcov(class_fit(x, y, lambda = 0))))[[4]]
  }
  expect_equal(1e-5 * error(1e-5), error(1), tolerance = 1e-3)
})

test_that("coefficients that separate a class have no standard errors, however far they ran", {
  skip_if_not_installed("MASS")
  fit <- suppressWarnings(class_fit(type ~ ., MASS::fgl, lambda = 0.01))
  errors <- matrix(sqrt(diag(vcov(fit, method = "sandwich"))), 10, dimnames = dimnames(coef(fit)))
  expect_true(all(is.na(errors[c("Ba", "Fe"), ]))) # tableware has neither
})

test_that("multinomial intervals surround the maximiser of Firth's objective", {
  data <- class_data(120, 2)
  data$y[data$g == "r" & data$y == "a"] <- "b" # so that no maximum-likelihood fit exists
  x <- model.matrix(y ~ ., data)
  fit <- class_fit(y ~ ., data, lambda = 0.1)
  beta <- matrix(rowMeans(confint(fit)), 5)
  objective <- function(beta) {
    information <- sum_of(row_parts(x, data$y, beta), "information")
    sum(log(softmax(x %*% beta)[cbind(1:120, data$y)])) + determinant(information)$modulus / 2
  }
  slopes <- vapply(1:20, function(j) {
    step <- 1e-4 * (1:20 == j)
    (objective(beta + step) - objective(beta - step)) / 2e-4
  }, 0)
  expect_lt(max(abs(slopes)), 1e-4)
  expect_refusal(confint(fit, variance = "model"), "separat")
})

test_that("a table of counts gives the intervals of its rows", {
  data <- class_data(160, 2)
  counts <- rep(0:3, 40)
  table <- class_fit(y ~ ., data, counts = counts, lambda = 0.02)
  rows <- class_fit(y ~ ., data[rep(1:160, counts), ], lambda = 0.02)
  expect_equal(confint(table), confint(rows), tolerance = 1e-5)
  expect_equal(vcov(table), vcov(rows), tolerance = 1e-5)
})

test_that("multinomial tables name class and term, and withhold what the data do not settle", {
  data <- class_data(200, 3)
  data$both <- data$x1 + data$x3
  data$once <- 1 * (1:200 == 9)
  fit <- class_fit(y ~ ., data, lambda = 0.06)
  limits <- summary(fit)$intervals
  withheld <- outer(letters[1:4], c("x1", "x3", "both", "once"), paste, sep = ":")
  expect_setequal(rownames(limits)[is.na(limits[, 3])], withheld)
  tidied <- tidy.scad_fit(fit)
  expect_equal(tidied$estimate[tidied$term == "c:x2"], coef(fit)["x2", "c"])
  expect_equal(tidied$status == "zero", c(coef(fit)) == 0)
  expect_false(anyNA(confint(fit, paste0(letters[1:4], ":x2"), method = "double")))
})

test_that("the standard errors of class probabilities follow the delta method", {
  data <- class_data(150, 2)
  fit <- class_fit(y ~ ., data, lambda = 0)
  row <- model.matrix(y ~ ., data)[1, , drop = FALSE]
  slopes <- sapply(1:20, function(j) {
    step <- 1e-5 * (1:20 == j)
    (softmax(row %*% (coef(fit) + step)) - softmax(row %*% (coef(fit) - step))) / 2e-5
  })
  errors <- predict(fit, data[1, ], type = "response", se.fit = TRUE)$se.fit
  expect_equal(c(errors), sqrt(diag(slopes %*% vcov(fit) %*% t(slopes))), tolerance = 1e-6)
})
