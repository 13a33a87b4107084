# The only R code that knows how `x` is stored: as a double matrix, a dgCMatrix or a big.matrix
# (data-matrix-mapped.R). `rows` and `columns` are positions, and NULL means all.

# A sparse matrix read from a file may arrive before its package is loaded.
x_ready <- function(x) {
  if (isS4(x)) loadNamespace("Matrix")
  x
}

x_dim <- function(x) dim(x_ready(x))

x_row_names <- function(x) dimnames(x_ready(x))[[1L]]

# The entries that a pass over one column reads, on average.
x_column_entries <- function(x) {
  if (isS4(x)) length(x@x) / max(x@Dim[2L], 1L) else x_dim(x)[1L]
}

# A copy of part of x that the C core can read; sparse if x is.
x_subset <- function(x, rows = NULL, columns = NULL) {
  if (is.null(rows) && is.null(columns)) {
    return(x_ready(x))
  }
  dim <- x_dim(x)
  x[rows %or% seq_len(dim[1L]), columns %or% seq_len(dim[2L]), drop = FALSE]
}

# Some columns of x in another order, for reading only: a big.matrix is not copied.
x_reordered <- function(x, columns) {
  if (is_mapped(x)) mapped_view(x, columns) else x_subset(x, columns = columns)
}

# The `x` and `columns` of a C routine that reads only those columns.
x_selection <- function(x, columns) {
  columns <- as.integer(columns %or% seq_len(x_dim(x)[2L]))
  if (is_mapped(x)) {
    columns <- stored_columns(x, columns)
    x <- mapped_address(x, columns)
  }
  list(x = x, columns = columns)
}

# Part of x as an ordinary matrix, with its names.
x_dense <- function(x, rows = NULL, columns = NULL) {
  unclass(as.matrix(x_subset(x, rows, columns)))
}

# x[, columns] %*% slopes, plus a constant for each column of `slopes`, with no copy of x and no
# names. A column is not read where its slope is zero, so its missing values do not spread.
x_product <- function(x, columns, slopes, constant = 0) {
  arguments <- x_selection(x, columns)
  arguments$by <- as_columns(slopes, length(arguments$columns))
  arguments$constant <- rep_len(as.double(constant), ncol(arguments$by))
  .Call(ffi_matrix_product, arguments)
}

# crossprod(x[, columns], values), with no copy of x and no names.
x_cross_product <- function(x, columns, values) {
  by <- as_columns(values, x_dim(x)[1L])
  .Call(ffi_matrix_cross_product, c(x_selection(x, columns), list(by = by)))
}

# Whether each of these columns holds only -1, 0 and 1.
x_is_indicator <- function(x, columns) {
  vapply(columns, function(j) {
    values <- if (isS4(x)) x@x[x@p[j] + seq_len(x@p[j + 1L] - x@p[j])] else x_dense(x, columns = j)
    all(values %in% -1:1)
  }, NA)
}

# A dense result must not outgrow memory.
check_cells <- function(rows, columns, what) {
  if (rows * as.double(columns) > max_expanded_cells) {
    stop_scadrisk(
      "limit", what, " is limited to ", max_expanded_cells, "; it is ", with_commas(rows),
      " times ", with_commas(columns), "."
    )
  }
}

as_columns <- function(values, height) {
  if (!is.matrix(values)) values <- as.matrix(values)
  if (!is.double(values)) storage.mode(values) <- "double"
  stopifnot(nrow(values) == height)
  values
}

# A dgCMatrix from its entries, which are in order of `row` within each column.
new_sparse <- function(row, column, value, n, p) {
  order <- order(column, method = "radix")
  methods::new(
    methods::getClass("dgCMatrix", where = environment(Matrix::sparseMatrix)),
    i = row[order] - 1L, p = c(0L, cumsum(tabulate(column, p))), x = as.double(value[order]),
    Dim = c(n, p)
  )
}

# The stored `values` of a matrix or a dgCMatrix, and the `start` in them of each of its first `p`
# columns and of the next.
x_entries <- function(x, p) {
  if (isS4(x)) {
    list(values = x@x, start = as.double(x@p[seq_len(p + 1L)]))
  } else {
    list(values = x, start = as.double(nrow(x)) * 0:p)
  }
}

# x[, columns], with other stored `values`. They are not copied.
x_shaped_like <- function(values, x, columns, names) {
  dim <- c(x_dim(x)[1L], length(columns))
  if (!isS4(x)) {
    attributes(values) <- list(dim = dim, dimnames = list(x_row_names(x), names))
    return(values)
  }
  shaped <- x_subset(x, columns = columns)
  shaped@x <- values
  shaped@Dimnames <- list(x_row_names(x), names)
  shaped
}

# A copy of a matrix or a dgCMatrix with `values` in these columns.
x_replaced <- function(x, columns, values) {
  if (!isS4(x)) {
    x[, columns] <- values
    return(x)
  }
  column <- rep.int(seq_len(x@Dim[2L]), diff(x@p))
  kept <- !column %in% columns
  replaced <- new_sparse(
    c(x@i[kept] + 1L, row(values)), c(column[kept], columns[col(values)]), c(x@x[kept], values),
    x@Dim[1L], x@Dim[2L]
  )
  replaced@Dimnames <- x@Dimnames
  replaced
}

max_expanded_cells <- 5e8
