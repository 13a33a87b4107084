# What is scored. A sample is one prediction for each observation, as one repetition or `newdata`
# gives them:
#   data      a fit's data without columns; `cluster` marks rows that are not independent
#   eta       the linear predictor, with a column for each class if the family has several
#   centred   the same for ranking
#   survival  a column for each of the times, or NULL

without_columns <- function(data) replace(data, "x", list(matrix(0, length(data$y), 0L)))

# Leaves out the rows without weight or a prediction, and parts successes from failures.
new_sample <- function(data, predictions) {
  rows <- which(row_copies(data) > 0 & !is.na(predictions$eta[, 1L]))
  if (length(rows) == 0L) {
    return(NULL)
  }
  data <- without_columns(data)
  if (is.null(data$trials)) {
    data <- data_rows(data, rows)
  } else {
    cells <- outcome_cells(data)
    kept <- cells$count > 0 & cells$row %in% rows
    rows <- cells$row[kept]
    data <- data_rows(data, rows)
    data[c("y", "repeats")] <- list(cells$y[kept], cells$count[kept])
    data <- weigh_rows(data[!names(data) %in% c("size", "trials")])
  }
  data$weights <- data$weights %or% rep(1, length(rows))
  data$weights <- data$weights / max(data$weights)
  data$weights <- data$weights * (sample_size(data) / sum(data$weights))
  c(list(data = data), lapply(predictions, function(values) values[rows, , drop = FALSE]))
}

# The yes-or-no questions that a sample answers: one for two classes, and otherwise one for each
# class or each of `times`. Each is a sample with y from 0 to 1, and log odds as `eta`.
binary_samples <- function(sample, times) {
  data <- sample$data
  family <- family_of(data$family)
  if (family$has_baseline) {
    return(lapply(seq_along(times), function(k) status_sample(sample, times[k], k)))
  }
  if (!family$by_class) {
    return(if (family$has_classes) list(sample))
  }
  is_class <- class_indicators(data$y, length(data$classes))
  own <- class_probabilities(sample$eta)
  # A class's probability depends on the others' levels, so all refits are given their mean level.
  level <- crossprod(proportions(data$weights), sample$eta - sample$centred)
  ranked <- class_probabilities(sample$centred + rep(level, each = length(data$y)))
  lapply(seq_along(data$classes), function(k) {
    eta <- finite_logit(own[, k])
    list(data = binary_data(data, is_class[, k]), eta = eta, centred = ranked[, k])
  })
}

binary_data <- function(data, y) {
  data[c("family", "y", "classes")] <- list(families_with("has_classes")[1L], as.double(y), 0:1)
  data[!names(data) %in% c("event", "entry", "predictors")]
}

least_probability <- 1e-12

finite_logit <- function(p) stats::qlogis(pmin(pmax(p, least_probability), 1 - least_probability))

# Whether the event has come by `time`. A row that is censored before then has no weight, and the
# others have theirs over the chance of being followed for so long.
status_sample <- function(sample, time, column) {
  data <- sample$data
  censoring <- censoring_steps(data, time)
  status <- binary_data(data, data$event > 0 & data$y <= time)
  survival <- sample$survival[, column]
  status$weights <- data$weights * censoring$weight * !is.na(survival)
  list(
    data = status, eta = finite_logit(1 - survival %|% 0.5), centred = sample$centred,
    censoring = censoring
  )
}

# Kaplan and Meier's estimate for the censoring up to `time`; at a tie, events come first. Each row
# has been at risk of it in `passed` steps.
censoring_steps <- function(data, time) {
  censored <- data$event == 0 & data$y <= time
  at <- sort.int(unique(data$y[censored]), method = "quick")
  passed <- ifelse(data$event > 0 & data$y <= time,
    findInterval(data$y, at, left.open = TRUE), findInterval(data$y, at)
  )
  at_risk <- sums_beyond(data$weights, passed, length(at))
  hazard <- pmin(c(rowsum(data$weights[censored], passed[censored])) / at_risk, 1)
  followed <- c(1, cumprod(1 - hazard))[passed + 1L]
  list(
    weight = ifelse(censored, 0, 1 / followed), passed = passed, censored = censored,
    at_risk = at_risk, hazard = hazard, prior = data$weights
  )
}

# For each of `steps`, the sum of the `values` that passed it.
sums_beyond <- function(values, passed, steps) {
  order <- order(passed, decreasing = TRUE)
  cumsum(values[order])[rev(cumsum(rev(tabulate(passed, steps))))]
}

# A censored row hands its weight to those that are still followed, and so has their influence.
with_censoring <- function(influence, censoring) {
  if (length(censoring$hazard) == 0L) {
    return(influence)
  }
  handed <- sums_beyond(influence, censoring$passed, length(censoring$hazard)) /
    (censoring$at_risk * pmax(1 - censoring$hazard, least_probability))
  at <- censoring$passed + 1L
  influence + censoring$prior *
    (censoring$censored * c(0, handed)[at] - c(0, cumsum(handed * censoring$hazard))[at])
}

# The `data` and `eta` of the complete rows of `newdata`, which are those `kept` of its `rows` with
# their `names`. `given` may have y, offset, strata, weights, counts and cluster.
new_outcomes <- function(fit, newdata, given) {
  at <- path_at(fit, NULL)
  rows <- prediction_rows(fit, newdata, given$offset, given$strata, "lp", columns_at(fit, at))
  eta <- as.matrix(predict_rows(fit, rows, at, "link", NULL, TRUE))
  y <- given[["y"]] %or% new_response(fit, newdata)
  y <- check_rows(if (is.object(y)) unwrap_response(y, "y", fit$family) else y, "y", nrow(eta))
  if (by_class(fit) || !is.null(fit$data$classes) && is_text(y)) {
    y <- level_codes(y, "y", as.character(fit$data$classes)) - 1
  }
  extras <- Filter(length, given[c("weights", "counts", "cluster")])
  extras <- Map(function(value, name) {
    if (length(value) == 1L && name != "cluster") value <- rep(value, nrow(eta))
    check_rows(if (name == "cluster") cluster_labels(value) else value, name, nrow(eta))
  }, extras, names(extras))
  kept <- which(do.call(stats::complete.cases, c(list(unclass(y), eta, rows$strata), extras)))
  if (length(kept) == 0L) stop_scadrisk("data", "`newdata` has no complete rows.")
  eta <- eta[kept, , drop = FALSE]
  refuse_rows(!is.finite(rowSums(eta)), eta[, 1L], "newdata", kept, "a prediction must be finite")
  extras <- lapply(extras, `[`, kept)
  # Classes are read as numbers, since new rows need not have them all.
  data <- as_scadrisk_error("data", "`newdata` cannot be scored: ", model_data(
    if (by_class(fit)) least_squares_family else fit$family, eta[, 0L, drop = FALSE],
    if (is.matrix(y)) y[kept, , drop = FALSE] else y[kept], "y", extras$weights, NULL, NULL,
    extras$cluster, extras$counts
  ))
  own <- intersect(c("classes", "predictors", "corner", "sigma", "power", "theta"), names(fit$data))
  data[c("family", own)] <- c(list(fit$family), fit$data[own])
  data$strata <- rows$strata[kept]
  list(data = data, eta = eta, kept = kept, rows = x_dim(rows$x)[1L], names = x_row_names(rows$x))
}
