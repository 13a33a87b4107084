# A fit that holds no row of its data. What is kept is listed, so a new field is left out until it
# is known to be safe.

kept_fields <- c(
  "format_version", "call", "family", "lambda", "a", "curvature", "path", "chosen", "coefficients",
  "path_coefficients", "data", "settings", "columns", "named", "dropped", "n", "sigma",
  "solver", "design", "formula", "call_had_formula", "group", "group_names"
)

kept_settings <- c(
  "penalty", "a", "alpha", "factor", "intercept", "standardize", "tune", "group", "lower", "upper"
)

# The arguments that can hold a value for each row.
row_arguments <- c(
  "x", "y", "data", "weights", "counts", "offset", "strata", "cluster", "subset", "na.action",
  "control"
)

not_kept <- as.name("<not kept>")

without_data <- function(fit) {
  for (name in intersect(names(fit$call), row_arguments)) {
    fit$call[name] <- list(without_values(fit$call[[name]]))
  }
  notes <- c(fit_notes(fit, 4L), Kept = paste(
    "no data (`keep_data = FALSE`), so the fit has only its coefficients and predictions for new",
    "rows, at this lambda"
  ))
  data <- list(
    family = fit$family, classes = fit$data$classes, nobs = nobs.scad_fit(fit),
    # An empty offset tells predict() that new rows need one.
    offset = fit$data$offset[0L]
  )
  entries <- stored_entries(fit$path_coefficients, fit$chosen)
  kept <- unclass(fit)[intersect(kept_fields, names(fit))]
  kept[c("notes", "data", "path", "chosen")] <- list(notes, data, fit$path[fit$chosen, ], 1L)
  kept$path_coefficients <- list(
    intercept = fit$path_coefficients$intercept[fit$chosen], start = c(0L, length(entries$value)),
    column = entries$column, value = entries$value
  )
  kept$settings <- fit$settings[kept_settings]
  kept$options <- list(control = replace(fit$options$control, "folds", list(NULL)))
  if (!is.null(kept$design$arguments)) {
    kept$design$arguments <- lapply(kept$design$arguments, without_values)
  }
  `class<-`(kept, class(fit))
}

# `code` without the data that do.call() or the user's own c() put into it.
without_values <- function(code) {
  written_out <- is_call_to(code, "c") && !any(vapply(as.list(code)[-1L], is.name, NA))
  if (written_out || identical(code, fitted_x) || is_value(code)) {
    not_kept
  } else if (is.call(code)) {
    as.call(lapply(as.list(code), without_values))
  } else {
    code
  }
}

is_value <- function(code) !is.language(code) && !is.null(code) && !is_scalar(code)

is_scalar <- function(value) is.atomic(value) && length(value) == 1L

# A function in the formula may itself hold the data, as ecdf() does, and predictions need it.
check_holds_no_rows <- function(design) {
  if (is.null(design$environment)) {
    return(invisible())
  }
  search <- new.env(parent = emptyenv())
  holders <- c(
    row_holders(design$environment, design$rows, search),
    names(Filter(function(code) holds_rows(code, design$rows, search), design$calls))
  )
  if (length(holders)) {
    stop_scadrisk(
      "argument", "`keep_data = FALSE` cannot be honoured: the formula depends on ",
      quote_names(holders), ", which holds enough values to be rows of the data. Compute that ",
      "term as a column of `data` first."
    )
  }
}

# The names in `frame` and its parents under which there is a value for each of `n` rows.
row_holders <- function(frame, n, search) {
  holders <- NULL
  for (frame in local_frames(frame)) {
    if (any(vapply(search$seen, identical, NA, frame))) break
    search$seen <- c(search$seen, frame)
    values <- as.list.environment(frame, all.names = TRUE)
    holders <- c(holders, names(values)[vapply(values, holds_rows, NA, n, search)])
  }
  holders
}

# Half of the rows are enough, since a function may keep only the distinct values.
holds_rows <- function(value, n, search) {
  if (is.name(value) || is.null(value)) {
    return(FALSE)
  }
  if (is.atomic(value)) {
    return(NROW(value) >= max(n / 2, 2))
  }
  frame <- if (is.environment(value)) value else environment(value)
  parts <- if (is.list(value) || is.call(value)) as.list(value)
  holders <- row_holders(frame %or% emptyenv(), n, search)
  any(length(holders) > 0L, vapply(parts, holds_rows, NA, n, search))
}
