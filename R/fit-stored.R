# The coefficients along a path. They are `stored` sparsely: row k has the entries of `column` and
# `value` after start[k], up to start[k + 1].

stored_entries <- function(stored, rows) {
  counts <- stored$start[rows + 1L] - stored$start[rows]
  entries <- sequence.default(counts, stored$start[rows] + 1L)
  list(
    place = rep.int(seq_along(rows), counts), column = stored$column[entries],
    value = stored$value[entries]
  )
}

append_stored <- function(first, second) {
  second$start <- second$start[-1L] + length(first$column)
  Map(c, first, second[names(first)])
}

# Those of one `row` of a stored path with one linear predictor.
row_coefficients <- function(stored, row, columns, settings) {
  start <- stored$start
  entries <- start[row] + seq_len(start[row + 1L] - start[row])
  intercept <- settings$intercept
  coefficients <- c(if (intercept) stored$intercept[row], rep.int(0, length(columns)))
  coefficients[stored$column[entries] + intercept] <- stored$value[entries]
  names(coefficients) <- c(if (intercept) "(Intercept)", columns)
  coefficients
}

# The result of path_at() as the columns of a dense matrix, the intercept first if there is one.
path_coefficients <- function(fit, at) {
  intercept <- fit$settings$intercept
  names <- if (intercept) c("(Intercept)", fit$columns) else fit$columns
  entries <- stored_entries(at$stored, at$rows)
  dense <- numeric(length(names) * as.double(length(at$rows)))
  dense[(entries$place - 1) * length(names) + intercept + entries$column] <- entries$value
  dim(dense) <- c(length(names), length(at$rows))
  if (intercept) dense[1L, ] <- at$stored$intercept[at$rows]
  if (any(at$saturated)) dense[, at$saturated] <- NA
  dimnames(dense) <- list(names, at$labels)
  dense
}

# The result of path_at() as the `columns` that some fit selects, their `slopes`, and each fit's
# `constant`, which is NA where there is no fit.
sparse_coefficients <- function(at) {
  entries <- stored_entries(at$stored, at$rows)
  columns <- sort.int(unique(entries$column), method = "quick")
  slopes <- matrix(0, length(columns), length(at$rows))
  slopes[cbind(match(entries$column, columns), entries$place)] <- entries$value
  constant <- replace(at$stored$intercept[at$rows], at$saturated, NA)
  list(columns = columns, slopes = slopes, constant = constant, labels = at$labels)
}

# Reads only the columns of x that some fit selects.
sparse_predictors <- function(x, coefficients, offset) {
  eta <- x_product(x, coefficients$columns, coefficients$slopes, coefficients$constant)
  if (!is.null(offset)) eta <- eta + as.vector(offset)
  dimnames(eta) <- list(x_row_names(x), coefficients$labels)
  eta
}

first_column <- function(matrix) `names<-`(c(matrix), dimnames(matrix)[[1L]])
