# The response, weights, offset and strata, checked and in the form that the C core reads.

# Squares of larger values overflow.
largest_value <- 1e150

# Beyond what C reads: `classes` (the two outcomes, as the user gave them), `size` (each row's
# trials), `strata_levels`, `cluster` (codes from 1) and `count` (see counted_rows()).
model_data <- function(family, x, y, name, weights, offset, strata, cluster = NULL) {
  n <- dim(x)[1L]
  if (n == 0L) stop_scadrisk("data", "`x` has no rows.")
  rows <- dimnames(x)[[1L]]
  traits <- family_of(family)
  if (is.object(y)) y <- unwrap_response(y, name, family)
  check_rows(y, name, n)
  if (!is.null(weights)) weights <- read_weights(weights, n, rows)
  if (!is.null(offset)) offset <- read_numbers(check_rows(offset, "offset", n), "offset", rows)
  data <- list(family = family, x = x, y = NULL, weights = weights, offset = offset)
  data <- traits$read_response(data, y, name, rows)
  if (!is.null(strata)) data <- add_strata(data, strata, rows)
  if (!is.null(cluster)) data <- add_cluster(data, cluster, rows)
  if (traits$weights_count_rows) data$count <- counted_rows(data$weights)
  data
}

# Takes a response out of its data frame, and refuses one whose class is another family's.
unwrap_response <- function(y, name, family) {
  if (is.data.frame(y)) y <- if (length(y) == 1L) y[[1L]] else as.matrix(y)
  owner <- families_with("response_class", class(y))
  if (length(owner) && !family %in% owner) {
    stop_scadrisk(
      "data", "`", name, "` is ", describe_type(y), ": use `family = \"", owner[1L], "\"`."
    )
  }
  y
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
  if (grepl("^[0-9]+$", label)) paste("row", label) else paste0("row \"", label, "\"")
}

read_numbers <- function(value, name, rows) {
  if (!is.numeric(value) && !is.logical(value) && !inherits(value, c("difftime", "Date"))) {
    stop_scadrisk("data", "`", name, "` must be numeric; it is ", describe_type(value), ".")
  }
  if (!is.null(dim(value)) && length(value) != dim(value)[1L]) {
    stop_scadrisk("data", "`", name, "` must have one column; it has ", NCOL(value), ".")
  }
  value <- as.double(value)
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

add_strata <- function(data, strata, rows) {
  if (!family_of(data$family)$has_baseline) {
    stop_scadrisk(
      "argument", "`strata` are for `family = \"", families_with("has_baseline")[1L], "\"`."
    )
  }
  strata <- check_rows(combine_strata(strata), "strata", length(data$y))
  refuse_rows(is.na(strata), strata, "strata", rows, "it must not be missing")
  data$strata_levels <- unique(strata)
  data$strata <- match(strata, data$strata_levels)
  data
}

add_cluster <- function(data, cluster, rows) {
  if (is.data.frame(cluster) && length(cluster) == 1L) cluster <- cluster[[1L]]
  if (!is.atomic(cluster) || NCOL(cluster) != 1L) {
    stop_scadrisk("argument", "`cluster` must be a vector with a label for each row.")
  }
  check_rows(cluster, "cluster", length(data$y))
  refuse_rows(is.na(cluster), cluster, "cluster", rows, "it must not be missing")
  if (inherits(cluster, "integer64")) cluster <- as.character(cluster)
  data$cluster <- match(cluster, unique(cluster))
  if (length(unique(weighted_rows(data$cluster, data))) < 2L) {
    stop_scadrisk("data", "`cluster` puts every row in one cluster; it needs at least two.")
  }
  data
}

# One label per row, from a vector or a list of vectors.
combine_strata <- function(strata) {
  if (!is.list(strata)) {
    return(as.character(strata))
  }
  if (length(unique(lengths(strata))) != 1L) {
    stop_scadrisk("data", "The variables of `strata` must have the same length.")
  }
  strata <- lapply(unname(strata), as.character)
  if (length(strata) == 1L) {
    return(strata[[1L]])
  }
  # Commas within a value are doubled, so that different combinations get different labels.
  labels <- do.call(paste, c(lapply(strata, gsub, pattern = ",", replacement = ",,"), sep = ", "))
  replace(labels, Reduce(`|`, lapply(strata, is.na)), NA)
}
