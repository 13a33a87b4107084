# x as the C core reads it, from a matrix, a data frame or a sparse matrix.
read_predictors <- function(x, intercept = TRUE, weights = NULL, contrasts = NULL) {
  if (is.list(x) && is.data.frame(x)) {
    return(read_frame(x, intercept, weights, contrasts))
  }
  if (!is_double_matrix(x)) x <- as_numeric_matrix(x, "x")
  columns <- dimnames(x)[[2L]]
  list(x = x, columns = complete_names(columns, dim(x)[2L]), named = !is.null(columns))
}

# The positions that `subset` picks among n rows, which it may name.
subset_positions <- function(subset, n, names) {
  subset <- plain_values(subset)
  if (is.logical(subset)) check_rows(subset, "subset", n)
  if (!is.logical(subset) && !is.numeric(subset) && !is.character(subset)) {
    stop_scadrisk("argument", "`subset` must be logical, or the numbers or names of rows.")
  }
  rows <- stats::setNames(seq_len(n), if (is.character(subset)) names)
  rows <- as_scadrisk_error("argument", "In `subset`: ", unname(rows[subset]))
  if (anyNA(rows)) stop_scadrisk("argument", "`subset` has NA, or a row that `x` lacks.")
  if (length(rows) == 0L) stop_scadrisk("argument", "`subset` leaves no rows.")
  rows
}

# `given`, a list of x and of arguments that have a value for each of its rows, at the rows of
# `subset`. A big.matrix is not copied.
subset_rows <- function(given, subset) {
  if (!is.data.frame(given$x)) given$x <- as_numeric_matrix(given$x, "x")
  n <- x_dim(given$x)[1L]
  rows <- subset_positions(subset, n, x_row_names(given$x))
  Map(names(given), given, f = function(name, value) {
    if (is.null(value)) {
      return(NULL)
    }
    if (NROW(value) != n) {
      stop_scadrisk("data", "`", name, "` has ", NROW(value), " rows but `x` has ", n, ".")
    }
    if (is_mapped(value)) {
      mapped_rows(value, rows)
    } else if (length(dim(value)) == 2L) {
      value[rows, , drop = FALSE]
    } else {
      value[rows]
    }
  })
}

is_double_matrix <- function(x) is.double(x) && is.matrix(x) && !is.object(x)

as_numeric_matrix <- function(x, name) {
  if (is_big_matrix(x)) {
    return(as_mapped(x, name))
  }
  if (isS4(x) && is_from_matrix(x)) {
    return(if (inherits(x, "sparseMatrix")) as_sparse(x) else as.matrix(x) + 0)
  }
  x <- plain_values(x)
  if (any(isS4(x), !any(is.numeric(x), is.logical(x)), length(dim(x)) > 2L)) {
    stop_scadrisk(
      "data", "`", name, "` must be a numeric matrix, a data frame or a sparse matrix; it is ",
      describe_type(x), "."
    )
  }
  if (!is.matrix(x)) x <- as.matrix(x)
  if (!is.double(x)) storage.mode(x) <- "double"
  x
}

as_sparse <- function(x) {
  if (inherits(x, "dgCMatrix")) {
    return(x)
  }
  Reduce(methods::as, c("CsparseMatrix", "generalMatrix", "dMatrix"), x)
}

# Making a name takes longer than a small fit spends on its column.
first_names <- sprintf("V%d", 1:1000)

complete_names <- function(names, p) {
  if (is.null(names)) {
    return(if (p <= length(first_names)) first_names[seq_len(p)] else sprintf("V%d", seq_len(p)))
  }
  blank <- is.na(names) | !nzchar(names)
  if (any(blank)) names[blank] <- sprintf("V%d", which(blank))
  c(names) # a copy: see unshared()
}

read_frame <- function(frame, intercept, weights, contrasts) {
  variables <- complete_names(names(frame), length(frame))
  check_distinct(variables, "x")
  design <- list(variables = variables, labels = variables, mains = seq_along(variables))
  design$loose <- loose_variables(unclass(frame))
  learn_design(design, unclass(frame), row.names(frame), intercept, weights, contrasts)
}

check_distinct <- function(names, argument) {
  if (anyDuplicated(names)) {
    stop_scadrisk(
      "data", "`", argument, "` has more than one column named ",
      quote_names(unique(names[duplicated(names)])), "."
    )
  }
}
