test_that("a data frame, a tibble and a formula give one fit", {
  expected <- coef(scad_fit(Sepal.Length ~ ., iris))
  expect_equal(coef(scad_fit(iris[-1], iris$Sepal.Length)), expected)
  expect_equal(coef(scad_fit(iris[-1], iris[1])), expected)
  expect_equal(
    coef(scad_fit(iris[-1], iris[[1]], intercept = FALSE)),
    coef(scad_fit(Sepal.Length ~ . - 1, iris))
  )
  skip_if_not_installed("tibble")
  flowers <- tibble::as_tibble(iris)
  expect_equal(coef(scad_fit(Sepal.Length ~ ., flowers)), expected)
  fit <- scad_fit(flowers[-1], flowers[1])
  expect_equal(predict(fit, flowers), fitted(fit))
})

test_that("integer and logical matrices and plain vectors are taken as numbers", {
  x <- with_seed(1, matrix(rpois(200, 1), 50))
  y <- x[, 1] + with_seed(2, rnorm(50))
  expect_identical(coef(scad_fit(x, y)), coef(scad_fit(x + 0, y)))
  expect_identical(coef(scad_fit(x > 0, y)), coef(scad_fit((x > 0) + 0, y)))
  expect_named(
    coef(scad_fit(cbind(x[, 1:2], last = x[, 3]), y)), c("(Intercept)", "V1", "V2", "last")
  )
  one <- scad_fit(mtcars$wt, mtcars$mpg, lambda = 0.5)
  expect_equal(unname(coef(one)), c(37.285, -5.344), tolerance = 1e-4)
  expect_equal(predict(one, mtcars$wt), fitted(one))
})

test_that("a double matrix is not copied", {
  skip_if_not(capabilities("profmem"))
  data <- simulated_fit_data(50, 30)
  address <- tracemem(data$x)
  expect_silent(fit <- scad_fit(data$x, data$y))
  expect_identical(tracemem(fit$data$x), address)
  untracemem(data$x)
})

test_that("column names stay text", {
  frame <- mtcars[c("wt", "hp", "qsec")]
  names(frame) <- c("stop('run')", "a`b", "poids \u00e0 vide")
  fit <- scad_fit(frame, mtcars$mpg, lambda = 0)
  expect_named(coef(fit), c("(Intercept)", names(frame)))
  expect_equal(predict(fit, frame[3:1]), fitted(lm(mpg ~ wt + hp + qsec, mtcars)))
  by_formula <- scad_fit(mpg ~ ., cbind(frame, mtcars["mpg"]), lambda = 0)
  expect_equal(predict(by_formula, frame), fitted(fit))
})

test_that("text that holds decimals is refused, and other text is a factor", {
  cars <- transform(mtcars, wt = sub(".", ",", wt, fixed = TRUE))
  expect_refusal(scad_fit(mpg ~ ., cars), "`wt` holds numbers as text")
  expect_refusal(scad_fit(cars[-1], cars$mpg), "`wt` holds numbers as text")
  expect_refusal(scad_fit(cars, mpg ~ .), "formula first")
  expect_refusal(scad_fit(as.matrix(cars[-1]), cars$mpg), "`x`.*character")
  expect_refusal(scad_fit(wt ~ hp, cars), "`wt` is \"2,62\".*must be numeric")
  cars <- transform(mtcars, cyl = as.character(cyl))
  expect_equal(coef(scad_fit(mpg ~ cyl, cars, lambda = 0)), coef(lm(mpg ~ cyl, cars)))
  expect_refusal(scad_fit(cbind(cars[-1], note = NA_character_), cars$mpg), "`note`.*missing")
  cars$notes <- as.list(1:32)
  expect_refusal(scad_fit(cars[-1], cars$mpg), "`notes`")
})

test_that("empty, single and weightless levels shift nothing", {
  expected <- coef(scad_fit(Sepal.Length ~ ., droplevels(iris[51:150, ]), lambda = 0.02))
  expect_equal(coef(scad_fit(Sepal.Length ~ ., iris[51:150, ], lambda = 0.02)), expected)
  fit <- scad_fit(Sepal.Length ~ ., cbind(iris[51:150, ], site = "a"), lambda = 0.02)
  expect_equal(coef(fit), c(expected, sitea = 0))
  expect_equal(fit$dropped, c(sitea = "constant"))
  fit <- scad_fit(Sepal.Length ~ ., iris, weights = rep(c(0, 1, 1), each = 50), lambda = 0.02)
  expect_equal(coef(fit), c(expected, Speciessetosa = 0))
})

test_that("an identifier column is refused before it is expanded", {
  frame <- data.frame(y = rep(1:2, 15000), id = paste0("id", 1:30000))
  expect_error(scad_fit(y ~ ., frame), "`id` has 30000 levels", class = "scadrisk_limit_error")
})

test_that("sparse matrices of every kind give the dense fit", {
  skip_if_not_installed("Matrix")
  for (family in fit_families) {
    data <- simulated_fit_data(150, 25, family)
    data$x[abs(data$x) < 1] <- 0
    sparse <- Matrix::Matrix(data$x, sparse = TRUE)
    fits <- lapply(list(data$x, sparse), scad_fit, data$y,
      family = family, lambda = lambda_path(15, 0.05), weights = rep(1:3, 50),
      control = tight_control(folds = 3)
    )
    expect_s4_class(fits[[2]]$data$x, "dgCMatrix")
    expect_equal(all_coefficients(fits[[2]]), all_coefficients(fits[[1]]), tolerance = 1e-7)
    expect_equal(fits[[2]]$path$criterion, fits[[1]]$path$criterion, tolerance = 1e-7)
    expect_equal(predict(fits[[2]], sparse[, 25:1]), predict(fits[[1]]), tolerance = 1e-7)
    expect_stationary(fits[[2]])
  }
  y <- data$x[, 1] + data$y[, 1]
  kinds <- list(
    methods::as(sparse, "TsparseMatrix"), sparse != 0, Matrix::Matrix(data$x, sparse = FALSE)
  )
  for (x in kinds) {
    expect_equal(coef(scad_fit(x, y, lambda = 2)), coef(scad_fit(as.matrix(x), y, lambda = 2)))
  }
  sparse[4, 2] <- NA
  expect_refusal(scad_fit(sparse, y), "`x2` is NA in row 4")
})
