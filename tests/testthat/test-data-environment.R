saved_size <- function(object) length(serialize(object, NULL))

reloaded <- function(object) unserialize(serialize(object, NULL))

test_that("a fit takes from its caller only what the formula uses", {
  build <- function(missing_argument) {
    v <- x <- t <- total <- numeric(2e5)
    power <- 2
    knots <- list(low = 100, scaled = function(v) v / power)
    bend <- function(v, depth = 2) {
      x <- pmax(v - knots$low, 0)
      for (total in 1:2) x <- x + total
      if (depth < 0) missing_argument
      if (depth > 0) bend(x, depth - 1) else drop(t(x))
    }
    half <- function(v) v / 2
    formula <- sqrt(mpg) ~ poly(wt, power) + bend(disp) + sapply(knots$scaled(qsec), "half")
    list(
      scad_fit(formula, mtcars, offset = half(drat), lambda = 0),
      do.call(scad_fit, list(formula, mtcars, na.action = function(v) v, lambda = 0)),
      scad_fit(mpg ~ wt + hp, mtcars)
    )
  }
  fits <- build()
  for (fit in fits) {
    expect_lt(saved_size(fit), 1e5)
    expect_equal(predict(reloaded(fit), mtcars[9:5, ]), fitted(fit)[9:5])
  }
  expect_equal(coef(update(fits[[2]], penalty = "mcp")), coef(fits[[2]]))
  expect_length(coef(update(fits[[1]], . ~ . + hp, offset = NULL)), 6)
})

test_that("a constant keeps the value that it had in the fit", {
  fits <- list()
  for (power in 1:2) fits[[power]] <- scad_fit(mpg ~ I(wt^power), mtcars)
  expect_equal(predict(fits[[1]], mtcars), fitted(fits[[1]]))
})

test_that("a formula that finds names as it runs still predicts", {
  build <- function(missing_argument) {
    power <- 2
    raise <- function(v) v^get("power")
    scad_fit(mpg ~ raise(wt), mtcars)
  }
  fit <- reloaded(build())
  expect_length(coef(update(fit, . ~ . + hp)), 3)
  expect_equal(predict(fit, mtcars), fitted(fit))
})

test_that("a fit holds its data once, and update() still finds it", {
  data <- simulated_fit_data(2000, 40)
  build <- function(subset = NULL) {
    x <- data$x
    y <- data$y
    z <- x[, 1]^2
    scad_fit(y ~ x + z, lambda = 0.1, subset = subset)
  }
  fits <- list(
    build(), scad_fit(y ~ ., data.frame(data), lambda = 0.1),
    do.call(scad_fit, c(data, lambda = 0.1))
  )
  for (fit in fits) expect_lt(saved_size(fit), 1.3 * saved_size(data))
  expected <- unname(coef(fits[[2]]))
  expect_equal(unname(coef(update(fits[[1]], . ~ . - z, subset = NULL))), expected)
  expect_equal(unname(coef(update(build(1:50), . ~ . - z, subset = NULL))), expected)
  expect_equal(unname(coef(update(fits[[3]], alpha = 1))), expected)
})

test_that("the model frame is put together again", {
  data <- transform(airquality, Month = factor(Month), when = as.Date("1973-05-01") + 0:152)
  formula <- log(Ozone) ~ Solar.R + poly(Wind, 2) + Month * Temp + I(Day^2) + when + offset(Wind)
  fit <- scad_fit(formula, data, weights = Day, lambda = 0.1)
  expect_equal(
    model.frame(fit), model.frame(lm(formula, data, weights = Day)),
    ignore_attr = c("terms", "incomplete", "coefs", "degree", "class")
  )
  expect_type(model.frame(fit)$Solar.R, "integer")
  saved <- readRDS(test_path("saved", "format-1.rds"))$fit
  expect_equal(model.frame(migrate_fit_data(saved)), saved$model)
})

test_that("a formula may be a string", {
  power <- 2
  expected <- coef(scad_fit(mpg ~ I(wt^power) + hp, mtcars))
  expect_equal(coef(scad_fit("mpg ~ I(wt^power) + hp", mtcars)), expected)
  expect_equal(coef(scad_fit(data = mtcars, formula = "mpg ~ I(wt^power) + hp")), expected)
  expect_refusal(scad_fit("stop(y ~ x)", mtcars), "must be a formula")
  expect_refusal(scad_fit("mpg ~ ", mtcars), "In `formula`")
})

test_that("functions, formulas and source text bring no frame into a result", {
  script <- paste(c("function() { other <- runif(1e5) #", strrep("text ", 1e5), "
    rate <- function(n) { log(n) }
    grid <- lambda_grid(rate = rate)
    tools <- structure(list(half = function(v) v / 2, model = ~wt), class = 'tools')
    stage <- lm(hp ~ wt, mtcars)
    coding <- list(cyl = function(n, ...) contr.sum(n))
    cars <- transform(mtcars, cyl = factor(cyl))
    design <- design_gaussian(diag(2), errors = function(n) rnorm(n))
    fit <- scad_fit(mpg ~ wt + hp + am, mtcars, lambda = grid)
    list(
      fit, risk_hedge(fit), est_scad(lambda = grid),
      do.call(scad_fit, list(mpg ~ cyl + wt, cars, contrasts = coding, lambda = grid)),
      scad_fit(mpg ~ tools$half(wt) + predict(stage, data.frame(wt = qsec)), mtcars),
      scad_fit(mpg ~ sapply(wt, function(v) { v^2 }), mtcars, offset = sapply(am, function(v) v)),
      srm_fit(apply(mtcars[5:6], 2, function(v) { v }), mtcars$mpg, penalty = 'bic'),
      risk_study(design, 1:0, n = 20, reps = 2, seed = 1, estimators = list(
        grid = est_scad(lambda = grid), own = function(x, y) { qr.solve(x, y) }
      ))
    )
  }"), collapse = "")
  results <- eval(parse(text = script, keep.source = TRUE))()
  for (result in results) expect_lt(saved_size(result), 1e5)
  for (fit in results[5:6]) expect_equal(predict(reloaded(fit), mtcars), fitted(fit))
})
