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

design_fields <- function(read) {
  design <- read$design
  factors <- which(design$kinds == "factor")
  by_factor <- function(values) stats::setNames(values[factors], design$variables[factors])
  list(
    design = design, formula = read$formula, terms = read$terms,
    frame = if (!is.null(read$frame)) stored_frame(read),
    assign = column_assign(read), xlevels = by_factor(design$levels),
    contrasts = lapply(by_factor(design$coding), `%or%`, "contr.treatment"),
    na.action = attr(read$frame, "na.action"), incomplete = attr(read$frame, "incomplete")
  )
}
