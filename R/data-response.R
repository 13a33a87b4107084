# The response, weights and offset, checked and in the form that the C core reads.

# Squares of larger values overflow.
largest_value <- 1e150

# Beyond what C reads: `classes` (the two outcomes, as the user gave them), `strata_levels` and their
# sorted `strata_order`, `cluster` (codes from 1), and the fields of data-weights.R.
model_data <- function(family, x, y, name, weights, offset, strata, cluster = NULL, counts = NULL) {
  n <- dim(x)[1L]
  if (n == 0L) stop_scadrisk("data", "`x` has no rows.")
  rows <- dimnames(x)[[1L]]
  traits <- family_of(family)
  if (is.object(y)) {
    strata <- response_strata(y, strata)
    y <- unwrap_response(y, name, family)
  }
  check_rows(y, name, n)
  data <- list(family = family, x = x, y = NULL, weights = NULL, offset = NULL)
  if (!is.null(weights)) data$prior <- read_weights(weights, n, rows)
  if (!is.null(counts)) data$repeats <- read_counts(counts, n, rows)
  data <- traits$read_response(weigh_rows(data), y, name, rows)
  if (!is.null(offset)) {
    data$offset <- traits$read_offset(check_rows(offset, "offset", n), data, rows)
  }
  if (!is.null(strata)) data <- add_strata(data, strata, rows)
  if (!is.null(cluster)) data <- add_cluster(data, cluster, rows)
  if (!is.null(counts)) check_counted_events(data)
  if (!is.null(weights)) mention_counts(data)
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
