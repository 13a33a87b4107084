# A formula and its data, read as lm() reads them.

# `extras` are further per-row values (weights and the like), which lose rows along with the data.
read_formula <- function(formula, data = NULL, extras = list(), subset = NULL, na_action = NULL,
                         contrasts = NULL, intercept = TRUE, baseline = FALSE) {
  model <- split_formula(formula, data)
  frame <- as_scadrisk_error("data", "In `formula`: ", {
    terms <- stats::terms(model$formula, data = if (is.list(data)) data[model$dot])
    stats::model.frame(terms, data, na.action = NULL)
  })
  terms <- attr(frame, "terms")
  n <- nrow(frame)
  design <- formula_design(terms, names(frame), model$followers)
  design$needed <- row_variables(c(design$calls, model$strata), data, design$environment, n)
  design$strata <- model$strata
  if (length(model$strata)) {
    if (!is.null(extras$strata)) {
      stop_scadrisk("argument", "Give strata in the formula or as `strata`, not both.")
    }
    extras$strata <- formula_strata(design, data)
  }
  if (length(model$cluster)) {
    extras$cluster <- formula_cluster(model$cluster, extras$cluster, data, design$environment)
  }
  frame <- extend_frame(frame, unclass(data)[unlist(model$followers)], extras)
  check_distinct(names(frame), "formula")
  frame <- keep_rows(frame, subset, na_action)
  intercept <- intercept && attr(terms, "intercept") == 1L
  extras <- lapply(stats::setNames(nm = names(extras)), function(name) {
    frame[[paste0("(", name, ")")]]
  })
  extras$offset <- sum_offsets(c(unclass(frame)[attr(terms, "offset")], list(extras$offset)))
  read <- learn_design(
    design, unclass(frame)[design$variables], row.names(frame), intercept || baseline,
    if (is.numeric(extras$weights)) extras$weights, contrasts
  )
  if (is.null(model$followers)) {
    read$terms <- attr(frame, "terms") <- terms
    formula <- stats::formula(terms)
    for (call in c(model$strata, model$cluster)) formula[[3L]] <- call("+", formula[[3L]], call)
  }
  c(read, list(
    y = frame[[1L]], response = names(frame)[1L], extras = extras, frame = frame,
    intercept = intercept, formula = formula
  ))
}

check_model_data <- function(data) {
  if (is.matrix(data)) data <- as.data.frame(data)
  if (!is.null(data) && !is.list(data) && !is.environment(data)) {
    stop_scadrisk("argument", "`data` must be a data frame; it is ", describe_type(data), ".")
  }
  if (is.data.frame(data) && !identical(class(data), "data.frame")) as.data.frame(data) else data
}

formula_design <- function(terms, names, followers) {
  table <- attr(terms, "factors")
  if (length(table) == 0L) table <- matrix(0L, length(names), 0L)
  order <- attr(terms, "order")
  members <- lapply(seq_along(order), function(k) which(table[, k] > 0L, useNames = FALSE))
  mains <- names[setdiff(unlist(members[order == 1L]), 1L)]
  mains <- unlist(Map(c, mains, followers[mains][seq_along(mains)], USE.NAMES = FALSE)) %or% mains
  variables <- unique(c(mains, names[unlist(members[order > 1L])]))
  labels <- rownames(table)[match(variables, names)]
  labels[is.na(labels)] <- backtick(variables[is.na(labels)])
  interactions <- lapply(which(order > 1L), function(k) {
    list(variables = match(names[members[[k]]], variables), full = table[members[[k]], k] == 2L)
  })
  names(interactions) <- colnames(table)[order > 1L]
  calls <- stats::setNames(as.list(attr(terms, "predvars"))[-1L], names)
  offsets <- names[attr(terms, "offset")]
  calls <- calls[names %in% c(variables, offsets) & vapply(calls, is.call, NA)]
  list(
    variables = variables, labels = as.character(labels), mains = seq_along(mains),
    interactions = interactions, calls = calls, offsets = offsets, environment = environment(terms)
  )
}

`%or%` <- function(value, otherwise) if (is.null(value)) otherwise else value

backtick <- function(names) {
  odd <- make.names(names) != names
  names[odd] <- vapply(names[odd], function(name) deparse(as.name(name), backtick = TRUE), "")
  names
}

# The names in `calls` that stand for data rather than for constants such as a spline's degree.
# New data must supply them, or the values used in the fit could be found in their place.
row_variables <- function(calls, data, environment, n) {
  names <- all.vars(as.expression(calls))
  per_row <- names %in% names(data)
  per_row[!per_row] <- vapply(names[!per_row], function(name) {
    NROW(get0(name, environment %or% baseenv())) == n
  }, NA)
  names[per_row]
}

formula_strata <- function(design, data) {
  calls <- unlist(lapply(design$strata, function(call) as.list(call)[-1L]))
  calls <- calls[!(names(calls) %or% character(length(calls))) %in% c("shortlabel", "sep")]
  values <- as_scadrisk_error(
    "data", "In strata(): ", lapply(calls, eval, data, design$environment)
  )
  combine_strata(values)
}

formula_cluster <- function(calls, argument, data, environment) {
  if (length(calls) > 1L || length(calls[[1L]]) != 2L || !is.null(argument)) {
    stop_scadrisk("argument", "Give one variable of clusters, in cluster() or as `cluster`.")
  }
  as_scadrisk_error("data", "In cluster(): ", eval(calls[[1L]][[2L]], data, environment))
}

extend_frame <- function(frame, columns, extras) {
  extras <- extras[!vapply(extras, is.null, NA)]
  for (name in names(extras)) check_rows(extras[[name]], name, nrow(frame))
  names(extras) <- sprintf("(%s)", names(extras))
  structure(
    c(unclass(frame), columns, extras),
    row.names = .row_names_info(frame, 0L), class = "data.frame"
  )
}

keep_rows <- function(frame, subset, na_action) {
  if (is.logical(subset)) check_rows(subset, "subset", nrow(frame))
  if (!is.null(subset)) {
    frame <- as_scadrisk_error("argument", "In `subset`: ", frame[subset, , drop = FALSE])
  }
  incomplete <- incomplete_variables(frame)
  if (length(incomplete)) {
    context <- paste0("With missing values in ", quote_names(incomplete), ": ")
    action <- na_action %or% getOption("na.action", "na.fail")
    frame <- as_scadrisk_error("data", context, match.fun(action)(frame))
    attr(frame, "incomplete") <- incomplete
  }
  if (nrow(frame) == 0L) {
    stop_scadrisk(
      "data", "No rows are left to fit",
      if (length(incomplete)) paste("; values are missing in", quote_names(incomplete)), "."
    )
  }
  frame
}

# Those that cost the most rows come first.
incomplete_variables <- function(frame) {
  incomplete <- unclass(frame)[vapply(frame, anyNA, NA)]
  if (length(incomplete)) {
    names(incomplete)[order(-vapply(incomplete, function(x) sum(is.na(x)) / NCOL(x), 0))]
  }
}

sum_offsets <- function(offsets) {
  offsets <- offsets[!vapply(offsets, is.null, NA)]
  if (!all(vapply(offsets, is.numeric, NA))) stop_scadrisk("data", "`offset` must be numeric.")
  Reduce(`+`, offsets)
}
