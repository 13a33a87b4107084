# Whether rows that should be new are those that were fitted.

# Fresh rows are taken for the fit's less often than this.
overlap_chance <- 1e-4

# How many of the new rows, with these `y` and `predicted`, equal a row of `data` with its `fitted`
# value; but 0 if chance explains them, as it does in discrete data.
repeated_row_count <- function(data, fitted, y, predicted) {
  counts <- weighted_rows(row_repeats(data), data)
  own <- seq_along(counts)
  codes <- function(values) match(values, values)
  key <- codes(codes(c(weighted_rows(data$y, data), y)) * (length(own) + length(y) + 1) +
    codes(signif(unname(c(weighted_rows(fitted, data), predicted)), 10L)))
  # For each distinct row, how often the fit lists it and counts it, and how often it is new.
  seen <- rowsum(rbind(cbind(1, counts, 0), cbind(0 * y, 0, 1)), key)
  shared <- seen[, 1L] > 0 & seen[, 3L] > 0
  if (is_same_table(seen) || sharing_chance(seen, sum(shared)) < overlap_chance) {
    sum(seen[shared, 3L])
  } else {
    0
  }
}

# In a table any sample has every row, but among ten rows or more not with the same frequencies.
is_same_table <- function(seen) {
  seen <- seen[seen[, 1L] > 0, , drop = FALSE]
  nrow(seen) >= 10L && any(colSums(seen[, 1:2] != seen[, 3L]) == 0)
}

# If both samples have one source, each copy of a row is as likely to be new as any other is. The
# binomial tail bounds the chance that so many distinct rows are in both (Hoeffding, 1956).
sharing_chance <- function(seen, shared) {
  copies <- seen[, 2L] + seen[, 3L]
  copies <- copies[copies > 1]
  new <- sum(seen[, 3L]) / sum(seen[, 2:3])
  both <- sum(1 - new^copies - (1 - new)^copies) / max(length(copies), 1L)
  stats::pbinom(shared - 1, length(copies), both, lower.tail = FALSE)
}
