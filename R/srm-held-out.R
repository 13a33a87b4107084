# Rows that played no part in a fit.

# The fit's predictions for new rows, as a one-column x, and their response. If the rule `has_units`
# other than rows, also their weights and clusters.
held_out_rows <- function(fit, newdata, given, has_units) {
  x <- newdata_matrix(fit, newdata)
  n <- x_dim(x)[1L]
  if (n == 0L) stop_scadrisk("data", "`newdata` has no rows.")
  offset <- newdata_offset(fit, newdata, given$offset, n)
  predicted <- own_predictions(fit, list(x = x, offset = offset))
  rows <- list(y = given[["y"]] %or% new_response(fit, newdata))
  if (has_units) {
    rows$weights <- given$weights %or% if (counts_rows(fit)) fitted_column(fit, newdata, "counts")
    rows$cluster <- given$cluster %or%
      if (!is.null(fit$data$cluster)) fitted_column(fit, newdata, "cluster")
  }
  rows <- Map(check_rows, lapply(rows, plain_values), names(rows), n)
  if (family_of(fit$data$family)$has_classes) rows$y <- success_shares(rows$y, fit$data$classes)
  rows <- complete_rows(!is.null(fit$formula), c(rows, list(x = predicted)))
  predicted <- read_numbers(rows$x, "the prediction", names(rows$x))
  rows <- squared_loss_data(cbind(predicted), rows$y, "y", NULL, rows$weights, rows$cluster)
  # Two tables of counts may well have the same cells.
  if (!counts_rows(fit)) refuse_fitted_rows(fit, predicted, rows$y)
  c(rows, list(dropped = n - length(predicted)))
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

# Whether each of the fit's rows stands for as many equal rows as its weight.
counts_rows <- function(fit) !is.null(fit$data$count) && is.null(fit$data$size)

# The fit's `weights` or `cluster` for new rows, if it took them from columns that these have too.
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

# Discrete data repeat by chance, but a fresh row then equals a fitted one only about as often as
# one fitted row equals another. The margin is several standard errors of that difference.
refuse_fitted_rows <- function(fit, predicted, y) {
  own <- seq_along(fit$data$y)
  fitted <- own_predictions(fit)
  codes <- function(values) match(values, values)
  key <- codes(c(fit$data$y, y)) * (length(own) + length(y) + 1) +
    codes(signif(unname(c(fitted, predicted)), 10L))
  twins <- mean(key[own] %in% key[own][duplicated(key[own])])
  repeats <- key[-own] %in% key[own]
  if (mean(repeats) - twins > 3.5 * sqrt(1 / length(own) + 1 / length(y))) {
    stop_scadrisk(
      "data", sum(repeats), " of the ", length(y), " rows of `newdata` repeat rows of the fit. ",
      "Give only rows that played no part in it."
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
