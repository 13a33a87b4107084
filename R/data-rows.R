# Values that come one for each row, and the messages that name a row.

# Squares of larger values overflow.
largest_value <- 1e150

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

weighted_rows <- function(value, data) if (is.null(data$weights)) value else value[data$weights > 0]
