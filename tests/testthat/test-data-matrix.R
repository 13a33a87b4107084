storages <- function(x) {
  testthat::skip_if_not_installed("Matrix")
  testthat::skip_if_not_installed("bigmemory")
  list(
    dense = x, sparse = as_sparse(Matrix::Matrix(x, sparse = TRUE)),
    mapped = as_mapped(bigmemory::as.big.matrix(x), "x")
  )
}

test_that("every storage gives the same names, parts and products", {
  set.seed(1)
  x <- matrix(rnorm(330) * rbinom(330, 1, 0.4), 30, dimnames = list(1:30, letters[1:11]))
  slopes <- matrix(rnorm(18) * rbinom(18, 1, 0.8), 6)
  columns <- c(9L, 2L, 3L, 11L, 5L, 1L)
  for (stored in storages(x)) {
    expect_identical(x_dim(stored), dim(x))
    expect_identical(list(x_row_names(stored), colnames(stored)), dimnames(x))
    expect_identical(x_dense(stored), x)
    rows <- c(4L, 2L, 2L)
    expect_identical(x_dense(x_subset(stored, rows), NULL, 3L), x[rows, 3L, drop = FALSE])
    reordered <- x_reordered(stored, columns)
    expect_identical(x_dense(reordered), x[, columns])
    expect_equal(x_product(reordered, 2:1, 1:2), unname(x[, columns[2:1]] %*% 1:2))
    want <- unname(x[, columns] %*% slopes) + rep(1:3, each = 30)
    expect_equal(x_product(stored, columns, slopes, 1:3), want)
    expect_equal(x_product(stored, NULL, 1:11), unname(x %*% 1:11))
    expect_identical(x_product(stored, integer(), matrix(0, 0, 2), 5), matrix(5, 30, 2))
    expect_equal(x_cross_product(stored, columns, want), unname(crossprod(x[, columns], want)))
    expect_error(x_product(stored, 12L, 1), "no column")
  }
  expect_equal(sapply(storages(x), x_column_entries)[1:2], c(dense = 30, sparse = sum(x != 0) / 11))
})

test_that("a value that is not finite spreads only through a nonzero slope", {
  x <- rbind(c(NA, 1, 2), c(1, Inf, 2), c(1, 1, 1))
  for (stored in storages(x)) {
    got <- x_product(stored, NULL, cbind(c(0, 0, 1), c(1, 0, 0), c(0, 1, 0)))
    expect_identical(got, x[, c(3L, 1L, 2L)])
  }
})

test_that("a column's checksum sees any change, and is the same in every storage", {
  set.seed(1)
  column <- c(rnorm(1030), 0, NA)
  swap <- function(i, k) replace(column, c(i, k), column[c(k, i)])
  x <- cbind(
    column, swap(1, 2), swap(1, 9), swap(3, 515), -column, replace(column, 1031, 1e-300),
    replace(column, c(1, 17), -column[c(1, 17)]), replace(column, 5, column[5] * (1 + 2^-52))
  )
  sums <- lapply(storages(x), function(x) .Call(ffi_matrix_checksums, x_selection(x, NULL)))
  expect_identical(anyDuplicated(sums$dense), 0L)
  for (other in sums[-1L]) expect_identical(other, sums$dense)
  # Saved fits hold these.
  expect_identical(.Call(ffi_matrix_checksums, x_selection(cbind(1:20 / 4), 1L)), 3604039695678484)
})
