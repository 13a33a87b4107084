# What predictions need may itself hold rows of the data, as an ecdf() in the formula does. A fit
# cannot leave that out, so `keep_data = FALSE` is refused.

# A factor with more levels than this, and one for most rows, is an identifier.
fewest_identifiers <- 10L

# Quantiles that serve as knots or breaks may be values of the data. They are in order, and few.
most_knots <- 25L

check_holds_no_rows <- function(read, data) {
  design <- read$design
  levels <- lengths(design$levels)
  holders <- design$variables[levels > max(sample_size(data) / 2, fewest_identifiers)]
  if (length(holders)) {
    refuse_to_keep(quote_names(holders), " has a level for most rows. Leave it out of the model.")
  }
  if (is.null(design$environment)) {
    return(invisible())
  }
  # The fit holds each term as it was written, and as a call with its knots.
  terms <- c(list(read$formula[[2L]]), summands(read$formula[[3L]])$parts)
  terms <- terms[!vapply(terms, is.name, NA)]
  search <- new_search(read, c(terms, design$arguments))
  holders <- c(
    row_holders(design$environment, search),
    vapply(Filter(function(code) holds_rows(code, search), terms), short_code, ""),
    names(Filter(function(code) holds_rows(code, search), design$calls))
  )
  if (length(holders)) {
    refuse_to_keep(
      "the formula depends on ", quote_names(unique(holders)), ", which may hold rows of the ",
      "data. Compute that term as a column of `data` first."
    )
  }
}

refuse_to_keep <- function(...) {
  stop_scadrisk("argument", "`keep_data = FALSE` cannot be honoured: ", ...)
}

short_code <- function(code) substr(deparse(code, nlines = 1L), 1L, 60L)

# What would give a row away. Only a column with a value of its own for most rows can: its `labels`
# if it is text or `code` compares it for equality, and otherwise its `numbers`. Those are found
# only if they are asked for.
new_search <- function(read, code) {
  search <- new.env(parent = emptyenv())
  search$rows <- read$design$rows
  search$names <- names(read$source)
  columns <- c(as.list(read$source), as.list(read$frame))
  telling <- function(wanted) {
    values <- lapply(Filter(is.atomic, columns[wanted]), function(column) {
      values <- unique(if (is.factor(column)) as.character(column) else c(unclass(column)))
      if (length(values) > max(search$rows / 2, fewest_identifiers)) values[!is.na(values)]
    })
    unlist(values, use.names = FALSE)
  }
  compares <- function(code) any(c("==", "!=", "%in%", "match") %in% all.names(code))
  compared <- names(columns) %in% all.vars(as.expression(Filter(compares, code)))
  text <- vapply(columns, is_text, NA)
  row_names <- c(attr(read$source, "row.names"), attr(read$frame, "row.names"))
  if (!is.character(row_names)) row_names <- NULL
  delayedAssign("labels", c(telling(text), row_names), assign.env = search)
  delayedAssign("codes", telling(compared & !text), assign.env = search)
  delayedAssign("numbers", telling(!text), assign.env = search)
  search
}

# The names in `frame` and its parents under which there may be rows.
row_holders <- function(frame, search) {
  holders <- NULL
  for (frame in local_frames(frame)) {
    if (any(vapply(search$seen, identical, NA, frame))) break
    search$seen <- c(search$seen, frame)
    values <- as.list.environment(frame, all.names = TRUE)
    holds <- vapply(values, holds_rows, NA, search) | names(values) %in% search$labels
    holders <- c(holders, names(values)[holds])
  }
  holders
}

# What cannot be looked into, such as `...` or the text of a script, is taken to hold rows.
holds_rows <- function(value, search) {
  parts <- switch(typeof(value),
    symbol = ,
    "NULL" = ,
    builtin = ,
    special = return(FALSE),
    language = c(list(value[[1L]]), operands(value)),
    closure = list(formals(value), body(value), environment(value)),
    list = ,
    pairlist = ,
    expression = as.list(unclass(value))
  )
  own <- switch(mode(value),
    environment = inherits(value, "srcfile") || length(row_holders(value, search)) > 0L,
    externalptr = ,
    weakref = ,
    "..." = TRUE,
    list = is.data.frame(value) && sum(names(value) %in% search$names) >= min(length(value), 2L),
    is.atomic(value) && are_rows(value, search)
  )
  # Row numbers say nothing.
  attributes <- attributes(value)
  if (is.numeric(attributes$row.names)) attributes$row.names <- NULL
  own || any(vapply(c(parts, unname(attributes)), holds_rows, NA, search))
}

# Half of the rows are enough, since a function may keep only the distinct values.
are_rows <- function(values, search) {
  if (NROW(values) >= max(search$rows / 2, 2)) {
    return(TRUE)
  }
  values <- c(unclass(values))
  if (!is.numeric(values)) {
    return(is.character(values) && any(values %in% search$labels))
  }
  # Small whole numbers are in any column of them.
  distinctive <- unique(values[which(values != round(values) | abs(values) >= 1000)])
  knots <- length(values) <= most_knots && isFALSE(is.unsorted(values))
  any(values %in% search$codes) ||
    !knots && sum(distinctive %in% search$numbers) > max(length(distinctive) / 2, 1)
}
