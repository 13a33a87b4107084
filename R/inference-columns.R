# Which of a fit's columns play which part.

slope_rows <- function(fit) seq_along(fit$columns) + fit$settings$intercept

# The places in coef() of the intercept and of these columns.
coefficient_places <- function(fit, columns) {
  in_each_class(fit, c(if (fit$settings$intercept) 1L, columns + fit$settings$intercept))
}

# The sets of coefficients that a fit shows.
coefficient_sets <- function(fit) if (by_class(fit)) length(fit$data$classes) else 1L

in_each_class <- function(fit, places) {
  sets <- coefficient_sets(fit)
  if (sets == 1L) {
    return(places)
  }
  height <- length(fit$columns) + fit$settings$intercept
  places + rep(height * (seq_len(sets) - 1L), each = length(places))
}

# For each column, whether it has a coefficient that is not zero.
nonzero_columns <- function(fit, coefficients = fit$coefficients) {
  sets <- coefficient_sets(fit)
  .rowSums(coefficients != 0, length(coefficients) / sets, sets)[slope_rows(fit)] > 0L
}

penalty_factors <- function(fit) fit$settings$factor %or% rep(1, length(fit$columns))

column_lambdas <- function(fit) fit$lambda * penalty_factors(fit)

is_forced <- function(fit) penalty_factors(fit) == 0

# Whether a penalty or a bound may have moved the coefficients from the full model's.
is_shrunken <- function(fit) any(column_lambdas(fit) > 0) || !is.null(fit$settings$lower)

# At lambda = 0 every column is free, so those that are aliased count as dropped too.
column_states <- function(fit) {
  if (is.null(fit$data$x)) {
    return(as.integer(fit$columns %in% names(fit$dropped)))
  }
  if (fit$lambda > 0 || !any(!nonzero_columns(fit) & fit$state == 0L & !is_forced(fit))) {
    return(fit$state)
  }
  full_model(fit)$state
}

dropped_rows <- function(fit) {
  in_each_class(fit, which(column_states(fit) > 0L) + fit$settings$intercept)
}

# The columns that were selected or are not penalised.
active_columns <- function(fit) {
  free <- column_lambdas(fit) == 0 & column_states(fit) == 0L
  which(with_whole_groups(fit, nonzero_columns(fit)) | free, useNames = FALSE)
}

coefficient_status <- function(fit) {
  status <- rep("zero", length(fit$columns))
  status[active_columns(fit)] <- "selected"
  status[is_forced(fit)] <- "forced"
  status[column_states(fit) > 0L] <- "dropped"
  rep(c(if (fit$settings$intercept) "forced", status), coefficient_sets(fit))
}

chosen_row <- function(fit) lapply(unclass(fit$path), `[`, fit$chosen)

is_separated <- function(fit) identical(fit$path$status[fit$chosen], "separated")
