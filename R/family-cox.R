# Proportional hazards for right-censored times, with or without a time of entry. The fields are
# described in families.R.

# A row is at risk after its `entry`, if there is one, and up to its time `y`.
add_survival <- function(data, y, name, rows) {
  y <- survival_columns(y, name)
  times <- lapply(seq_len(ncol(y) - 1L), function(j) read_numbers(y[, j], name, rows))
  times <- matrix(merge_near_ties(unlist(times)), nrow(y))
  data$y <- times[, ncol(times)]
  if (ncol(times) == 2L) {
    data$entry <- times[, 1L]
    refuse_rows(data$entry >= data$y, data$entry, name, rows, "a start must be before its stop")
  }
  data$event <- read_numbers(y[, ncol(y)], name, rows)
  refuse_rows(!data$event %in% 0:1, data$event, name, rows, "its event must be 0 or 1")
  if (!any(weighted_rows(data$event, data) > 0)) {
    stop_scadrisk("data", "`", name, "` has no events.")
  }
  data
}

# A matrix of the times and then the event.
survival_columns <- function(y, name) {
  forms <- "Surv(time, event) or Surv(start, stop, event)"
  if (inherits(y, "Surv") && !attr(y, "type") %in% c("right", "counting")) {
    stop_scadrisk(
      "data", "`", name, "` must be right-censored, ", forms, "; its type is \"", attr(y, "type"),
      "\"."
    )
  }
  if (!NCOL(y) %in% 2:3) {
    stop_scadrisk("data", "`", name, "` must be ", forms, ", or a matrix of these columns.")
  }
  y <- unclass(y)
  if (ncol(y) == 2L && isTRUE(colnames(y)[2L] == "time")) y[, 2:1, drop = FALSE] else y
}

survival_response <- function(data) {
  if (is.null(data$entry)) {
    survival::Surv(data$y, data$event)
  } else {
    survival::Surv(data$entry, data$y, data$event)
  }
}

# Times that come from a subtraction can differ by rounding alone; they are ties, as in coxph().
merge_near_ties <- function(time) {
  sorted <- sort.int(unique(time), method = "quick")
  tied <- diff(sorted) <= sqrt(.Machine$double.eps) * mean(abs(sorted))
  if (!any(tied)) {
    return(time)
  }
  firsts <- sorted[c(TRUE, !tied)]
  firsts[findInterval(time, firsts)]
}

# The sums in src/loss/survival.h. `z` is a matrix of columns whose risk-set means are wanted.
cox_parts <- function(data, eta, z = matrix(0, length(eta), 0L)) {
  .Call(ffi_survival, c(data, list(eta = as.double(eta), z = z)))
}

time_order <- function(data) order(data$strata %or% integer(length(data$y)), data$y)

cox_residuals <- function(data, eta, type, columns) {
  if (type %in% c("score", "schoenfeld")) {
    return(cox_column_residuals(data, eta, type, columns))
  }
  expected <- cox_parts(data, eta)$expected
  residuals <- stats::setNames(data$event - expected, names(eta))
  if (type == "martingale") {
    return(residuals)
  }
  sign(residuals) * sqrt(-2 * (residuals + ifelse(data$event > 0, log(expected), 0)))
}

cox_column_residuals <- function(data, eta, type, columns) {
  x <- x_dense(data$x, columns = columns)
  x <- x - rep(colMeans(x), each = nrow(x))
  dimnames(x) <- list(names(eta), names(columns))
  parts <- cox_parts(data, eta, x)
  schoenfeld <- data$event * (x - parts$mean)
  if (type == "score") {
    return(schoenfeld - x * parts$expected + parts$expected_mean)
  }
  rows <- time_order(data)
  events <- rows[data$event[rows] > 0]
  `rownames<-`(schoenfeld[events, , drop = FALSE], data$y[events])
}

register_family("cox",
  title = "Cox", link = "log", method = "maximum partial likelihood", ratio_name = "hazard ratio",
  rank_measure = "concordance", has_baseline = TRUE, has_mean = FALSE, response_class = "Surv",
  mean_name = "hazard", read_response = add_survival, mean = exp,
  deviance = function(data, eta) -2 * cox_parts(data, eta)$log_likelihood,
  log_likelihood = function(data, deviance) -deviance / 2,
  events = function(data) as_count(sum(row_repeats(data) * data$event)),
  fold_groups = function(data) data$event + (data$strata %or% 0) / (length(data$y) + 1),
  measures = c("deviance", "concordance"),
  prediction_types = c("link", "response", "terms", "lp", "risk", "survival", "median"),
  residual_types = c("martingale", "deviance", "score", "schoenfeld"),
  residuals = cox_residuals
)
