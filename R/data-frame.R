# The model frame of a formula fit. Its numeric predictors are columns of x too, so the fit stores
# only their types, and model.frame() puts them back.

# `locals` are the formula's variables that came from the calling function, which update() needs.
stored_frame <- function(read) {
  design <- read$design
  frame <- read$frame
  terms <- which(design$kinds[design$mains] %in% c("number", "numbers"))
  places <- match(design$variables[design$mains[terms]], names(frame))
  columns <- unclass(frame)
  attr(columns, "terms") <- NULL
  types <- plain_types(columns[places])
  shaped <- which(is.na(types))
  types[shaped] <- vapply(columns[places[shaped]], typeof, "")
  shapes <- lapply(columns[places[shaped]], attributes)
  columns[places] <- list(NULL)
  others <- which(lengths(columns) > 0L)
  columns[others] <- lapply(columns[others], unshared)
  in_frame <- names(read$locals) %in% names(frame) & read$every_row
  list(
    columns = columns, places = places, terms = terms, types = types, shaped = shaped,
    shapes = shapes, locals = lapply(read$locals[!in_frame], unshared),
    local_columns = names(read$locals)[in_frame], sources = read$sources
  )
}

# The vectors that the formula transforms or stratifies by, in the rows of the fit. emmeans and
# survfit() need them, and must not look for them by name later. `row_names` are those of all rows.
source_variables <- function(read, data, environment, row_names, subset) {
  names <- read$design$needed
  names <- names[!names %in% names(read$frame)]
  if (length(names) == 0L) {
    return(NULL)
  }
  n <- read$design$rows
  values <- lapply(stats::setNames(lapply(names, as.name), names), eval, data, environment)
  values <- Filter(function(x) is.atomic(x) && length(x) == n && NCOL(x) == 1L, values)
  rows <- structure(list(seq_len(n)), names = "row", row.names = row_names, class = "data.frame")
  rows <- if (is.null(subset)) rows$row else rows[plain_values(subset), ]
  omitted <- attr(read$frame, "na.action")
  if (length(omitted)) rows <- rows[-omitted]
  if (length(rows) == nrow(read$frame)) lapply(values, function(value) unname(value[rows]))
}

#' @rdname residuals.scad_fit
#' @export
model.frame.scad_fit <- function(formula, ...) {
  fit <- opened_with_data(formula, "model.frame()")
  formula.scad_fit(fit)
  stored <- fit$frame
  blocks <- split(seq_along(fit$design$assign), fit$design$assign)[as.character(stored$terms)]
  values <- Map(function(j, type) {
    as.vector(x_dense(fit$data$x, NULL, j), type)
  }, blocks, stored$types)
  values[stored$shaped] <- Map(`attributes<-`, values[stored$shaped], stored$shapes)
  columns <- stored$columns
  columns[stored$places] <- values
  structure(columns, terms = fit$terms, class = "data.frame")
}

# An environment in which the fit's formula finds what it found when it was fitted, and otherwise
# what `caller` has.
formula_environment <- function(fit, caller) {
  found <- list()
  for (frame in local_frames(environment(fit$formula))) {
    found <- c(found, mget(setdiff(ls(frame, all.names = TRUE), c(names(found), "...")), frame))
  }
  stored <- fit$frame
  columns <- if (length(stored$local_columns)) model.frame.scad_fit(fit)[stored$local_columns]
  list2env(c(found, stored$locals, columns), parent = caller)
}

# What migrate_scad_fit_1() must do to the data of a format-1 fit, which held its whole model frame.
migrate_fit_data <- function(fit) {
  if (!is.null(fit$model)) {
    fit$incomplete <- attr(fit$model, "incomplete")
    fit$frame <- stored_frame(list(design = fit$design, frame = fit$model))
    fit$model <- NULL
  }
  fit
}
