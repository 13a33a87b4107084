#' How well a fit will predict, and how stable its selection is
#'
#' Repeats the whole procedure, tuning included, without each of several folds, and scores its
#' predictions for the rows that it did not see. With `newdata` it scores the fit as it stands.
#' `vignette("clinical")` goes from raw data to a paper's table and plots.
#'
#' Each refit has the fit's arguments and its rule of tuning, and finds its own lambda, `a` and, for
#' Huber's loss, scale. What you did before the fit, such as screening columns, imputing, or picking
#' a single `lambda` by eye, is not repeated, and flatters the result. A formula's splines keep
#' their knots, which never saw the response. A refit has fewer rows than the fit, so the estimates
#' are a little pessimistic; more `folds` lessen that.
#'
#' Folds are dealt as in [scad_control()]: balanced on the outcome and strata, with each `cluster`
#' and the copies of a row kept whole. So are the fit's own folds, if it was given their labels; the
#' trials of a row, if they are overdispersed; and, without `times`, strata that outnumber the rows
#' of the largest, as matched sets do. Give `cluster` to the fit if a subject has several rows.
#' `counts` give the result of the repeated rows, and the scale of `weights` does not matter.
#'
#' @section Measures:
#' | Response | `measure` | Meaning |
#' |---|---|---|
#' | Any | `deviance` | For each observation. Cox's is partial, and grows with the sample |
#' | Numbers | `r_squared` | 1 less the mean squared error over the response's variance |
#' | | `rmse` | The root of the mean squared error |
#' | Classes | `auc` | The area under the ROC curve |
#' | | `brier` | The mean squared error of the probability |
#' | | `calibration_intercept` | Of the outcome, with the log odds as offset; ideally 0 |
#' | | `calibration_slope` | Of the outcome on the log odds; below 1 they are too extreme |
#' | Survival | `concordance` | Harrell's C, within strata |
#' | | `calibration_slope` | Cox's coefficient of the linear predictor |
#'
#' With three classes or more, `brier` is summed over them, and the other three are for each `class`
#' against the rest. At each of `times`, a Cox fit gets `auc` (within strata), `brier` and
#' `calibration_intercept` for the event having come by then. Those weight each row by the inverse
#' of the Kaplan-Meier chance of being followed, so they assume that censoring does not depend on
#' the columns or the strata.
#'
#' Calibration is one regression on the predictions of all repeats, and the other measures are means
#' over the repeats (`rmse` is the root of one). `auc` and `concordance` rank the `centred`
#' predictions, since a refit's intercept reflects the outcomes that it lacks. A slope is `NA` if no
#' refit kept a column, or if the predictions separate the outcomes.
#'
#' @section Intervals:
#' An interval is for this fit's performance on new rows like its own. Its variance is that over the
#' rows, or the clusters, which repeats do not lessen, plus that between refits, which needs two
#' repeats or more. Since the fit has more rows than a refit, the better limit is moved out by the
#' fit's optimism on its own rows, over `folds - 1`. `vignette("clinical")` gives the measured
#' optimism and coverage.
#'
#' @param fit A [scad_fit()] that was tuned, or has a single `lambda`.
#' @param folds Whole number from 2 up; or a vector with a label for each row, such as its centre,
#'   to hold out each label once.
#' @param repeats Whole number: how often the folds are dealt. A deal that equals an earlier one is
#'   left out.
#' @param times Numeric vector, for a Cox fit without start times: when to score its survival.
#' @param ... Must be empty.
#' @param newdata A data frame or matrix of other rows, or `NULL`. Incomplete rows are left out.
#'   Without `times` its strata may be new ones. `print()` says if it repeats rows of the fit.
#' @param y The response of `newdata`, of a type that [scad_fit()] takes. A formula fit can compute
#'   it.
#' @param weights,counts,cluster,offset,strata Vectors for the rows of `newdata`, which may name its
#'   columns. Those that the fit had are needed, unless they came from columns that `newdata` has
#'   too. `weights = 1` and `counts = 1` make the rows equal.
#' @param level Number between 0 and 1: that of the intervals.
#' @param seed Whole number that fixes the folds. R's own random stream is neither read nor changed.
#' @param threads Whole number, or `NULL` for the fit's. Results do not depend on it.
#' @return A list of class `"scad_validation"`, with methods for [print()], [as.data.frame()], which
#'   gives `measures`, and [plot()][plot.scad_validation]:
#'   * `measures`: a data frame of `measure`, `estimate`, `lower` and `upper`, and `time` or `class`
#'     where there are any.
#'   * `selected`: a data frame of each `term`, the `share` of the refits that chose it, whether it
#'     is `in_fit`, and whether it was `forced` in. `NULL` with `newdata`, as are `centred`, `folds`
#'     and `refits`.
#'   * `held_out`: each row's linear predictor, with a column for each repeat; with several classes,
#'     an array by row, class and repeat. If a row's `counts` went to several folds, it is their
#'     mean.
#'   * `centred`: the same, less each refit's mean over all rows (of the stratum), offset apart. A
#'     Cox fit's `held_out` is centred already.
#'   * `survival`: an array of the chance of no event, by row, time and repeat; or `NULL`.
#'   * `folds`: each row's fold, by repeat; `NA` if it has no weight or went to several.
#'   * `refits`: a data frame of each one's `repetition`, `fold`, `lambda`, number of `terms` and
#'     `status`: `"ok"`, `"separated"`, `"unconverged"` or `"failed"`, with the `reason`. A failure
#'     gives a warning, and its fold is not scored.
#' @examples
#' fit <- scad_fit(case ~ age + parity + induced + spontaneous, infert, family = "binomial")
#' validation <- scad_validate(fit, repeats = 4)
#' validation
#' plot(validation, "calibration")
#'
#' odd <- seq_len(nrow(quakes)) %% 2 == 1
#' scad_validate(scad_fit(mag ~ ., quakes[odd, ]), newdata = quakes[!odd, ])
#' @export
scad_validate <- function(fit, folds = 5L, repeats = 10L, times = NULL, ..., newdata = NULL,
                          y = NULL, weights = NULL, counts = NULL, cluster = NULL, offset = NULL,
                          strata = NULL, level = 0.95, seed = 1L, threads = NULL) {
  check_no_dots(...)
  fit <- fit_view(fit)
  refuse_untuned(fit)
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  threads <- check_threads(threads %or% fit$options$control$threads)
  caller <- parent.frame()
  columns <- if (is.list(newdata)) newdata
  given <- list(
    y = y, weights = column_argument(substitute(weights), weights, columns, caller),
    counts = column_argument(substitute(counts), counts, columns, caller),
    cluster = column_argument(substitute(cluster), cluster, columns, caller),
    offset = column_argument(substitute(offset), offset, columns, caller),
    strata = column_argument(substitute(strata), strata, columns, caller)
  )
  if (!is.null(times)) {
    require_cox(fit, "`times`")
    times <- sort(unique(check_numbers(times, "times")))
    check_times(times, require_data(fit, "`times`")$data, "the fit")
  }
  dealing <- c(folds = !missing(folds), repeats = !missing(repeats), seed = !missing(seed))
  result <- if (is.null(newdata)) {
    misplaced(lengths(given) > 0L, "is for the rows of `newdata`; refits take the fit's own.")
    if (is.list(folds)) stop_scadrisk("argument", "Give other rows by name, as `newdata = `.")
    fit <- require_data(fit, "scad_validate() without `newdata`")
    folds <- check_folds(folds)
    repeats <- check_count(repeats, "repeats", max = 1e4)
    misplaced(dealing[2L] & repeats > 1L & length(folds) > 1L, "needs a number of `folds`.")
    seed <- check_count(seed, "seed", min = -.Machine$integer.max)
    validate_by_folds(fit, folds, repeats, times, seed, threads)
  } else {
    misplaced(dealing, "is for refits, and `newdata` scores the fit as it stands.")
    validate_on_rows(fit, newdata, given, times)
  }
  refits <- if (is.null(result$refits)) 1L else max(result$refits$fold)
  measures <- validation_measures(result$samples, times, level, refits)
  if (refits > 1L) {
    apparent <- validation_measures(list(fitted_sample(fit, times)), times, level, 1L)
    measures <- with_learning(measures, apparent$estimate, refits)
  }
  structure(class = "scad_validation", c(
    list(
      format_version = saved_format, family = fit$family, level = level, times = times,
      measures = measures
    ),
    result
  ))
}

# Its methods show the first lambda of the path, which as a rule keeps no column.
refuse_untuned <- function(fit) {
  if (fit$settings$tune == "none" && nrow(fit$path) > 1L) {
    stop_scadrisk(
      "argument", "`fit` is a path with `tune = \"none\"`, so it has chosen no model to validate. ",
      "Fit it with a rule of tuning, or with a single `lambda`."
    )
  }
}

misplaced <- function(given, why) {
  if (any(given)) stop_scadrisk("argument", "`", names(which(given))[1L], "` ", why)
}

check_times <- function(times, data, owner) {
  if (has_late_starts(data)) {
    stop_scadrisk(
      "argument", "`times` needs rows that are all followed from one start, and those of ", owner,
      " are not. Leave it out, for the concordance and the calibration slope."
    )
  }
  span <- c(event_times(data)[1L], max(weighted_rows(data$y, data)))
  outside <- times < span[1L] | times >= span[2L]
  if (any(outside)) {
    stop_scadrisk(
      "argument", "`times` has ", times[outside][1L], ", but in ", owner, " the first event is at ",
      format(span[1L]), " and the follow-up ends at ", format(span[2L]), ". Give times from the ",
      "first to before the second, in the response's unit."
    )
  }
}

validate_by_folds <- function(fit, folds, repeats, times, seed, threads) {
  data <- fit$data
  units <- dependent_rows(fit, times, dealt = length(folds) == 1L)
  data$cluster <- units$cluster
  rows <- if (length(folds) == 1L && is.null(own_labels(fit))) written_trials(data)
  if (length(rows)) fit$data <- written_data(data, rows)
  dealt <- if (length(rows)) fit$data else data
  plans <- outer_plans(fit, dealt, folds, repeats, seed)
  done <- refit_folds(fit, plans, threads, times)
  report_refits(done$refits)
  report_lacking_strata(done$predictions, plans, dealt)
  samples <- Map(new_sample, lapply(plans, held_data, data = dealt), done$predictions)
  if (length(rows)) for (r in seq_along(plans)) plans[[r]]$parts$row <- rows[plans[[r]]$parts$row]
  by_row <- function(field, names) {
    values <- Map(held_out_by_row, lapply(done$predictions, `[[`, field), plans, list(data))
    values <- lapply(values, replace, row_copies(data) == 0, NA)
    by_repetition(values, length(data$y), x_row_names(data$x), names)
  }
  classes <- if (by_class(fit)) class_names(data)
  terms <- selection_terms(fit)
  chosen <- lapply(done$columns, function(columns) unique(terms[columns]))
  fitted <- done$refits$status != "failed"
  list(
    selected = selection_table(fit, terms, chosen[fitted]), held_out = by_row("eta", classes),
    centred = by_row("centred", classes), survival = if (length(times)) by_row("survival", times),
    folds = `rownames<-`(do.call(cbind, lapply(plans, row_folds, data)), x_row_names(data$x)),
    refits = cbind(done$refits[1:3], terms = ifelse(fitted, lengths(chosen), NA), done$refits[4:5]),
    n = sample_size(data), clusters = cluster_count(fit$data), samples = Filter(length, samples),
    kept_whole = c(units$name, if (length(folds) == 1L && length(own_labels(fit))) {
      "the fit's own folds"
    }),
    by_interval = is.null(fit$data$cluster) && has_late_starts(data)
  )
}

# The `cluster` of rows that are not independent, which folds keep whole, and its `name`. The
# survival of a held-out row needs others of its stratum, so with `times` strata are divided. Folds
# that are not `dealt` are the user's, and may divide anything but clusters and rows.
dependent_rows <- function(fit, times, dealt) {
  data <- fit$data
  named <- function(name, cluster) if (length(cluster)) list(name = name, cluster = cluster)
  named("clusters", data$cluster) %or%
    named("matched sets", if (dealt && is.null(times)) small_strata(data)) %or%
    named("copies of a row", if (dealt) copied_rows(data, fit$options$group)) %or%
    named("a row's overdispersed trials", if (is_overdispersed(fit)) seq_along(data$y))
}

has_late_starts <- function(data) length(unique(weighted_rows(data$entry, data))) > 1L

report_lacking_strata <- function(predictions, plans, data) {
  lacking <- unlist(Map(function(own, plan) {
    rows <- which(!is.na(own$eta[, 1L]) & is.na(own$survival[, 1L]))
    plan$parts$row[rows] %or% rows
  }, predictions, plans))
  strata <- unique(data$strata[lacking[row_copies(data)[lacking] > 0]])
  if (length(strata)) {
    warn_scadrisk(
      "refit", "A fold holds all of the stratum ", quote_names(data$strata_levels[strata]), ", so ",
      "its refit has no baseline there, and the measures at `times` leave those rows out. To ",
      "predict survival in a new centre, fit without its strata."
    )
  }
}

# A refit's rows of trials differ from repeat to repeat of a counted row, and its tuning looks at
# their spread. So these are written out: the result is the row of each, or NULL.
written_trials <- function(data) {
  repeats <- row_repeats(data)
  counted <- any(repeats > 1) && any(data$trials * (repeats > 0) > 1)
  if (counted && is.null(data$cluster) && can_repeat(repeats)) rep(seq_along(repeats), repeats)
}

written_data <- function(data, rows) {
  data_rows(data[!names(data) %in% c("weights", "repeats")], rows)
}

# Labels that were given to the fit may mark rows that belong together.
own_labels <- function(fit) {
  labels <- fit$options$control$folds
  if (length(labels) > 1L && fit$settings$tune == "cv") fit$settings$folds
}

# The distinct deals. The `cluster` of `data` has whatever must be kept whole, so x is not searched.
outer_plans <- function(fit, data, folds, repeats, seed) {
  data["x"] <- list(NULL)
  n <- sample_size(data)
  if (length(folds) > 1L) {
    omitted <- fit$na.action
    if (length(omitted) && length(folds) == length(data$y) + length(omitted)) {
      folds <- folds[-omitted]
    }
    return(list(deal_rows(list(folds = folds), n, data, NULL)))
  }
  labels <- own_labels(fit)
  if (length(labels) && max(labels) <= folds) {
    return(list(list(folds = labels)))
  }
  data$cluster <- labels %or% data$cluster
  check_fold_outcomes(data, folds, is.null(labels))
  seeds <- with_seed(seed, sample.int(.Machine$integer.max, repeats))
  plans <- lapply(seeds, function(own) deal_rows(list(folds = folds, seed = own), n, data, NULL))
  deals <- lapply(plans, function(plan) {
    if (is.null(plan$parts)) plan$folds <- weighted_rows(plan$folds, data)
    if (is.null(plan$parts)) match(plan$folds, unique(plan$folds)) else plan
  })
  plans[!duplicated(deals)]
}

check_fold_outcomes <- function(data, folds, by_cluster) {
  units <- cluster_count(data) %or% sample_size(data)
  if (units < fewest_held_out) {
    stop_scadrisk(
      "data", "Validation by folds needs at least 3 independent rows or clusters. Give a label ",
      "for each row as `folds`, or `newdata`."
    )
  }
  counts <- outcome_units(data, if (by_cluster) data$cluster)
  if (any(counts < min(folds, units))) {
    fewest <- min(counts)
    stop_scadrisk(
      "data", "There are too few ", if (by_cluster && length(data$cluster)) "clusters with ",
      names(which.min(counts)), " for ", folds, " folds: ", fewest, ". ",
      if (fewest > 1) paste0("Use `folds = ", fewest, "`, or give") else "Give", " `newdata`."
    )
  }
}

report_refits <- function(refits) {
  failed <- refits$status == "failed"
  reason <- refits$reason[failed][1L]
  if (all(failed)) stop_scadrisk("data", "Every refit failed; more `folds` may help. ", reason)
  if (any(failed)) {
    warn_scadrisk(
      "refit", sum(failed), " of ", length(failed), " refits failed, and the measures leave out ",
      "their folds; see `$refits`. ", reason
    )
  }
  if (any(refits$status == "unconverged")) {
    warn_scadrisk(
      "convergence", sum(refits$status == "unconverged"), " of ", length(failed), " refits did ",
      "not converge; see `$refits`. Raise `max_iter` in scad_control()."
    )
  }
}

# A matrix by row and repetition, with a dimension between them if it has `names`.
by_repetition <- function(values, rows, row_names, names) {
  values <- array(unlist(values), c(rows, max(length(names), 1L), length(values)))
  if (is.null(names)) {
    matrix(values, rows, dimnames = list(row_names, NULL))
  } else {
    `dimnames<-`(values, list(row_names, as.character(names), NULL))
  }
}

row_folds <- function(plan, data) {
  rows <- plan$parts$row %or% seq_along(data$y)
  folds <- plan$folds[match(seq_along(data$y), rows)]
  replace(folds, c(rows[plan$folds != folds[rows]], which(row_copies(data) == 0)), NA)
}

# The number of what each column enters with, which the "labels" name.
selection_terms <- function(fit) {
  if (has_groups(fit)) {
    return(structure(fit$group, labels = fit$group_names))
  }
  terms <- column_terms(fit)
  labels <- if (length(terms) && !anyDuplicated(terms)) terms else fit$columns
  structure(seq_along(labels), labels = labels)
}

selection_table <- function(fit, terms, chosen) {
  labels <- attr(terms, "labels")
  own <- recoded_coefficients(fit, fit$coefficients, solved = TRUE)
  table <- data.frame(
    term = as.character(labels),
    share = tabulate(c(0L, unlist(chosen)), length(labels)) / length(chosen),
    in_fit = seq_along(labels) %in% terms[nonzero_columns(fit, own)],
    forced = !seq_along(labels) %in% terms[!is_forced(fit)]
  )
  `rownames<-`(table[order(-table$share, !table$in_fit), ], NULL)
}

validate_on_rows <- function(fit, newdata, given, times) {
  if (length(fit$design$strata) || !is.null(fit$call$strata)) require_data(fit, "Scoring by strata")
  # Where the fit kept its data, they tell whether an argument was NULL after all.
  had <- !vapply(c("weights", "counts", "cluster"), function(name) is.null(fit$call[[name]]), NA)
  if (!is.null(fit$data$x)) {
    had <- had & lengths(list(fit$data$prior %or% fit$data$size, fit$data$repeats, NULL)) > 0L
    had[["cluster"]] <- !is.null(fit$data$cluster)
  }
  for (name in names(which(had))) {
    given[[name]] <- given[[name]] %or% fitted_column(fit, newdata, name)
  }
  if (is.null(times)) fit <- with_new_strata(fit, newdata, given$strata)
  new <- new_outcomes(fit, newdata, given)
  data <- new$data
  clusters <- cluster_count(data)
  data$cluster <- data$cluster %or% implied_clusters(fit, data)
  if (length(times)) check_times(times, data, "`newdata`")
  predictions <- fit_predictions(fit, new$eta, data$strata, times)
  by_row <- function(values, names) {
    padded <- values[match(seq_len(new$rows), new$kept), , drop = FALSE]
    by_repetition(list(padded), new$rows, new$names, names)
  }
  list(
    held_out = by_row(new$eta, if (by_class(fit)) class_names(data)),
    survival = if (length(times)) by_row(predictions$survival, times), n = sample_size(data),
    clusters = clusters, left_out = new$rows - length(new$kept),
    repeated = repeated_outcomes(fit, new),
    samples = list(new_sample(data, predictions))
  )
}

# Only survival needs a stratum's baseline, so the other measures can be had in new ones.
with_new_strata <- function(fit, newdata, strata) {
  if (length(fit$data$strata)) {
    labels <- as.character(stratum_labels(fit, newdata, strata))
    fit$data$strata_levels <- union(fit$data$strata_levels, labels[!is.na(labels)])
  }
  fit
}

# As dependent_rows(), for the `data` of new rows.
implied_clusters <- function(fit, data) {
  litters <- length(data$trials) && !is.null(fit$data$x) && is_overdispersed(fit)
  if (litters) seq_along(data$y) else small_strata(data)
}

# How many rows of new_outcomes() are the fit's own; NULL if it has not kept those.
repeated_outcomes <- function(fit, new) {
  if (!is.null(fit$data$x)) {
    repeated_row_count(
      fit$data, as.matrix(fit$linear_predictors)[, 1L], weighted_rows(new$data$y, new$data),
      weighted_rows(new$eta[, 1L], new$data)
    )
  }
}

# Those of the fit itself, for rows with these `eta` and `strata`.
fit_predictions <- function(fit, eta, strata, times) {
  c(list(eta = eta, centred = eta), if (length(times)) {
    coefficients <- sparse_coefficients(path_at(fit, NULL))
    list(survival = survival_at(fit$data, coefficients, c(eta), strata, times))
  })
}

fitted_sample <- function(fit, times) {
  eta <- unname(as.matrix(fit$linear_predictors))
  new_sample(fit$data, fit_predictions(fit, eta, fit$data$strata, times))
}
