held_out_case <- function() {
  with_seed(1, {
    a <- rnorm(400)
    shift <- 5 * rexp(400)
    data.frame(a, shift, y = a + rnorm(400), count = rpois(400, 2), class = gl(2, 1, 400))
  })
}

test_that("rows of the fit are refused as held-out rows, but chance repeats are not", {
  data <- held_out_case()
  for (fit in list(scad_fit(y ~ a, data[1:250, ]), srm_fit(y ~ a, data[1:250, ], penalty = 0))) {
    for (rows in list(250:1, 1:400, 101:200, 231:400)) {
      expect_error(
        srm_certificate(fit, "gaussian", newdata = data[rows, ]), "repeat rows",
        class = "scadrisk_data_error"
      )
    }
    expect_identical(srm_certificate(fit, "gaussian", newdata = data[251:400, ])$n, 150L)
  }
  for (points in c(5, 50, 200, 1000)) {
    case <- with_seed(points, srm_discrete_case(2, points, 2100))
    fit <- srm_fit(case$x[1:100, ], case$y[1:100], penalty = "gaussian")
    fresh <- srm_certificate(fit, newdata = case$x[-(1:100), ], y = case$y[-(1:100)])
    expect_identical(fresh$n, 2000L)
  }
})

test_that("a response that depends on other rows is not computed anew", {
  data <- held_out_case()
  new <- data[201:400, ]
  for (formula in c(scale(y) ~ a, I(y - mean(y)) ~ a, rank(y) ~ a)) {
    fit <- srm_fit(formula, data[1:200, ], penalty = "gaussian")
    expect_error(srm_certificate(fit, newdata = new), "Give `y`", class = "scadrisk_data_error")
    expect_error(srm_oracle(fit, population_sample(new)), "Give `y`", class = "scadrisk_data_error")
  }
  fit <- srm_fit(exp(y / 10) ~ a, data[1:200, ], penalty = "gaussian")
  expect_equal(
    srm_certificate(fit, newdata = new)$uncapped_risk,
    mean((exp(new$y / 10) - predict(fit, new))^2)
  )
})

test_that("held-out rows take an offset, and an offset is no ground to withhold", {
  data <- held_out_case()
  x <- cbind(data$a)
  certify <- function(shift) {
    fit <- scad_fit(
      x[1:200, , drop = FALSE], data$y[1:200] + (shift[1:200] %or% 0),
      offset = shift[1:200], intercept = FALSE, lambda = 0.1
    )
    expect_null(srm_certificate(fit, "gaussian")$reason)
    srm_certificate(fit, "gaussian",
      newdata = x[201:400, , drop = FALSE], y = data$y[201:400] + (shift[201:400] %or% 0),
      offset = shift[201:400]
    )$bound
  }
  expect_equal(certify(data$shift), certify(NULL))
})

test_that("binomial and Poisson responses are read as the fit read them, and are never normal", {
  data <- held_out_case()
  new <- data[201:400, ]
  fit <- function(formula, family) scad_fit(formula, data[1:200, ], family = family, lambda = 0)
  trials <- fit(cbind(count, 3) ~ a, "binomial")
  expect_equal(
    srm_certificate(trials, "hoeffding", newdata = new, loss_bound = 1)$emp_risk,
    mean((new$count / (new$count + 3) - predict(trials, new, type = "response"))^2)
  )
  classes <- fit(factor(class) ~ a, "binomial")
  expect_identical(srm_certificate(classes, "bootstrap", newdata = new)$n, 200L)
  expect_error(
    srm_certificate(classes, "bootstrap", newdata = new, y = as.integer(new$class)), "0 to 1",
    class = "scadrisk_data_error"
  )
  for (other in list(classes, fit(count ~ a, "poisson"))) {
    expect_error(
      srm_certificate(other, "gaussian", newdata = new), "cannot be normal",
      class = "scadrisk_argument_error"
    )
  }
})

test_that("a held-out population drops and counts incomplete rows", {
  fit <- srm_fit(Ozone ~ Solar.R + Wind, airquality[1:80, ], penalty = "bic")
  new <- airquality[81:153, ]
  oracle <- srm_oracle(fit, population_sample(new))
  expect_equal(oracle$models, srm_oracle(fit, population_sample(na.omit(new)))$models)
  expect_match(oracle$population, paste(sum(!complete.cases(new)), "dropped"))
})

test_that("the fitted rows are refused when they have counts or zero weights", {
  cars <- transform(mtcars, k = rep(1:4, 8), w = rep(0:3, 8))
  counted <- scad_fit(mpg ~ wt + hp, cars, counts = k)
  expect_error(srm_certificate(counted, newdata = cars[32:1, ]), "repeat rows of the fit")
  weighted <- scad_fit(mpg ~ wt + hp, cars, weights = w)
  expect_error(srm_certificate(weighted, newdata = cars), "repeat rows of the fit")
})
