# The response, weights and offset, checked and in the form that the C core reads.

# Beyond what C reads: `classes` (the two outcomes, as the user gave them), `strata_levels` and
# their sorted `strata_order`, `cluster` (codes from 1), and the fields of data-weights.R.
# `positions` are the rows' places among the user's, if a subset was taken.
model_data <- function(family, x, y, name, weights, offset, strata, cluster = NULL, counts = NULL,
                       positions = NULL) {
  n <- dim(x)[1L]
  if (n == 0L) stop_scadrisk("data", "`x` has no rows.")
  rows <- dimnames(x)[[1L]] %or% positions
  traits <- family_of(family)
  if (is.object(y)) {
    strata <- response_strata(y, strata)
    y <- unwrap_response(y, name, family)
  }
  check_rows(y, name, n)
  data <- list(family = c(family), x = x, y = NULL, weights = NULL, offset = NULL)
  data <- c(data, attr(family, "parameters") %or% traits$parameters)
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
