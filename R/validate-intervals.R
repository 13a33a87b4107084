# From the scores of a measure (validate-measures.R) to its estimate and interval.

# The `scale` on which the interval is symmetric is the log for a "loss", the log odds for a "share"
# and the measure's own for a "line".
score_interval <- function(scores, samples, scale, level, folds) {
  known <- vapply(scores, function(score) !is.na(score$value), NA)
  if (!any(known)) {
    return(rep(NA_real_, 3L))
  }
  values <- vapply(scores[known], `[[`, 0, "value")
  estimate <- mean(values)
  rows <- rowMeans(mapply(row_variance, scores[known], samples[known]))
  # Repetitions share their rows, so they do not lessen the rows' variance. What differs between
  # them is the mean of `folds` refits, and the fit is like a single one.
  variance <- rows[["variance"]] + if (length(values) > 1L) folds * stats::var(values) else 0
  if (!isTRUE(rows[["units"]] > 1 && is.finite(variance))) {
    return(c(estimate, NA, NA))
  }
  tail <- (1 - level) / 2
  reach <- c(0, -1, 1) * stats::qt(1 - tail, rows[["df"]])
  switch(scale,
    line = estimate + reach * sqrt(variance),
    loss = {
      # Folds that are balanced on the outcome hide the error in the fit's level. That is about
      # twice a chi-square over n, whose mean square is 12 / n^2.
      hidden <- if (folds > 1L) 12 / rows[["units"]]^2 else 0
      estimate * exp(reach * if (estimate > 0) sqrt(variance / estimate^2 + hidden) else 0)
    },
    share = share_interval(estimate, reach * sqrt(variance), tail, samples[[1L]]$data)
  )
}

# If no pair is out of order the rows show no variance, and the limit is that for as many trials as
# there are independent pairs.
share_interval <- function(estimate, reach, tail, data) {
  spread <- estimate * (1 - estimate)
  if (spread > least_probability) {
    return(c(estimate, stats::plogis(stats::qlogis(estimate) + reach[-1L] / spread)))
  }
  limit <- tail^(1 / min(outcome_units(data, data$cluster)))
  c(estimate, if (estimate > 0.5) c(limit, 1) else c(0, 1 - limit))
}

# The `variance` of a score over independent `units`, which are clusters or each row's copies, and
# Satterthwaite's `df` for it, which are few where a few events carry the variance.
row_variance <- function(score, sample) {
  data <- sample$data
  influence <- with_censoring(score$influence, sample$censoring)
  if (is.null(data$cluster)) {
    copies <- data$copies %or% rep(1, length(influence))
    influence <- influence / copies
  } else {
    influence <- c(rowsum(influence, data$cluster, reorder = FALSE))
    copies <- rep(1, length(influence))
  }
  units <- sum(copies)
  squares <- (influence - sum(copies * influence) / units)^2
  total <- sum(copies * squares)
  unevenness <- if (isTRUE(total > 0)) sum(copies * (squares / total)^2) - 1 / units else 0
  c(
    variance = total * units / (units - 1), units = units,
    df = min(2 / max(unevenness, 0), units - 1)
  )
}
