# From the scores of a measure (validate-measures.R) to its estimate and interval.

# The `scale` on which the interval is symmetric is the log for a "loss" and the measure's own for a
# "line". A "share" gets Wilson's limits.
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
    share = share_interval(estimate, reach[3L]^2 * variance, tail, samples[[1L]]$data)
  )
}

# The fit has more rows than a refit, and so does better. If the error falls as 1 / n, the gain is
# the gap to the `apparent` value, on the fit's own rows, over 2 folds - 1. Selection improves more
# abruptly, so the limit allows for about twice that, though not beyond the apparent value.
with_learning <- function(measures, apparent, folds) {
  improves <- !startsWith(measures$measure, "calibration") & is.finite(apparent)
  apparent <- ifelse(improves, apparent, measures$estimate)
  gain <- (apparent - measures$estimate) / (folds - 1)
  measures$lower <- pmin(measures$lower, pmax(measures$lower + gain, apparent))
  measures$upper <- pmax(measures$upper, pmin(measures$upper + gain, apparent))
  measures
}

# If no pair is out of order the rows show no variance, and the limit is that for as many trials as
# there are independent pairs.
share_interval <- function(estimate, reach_squared, tail, data) {
  spread <- estimate * (1 - estimate)
  if (spread > least_probability) {
    return(c(estimate, wilson_limits(estimate, reach_squared / spread)))
  }
  limit <- tail^(1 / min(outcome_units(data, data$cluster)))
  c(estimate, if (estimate > 0.5) c(limit, 1) else c(0, 1 - limit))
}

# `pull` is the squared quantile over the effective number of trials.
wilson_limits <- function(share, pull) {
  (share + pull / 2 + c(-1, 1) * sqrt(pull * share * (1 - share) + pull^2 / 4)) / (1 + pull)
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
