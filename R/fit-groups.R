# Which columns enter and leave the model together.

check_group <- function(group) {
  if (isFALSE(group)) {
    return(group)
  }
  if (inherits(group, "integer64")) group <- as_labels(group)
  if (!any(is.numeric(group), is.character(group), is.factor(group)) || NCOL(group) != 1L) {
    stop_scadrisk(
      "argument", "`group` must be NULL, FALSE or a label for each column; it is ",
      if (isTRUE(group)) "TRUE" else describe_type(group), "."
    )
  }
  if (anyNA(group)) {
    stop_scadrisk(
      "argument", "`group` is missing at element ", which(is.na(group))[1L],
      "; give a column that stands alone a label of its own."
    )
  }
  labels <- if (is.numeric(group)) sprintf("group %.16g", group) else as.character(group)
  `names<-`(labels, names(group))
}

# The label of each column's group, or NULL if every column stands alone.
group_labels <- function(group, columns) {
  if (!is.character(group)) {
    return(NULL)
  }
  if (length(group) != length(columns)) {
    stop_scadrisk(
      "argument", "`group` has ", count_of(length(group), "label"), " but the model has ",
      count_of(length(columns), "column"), ": ", quote_names(columns), "."
    )
  }
  if (!is.null(names(group)) && !identical(names(group), columns)) {
    absent <- setdiff(columns, names(group))
    if (length(absent)) {
      stop_scadrisk("argument", "`group` has names, but none is ", quote_names(absent), ".")
    }
    group <- group[columns]
  }
  if (anyDuplicated(group)) unname(group)
}

# What the core reads: the first column of each column's group, or 0 for a column that stands alone
# or is not penalised. NULL if all are 0.
group_leaders <- function(labels, factor, columns) {
  if (is.null(labels)) {
    return(NULL)
  }
  leader <- match(labels, labels)
  odd <- match(TRUE, factor != factor[leader])
  if (!is.na(odd)) {
    stop_scadrisk(
      "argument", "`penalty_factor` differs between ", quote_names(columns[leader[odd]]), " and ",
      quote_names(columns[odd]), ", which enter together as ", quote_names(labels[odd]),
      ". Give them one value, or use `group = FALSE`."
    )
  }
  leader[tabulate(leader, length(leader))[leader] == 1L | (factor %or% 1) == 0] <- 0L
  if (any(leader > 0L)) leader
}

# Whether options may have groups or bounds. Their `group` is labels, NULL for the terms, or FALSE.
has_structure <- function(options) {
  !is.logical(options$group) || !is.null(c(options$lower, options$upper, options$recoding))
}

# The `group`, `lower`, `upper` and `recoding` of a fit's settings.
structure_settings <- function(options, traits, factor, columns, terms, lambda) {
  penalised <- is.null(lambda) || lambda[1L] > 0
  labels <- group_labels(options$group %or% terms, columns)
  leader <- group_leaders(labels, factor, columns)
  bounds <- column_bounds(options, columns, terms)
  if (!is.null(bounds)) check_bounds_ungrouped(bounds, leader, labels, traits)
  if (!penalised) leader <- NULL
  if (options$solver == "lqa" && !is.null(leader %or% bounds)) {
    stop_scadrisk("argument", "`solver = \"lqa\"` is Fan and Li's iteration, which has ", {
      if (is.null(leader)) "no bounds." else "no groups. Use `group = FALSE`, or another solver."
    })
  }
  list(
    group = leader, lower = bounds$lower, upper = bounds$upper,
    recoding = if (penalised) options$recoding
  )
}

# `options` with groups and bounds given by column, so that a refit needs no terms.
options_by_column <- function(options, read, data) {
  if (!is.null(options$lower) || !is.null(options$upper)) {
    bounds <- column_bounds(options, read$columns, column_terms(read))
    options[c("lower", "upper")] <- list(bounds$lower, bounds$upper)
  }
  if (!is.null(options$group)) {
    options$group <- group_labels(options$group, read$columns) %or% FALSE
  } else if (is.null(read$design)) {
    options$group <- FALSE
  } else {
    options$recoding <- learn_recoding(read, data, options$intercept, which(is_bounded(options)))
    options$group <- group_labels(term_groups(read), read$columns) %or% FALSE
  }
  options
}
