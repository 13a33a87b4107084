# From the sums that src/study/tally.h lays out to estimates of risk and their standard errors.

tally_totals <- c(
  "mse", "me", "base_mse", "base_me", "mse_product", "me_product", "correct_zeros",
  "incorrect_zeros", "all_zeros", "exact_model", "coverage"
)
coverages <- c("coverage_full", "coverage_naive", "coverage_double")
tally_terms <- c("bias", "abs_error", "mse", "zero", "coverage")

# A matrix A for which the model error of d is |A d|^2.
model_error_root <- function(design) {
  if (!is.null(design$x) && is.null(design$x_spread)) {
    return(scaled_rows(design, design$intercept))
  }
  design$root %or% moment_root(regressor_moments(design, design$intercept))
}

# Least squares' scaled risks, where they are known. E (X'X)^-1 is Sigma^-1 / (n - p - 1) for
# normal regressors, and centring costs one more degree of freedom.
least_squares_risk <- function(design, n) {
  if (!is_linear(design) || design$errors %in% c("supplied", "wild")) {
    return(NULL)
  }
  spare <- if (is.null(design$x)) n - design$p - 1 - design$intercept else n
  inverse <- chol2inv(model_error_root(design))
  design$sigma^2 * c(mse = sum(diag(inverse)), me = design$p) * if (spare > 0) n / spare else NA
}

tabulate_size <- function(runs, plan) {
  estimators <- length(plan$names)
  points <- ncol(plan$truths)
  # Cells go from run order to estimator order, the truth running fastest.
  order <- order(unlist(lapply(runs, function(run) {
    outer(run$points, points * (run$scored - 1L), `+`)
  })))
  joined <- function(name) do.call(cbind, lapply(runs, `[[`, name))[, order, drop = FALSE]
  counts <- unlist(lapply(runs, `[[`, "counts"))[order]
  cells <- cell_moments(joined("sums"), joined("squares"), counts)
  cells$own <- seq_len(estimators * points)
  cells_of <- function(key) points * (match(key, plan$keys) - 1L) + seq_len(points)
  cells$full <- rep(cells_of(""), estimators)
  critical <- lapply(plan$scored[seq_len(estimators)], `[[`, "critical")
  cells$no_interval <- rep(lengths(critical) == 0L, each = points)
  if (any(lengths(lapply(runs, `[[`, "intervals")) > 0L, length(plan$double) > 0L)) {
    intervals <- do.call(cbind, lapply(runs, function(run) {
      run$intervals %or% matrix(NA_real_, 4L * plan$design$p + 4L, ncol(run$sums))
    }))[, order, drop = FALSE]
    own <- intervals[, cells$own, drop = FALSE]
    if (!all(is.na(own))) cells$intervals <- own
    if (length(plan$double)) cells$double <- intervals[, cells_of(NA), drop = FALSE]
  }
  keys <- c(
    list(estimator = rep(plan$names, each = points), n = rep(plan$n, estimators * points)),
    lapply(plan$labels, rep, estimators)
  )
  problems <- unlist(lapply(runs, `[[`, "problems"))[order]
  list(
    results = list2DF(c(keys, total_measures(cells, joined("medians"), plan))),
    coefficients = term_table(cells, keys, plan, plan$truths),
    problem = utils::head(problems[!is.na(problems)], 1L),
    kept = if (plan$keep) kept_estimates(runs, plan, points),
    pieces = unlist(lapply(runs, `[[`, "pieces"), recursive = FALSE)
  )
}

# `counts` has a value for each cell, or for each sum.
cell_moments <- function(sums, squares, counts) {
  count <- rep(replace(counts, counts == 0, NA), each = length(sums) / length(counts))
  mean <- sums / count
  spare <- replace(count - 1, count == 1, NA)
  list(counts = counts, mean = mean, se = sqrt(pmax(squares / count - mean^2, 0) / spare))
}

with_error <- function(name, value, error) {
  `names<-`(list(c(value), c(error)), c(name, sprintf("%s_se", name)))
}

cell_means <- function(cells, name, rows, columns = cells$own) {
  columns <- as.integer(rep_len(columns, length(cells$own)))
  with_error(name, cells$mean[rows, columns], cells$se[rows, columns])
}

# `rows` holds the coverage of the interval that takes the selection as given. For the full model,
# which selects nothing, that is the default interval.
coverage_measures <- function(cells, rows, plan, terms = NULL) {
  if (!is.null(plan$level)) {
    c(
      cell_means(cells, "coverage_full", rows, cells$full),
      cell_means(cells, "coverage_naive", rows, ifelse(cells$no_interval, NA, cells$own)),
      double_measure(cells$double, plan, length(cells$own), terms)
    )
  }
}

# `intervals` are the interval_moments() of double selection, by truth. An interval that does not
# exist is a miss. For each cell, or for each of its `terms`.
double_measure <- function(intervals, plan, cells, terms = NULL) {
  p <- plan$design$p
  rows <- if (is.null(terms)) p + 1L else replace(seq_len(terms), !1:terms %in% plan$double, NA)
  # The average is over all the columns, and those that were not asked for add nothing to it.
  scale <- if (is.null(terms)) p / length(plan$double) else 1
  block <- function(skipped) {
    values <- if (length(plan$double)) scale * (intervals %|% 0)[rows + skipped, ] else NA_real_
    rep_len(values, cells * length(rows))
  }
  with_error("coverage_double", block(0L), block(p + 1L))
}

# From the sums of interval_values() to four blocks of rows: the coverage, its error, the width and
# its error. NULL if no estimator gave an interval.
interval_moments <- function(sums, squares, counts) {
  block <- function(values, k) values[seq_len(nrow(sums) / 3) + k * nrow(sums) / 3, , drop = FALSE]
  given <- block(sums, 2L)
  if (any(given > 0)) {
    covered <- cell_moments(block(sums, 0L), block(squares, 0L), rep(counts, each = nrow(given)))
    width <- cell_moments(block(sums, 1L), block(squares, 1L), c(given))
    do.call(rbind, lapply(c(covered[-1L], width[-1L]), replace, given == 0, NA))
  }
}

# Of the estimators' own intervals. `rows` count the coefficients, and then their average.
interval_measures <- function(cells, rows) {
  if (!is.null(cells$intervals)) {
    block <- function(k) cells$intervals[rows + k * nrow(cells$intervals) / 4, ]
    c(with_error("coverage", block(0L), block(1L)), with_error("width", block(2L), block(3L)))
  }
}

total_measures <- function(cells, medians, plan) {
  total <- function(name) cell_means(cells, name, match(name, tally_totals))
  medians[is.nan(medians)] <- NA
  before_losses <- nrow(cells$mean) - length(plan$loss)
  losses <- lapply(seq_along(plan$loss), function(i) {
    cell_means(cells, names(plan$loss)[i], before_losses + i)
  })
  scored <- pmin.int(cells$counts[cells$own], cells$counts[as.integer(cells$full)], na.rm = TRUE)
  first <- c(
    with_error("mrme", medians[1L, cells$own], medians[2L, cells$own]),
    relative_risk(cells, "mse", plan), total("correct_zeros"), total("incorrect_zeros"),
    list(failed = as.integer(plan$reps - scored))
  )
  late <- names(first) %in% c("correct_zeros_se", "incorrect_zeros_se")
  c(
    first[!late], first[late], total("mse"), total("me"),
    relative_risk(cells, "me", plan),
    total("all_zeros"), total("exact_model"),
    coverage_measures(cells, match("coverage", tally_totals), plan),
    interval_measures(cells, plan$design$p + 1L), unlist(losses, FALSE)
  )
}

# The mean loss over the comparator's. Where the comparator's exact risk is known and no replicate
# is missing, its simulated risk is a control variate: own / exact * (exact / base)^power, with the
# power of least variance. That is 1, the plain ratio, for an estimator that equals the comparator.
relative_risk <- function(cells, measure, plan) {
  rows <- match(c(measure, paste0("base_", measure), paste0(measure, "_product")), tally_totals)
  mean <- cells$mean[rows, cells$own, drop = FALSE]
  se <- cells$se[rows, cells$own, drop = FALSE]
  counts <- cells$counts[cells$own]
  ratio <- mean[1L, ] / mean[2L, ]
  covariance <- (mean[3L, ] - mean[1L, ] * mean[2L, ]) / (counts - 1)
  exact <- plan$base_risk[[measure]] %or% mean[2L, ]
  power <- pmin.int(pmax.int(round(covariance / se[2L, ]^2 / ratio, 6L), 0), 1) %|% 1
  power[is.null(plan$base_risk) | counts < plan$reps] <- 1
  scale <- if (anyNA(plan$base_risk)) NA else (mean[2L, ] / exact)^(1 - power)
  variance <- se[1L, ]^2 - 2 * power * ratio * covariance + (power * ratio * se[2L, ])^2
  error <- sqrt(pmax.int(variance, 0)) / mean[2L, ]
  with_error(paste0("rel_", measure), ratio * scale, error * scale)
}

term_table <- function(cells, keys, plan, truths) {
  terms <- c(plan$design$columns, colnames(plan$contrasts))
  rows <- function(name, contrasts = TRUE) {
    before <- length(tally_totals) + (match(name, tally_terms) - 1L) * length(terms)
    rows <- before + seq_along(terms)
    if (contrasts) rows else replace(rows, -seq_len(plan$design$p), NA)
  }
  measure <- function(name, ...) cell_means(cells, name, rows(name, ...))
  truth <- rbind(truths, crossprod(plan$contrasts, truths))
  list2DF(c(
    lapply(keys, rep, each = length(terms)),
    list(term = rep(terms, length(cells$own)), truth = rep(c(truth), length(plan$names))),
    measure("bias"), measure("abs_error"), measure("mse"), measure("zero", FALSE),
    coverage_measures(cells, rows("coverage", FALSE), plan, length(terms)),
    interval_measures(cells, seq_len(plan$design$p)[seq_along(terms)])
  ))
}

# replicate x term x truth x estimator
kept_estimates <- function(runs, plan, points) {
  p <- plan$design$p
  kept <- array(NA_real_, c(plan$reps, p, points, length(plan$names)))
  for (run in runs) {
    own <- run$scored[run$scored <= length(plan$names)]
    kept[, , run$points, own] <- run$kept[, seq_len(p * length(run$points) * length(own))]
  }
  kept
}
