# A sweep takes time of the order of columns^3, so the default ones take some tens of seconds here.
max_hedge_columns <- 1000L

# The exact sum doubles with each term, and takes some hundredths of a second at this many.
max_exact_terms <- 20L

# Sampling then adds about 0.01% to the risk at 60 columns.
default_sweeps <- 1000L

#' @rdname risk_hedge
#' @param group `NULL` for the terms of the design's data frame, `FALSE` for single columns, or a
#'   vector with a label for each column. Columns with the same label are kept or dropped together.
#' @inheritParams est_scad
#' @export
est_hedge <- function(protect = NULL, intercept = NULL, group = NULL, prior = c(3, 0.5),
                      sweeps = NULL, ..., variance = "model") {
  check_no_dots(...)
  check_choice(variance, "variance", variances)
  prior <- check_numbers(prior, "prior", min = 0, max = 10)
  if (length(prior) != 2L) stop_scadrisk("argument", "`prior` must be two numbers.")
  if (!is.null(sweeps)) sweeps <- check_count(sweeps, "sweeps", min = 10, max = 1e7)
  if (!is.null(group) && (!is.atomic(group) || anyNA(group))) {
    stop_scadrisk("argument", "`group` must be a vector of labels, none of them missing.")
  }
  new_estimator(
    "hedge", "hedge", protect, intercept,
    group = group, prior = prior, sweeps = sweeps, variance = variance
  )
}

# What C reads beside a study's other settings. An estimator saved without a `variance` trusts the
# model's.
compile_hedge <- function(estimator, design, forced) {
  groups <- design_groups(estimator$group, design[["groups"]], design$p)
  cluster <- design$cluster
  list(
    hedge = hedge_settings(estimator, groups, forced),
    robust = identical(estimator$variance, "robust"),
    cluster_order = if (length(cluster)) order(cluster),
    cluster_start = if (length(cluster)) cumsum(c(1L, tabulate(cluster)))
  )
}

design_groups <- function(group, terms, p) {
  labels <- if (isFALSE(group)) seq_len(p) else group %or% terms %or% seq_len(p)
  check_length(labels, p, "group", " labels for ", p, " columns.")
  match(labels, unique(labels))
}

check_hedge_size <- function(columns) {
  if (columns > max_hedge_columns) {
    stop_scadrisk(
      "limit", "The hedge is limited to ", count_of(max_hedge_columns, "column"), "; there are ",
      with_commas(columns), "."
    )
  }
}

# What C reads as HedgeSettings.
hedge_settings <- function(estimator, groups, forced) {
  check_hedge_size(length(groups))
  if (sum(!forced) < 3L) {
    warn_scadrisk(
      "hedge", "With fewer than 3 columns that may be dropped no shrinkage is safe, so the hedge ",
      "is the unpenalised fit."
    )
  }
  term <- replace(match(groups, unique(groups[!forced])), forced, 0L)
  list(
    term = term, prior = estimator$prior,
    sweeps = estimator$sweeps %or% if (sums_quickly(tabulate(term))) 0L else default_sweeps
  )
}

# Eliminating a column of term t costs the square of the columns after it, in 2^(t - 1) sets. Wide
# terms can make that slower than sampling.
sums_quickly <- function(widths) {
  work <- sum(2^(seq_along(widths) - 1) * widths * rev(cumsum(rev(widths)))^2)
  length(widths) <= max_exact_terms && work <= max(1e10, 30 * sum(widths)^3)
}
