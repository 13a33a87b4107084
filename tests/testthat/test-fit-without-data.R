lean <- function(...) scad_control(keep_data = FALSE, ...)

holds_bytes <- function(object, value) {
  bytes <- if (is.character(value)) charToRaw(value) else writeBin(value, raw(), endian = "big")
  length(grepRaw(bytes, serialize(object, NULL), fixed = TRUE)) > 0L
}

test_that("a fit without data is small, holds no row, and prints and predicts as before", {
  for (family in fit_families) {
    drawn <- simulated_fit_data(500, 8, family)
    data <- data.frame(drawn$x, row.names = paste0("patient", 1:500))
    data[c("w", "o", "g", "site")] <- list(1 + abs(data$x1), data$x2 / 9, gl(2, 250), letters[1:10])
    data$site <- paste0("clinic_", data$site)
    data$y <- drawn$y
    data$x3[2] <- NA
    scaled <- function(v) v / 2
    formula <- y ~ x1 + scaled(x2) + poly(x4, 2) + x3 + g + offset(o) + cluster(site)
    fits <- function(keep) {
      control <- scad_control(keep_data = keep, folds = data$site)
      fit <- function(...) do.call(scad_fit, list(..., family = family, control = control))
      list(fit(formula, data, weights = data$w), fit(drawn$x, drawn$y, offset = data$o))
    }
    kept <- fits(TRUE)
    stripped <- fits(FALSE)
    for (k in 1:2) {
      fit <- unserialize(serialize(stripped[[k]], NULL))
      expect_lt(length(serialize(fit, NULL)), 8000)
      secrets <- c(list("patient", "clinic_", predict(kept[[k]])[[7]]), data[7, c("x1", "w", "o")])
      for (secret in secrets) expect_false(holds_bytes(fit, secret))
      expect_true(holds_bytes(kept[[k]], data$x1[7]))
      new <- function(fit) {
        predict(fit, list(data, drawn$x)[[k]], type = "response", offset = if (k == 2) data$o)
      }
      expect_identical(new(fit), new(kept[[k]]))
      expect_identical(c(coef(fit), nobs(fit)), c(coef(kept[[k]]), nobs(kept[[k]])))
      expect_output(print(fit), "keep_data = FALSE")
      expect_equal(tail(capture.output(fit), 3), tail(capture.output(kept[[k]]), 3))
    }
  }
})

test_that("a fit without data says what it cannot do", {
  fit <- scad_fit(mpg ~ ., mtcars, control = lean())
  refused <- alist(
    residuals(fit), fitted(fit), logLik(fit), deviance(fit), sigma(fit), weights(fit),
    model.matrix(fit), model.frame(fit), predict(fit), coef(fit, lambda = 0.123), summary(fit),
    predict(fit, mtcars, type = "terms"), predict(fit, mtcars, se.fit = TRUE), confint(fit),
    predict(fit, mtcars, interval = "prediction"), vcov(fit), plot(fit), risk_audit(fit),
    srm_certificate(fit, "bootstrap"), risk_hedge(fit), scad_mfdr(fit)
  )
  for (call in refused) {
    expect_error(eval(call), "keep_data = FALSE", class = "scadrisk_error", label = deparse(call))
  }
  expect_equal(coef(fit, lambda = fit$lambda)[, 1], coef(fit))
  whole <- update(fit, control = scad_control())
  expect_equal(residuals(whole), residuals(scad_fit(mpg ~ ., mtcars)))
  typed <- scad_fit(c(1.25, 2, 4, 5), c(7.5, 1, 2, 2), lambda = 0, control = lean())
  expect_false(holds_bytes(typed, 7.5) || holds_bytes(typed, "7.5"))
  expect_refusal(update(typed, lambda = 1), "keep_data = FALSE")
  share <- ecdf(mtcars$wt)
  expect_refusal(scad_fit(mpg ~ share(wt), mtcars, control = lean()), "`share`")
})
