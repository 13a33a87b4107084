# Whether the rows look like a time series, which tuning and intervals take as independent.

# Independent rows pass this many standard errors about once in 700 times.
serial_limit <- 3

most_serial_columns <- 20L

# A column's score is wrongly judged only if both it and the residuals follow their neighbours. Data
# that are sorted by the response do so whether or not they are independent.
is_serial <- function(fit) {
  data <- fit$data
  if (!is.null(data$cluster) || is_sorted_response(weighted_rows(data$y, data))) {
    return(FALSE)
  }
  rows <- weighted_rows(seq_along(data$y), data)
  family <- family_of(fit$family)
  type <- intersect(c("pearson", family$residual_types), family$residual_types)[1L]
  residuals <- cbind(family$residuals(data, fit$linear_predictors, type))[rows, , drop = FALSE]
  columns <- unique(c(which(nonzero_columns(fit)), which(fit$state == 0L)))
  any(follows_neighbours(residuals)) &&
    any(follows_neighbours(x_dense(data$x, rows, utils::head(columns, most_serial_columns))))
}

# By value, perhaps within a few groups, or in one run for each of a few classes.
is_sorted_response <- function(y) {
  steps <- sign(diff(y))
  few <- min(length(unique(y)), sqrt(length(y)))
  sum(steps != 0) < few || min(sum(steps > 0), sum(steps < 0)) < few / 2
}

# For each column, by the correlation at lag 1.
follows_neighbours <- function(values) {
  n <- nrow(values)
  vapply(seq_len(ncol(values)), function(j) {
    value <- values[, j] - mean(values[, j])
    value <- value / max(abs(value))
    isTRUE(sum(value[-1L] * value[-n]) > serial_limit / sqrt(n) * sum(value^2))
  }, NA)
}
