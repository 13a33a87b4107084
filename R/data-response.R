# The response, weights and offset, checked and in the form that the C core reads.

# Squares of larger values overflow.
largest_value <- 1e150

# Beyond what C reads: `classes` (the two outcomes, as the user gave them), `size` (each row's
# trials), `strata_levels` and their sorted `strata_order`, `cluster` (codes from 1) and `count`
# (see counted_rows()).
model_data <- function(family, x, y, name, weights, offset, strata, cluster = NULL) {
  n <- dim(x)[1L]
  if (n == 0L) stop_scadrisk("data", "`x` has no rows.")
  rows <- dimnames(x)[[1L]]
  traits <- family_of(family)
  if (is.object(y)) {
    strata <- response_strata(y, strata)
    y <- unwrap_response(y, name, family)
  }
  check_rows(y, name, n)
  if (!is.null(weights)) weights <- read_weights(weights, n, rows)
  data <- list(family = family, x = x, y = NULL, weights = weights, offset = NULL)
  data <- traits$read_response(data, y, name, rows)
  if (!is.null(offset)) {
    data$offset <- traits$read_offset(check_rows(offset, "offset", n), data, rows)
  }
  if (!is.null(strata)) data <- add_strata(data, strata, rows)
  if (!is.null(cluster)) data <- add_cluster(data, cluster, rows)
  if (!is.null(data$weights) && traits$weights_count_rows) data$count <- counted_rows(data$weights)
  data
}

# Takes a response out of its data frame, and refuses one whose class is another family's.
unwrap_response <- function(y, name, family) {
  if (is.data.frame(y)) y <- if (length(y) == 1L) y[[1L]] else as.matrix(plain_columns(y, FALSE))
  owner <- response_family(y)
  if (!is.null(owner) && family != owner) {
    stop_scadrisk(
      "data", "`", name, "` is ", describe_type(y), ": use `family = \"", owner, "\"`."
    )
  }
  plain_values(y)
}

# The family that alone takes a response of this class, or NULL.
response_family <- function(y) {
  if (is.data.frame(y) && length(y) == 1L) y <- y[[1L]]
  owners <- if (is.object(y)) families_with("response_class", class(y))
  if (length(owners)) owners[1L]
}

has_baseline <- function(y) {
  owner <- response_family(y)
  !is.null(owner) && family_of(owner)$has_baseline
}

# The number of rows that whole-number weights stand for, or NULL if they stand for no more rows
# than there are.
counted_rows <- function(weights) {
  if (any(weights > 1) && all(weights == round(weights))) sum(weights)
}

check_rows <- function(value, name, n) {
  found <- if (is.null(dim(value))) length(value) else dim(value)[1L]
  if (found != n) {
    stop_scadrisk(
      "data", "`", name, "` has ", count_of(found, "value"), " but the data have ", n, " rows."
    )
  }
  value
}

# Stops at the first of the rows that are `bad`.
refuse_rows <- function(bad, value, name, rows, rule) {
  place <- match(TRUE, bad)
  if (!is.na(place)) {
    stop_scadrisk(
      "data", "`", name, "` is ", format(value[place]), " in ", describe_row(place, rows), "; ",
      rule, "."
    )
  }
}

describe_row <- function(place, rows) {
  label <- if (is.null(rows)) place else rows[place]
  numbered <- grepl("^[0-9]+$", label, useBytes = TRUE)
  if (numbered) paste("row", label) else paste0("row \"", label, "\"")
}

read_numbers <- function(value, name, rows) {
  if (is.object(value)) value <- plain_values(value)
  if (is.character(value)) {
    stray <- !is.na(value) & !grepl("^ *[-+]?[0-9.]+([eE][-+]?[0-9]+)? *$", value, useBytes = TRUE)
    refuse_rows(stray, encodeString(value, quote = "\""), name, rows, "the values must be numeric")
  }
  if (!is.numeric(value) && !is.logical(value) && !inherits(value, c("difftime", "Date"))) {
    stop_scadrisk("data", "`", name, "` must be numeric; it is ", describe_type(value), ".")
  }
  if (!is.null(dim(value)) && length(value) != dim(value)[1L]) {
    stop_scadrisk("data", "`", name, "` must have one column; it has ", NCOL(value), ".")
  }
  value <- as.double(value) * 1 # a copy: see unshared()
  size <- max(abs(value))
  if (is.na(size) || size > largest_value) {
    refuse_rows(!is.finite(value), value, name, rows, "it must be finite")
    refuse_rows(abs(value) > largest_value, value, name, rows, "the limit is 1e150")
  }
  value
}

read_weights <- function(weights, n, rows) {
  weights <- read_numbers(check_rows(weights, "weights", n), "weights", rows)
  refuse_rows(weights < 0, weights, "weights", rows, "it must be at least 0")
  if (!any(weights > 0)) stop_scadrisk("data", "All `weights` are zero.")
  weights
}

weighted_rows <- function(value, data) if (is.null(data$weights)) value else value[data$weights > 0]
