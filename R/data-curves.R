# The curved columns that `smooth` adds after the others; src/smooth/curves.h says what they are.
#
# `curves` holds the number of `straight` columns, the smooth `columns` among them and, for each of
# these, a column of `bases` and one that says which degrees are `used`. A fit's also say
# which of the smooth columns are `held` within their range, since their effects are curved.

# For `smooth = TRUE`. Fewer values are a score or a code, and a column that is named needs 3.
fewest_smooth_values <- 10L

# NULL if none of `columns` has enough values.
learn_curves <- function(data, columns, fewest_values, threads) {
  weights <- data$weights %or% rep(1, length(data$y))
  curves <- .Call(ffi_learn_curves, list(
    x = data$x, columns = columns, weights = proportions(weights / max(weights)),
    degree = as.integer(min(max(round(sample_size(data)^(1 / 4)), 3), 6)),
    fewest_values = fewest_values, threads = threads
  ))
  kept <- colSums(curves$used) > 0L
  if (any(kept)) {
    c(
      list(straight = x_dim(data$x)[2L], columns = columns[kept]),
      lapply(curves, function(part) part[, kept, drop = FALSE])
    )
  }
}

# Those of one straight column, as if it were the only one.
curves_of <- function(curves, column) {
  own <- curves$columns == column
  parts <- lapply(curves[c("bases", "used")], function(part) part[, own, drop = FALSE])
  c(list(straight = 1L, columns = 1L), parts)
}

# For each curve.
curve_sources <- function(curves) curves$columns[col(curves$used)[curves$used]]

curve_degrees <- function(curves) row(curves$used)[curves$used]

# The last rows of a basis.
curve_tilts <- function(curves) utils::tail(curves$bases, nrow(curves$used))[curves$used]

# The straight column behind each column of a fit, or of what was read for one.
source_columns <- function(object) {
  curves <- object[["curves"]]
  if (is.null(curves)) seq_along(object$columns) else all_sources(curves)
}

all_sources <- function(curves) c(seq_len(curves$straight), curve_sources(curves))

# The data say nothing of where a curve goes next, so beyond them it stays level. The first two rows
# of a basis are its column's range.
held_in_range <- function(x, curves) {
  columns <- curves$columns[curves$held]
  values <- x_dense(x, NULL, columns)
  end <- function(k) rep(curves$bases[k, curves$held], each = nrow(values))
  held <- pmin(pmax(values, end(1L)), end(2L))
  if (any(held != values, na.rm = TRUE)) x_replaced(x, columns, held) else x
}

# The straight columns of `x`, and then the curves.
with_curves <- function(x, curves, names = NULL, tilted = FALSE, threads = 1L) {
  entries <- x_entries(x, curves$straight)
  sources <- all_sources(curves)
  check_cells(mean(diff(entries$start)[sources]), length(sources), "Rows times smooth columns")
  arguments <- c(entries, curves, list(tilted = tilted, threads = threads))
  x_shaped_like(.Call(ffi_with_curves, arguments), x, sources, names)
}
