# The matrix of a design that has a factor of very many levels, as a dgCMatrix. A block of it is
# the `row`, `column` and `value` of its nonzero entries, by row, and the `names` of its columns.

most_dense_levels <- 200L

# A sparse entry takes half as much room again as a dense one, and is slower to read.
sparse_columns_per_term <- 4L

max_sparse_entries <- 1e8
max_sparse_columns <- 1e6

is_sparse_design <- function(design, values) {
  levels <- lengths(design$levels)
  filled <- sum(vapply(values, NCOL, 1L)) + length(design$interactions)
  max(levels) > most_dense_levels && sum(levels) > sparse_columns_per_term * filled
}

build_sparse_design <- function(design, values, rows) {
  blocks <- lapply(design_terms(design), function(term) {
    parts <- Map(sparse_variable, list(design), term$variables, values[term$variables], term$full)
    Reduce(function(first, second) sparse_products(first, second, length(rows)), parts)
  })
  field <- function(name) unlist(lapply(blocks, `[[`, name), use.names = FALSE)
  widths <- lengths(lapply(blocks, `[[`, "names"))
  column <- field("column") + rep(cumsum(widths) - widths, lengths(lapply(blocks, `[[`, "row")))
  x <- new_sparse(field("row"), column, field("value"), length(rows), sum(widths))
  x@Dimnames <- list(rows, field("names"))
  list(x = x, assign = rep(seq_along(widths), widths))
}

sparse_variable <- function(design, j, value, full) {
  if (design$kinds[j] != "factor") {
    return(sparse_block(encode_variable(design, j, value, full)))
  }
  levels <- design$levels[[j]]
  table <- sparse_coding(levels, design$coding[[j]], full)
  codes <- level_codes(value, design$variables[j], levels)
  missing <- length(levels) + 1L
  width <- length(table$names)
  codes[is.na(codes)] <- missing
  taken <- entries_of_rows(c(table$row, rep(missing, width)), missing, codes)
  list(
    row = taken$place, column = c(table$column, seq_len(width))[taken$entry],
    value = c(table$value, rep(NA, width))[taken$entry],
    names = paste0(design$labels[j], table$names)
  )
}

# A block with a row for each level.
sparse_coding <- function(levels, coding, full) {
  if (!full && !is.null(coding)) {
    return(sparse_block(coding))
  }
  row <- if (full || length(levels) == 1L) seq_along(levels) else seq_along(levels)[-1L]
  list(row = row, column = seq_along(row), value = rep(1, length(row)), names = levels[row])
}

sparse_block <- function(block) {
  by_row <- t(block)
  at <- which(is.na(by_row) | by_row != 0, arr.ind = TRUE, useNames = FALSE)
  list(
    row = at[, 2L], column = at[, 1L], value = by_row[at],
    names = colnames(block) %or% seq_len(ncol(block))
  )
}

# Each `entry` in the `wanted` rows of a block of `height` rows, and the `place` that wanted it.
entries_of_rows <- function(row, height, wanted) {
  counts <- tabulate(row, height)
  if (sum(as.double(counts[wanted])) > max_sparse_entries) {
    stop_scadrisk(
      "limit", "A term is limited to ", with_commas(max_sparse_entries), " nonzero entries. Give ",
      "a factor of many levels treatment contrasts, and leave out its missing values."
    )
  }
  list(
    entry = sequence.default(counts[wanted], (cumsum(counts) - counts + 1L)[wanted]),
    place = rep.int(seq_along(wanted), counts[wanted])
  )
}

sparse_products <- function(first, second, n) {
  taken <- entries_of_rows(second$row, n, first$row)
  width <- length(first$names)
  list(
    row = first$row[taken$place],
    column = first$column[taken$place] + (second$column[taken$entry] - 1L) * width,
    value = first$value[taken$place] * second$value[taken$entry],
    names = paste(first$names, rep(second$names, each = width), sep = ":")
  )
}
