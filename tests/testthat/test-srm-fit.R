test_that("nested models are lm()'s, a term at a time", {
  cars <- transform(mtcars, cyl = factor(cyl))
  fit <- srm_fit(mpg ~ wt + cyl + poly(hp, 2) + qsec, cars, penalty = "aic")
  fits <- lapply(
    1:4, function(k) lm(reformulate(c("wt", "cyl", "poly(hp, 2)", "qsec")[1:k], "mpg"), cars)
  )
  expect_identical(fit$models$size, c(1L, 3L, 5L, 6L))
  expect_equal(fit$models$emp_risk, vapply(fits, deviance, 0) / 32)
  expect_identical(fit$selected, which.min(vapply(fits, AIC, 0)))
  chosen <- fits[[fit$selected]]
  expect_equal(coef(fit)[names(coef(chosen))], coef(chosen))
  expect_equal(residuals(fit), residuals(chosen))
  expect_equal(predict(fit, rev(cars)[3, ]), predict(chosen, cars[3, ]))
  expect_error(predict(fit, cars[-6]), "`wt`", class = "scadrisk_data_error")
  expect_equal(
    coef(srm_fit(Employed ~ ., longley, penalty = 0)), coef(lm(Employed ~ ., longley)),
    tolerance = 1e-9
  )
})

test_that("all interfaces give one fit", {
  x <- as.matrix(swiss[-1])
  expected <- coef(srm_fit(Fertility ~ ., swiss, penalty = "bic"))
  expect_equal(coef(srm_fit(x, swiss$Fertility, penalty = "bic")), expected)
  expect_equal(coef(srm_fit(swiss[-1], swiss[1], penalty = "bic")), expected)
  expect_equal(coef(srm_fit(swiss, formula = Fertility ~ ., penalty = "bic")), expected)
  skip_if_not_installed("Matrix")
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  expect_equal(coef(srm_fit(sparse, swiss$Fertility, penalty = "bic")), expected)
  for (rule in list(list("bootstrap"), list("rademacher", radius = 1, loss_bound = 1e6))) {
    penalties <- lapply(list(x, sparse), function(x) {
      do.call(srm_fit, c(list(x, swiss$Fertility, penalty = rule[[1]]), rule[-1]))$models$penalty
    })
    expect_equal(penalties[[1]], penalties[[2]])
  }
})

test_that("missing values, subsets and offsets are treated as lm() treats them", {
  fit <- srm_fit(Ozone ~ Temp + offset(-3 * Wind), airquality,
    penalty = 0, subset = Month > 5, na.action = na.exclude
  )
  reference <- lm(Ozone ~ Temp + offset(-3 * Wind), airquality, Month > 5, na.action = na.exclude)
  expect_equal(fitted(fit), fitted(reference))
  expect_equal(predict(fit, airquality[1:3, ]), predict(reference, airquality[1:3, ]))
  expect_identical(nobs(fit), nobs(reference))
  expect_output(print(fit), "32 rows dropped")
})

test_that("units and origins do not change a log-scale fit", {
  data <- srm_data(300)
  units <- 10^c(-100, 100, 0, -8, 8, 0, 0, 0)
  moved <- sweep(data$x, 2, units, "*") + rep(c(0, 0, 1e8, 0, 0, 0, 0, 0), each = 300)
  for (models in c("nested", "subsets")) {
    fit <- srm_fit(data$x, data$y, models = models, penalty = "gaussian")
    other <- srm_fit(moved, -1e-9 * data$y, models = models, penalty = "gaussian")
    expect_identical(other$selected, fit$selected)
    expect_equal(predict(other) * -1e9, predict(fit), tolerance = 1e-6)
  }
})

test_that("a fit on the boundary is the ridge solution, however the columns are scaled", {
  data <- srm_data(100)
  for (units in list(rep(1, 8), 10^c(6, -3, 0, 9, -1, 3, 0, 12))) {
    x <- sweep(data$x, 2, units, "*")
    ridge <- solve(crossprod(data$x) + diag(30 / units^2), crossprod(data$x, data$y)) / units
    fit <- srm_fit(
      x, data$y, models = list(1:8), penalty = 0, radius = sqrt(sum(ridge^2)), intercept = FALSE
    )
    expect_equal(unname(coef(fit)) * units, drop(ridge) * units, tolerance = 1e-7)
  }
})

test_that("constant and collinear columns, and a constant response, give the obvious fit", {
  fit <- srm_fit(mpg ~ wt + I(0 * wt + 2) + I(3 * wt) + hp, mtcars, penalty = 0)
  expect_equal(unname(coef(fit)), append(unname(coef(lm(mpg ~ wt + hp, mtcars))), c(0, 0), 2))
  expect_output(print(fit), "Aliased: .*3 \\* wt")
  flat <- srm_fit(mtcars[-1], rep(0.1, 32), models = "subsets", penalty = "bic")
  expect_equal(unname(coef(flat)), c(0.1, numeric(10)))
  expect_equal(coef(srm_fit(mpg ~ 1, mtcars, penalty = "gaussian")), coef(lm(mpg ~ 1, mtcars)))
})

test_that("fixed predictions lose rows along with the data", {
  predictions <- cbind(by_wind = 97 - 5.5 * airquality$Wind, by_temp = 2.4 * airquality$Temp - 147)
  fit <- srm_fit(Ozone ~ 1, airquality, models = predictions, penalty = "bootstrap")
  expect_equal(
    fit$models$emp_risk, unname(colMeans((airquality$Ozone - predictions)^2, na.rm = TRUE))
  )
  expect_identical(coef(fit), c(by_wind = 1, by_temp = 0))
  expect_equal(unname(predict(fit, data.frame(by_temp = 0, by_wind = 1:2))), 1:2)
  expect_error(
    srm_fit(Ozone ~ 1, airquality, models = predictions[-1, ], penalty = 0), "`models`",
    class = "scadrisk_error"
  )
})

test_that("a fit works after saveRDS()", {
  file <- tempfile()
  on.exit(unlink(file))
  fit <- srm_fit(mpg ~ wt + hp, mtcars, penalty = "gaussian")
  saveRDS(fit, file)
  expect_identical(srm_certificate(readRDS(file)), srm_certificate(fit))
  expect_identical(predict(readRDS(file), mtcars), predict(fit, mtcars))
})

test_that("bad input is refused by name", {
  x <- as.matrix(mtcars[-1])
  y <- mtcars$mpg
  refused <- function(code, pattern) expect_error(code, pattern, class = "scadrisk_error")
  refused(srm_fit(x, y, penalty = NULL), "`penalty`")
  refused(srm_fit(x, y, penalty = 0, weights = y), "`weights`")
  refused(srm_fit(x, y[-1], penalty = 0), "`y` has 31")
  refused(srm_fit(replace(x, 35, NA), y, penalty = 0), "`disp`.*Datsun")
  refused(srm_fit(replace(x, 35, Inf), y, models = "subsets", penalty = "bootstrap"), "`disp`")
  refused(srm_fit(y = y, models = replace(x, 35, NA), penalty = 0), "`disp`")
  refused(srm_fit(x, y, penalty = 0, radius = -1), "`radius`")
  refused(srm_fit(x, y, penalty = 0, level = 95), "`level`")
  refused(srm_fit(x, y, penalty = 0, models = "all"), "`models`")
  refused(srm_fit(x, penalty = 0), "response")
  expect_warning(
    srm_fit(x[1:5, ], y[1:5], penalty = "gaussian"), class = "scadrisk_penalty_warning"
  )
})

test_that("data.table cannot change a fit or a population afterwards", {
  skip_if_not_installed("data.table")
  table <- with_seed(1, data.table::data.table(z = rnorm(60), y = rnorm(60), p = runif(60)))
  results <- list(
    srm_fit(y ~ z, table, penalty = "bic"), srm_fit(table[, "z"], table$y, penalty = "bic"),
    srm_fit(table$z, table$y, penalty = "bic"), srm_fit(y = table$y, models = table, penalty = 0),
    srm_fit(table$z, table$y, models = rep(list(1), 60), penalty = table$p),
    population_sample(table), population_discrete(table$z, table$y),
    srm_oracle(table$z, table$y, table$p, delta = table$p)
  )
  results <- lapply(results, function(result) result[!names(result) %in% c("design", "formula")])
  before <- serialize(results, NULL)
  data.table::setkeyv(table, "z")
  data.table::setnames(table, c("a", "b", "c"))
  expect_identical(results, unserialize(before))
})

test_that("a fit holds nothing else from the calling function", {
  build <- function(formula) {
    unrelated <- rnorm(1e5)
    list(
      srm_fit(log(mpg) ~ poly(wt, 2), mtcars, penalty = "bic"),
      do.call(srm_fit, list(mpg ~ wt, mtcars, penalty = "bic"))
    )
  }
  environment(build) <- globalenv()
  expect_lt(length(serialize(with_seed(1, build()), NULL)), 1e5)
  expect_error(srm_fit(mpg ~ wt + cluster(cyl), mtcars, penalty = 0), "clusters")
  expect_equal(coef(srm_fit("mpg ~ wt", mtcars, penalty = 0)), coef(lm(mpg ~ wt, mtcars)))
})
