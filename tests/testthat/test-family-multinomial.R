test_that("every fit on a multinomial path is stationary", {
  for (shape in list(c(200, 6), c(80, 120))) for (a in c(3.7, Inf)) {
    data <- class_data(shape[1], shape[2])
    w <- with_seed(2, runif(shape[1], 0.5, 2))
    offset <- matrix(sin(seq_len(4 * shape[1])), shape[1])
    fit <- class_fit(y ~ ., data,
      a = a, weights = w, offset = offset, lambda = lambda_path(25, 0.4^log(200, shape[2])),
      tune = "none"
    )
    x <- model.matrix(y ~ ., data)
    violations <- class_violations(fit, x[, -1], data$y, attr(x, "assign")[-1], w, offset)
    expect_length(violations, 25)
    expect_lt(max(violations), 1e-6)
    expect_gt(max(fit$path$nonzero), 3)
  }
})

test_that("multinomial paths with more coefficients than rows are stationary", {
  skip_if_not_installed("Matrix")
  fits <- lapply(1:9, wide_class_path)
  for (fit in fits) {
    expect_false("max_iter" %in% fit$path$status)
    expect_lt(max(fit$violations), 1e-6)
  }
  expect_gt(max(vapply(fits, function(fit) max(fit$path$nonzero, na.rm = TRUE), 0)), 100)
})

test_that("lambda = 0 is nnet::multinom()", {
  skip_if_not_installed("nnet")
  data <- class_data(200, 3)
  data$w <- rep(1:4, 50)
  data$o <- matrix(sin(1:800), 200)
  formula <- y ~ x1 + x2 + x3 + g + offset(o)
  fit <- class_fit(formula, data, counts = data$w, lambda = 0, control = tight_control())
  peer <- nnet::multinom(formula, data, w, trace = FALSE, reltol = 1e-15, maxit = 1000)
  expect_equal(t(coef(fit)[, -1] - coef(fit)[, 1]), coef(peer), tolerance = 1e-5)
  expect_equal(fitted(fit), fitted(peer), tolerance = 1e-5)
  expect_equal(predict(fit, data, type = "response"), fitted(fit))
  expect_equal(predict(fit), predict(fit, data))
  expect_equal(residuals(fit, "response"), residuals(peer), tolerance = 1e-5)
  expect_equal(sum(residuals(fit)^2), deviance(peer))
  expect_equal(AIC(fit), AIC(peer))

  # nnet has no Hessian with an offset.
  fit <- class_fit(y ~ x1 + x2 + x3 + g, data, counts = data$w, lambda = 0)
  peer <- nnet::multinom(y ~ x1 + x2 + x3 + g, data, w, trace = FALSE, reltol = 1e-15, Hess = TRUE)
  from_first <- kronecker(cbind(-1, diag(3)), diag(6))
  covariance <- from_first %*% vcov(fit, variance = "model") %*% t(from_first)
  expect_equal(covariance, vcov(peer), tolerance = 1e-4, ignore_attr = TRUE)
  half <- qnorm(0.975) * sqrt(diag(vcov(fit, variance = "model")))
  expect_equal(confint(fit, variance = "model")[, 2], c(coef(fit)) + half, tolerance = 1e-6)
})

test_that("neither the order of the classes nor the threads change a multinomial fit", {
  data <- class_data(200, 6)
  fit <- class_fit(y ~ ., data, control = scad_control(threads = 1))
  threaded <- class_fit(y ~ ., data, control = scad_control(threads = 2))
  expect_identical(threaded[c("path", "coefficients")], fit[c("path", "coefficients")])
  data$y <- factor(data$y, c("c", "a", "d", "b"))
  other <- class_fit(y ~ ., data)
  expect_equal(coef(other)[, letters[1:4]], coef(fit), tolerance = 1e-5)
  expect_equal(other$path$criterion, fit$path$criterion, tolerance = 1e-5)
  expect_equal(confint(other)[rownames(confint(fit)), ], confint(fit), tolerance = 1e-5)
})

test_that("a multinomial fit counts columns, and its held-out predictors give its criterion", {
  data <- class_data(150, 8)
  fit <- class_fit(y ~ ., data)
  nonzero <- sum(rowSums(coef(fit)[-1, ] != 0) > 0)
  expect_equal(unlist(fit$path[fit$chosen, c("nonzero", "df")]), c(nonzero, 3 * (nonzero + 1)),
    ignore_attr = TRUE
  )
  own <- softmax(fit$held_out)[cbind(1:150, data$y)]
  expect_equal(fit$path$criterion[fit$chosen], -2 * mean(log(own)))
  fit <- class_fit(y ~ ., data, control = scad_control(measure = "class"))
  expect_equal(fit$path$criterion[fit$chosen], mean(max.col(fit$held_out) != as.integer(data$y)))
  expect_lte(max(apply(table(data$y, fit$settings$folds), 1, function(n) diff(range(n)))), 1)
})

test_that("multinomial predictions have a shape for each request", {
  data <- class_data(100, 3)
  data$x1[2] <- NA
  fit <- class_fit(y ~ ., data, na.action = na.exclude, tune = "bic")
  lambda <- c(0.05, fit$lambda)
  layers <- predict(fit, lambda = lambda, type = "response")
  expect_equal(dim(layers), c(100, 4, 2))
  expect_equal(layers[, , 2], fitted(fit))
  expect_equal(predict(fit, data, type = "response"), fitted(fit))
  classes <- predict(fit, data, type = "class")
  expect_equal(unname(classes), factor(letters[max.col(fitted(fit))], letters[1:4]))
  expect_equal(unname(predict(fit, data, lambda, "class")[, 2]), as.character(classes))
  refitted <- update(fit, lambda = 0.05)
  expect_equal(coef(fit, lambda = lambda)[, , 1], coef(refitted), tolerance = 1e-5)
  small <- update(fit, control = scad_control(keep_data = FALSE))
  expect_equal(predict(unserialize(serialize(small, NULL)), data), predict(fit, data))
  expect_output(print(small), "4\\s+classes")
  pdf(NULL)
  on.exit(dev.off())
  expect_silent(plot(fit))

  x <- as.matrix(data[-2, 2:4])
  coded <- scad_fit(x, 10 * as.integer(data$y[-2]), family = "multinomial", lambda = 0.02)
  expect_equal(unname(predict(coded, type = "class")), 10 * max.col(fitted(coded)))
  skip_if_not_installed("Matrix")
  sparse <- update(coded, x = Matrix::Matrix(x, sparse = TRUE))
  expect_equal(confint(sparse), confint(coded), tolerance = 1e-5)
  expect_equal(coef(sparse), coef(coded), tolerance = 1e-5)
})

test_that("an offset's columns are matched to the classes by name", {
  data <- class_data(100, 3)
  offset <- matrix(sin(1:400), 100, dimnames = list(NULL, letters[1:4]))
  fit <- class_fit(y ~ ., data, offset = offset, lambda = 0.02)
  expect_equal(coef(class_fit(y ~ ., data, offset = offset[, 4:1], lambda = 0.02)), coef(fit))
  expect_equal(predict(fit, data, offset = offset[, 4:1]), predict(fit))
  expect_refusal(class_fit(y ~ ., data, offset = offset[, 1]), "`offset`.*each of the 4 classes")
  x <- as.matrix(data[2:4])
  offset[7, 2] <- Inf
  expect_refusal(scad_fit(x, data$y, family = "multinomial", offset = offset), "`offset`.*row 7")
})

test_that("what a multinomial fit cannot take is refused by name", {
  data <- class_data(60, 3)
  x <- as.matrix(data[2:4])
  fit <- function(y, ...) scad_fit(x, y, family = "multinomial", ...)
  expect_refusal(fit(rep("a", 60)), "`y` has only one class")
  expect_refusal(fit(data$y == "a"), "binomial")
  expect_refusal(fit(factor(data$y, letters[1:5])), "`y` has no rows in class `e`")
  expect_refusal(fit(data$y, weights = 1 * (data$y != "b")), "positive weight in class `b`")
  expect_refusal(fit(replace(data$y, 5, NA)), "`y` is NA in row 5")
  expect_refusal(fit(x[, 1]), "row 1; a class must be")
  expect_refusal(fit(diag(4)[data$y, ]), "one column of classes")
  expect_refusal(fit(data$y, lower = 0), "`lower`")
  lone <- replace(as.character(data$y), 1, "z")
  expect_refusal(fit(lone), "class `z` are in one")
  expect_equal(ncol(coef(fit(lone, tune = "bic"))), 5)
  expect_silent(fit(replace(lone, 2, "z")))
  good <- fit(data$y, tune = "bic")
  for (user in list(scad_mfdr, risk_hedge, estfun.scad_fit, concordance.scad_fit)) {
    expect_refusal(user(good), "single linear predictor")
  }
  expect_refusal(risk_audit(good), "takes linear")
  expect_refusal(srm_certificate(good), "no squared error")
  expect_refusal(predict(good, interval = "prediction"), "linear and Huber")
})
