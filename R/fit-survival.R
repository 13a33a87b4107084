# Baseline hazards of Cox fits, and the survival that they predict.

event_times <- function(data) sort(unique(data$y[data$event * (data$weights %or% 1) > 0]))

# The baseline hazard's steps: each distinct `time` of each `stratum`, in order, with the log of the
# cumulative hazard there. `step` is the step of each row of the data.
baseline_steps <- function(data, coefficients) {
  eta <- sparse_predictors(data$x, coefficients, data$offset)
  # Where the model saturates there is no fit, and the new rows' own eta is NA.
  parts <- cox_parts(data, if (anyNA(eta)) numeric(length(eta)) else eta)
  rows <- time_order(data)
  stratum <- (data$strata %or% rep(1L, length(rows)))[rows]
  time <- data$y[rows]
  last <- c(diff(time) != 0 | diff(stratum) != 0, TRUE)
  step <- integer(length(rows))
  step[rows] <- cumsum(c(TRUE, last[-length(last)]))
  list(
    stratum = stratum[last], time = time[last], log_hazard = parts$log_hazard[rows][last],
    step = step
  )
}

# For each of `stratum` and `value`, the last step of that stratum whose `key` is at most `value`
# (below it, if `open`), or the step before the stratum's first. Keys rise within a stratum, so
# their ranks, spaced apart by stratum, rise throughout and one search serves all strata.
step_at <- function(steps, key, stratum, value, open = FALSE) {
  sorted <- sort.int(unique(key))
  spacing <- length(sorted) + 1
  findInterval(
    stratum * spacing + findInterval(value, sorted, left.open = open),
    steps$stratum * spacing + match(key, sorted)
  )
}

# Every event time, or 100 that are evenly spread among them if the curves would be very large.
default_times <- function(data, rows) {
  most_cells <- 2e7
  times <- event_times(data)
  if (length(times) * as.double(rows) <= most_cells) {
    return(times)
  }
  times[unique(ceiling(seq_len(100L) * as.double(length(times)) / 100))]
}

survival_curves <- function(data, coefficients, eta, strata, times) {
  times <- as.double(plain_values(times) %or% default_times(data, length(eta)))
  check_cells(length(eta), length(times), "Rows times `times`")
  steps <- baseline_steps(data, coefficients)
  present <- unique(strata %or% 1L)
  own <- match(strata %or% rep(1L, length(eta)), present)
  curves <- matrix(0, length(eta), length(times), dimnames = list(names(eta), times))
  # Working copies are made of about a million cells at a time.
  for (block in split(seq_along(times), (seq_along(times) * as.double(length(eta))) %/% 1e6)) {
    log_hazard <- log_hazards(data, steps, present, times[block])
    curves[, block] <- exp(-exp(log_hazard[own, , drop = FALSE] + eta))
  }
  attr(curves, "times") <- times
  curves
}

# A row for each of `strata` and a column for each of `times`. The data say nothing of the hazard
# after a stratum's last follow-up, where it is NA unless the last value is `carried` on.
log_hazards <- function(data, steps, strata, times, carried = FALSE) {
  stratum <- rep(strata, length(times))
  time <- rep(times, each = length(strata))
  at <- step_at(steps, steps$time, stratum, time) + 1L
  log_hazard <- ifelse(c(0L, steps$stratum)[at] == stratum, c(0, steps$log_hazard)[at], -Inf)
  followed <- rev(which(tabulate(weighted_rows(steps$step, data)) > 0L))
  last <- steps$time[followed[match(stratum, steps$stratum[followed])]]
  unknown <- is.na(last) | !carried & time > last
  matrix(replace(log_hazard, unknown, NA), length(strata), length(times))
}

# Survival is a half where the cumulative hazard reaches log(2).
median_times <- function(data, coefficients, eta, strata) {
  steps <- baseline_steps(data, coefficients)
  strata <- strata %or% 1L
  # Rounding must not let the hazard fall.
  log_hazard <- stats::ave(steps$log_hazard, steps$stratum, FUN = cummax)
  at <- step_at(steps, log_hazard, strata, log(log(2)) - eta, open = TRUE) + 1L
  stats::setNames(ifelse(steps$stratum[at] == strata, steps$time[at], NA_real_), names(eta))
}
