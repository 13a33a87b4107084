skip_if_not_installed("Matrix")

sparse_copy <- function(x) as_sparse(Matrix::Matrix(x, sparse = TRUE))

test_that("a sparse Gram matrix is the dense one, whatever the columns' means", {
  set.seed(1)
  x <- matrix(rnorm(60 * 21) * rbinom(60 * 21, 1, 0.2), 60)
  weight <- c(0, 0, rexp(58))
  full <- c(0, 0, 1e7 + rnorm(58))
  for (x in list(x, cbind(full, x, 0), cbind(x, full))) {
    center <- colSums(weight * x) / sum(weight) + c(0.1, rep(0, ncol(x) - 1L))
    want <- unname(crossprod(sqrt(weight) * sweep(x, 2L, center)))
    for (stored in list(x, sparse_copy(x))) {
      expect_equal(factorise("gram", stored, center, weight = weight)$matrix, want,
        tolerance = 1e-12
      )
    }
  }
})

test_that("a sparse column with a huge mean is fitted as a dense one is", {
  set.seed(1)
  t <- rnorm(200)
  z <- rnorm(200)
  responses <- list(
    gaussian = t + z + rnorm(200), binomial = rbinom(200, 1, plogis(t + z)),
    poisson = rpois(200, exp((t + z) / 2)), cox = cbind(rexp(200, exp(t + z)), 1)
  )
  # The zeros lie in one fold, or on rows without weight.
  cases <- list(list(zeros = 1L), list(zeros = 51:170, weights = rep(c(1, 0, 1), c(50, 120, 30))))
  for (family in names(responses)) {
    for (case in cases) {
      x <- cbind(replace(1e6 + t, case$zeros, 0), z)
      fit <- function(x) {
        suppressWarnings(scad_fit(x, responses[[family]],
          family = family, weights = case$weights, tune = "cv"
        ))
      }
      dense <- fit(x)
      sparse <- fit(sparse_copy(x))
      expect_identical(sparse$path$status, dense$path$status)
      expect_equal(sparse$path$criterion, dense$path$criterion, tolerance = 1e-5)
      expect_equal(coef(sparse), coef(dense), tolerance = 1e-5)
    }
  }
})
