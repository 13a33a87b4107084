# Argument checks. Each returns the value in the type that C reads.

check_flag <- function(value, name) {
  if (!(is.logical(value) && length(value) == 1L && !is.na(value))) {
    stop_scadrisk("argument", "`", name, "` must be TRUE or FALSE.")
  }
  value
}

check_choice <- function(value, name, choices) {
  if (!(is.character(value) && length(value) == 1L && !is.na(value) && any(value == choices))) {
    stop_scadrisk(
      "argument", "`", name, "` must be one of ", paste0("\"", choices, "\"", collapse = ", "), "."
    )
  }
  value
}

# `open` excludes both bounds; `finite = FALSE` admits infinite values within them.
check_numbers <- function(value, name, min = -Inf, max = Inf, open = FALSE, whole = FALSE,
                          finite = TRUE) {
  if (is.object(value)) value <- plain_values(value)
  if (!is.numeric(value) || length(value) == 0L) {
    stop_scadrisk("argument", "`", name, "` must be numeric and not empty.")
  }
  bad <- (if (finite) !is.finite(value) else is.na(value)) | value < min | value > max
  if (open) bad <- bad | (is.finite(value) & (value == min | value == max))
  if (whole) bad <- bad | value != round(value)
  if (any(bad)) {
    place <- which(bad)[1L]
    stop_scadrisk(
      "argument", "`", name, "` must be ", describe_range(min, max, open, whole, finite), "; ",
      if (length(value) > 1L) paste("element", place) else "it", " is ", value[place], "."
    )
  }
  as.double(value)
}

describe_range <- function(min, max, open, whole, finite) {
  words <- if (open) c("above", "below") else c("at least", "at most")
  bounds <- paste(words, c(format(min), format(max)))[is.finite(c(min, max))]
  kind <- if (whole) "whole" else if (finite) "finite" else "not missing"
  paste(c(kind, bounds), collapse = " and ")
}

check_number <- function(value, name, ...) {
  if (!is.numeric(value) || length(value) != 1L) {
    stop_scadrisk("argument", "`", name, "` must be a single number.")
  }
  check_numbers(value, name, ...)
}

check_count <- function(value, name, min = 1, max = .Machine$integer.max) {
  valid <- is_plain_number(value) && value >= min && value <= max && value == floor(value)
  as.integer(if (valid) value else check_number(value, name, min = min, max = max, whole = TRUE))
}

# The usual case, which can be checked in a fraction of the time that check_numbers() takes.
is_plain_number <- function(value) {
  is.null(attributes(value)) && is.numeric(value) && length(value) == 1L && !is.na(value)
}

check_no_dots <- function(...) {
  if (...length() > 0L) {
    given <- names(match.call(expand.dots = FALSE)$...)
    named <- given[nzchar(given)]
    if (length(named)) stop_scadrisk("argument", "Unknown argument ", quote_names(named), ".")
    stop_scadrisk("argument", "An argument has no name; give its full name.")
  }
}

# `makers` says where an object of one of the `classes` comes from.
check_made <- function(value, name, classes, makers) {
  if (missing(value) || !inherits(value, classes)) {
    stop_scadrisk("argument", "`", name, "` must be made by ", makers, ".")
  }
  value
}

# check_no_dots() for the elements of the list `given` that do not have one of the `known` names.
check_known <- function(given, known) {
  do.call(check_no_dots, given[!(names(given) %or% character(length(given))) %in% known], TRUE)
}

# The message goes on from "`name` has 3", with `...`.
check_length <- function(value, wanted, name, ...) {
  if (length(value) != wanted) stop_scadrisk("argument", "`", name, "` has ", length(value), ...)
}

# Refuses the names in the argument `name` that are `unknown`. The message goes on with `...`.
refuse_names <- function(unknown, name, ...) {
  if (length(unknown)) stop_scadrisk("argument", "`", name, "` names ", quote_names(unknown), ...)
}

check_column_count <- function(count, limit, subject, advice = NULL) {
  if (count > limit) {
    stop_scadrisk(
      "limit", subject, " is limited to ", limit, " columns; there are ", count, ".", advice
    )
  }
}
