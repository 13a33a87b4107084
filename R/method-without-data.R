# A fit that holds no row of its data. What is kept is listed, so a new field is left out until it
# is known to be safe.

kept_fields <- c(
  "format_version", "call", "family", "lambda", "a", "curvature", "path", "chosen", "coefficients",
  "path_coefficients", "data", "settings", "columns", "named", "dropped", "n", "sigma",
  "dispersion", "solver", "design", "formula", "call_had_formula", "group", "group_names",
  "power", "theta", "curves", "shape"
)

kept_settings <- c(
  "penalty", "a", "alpha", "factor", "intercept", "standardize", "tune", "group", "lower", "upper"
)

# These describe the model. Any other argument may hold values of rows.
model_arguments <- c(
  "formula", "family", "penalty", "a", "lambda", "tune", "solver", "penalty_factor", "alpha",
  "intercept", "standardize", "contrasts", "group", "lower", "upper", "smooth"
)

not_kept <- as.name("<not kept>")

without_data <- function(fit) {
  fit$call <- call_without_values(fit$call, function(name) !name %in% model_arguments)
  notes <- c(fit_notes(fit_view(fit), 4L), Kept = paste(
    "no data (`keep_data = FALSE`), so the fit has only its coefficients and predictions for new",
    "rows, at this lambda"
  ))
  data <- list(
    family = fit$family, classes = fit$data$classes, nobs = nobs.scad_fit(fit),
    corner = fit$data$corner,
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
    # New rows must then be given this argument.
    kept$design$arguments <- lapply(kept$design$arguments, function(code) {
      if (identical(without_values(code, TRUE), code)) code else NA
    })
  }
  `class<-`(kept, class(fit))
}

# `of_rows` tells by an argument's name whether it may hold values of rows.
call_without_values <- function(call, of_rows) {
  parts <- as.list(call)
  parts[-1L] <- Map(function(code, name) {
    if (name == "control" && is_call_to(code, "scad_control") && !anyNA(control_names(code))) {
      call_without_values(match.call(scad_control, code), function(name) name == "folds")
    } else {
      without_values(code, of_rows(name))
    }
  }, parts[-1L], names(parts)[-1L])
  as.call(parts)
}

# NA if the call cannot be matched, as when it passes `...` on.
control_names <- function(call) {
  tryCatch(names(match.call(scad_control, call, envir = emptyenv())), error = function(error) NA)
}

# `code` without the objects that do.call() or bquote() put into it. Code that gives values
# `of_rows` also loses what could be such a value, or the label of a row: text and some numbers.
without_values <- function(code, of_rows) {
  if (is.name(code) || is.null(code)) {
    if (identical(code, fitted_x)) not_kept else code
  } else if (!typeof(code) %in% c("language", "pairlist")) {
    if (is_setting(code, of_rows)) code else not_kept
  } else if (of_rows && spells_numbers(code)) {
    not_kept
  } else {
    names_column <- is_call_to(code, "[[") && is.name(code[[2L]])
    map_code(code, without_values, of_rows & !names_column)
  }
}

# Whether `code` compares a number for equality, or writes out several.
spells_numbers <- function(code) {
  name <- if (is.call(code)) called_name(code) else ""
  most <- switch(name, "==" = , "!=" = , "%in%" = , match = 0L, c = 1L, 3L)
  sum(vapply(as.list(code), is_number_code, NA)) > most
}

is_number_code <- function(code) is.numeric(code) || is_call_to(code, "-") && is.numeric(code[[2L]])

is_setting <- function(value, of_rows) {
  if (of_rows) {
    is.null(attributes(value)) && length(value) == 1L && (is.numeric(value) || is.logical(value))
  } else if (is.list(value)) {
    all(names(attributes(value)) %in% c("names", "class"), vapply(value, is_setting, NA, FALSE)) &&
      !is.data.frame(value)
  } else {
    is.atomic(value) && all(names(attributes(value)) %in% c("names", "dim", "dimnames"))
  }
}

fitted_x <- as.name("<x>")
