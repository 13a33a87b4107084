# New data in the columns of a fit. `object` needs `columns`, `named` and, unless it was fitted to
# a matrix, `design`. If only some columns will be `used`, the others may hold anything, and
# `newdata` need not have their variables.
newdata_matrix <- function(object, newdata, used = NULL) {
  if (!is.null(object[["curves"]])) {
    return(smooth_newdata(object, newdata, used))
  }
  if (is.null(object$design)) {
    return(align_matrix(object, newdata, used))
  }
  design <- object$design
  newdata <- newdata_frame(newdata)
  names <- complete_names(names(newdata), length(newdata))
  if (!identical(names, names(newdata))) names(newdata) <- names
  rows <- row.names(newdata)
  read <- if (is.null(used)) rep(TRUE, length(design$kinds)) else used_variables(design, used)
  values <- rep(list(numeric(length(rows))), length(read))
  values[read] <- newdata_values(design, newdata, design$variables[read])
  if (!identical(variable_kinds(values[read]), design$kinds[read])) {
    numbers <- design$kinds != "factor"
    values[numbers] <- plain_columns(values[numbers], labels = FALSE)
    check_new_kinds(design, values, read)
  }
  for (j in which(!read & design$kinds != "number")) {
    values[[j]] <- constant_variable(design, j, length(rows), design$levels[[j]][1L] %or% 0)
  }
  check_width(build_design(design, values, rows)$x, object$columns)
}

smooth_newdata <- function(object, newdata, used) {
  curves <- object$curves
  straight <- list(
    columns = object$columns[seq_len(curves$straight)], named = object$named, design = object$design
  )
  x <- newdata_matrix(straight, newdata, if (!is.null(used)) source_columns(object)[used])
  with_curves(held_in_range(if (is_mapped(x)) x_dense(x) else x, curves), curves, object$columns)
}

# Which variables make these `columns`. A design without `widths` cannot stand in for a matrix.
used_variables <- function(design, columns) {
  terms <- design$assign[columns]
  mains <- length(design$mains)
  used <- design$kinds == "numbers" & is.null(design$widths)
  used[design$mains[terms[terms <= mains]]] <- TRUE
  for (term in design$interactions[unique(terms[terms > mains]) - mains]) {
    used[term$variables] <- TRUE
  }
  used
}

constant_variable <- function(design, j, n, value) {
  width <- design$widths[j]
  if (isTRUE(width > 1L)) matrix(value, n, width) else rep(value, n)
}

check_width <- function(x, columns) {
  if (ncol(x) != length(columns)) {
    stop_scadrisk(
      "data", "`newdata` gives ", ncol(x), " columns but the fit has ", length(columns), "."
    )
  }
  x
}

newdata_frame <- function(newdata) {
  if (is.data.frame(newdata)) {
    return(plain_columns(newdata))
  }
  if (is_big_matrix(newdata)) newdata <- x_dense(as_mapped(newdata, "newdata"))
  newdata <- plain_values(newdata)
  if (is.atomic(newdata) && is.null(dim(newdata))) newdata <- as.list(newdata)
  if (!is.list(newdata)) {
    if (isS4(newdata)) as_numeric_matrix(newdata, "newdata")
    return(as_scadrisk_error("data", "In `newdata`: ", as.data.frame(as.matrix(newdata))))
  }
  rows <- unique(vapply(newdata, NROW, 1L))
  if (length(rows) != 1L) stop_scadrisk("data", "The columns of `newdata` differ in length.")
  structure(plain_columns(newdata), row.names = seq_len(rows), class = "data.frame")
}

# The variables `names` of a design: columns of `newdata`, or calls evaluated in it.
newdata_values <- function(design, newdata, names) {
  if (length(design$calls) == 0L) {
    require_columns(names, names(newdata))
    return(.subset(newdata, names))
  }
  computed <- names %in% names(design$calls)
  calls <- design$calls[names[computed]]
  require_columns(c(names[!computed], needed_by(calls, design)), names(newdata))
  values <- unclass(newdata)[names]
  environment <- if (length(design$strata)) with_strata(design$environment) else design$environment
  values[computed] <- lapply(names(calls), function(name) {
    value <- tryCatch(eval(calls[[name]], newdata, environment), error = function(error) {
      # A spline, for one, fails unless some row has a value.
      inputs <- .subset(newdata, needed_by(calls[name], design))
      if (length(inputs) == 0L || !all(vapply(inputs, is.atomic, NA)) ||
        any(do.call(stats::complete.cases, unname(inputs)))) {
        stop_scadrisk("data", "In `", name, "` on `newdata`: ", conditionMessage(error))
      }
      constant_variable(design, match(name, design$variables), nrow(newdata), NA_real_)
    })
    check_rows(value, name, nrow(newdata))
  })
  values
}

needed_by <- function(calls, design) {
  design$needed[design$needed %in% all.vars(as.expression(calls))]
}

require_columns <- function(needed, present) {
  absent <- needed[!needed %in% present]
  if (length(absent)) {
    stop_scadrisk("data", "`newdata` has no column ", quote_names(unique(absent)), ".")
  }
  if (anyDuplicated(present)) check_distinct(present[present %in% needed], "newdata")
}

# A factor's values are matched by label, so they may come in any type.
check_new_kinds <- function(design, values, read) {
  kinds <- variable_kinds(values)
  for (j in which(read & kinds != design$kinds)) {
    value <- values[[j]]
    fits <- switch(design$kinds[j],
      factor = kinds[j] != "unusable" && NCOL(value) == 1L,
      number = (kinds[j] == "numbers" || is.logical(value)) && NCOL(value) == 1L,
      numbers = kinds[j] == "number",
      is.logical(value) && all(is.na(value))
    )
    if (!fits) {
      stop_scadrisk(
        "data", "Column `", design$variables[j], "` of `newdata` is ", describe_type(value),
        ", but the fit had a ", sub("numbers", "number", design$kinds[j]), " there."
      )
    }
  }
}

# By name when both sides have names, and otherwise by position.
align_matrix <- function(object, newdata, used) {
  columns <- object$columns
  if (!is_double_matrix(newdata)) newdata <- new_rows_matrix(object, newdata, used)
  given <- dimnames(newdata)[[2L]]
  if (identical(given, columns)) {
    return(newdata)
  }
  # The coefficients of unnamed columns are called V1, V2, ..., and new data may use these names.
  if (is.null(given) || !object$named && !setequal(given, columns)) {
    return(check_width(newdata, columns))
  }
  given <- complete_names(given, length(given))
  if (identical(given, columns)) {
    return(newdata)
  }
  require_columns(columns[used %or% TRUE], given)
  check_distinct(columns, "x")
  x_reordered(newdata, match(columns, given, 1L))
}

# A vector is one row, unless the fit has one column.
new_rows_matrix <- function(object, newdata, used) {
  if (is.list(newdata) && !is_big_matrix(newdata)) {
    return(numeric_columns(object, newdata_frame(newdata), used))
  }
  if (inherits(newdata, "integer64")) newdata <- plain_values(newdata)
  if (is.vector(newdata, "numeric") && length(object$columns) != 1L) newdata <- t(newdata)
  as_numeric_matrix(newdata, "newdata")
}

numeric_columns <- function(object, frame, used) {
  values <- unclass(frame)
  if (object$named) {
    # Columns that share a name can only be matched by their order.
    needed <- object$columns[if (is.null(used) || anyDuplicated(object$columns)) TRUE else used]
    require_columns(needed, names(values))
    values <- values[names(values) %in% needed]
    if (length(values) == 0L) values <- list(unused = numeric(nrow(frame)))
  }
  plain <- vapply(values, function(x) (is.numeric(x) || is.logical(x)) && NCOL(x) == 1L, NA)
  if (!all(plain)) {
    stop_scadrisk(
      "data", "Column ", quote_names(names(values)[!plain]), " of `newdata` is not numeric."
    )
  }
  matrix(
    as.double(unlist(lapply(values, as.double), use.names = FALSE)), nrow(frame), length(values),
    dimnames = list(row.names(frame), names(values))
  )
}

# The whole offset of new rows: the formula's offset() terms plus the `offset` argument.
newdata_offset <- function(fit, newdata, offset, n) {
  design <- fit$design
  in_formula <- length(design$offsets) > 0L
  as_argument <- if (in_formula) !is.null(design$arguments$offset) else !is.null(fit$data$offset)
  if (!as_argument && !is.null(offset)) {
    stop_scadrisk("argument", "`offset` is given, but the fit had no `offset` argument.")
  }
  if (as_argument) {
    offset <- check_rows(offset %or% repeat_argument(fit, newdata, "offset"), "offset", n)
  }
  terms <- if (in_formula) newdata_values(design, newdata_frame(newdata), design$offsets)
  if (in_formula || as_argument) sum_offsets(c(terms, list(offset)))
}

# The stratum of each new row, in the fit's codes.
newdata_strata <- function(fit, newdata, strata, n) {
  if (is.null(fit$data$strata)) {
    if (!is.null(strata)) stop_scadrisk("argument", "`strata` is given, but the fit has none.")
    return(NULL)
  }
  labels <- check_rows(stratum_labels(fit, newdata, strata), "strata", n)
  level_codes(labels, "strata", fit$data$strata_levels)
}

stratum_labels <- function(fit, newdata, strata) {
  design <- fit$design
  if (is.null(strata) && length(design$strata)) {
    newdata <- newdata_frame(newdata)
    require_columns(needed_by(design$strata, design), names(newdata))
    strata <- formula_strata(design, newdata)
  }
  combine_strata(strata %or% repeat_argument(fit, newdata, "strata"))
}

# An argument of the fit can be evaluated again if it is made of columns alone.
repeat_argument <- function(fit, newdata, name) {
  expression <- fit$design$arguments[[name]]
  columns <- free_variables(expression)
  if (length(columns)) newdata <- newdata_frame(newdata)
  if (length(columns) == 0L || !all(columns %in% names(newdata))) {
    stop_scadrisk("argument", "The fit had `", name, "`; give `", name, "` for the new rows too.")
  }
  eval(expression, newdata, fit$design$environment)
}
