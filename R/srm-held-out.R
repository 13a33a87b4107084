# Rows that played no part in a fit.

# Counted rows are written out, up to so many.
most_counted_rows <- 1e7

# The fit's predictions for new rows, as a one-column x, and their response, each as often as it is
# counted. If the rule `has_units` other than rows, also their weights and clusters.
held_out_rows <- function(fit, newdata, given, has_units) {
  x <- newdata_matrix(fit, newdata, own_support(fit))
  n <- x_dim(x)[1L]
  if (n == 0L) stop_scadrisk("data", "`newdata` has no rows.")
  offset <- newdata_offset(fit, newdata, given$offset, n)
  predicted <- own_predictions(fit, list(x = x, offset = offset))
  rows <- list(y = given[["y"]] %or% new_response(fit, newdata))
  rows$counts <- given$counts %or%
    if (any(all.vars(fit$call[["counts"]]) %in% (colnames(newdata) %or% names(newdata)))) {
      fitted_column(fit, newdata, "counts")
    }
  if (has_units) {
    rows$weights <- given$weights
    rows$cluster <- given$cluster %or%
      if (!is.null(fit$data$cluster)) fitted_column(fit, newdata, "cluster")
  }
  rows <- Map(check_rows, lapply(rows, plain_values), names(rows), n)
  rows$y <- coded_response(rows$y, fit$data)
  rows <- complete_rows(!is.null(fit$formula), c(rows, list(x = predicted)))
  predicted <- read_numbers(rows$x, "the prediction", names(rows$x))
  dropped <- n - length(predicted)
  rows <- squared_loss_data(
    cbind(predicted), rows$y, "y", NULL, rows$weights, rows$cluster, rows$counts
  )
  rows <- written_out(rows)
  refuse_fitted_rows(fit, rows$x[, 1L], rows$y, "`newdata`")
  c(rows, list(dropped = dropped))
}

# The data with a row for each count, and none without weight.
written_out <- function(data) {
  if (is.null(data$weights)) {
    return(data)
  }
  rows <- counted_places(data)
  check_cells(length(rows), x_column_entries(data$x) / length(data$y) * x_dim(data$x)[2L], "`x`")
  data[c("repeats", "weights", "copies", "count")] <- NULL
  data_rows(data, rows)
}

counted_places <- function(data) {
  repeats <- row_repeats(data)
  if (sum(repeats) > max(most_counted_rows, length(repeats))) {
    stop_scadrisk("limit", "`counts` may stand for ", count_of(most_counted_rows, "row"), " here.")
  }
  rep.int(seq_along(repeats), repeats)
}

# Whether some observations count for more than others.
has_uneven_weights <- function(data) {
  weights <- weighted_rows(data$weights / row_repeats(data), data)
  length(weights) > 0L && max(weights) > min(weights) * (1 + 1e-12)
}

# `rows` is a list of vectors and matrices. If `drop`, they lose the rows with a missing value.
complete_rows <- function(drop, rows) {
  rows <- rows[lengths(rows) > 0L | names(rows) == "x"]
  if (!drop || !anyNA(rows, recursive = TRUE)) {
    return(rows)
  }
  kept <- Reduce(`&`, lapply(rows, function(part) rowSums(is.na(as.matrix(part))) == 0))
  if (!any(kept)) stop_scadrisk("data", "None of the new rows is complete.")
  lapply(rows, function(part) if (is.null(dim(part))) part[kept] else x_subset(part, which(kept)))
}

# The fit's `counts` or `cluster` for new rows, if it took them from columns that these have too.
fitted_column <- function(fit, newdata, name) {
  special <- function(code) {
    if (!is.call(code)) {
      return(NULL)
    }
    if (called_name(code) == name) code[[2L]] else Find(Negate(is.null), lapply(code[-1L], special))
  }
  fit$design$arguments[[name]] <- fit$call[[name]] %or% special(unclass(fit$formula))
  repeat_argument(fit, newdata, name)
}

# New responses in the coding of a fit's `data`.
coded_response <- function(y, data) {
  family <- family_of(data$family)
  if (family$by_class) {
    return(level_codes(y, "y", class_names(data)) - 1)
  }
  if (family$has_classes) success_shares(y, data$classes) else y
}

success_shares <- function(y, classes) {
  if (!is.numeric(y) && !is.logical(y)) {
    return(level_codes(y, "y", as.character(classes)) - 1)
  }
  if (NCOL(y) == 2L) y <- y[, 1L] / rowSums(y)
  if (any(y < 0 | y > 1, na.rm = TRUE)) {
    stop_scadrisk("data", "`y` must be from 0 to 1 for a binomial fit, or hold its class labels.")
  }
  y
}

refuse_fitted_rows <- function(fit, predicted, y, name, advice = NULL) {
  repeated <- repeated_row_count(fit$data, as.matrix(own_predictions(fit))[, 1L], y, predicted)
  if (repeated > 0) {
    stop_scadrisk(
      "data", repeated, " of the ", length(y), " rows of ", name, " repeat rows of the fit. Give ",
      "only rows that played no part in it", advice, "."
    )
  }
}

# The left side of a formula fit, evaluated in new rows.
new_response <- function(fit, newdata) {
  if (is.null(fit$formula)) {
    stop_scadrisk("argument", "Give `y`: the fit has no formula to compute it from.")
  }
  response <- fit$formula[[2L]]
  newdata <- newdata_frame(newdata)
  variables <- names(newdata) %in% all.vars(response)
  if (!any(variables)) require_columns(all.vars(response), names(newdata))
  evaluate <- function(rows) {
    as_scadrisk_error("data", "In the response: ", eval(response, rows, environment(fit$formula)))
  }
  y <- evaluate(newdata)
  if (is.call(response) && !is_rowwise(evaluate, newdata[variables], y)) {
    stop_scadrisk(
      "data", "The response `", deparse1(response), "` does not come from each new row alone, so ",
      "it would not be the one that was fitted. Give `y`."
    )
  }
  y
}

# Whether each half of the rows gives its part of the whole, which scale(y) does not.
is_rowwise <- function(evaluate, frame, whole) {
  halves <- split(seq_len(nrow(frame)), seq_len(nrow(frame)) > nrow(frame) / 2)
  whole <- as.matrix(whole)
  nrow(whole) == nrow(frame) && all(vapply(halves, function(rows) {
    part <- suppressWarnings(as.matrix(evaluate(frame[rows, , drop = FALSE])))
    isTRUE(all.equal(as.vector(part), as.vector(whole[rows, ]), tolerance = 1e-12))
  }, NA))
}
