with_spanned <- function(x, spanned) {
  for (j in spanned) x[, j] <- x[, 1L] - 2 * x[, j - 1L]
  x
}

test_that("Cholesky factors, cross products and inverses agree with base R", {
  on_both_back_ends(function(x, p, run) {
    a <- crossprod(x)
    got <- run("variances", a)
    expect_equal(got$matrix, chol(a), tolerance = 1e-11)
    expect_equal(got$vector, diag(solve(a)), tolerance = 1e-10)
    expect_equal(run("cross", x)$matrix, a, tolerance = 1e-13)
    got <- run("inverse", a)
    expect_equal(got$matrix, solve(a), tolerance = 1e-10)
    expect_equal(got$scalars, c(1, min(diag(chol(a))^2 / diag(a))), tolerance = 1e-9)
  })
})

test_that("an infinite shift leaves a coordinate out of the inverse", {
  on_both_back_ends(function(x, p, run) {
    shift <- rep_len(c(0, Inf, 3), p)
    kept <- is.finite(shift)
    want <- matrix(0, p, p)
    want[kept, kept] <- solve(crossprod(x[, kept]) + diag(shift[kept], sum(kept)))
    expect_equal(run("inverse", crossprod(x), shift)$matrix, want, tolerance = 1e-10)
  })
})

test_that("every factorisation drops the columns that qr() drops", {
  on_both_back_ends(sizes = c(9L, 110L, 203L), function(x, p, run) {
    spanned <- intersect(c(3L, 96L, 97L, 150L, p), seq_len(p))
    x <- with_spanned(x, spanned)
    x[, 5L] <- 0
    y <- rnorm(nrow(x))
    want <- lm.fit(x, y)
    kept <- unname(!is.na(want$coefficients))
    got <- run("qr", x, y)
    expect_equal(got$vector, unname(want$coefficients), tolerance = 1e-9)
    expect_equal(got$scalars, c(want$rank, sum(want$residuals^2)))
    got <- run("variances", crossprod(x))
    expect_identical(diag(got$matrix) > 0, kept)
    expect_equal(got$matrix[kept, kept], chol(crossprod(x[, kept])), tolerance = 1e-10)
    expect_equal(got$vector, replace(numeric(p), kept, diag(solve(crossprod(x[, kept])))))
    expect_identical(run("inverse", crossprod(x))$scalars[1L], 0)
  })
})

test_that("QR agrees with qr() on tall, square and wide matrices", {
  set.seed(1)
  for (shape in list(c(1, 1), c(2500, 70), c(131, 130), c(130, 130), c(120, 330), c(5, 9))) {
    x <- matrix(rnorm(prod(shape)), shape[1L])
    if (shape[2L] > 100) x <- with_spanned(x, c(4L, 99L))
    y <- rnorm(shape[1L])
    want <- lm.fit(x, y)
    for (in_task in c(FALSE, TRUE)) {
      got <- factorise("qr", x, y, in_task)
      expect_equal(got$vector, unname(want$coefficients), tolerance = 1e-8)
      expect_equal(got$scalars, c(want$rank, sum(want$residuals^2)))
    }
  }
})

test_that("QR resolves a column that the Gram matrix cannot", {
  on_both_back_ends(sizes = c(7L, 97L), function(x, p, run) {
    near <- function(distance) cbind(x, x[, 1L] + distance * rnorm(nrow(x)))
    y <- rnorm(nrow(x))
    expect_equal(run("qr", near(1e-6), y)$scalars[1L], p + 1)
    expect_equal(run("qr", near(1e-8), y)$scalars[1L], p)
    expect_equal(run("cholesky", crossprod(near(1e-4)))$scalars[1L], p + 1)
    expect_equal(run("cholesky", crossprod(near(1e-6)))$scalars[1L], p)
  })
})

test_that("eigenvalues and vectors agree with eigen(), clusters included", {
  on_both_back_ends(function(x, p, run) {
    for (a in list(crossprod(x) - diag(p, p), diag(p) + 1, matrix(0, p, p))) {
      want <- eigen(a, symmetric = TRUE)$values
      got <- run("eigen", a)
      expect_equal(sort(got$vector), rev(want), tolerance = 1e-12)
      expect_equal(crossprod(got$matrix), diag(p), tolerance = 1e-11)
      expect_equal(got$matrix %*% (got$vector * t(got$matrix)), a, tolerance = 1e-11)
      expect_equal(run("eigen_range", a)$scalars, range(want), tolerance = 1e-11)
    }
  })
})

test_that("an eigenproblem that cannot be solved is an error", {
  on_both_back_ends(sizes = c(7L, 193L), function(x, p, run) {
    a <- crossprod(x)
    a[2L, 3L] <- a[3L, 2L] <- NaN
    expect_error(run("eigen", a), "factorised", class = "scadrisk_data_error")
    expect_error(run("eigen_range", a), "factorised", class = "scadrisk_data_error")
  })
})

test_that("a task uses the small kernels even on one thread", {
  set.seed(1)
  a <- crossprod(matrix(rnorm(300 * 150), 300))
  same <- function(a) identical(factorise("cholesky", a), factorise("cholesky", a, NULL, TRUE))
  expect_true(same(a[1:64, 1:64]))
  expect_false(same(a))
})
