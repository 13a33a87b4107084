# Turns variables into the columns that model.matrix() would give. That function needs a table of
# variables by terms, which is quadratic in their number; a design here is linear in it.
#
# A design holds, for each variable: `variables` (its name), `labels` (as it appears in column
# names), `kinds`, `levels` and `coding` (a contrast matrix, or NULL for treatment contrasts).
# `mains` lists the variables that are main effects, of which `full` gets a column for every
# level. Each of `interactions` lists its `variables` and which of them are `full`. If
# `sparse` is TRUE the matrix is a dgCMatrix. If some variable may be a matrix, `widths` has the
# columns of each.

# Completes `design` from the values of its variables, and builds the matrix.
learn_design <- function(design, values, rows, intercept, weights, contrasts) {
  if (anyNA(plain_types(values))) values <- plain_columns(values, labels = FALSE)
  design$kinds <- variable_kinds(values)
  check_kinds(design, values, contrasts)
  if (any(design$kinds == "numbers")) design$widths <- vapply(unname(values), NCOL, 1L)
  design$levels <- design$coding <- vector("list", length(values))
  if (any(design$kinds == "factor", length(design$interactions) > 0L)) {
    design <- learn_factors(design, values, length(rows), weights, contrasts)
  }
  if (!intercept) design <- absorb_intercept(design)
  built <- build_design(design, values, rows)
  design$assign <- built$assign
  list(x = built$x, columns = as.character(colnames(built$x)), named = TRUE, design = design)
}

learn_factors <- function(design, values, n, weights, contrasts) {
  factors <- which(design$kinds == "factor")
  design$levels[factors] <- lapply(factors, function(j) {
    observed_levels(values[[j]], design$variables[j], weights)
  })
  if (is_sparse_design(design, values)) design$sparse <- TRUE
  check_expansion(design, values, n)
  design$coding[factors] <- lapply(factors, function(j) {
    contrast_matrix(values[[j]], design$levels[[j]], contrasts[[design$variables[j]]])
  })
  design
}

variable_kinds <- function(values) {
  kinds <- rep("number", length(values))
  for (j in which(is.na(plain_types(values)))) kinds[j] <- variable_kind(values[[j]])
  kinds
}

# A "number" is a plain vector, and "numbers" are a matrix or have a class. Dates and durations are
# numbers in a unit, which new data must share.
variable_kind <- function(value) {
  if (is.numeric(value)) {
    if (is.object(value) || is.array(value)) "numbers" else "number"
  } else if (NCOL(value) != 1L) {
    if (is.logical(value)) "numbers" else "unusable"
  } else if (any(is.factor(value), is.character(value), is.logical(value))) {
    "factor"
  } else {
    time_kind(value)
  }
}

time_kind <- function(value) {
  if (inherits(value, "difftime")) {
    paste("duration in", units(value))
  } else if (inherits(value, "Date")) {
    "date"
  } else if (inherits(value, "POSIXt")) {
    "date-time"
  } else {
    "unusable"
  }
}

check_kinds <- function(design, values, contrasts) {
  bad <- match("unusable", design$kinds)
  if (!is.na(bad)) {
    stop_scadrisk(
      "data", "Column `", design$variables[bad], "` cannot be a predictor: it is ",
      describe_type(values[[bad]]), "."
    )
  }
  if (length(contrasts)) check_codings(contrasts, design$variables[design$kinds == "factor"])
}

check_codings <- function(contrasts, factors) {
  if (!is.list(contrasts) || is.null(names(contrasts))) {
    stop_scadrisk("argument", "`contrasts` must be a list named by factors.")
  }
  refuse_names(setdiff(names(contrasts), factors), "contrasts", ", not a factor here.")
}

observed_levels <- function(value, name, weights) {
  if (is.logical(value)) {
    return(c("FALSE", "TRUE"))
  }
  if (is.character(value)) {
    value <- as_scadrisk_error("data", paste0("In column `", name, "`: "), factor(value))
    check_not_numbers(levels(value), name)
  }
  seen <- tabulate(value, nlevels(value)) > 0L
  if (!any(seen)) stop_scadrisk("data", "Column `", name, "` has only missing values.")
  check_similar_labels(levels(value)[seen], name)
  if (is.null(weights)) {
    return(levels(value)[seen])
  }
  # A level without weight must not become the baseline.
  weighted <- tabulate(value[weights > 0], nlevels(value)) > 0L
  c(levels(value)[weighted], levels(value)[seen & !weighted])
}

# More distinct whole numbers than this, beside a few other entries, are not labels such as "3+".
most_numbered_labels <- 10L

# One cell such as "n/a" makes read.csv() take a whole column of numbers as text.
check_not_numbers <- function(text, name) {
  if (!any(grepl("[0-9]", text, useBytes = TRUE))) {
    return(invisible())
  }
  decimal <- grepl("^ *[-+]?[0-9]*[.,][0-9]+ *$", text, useBytes = TRUE)
  number <- decimal | grepl("^ *[-+]?[0-9]+ *$", text, useBytes = TRUE)
  stray <- !all(number) && sum(number) > max(most_numbered_labels, 0.8 * length(text))
  if (stray || sum(decimal) > length(text) / 2) {
    shown <- encodeString(c(text[decimal], text[number])[1L], quote = "\"")
    stop_scadrisk(
      "data", "Column `", name, "` holds numbers as text, such as ", shown,
      if (!all(number)) paste0(", beside ", encodeString(text[!number][1L], quote = "\"")),
      ". Convert it to numbers, or to a factor if these are labels."
    )
  }
}

check_expansion <- function(design, values, n) {
  widths <- lengths(design$levels)
  cells <- sum(widths)
  for (term in design$interactions) {
    cells <- cells + prod(pmax(widths[term$variables], vapply(values[term$variables], NCOL, 1L)))
  }
  # A factor with a level for most rows is an identifier, and gets no allowance for being sparse.
  sparse <- isTRUE(design$sparse) && max(widths) <= n / 2
  if (if (sparse) cells > max_sparse_columns else cells * as.double(n) > max_expanded_cells) {
    widest <- design$variables[which.max(widths)]
    stop_scadrisk(
      "limit", "Factors and interactions would expand to ", format(cells, big.mark = ","),
      " columns of ", format(n, big.mark = ","), " rows; the limit is ",
      if (sparse) count_of(max_sparse_columns, "column") else paste(max_expanded_cells, "numbers"),
      if (max(widths) > 0L) paste0(" (`", widest, "` has ", max(widths), " levels)"),
      ". Give a sparse matrix, as from Matrix::sparse.model.matrix()."
    )
  }
}

contrast_matrix <- function(value, levels, chosen) {
  if (is.null(chosen)) chosen <- attr(value, "contrasts")
  stale <- is.matrix(chosen) && !identical(levels, levels(value)) && nrow(chosen) != length(levels)
  if (stale && is.factor(value)) {
    warn_scadrisk("contrasts", "A contrast matrix was dropped: its factor has empty levels.")
    chosen <- NULL
  }
  if (is.null(chosen)) chosen <- getOption("contrasts")[[1L + is.ordered(value)]]
  if (length(levels) < 2L || identical(chosen, "contr.treatment")) {
    return(NULL)
  }
  template <- factor(levels, levels, exclude = NULL)
  as_scadrisk_error("argument", "In `contrasts`: ", {
    stats::contrasts(template, if (is.matrix(chosen)) ncol(chosen)) <- chosen
    stats::contrasts(template)
  })
}

# Without an intercept, the first factor of the model gets a column for every level.
absorb_intercept <- function(design) {
  is_factor <- design$kinds == "factor"
  if (any(is_factor[design$mains])) {
    design$full <- design$mains[is_factor[design$mains]][1L]
    return(design)
  }
  for (k in seq_along(design$interactions)) {
    first <- match(TRUE, is_factor[design$interactions[[k]]$variables])
    if (!is.na(first)) {
      design$interactions[[k]]$full[first] <- TRUE
      break
    }
  }
  design
}

# The number of each column's model term, or NULL for a matrix.
column_assign <- function(object) {
  assign <- object$design$assign
  if (is.null(object[["curves"]])) assign else assign[source_columns(object)]
}

# Its label.
column_terms <- function(object) {
  design <- object$design
  if (!is.null(design)) {
    c(design$labels[design$mains], names(design$interactions))[column_assign(object)]
  }
}

# A matrix with a class, as from poly() or bs(), is a basis, and any other holds predictors that
# are `loose`. Taking rows drops that class, so this is asked first.
loose_variables <- function(values) {
  others <- which(is.na(plain_types(values)))
  loose <- others[vapply(values[others], function(value) {
    NCOL(value) > 1L && all(oldClass(value) %in% c("AsIs", "matrix", "array", "model.matrix"))
  }, NA)]
  if (length(loose)) unname(loose)
}

is_loose_term <- function(design) {
  in_interaction <- vapply(design$interactions, function(term) {
    any(term$variables %in% design$loose)
  }, NA, USE.NAMES = FALSE)
  c(design$mains %in% design$loose, in_interaction)
}

# The default group of each column: its term, unless that holds loose predictors.
term_groups <- function(read) {
  labels <- column_terms(read)
  if (is.null(read$design$loose)) {
    return(labels)
  }
  loose <- is_loose_term(read$design)[column_assign(read)]
  own <- make.unique(c(unique(labels[!loose]), read$columns[loose]))
  replace(labels, loose, utils::tail(own, sum(loose)))
}

# The matrix of a design (see data-design.R), from the values of its variables.
build_design <- function(design, values, rows) {
  if (isTRUE(design$sparse)) {
    return(build_sparse_design(design, values, rows))
  }
  blocks <- values[design$mains]
  names <- as.list(design$labels[design$mains])
  coded <- which(design$kinds[design$mains] != "number")
  for (k in coded) {
    j <- design$mains[k]
    blocks[[k]] <- encode_variable(design, j, values[[j]], identical(j, design$full))
  }
  for (term in design$interactions) {
    parts <- Map(encode_variable, list(design), term$variables, values[term$variables], term$full)
    blocks[[length(blocks) + 1L]] <- Reduce(row_products, parts)
  }
  for (k in c(coded, seq_along(design$interactions) + length(names))) {
    names[k] <- list(colnames(blocks[[k]]))
  }
  x <- .Call(ffi_bind_columns, blocks)
  dim(x) <- c(length(rows), sum(lengths(names)))
  dimnames(x) <- list(rows, unlist(names, use.names = FALSE))
  list(x = x, assign = rep(seq_along(names), lengths(names)))
}

# Sets of numeric main effects that are made from one and the same variable, as x and I(x^2) are.
kindred_mains <- function(design) {
  mains <- design$mains[design$kinds[design$mains] != "factor"]
  inputs <- design$variables[mains]
  computed <- which(inputs %in% names(design$calls))
  inputs[computed] <- vapply(design$calls[inputs[computed]], function(call) {
    own <- intersect(all.vars(call), design$needed)
    if (length(own) == 1L) own else NA_character_
  }, "")
  shared <- inputs %in% inputs[duplicated(inputs, NA)] & !mains %in% design$loose
  unname(split(mains[shared], inputs[shared]))
}
