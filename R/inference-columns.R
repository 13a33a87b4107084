# Which of a fit's columns play which part.

slope_rows <- function(fit) seq_along(fit$columns) + fit$settings$intercept

# The places in coef() of the intercept and of these columns.
coefficient_places <- function(fit, columns) {
  c(if (fit$settings$intercept) 1L, columns + fit$settings$intercept)
}

penalty_factors <- function(fit) fit$settings$factor %or% rep(1, length(fit$columns))

column_lambdas <- function(fit) fit$lambda * penalty_factors(fit)

is_forced <- function(fit) penalty_factors(fit) == 0

# At lambda = 0 every column is free, so those that are aliased count as dropped too.
column_states <- function(fit) {
  if (is.null(fit$data$x)) {
    return(as.integer(fit$columns %in% names(fit$dropped)))
  }
  zeros <- fit$coefficients[slope_rows(fit)] == 0 & fit$state == 0L
  if (fit$lambda > 0 || !any(zeros & !is_forced(fit))) {
    return(fit$state)
  }
  full_model(fit)$state
}

dropped_rows <- function(fit) which(column_states(fit) > 0L) + fit$settings$intercept

# The columns that were selected or are not penalised.
active_columns <- function(fit) {
  free <- column_lambdas(fit) == 0 & column_states(fit) == 0L
  which(fit$coefficients[slope_rows(fit)] != 0 | free, useNames = FALSE)
}

coefficient_status <- function(fit) {
  status <- rep("zero", length(fit$columns))
  status[active_columns(fit)] <- "selected"
  status[is_forced(fit)] <- "forced"
  status[column_states(fit) > 0L] <- "dropped"
  c(if (fit$settings$intercept) "forced", status)
}

is_separated <- function(fit) identical(fit$path$status[fit$chosen], "separated")
