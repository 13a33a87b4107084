# A formula and its data, read as lm() reads them.

# `extras` are further per-row values (weights and the like), which lose rows along with the data.
# `arguments` are the expressions of those that predict() may have to compute again. `predvars` fix
# the knots and the like, which otherwise come from all rows.
read_formula <- function(formula, data = NULL, extras = list(), subset = NULL, na_action = NULL,
                         contrasts = NULL, intercept = TRUE, baseline = FALSE, arguments = NULL,
                         predvars = NULL) {
  model <- split_formula(formula, data)
  frame <- evaluate_formula(model, data, predvars)
  terms <- attr(frame, "terms")
  n <- .row_names_info(frame, 2L)
  design <- formula_design(terms, names(frame), model)
  design$arguments <- if (length(arguments)) lapply(arguments, without_source)
  extras <- formula_labels(extras, model, design, data, frame[[1L]])
  followers <- if (length(model$followers)) .subset(data, unlist(model$followers))
  frame <- extend_frame(frame, followers, extras)
  check_distinct(names(frame), "formula")
  design$loose <- loose_variables(.subset(frame, design$variables))
  row_names <- .row_names_info(frame, 0L)
  frame <- keep_rows(frame, subset, na_action)
  columns <- unclass(frame)
  extras[] <- columns[sprintf("(%s)", names(extras))]
  offsets <- c(columns[attr(terms, "offset")], extras[names(extras) == "offset"])
  if (length(offsets)) extras$offset <- sum_offsets(offsets)
  y <- columns[[1L]]
  if (is.object(y)) attr(y, "strata") <- NULL
  intercept <- intercept && attr(terms, "intercept") == 1L
  read <- learn_design(
    design, columns[design$variables], row.names(frame), intercept || baseline || has_baseline(y),
    rows_in_use(extras$weights, extras$counts), contrasts
  )
  read <- c(read, list(
    y = y, response = names(frame)[1L], extras = extras, frame = frame, intercept = intercept,
    every_row = is.null(subset) && nrow(read$x) == n, source = if (is.list(data)) data
  ))
  read$variables <- attributes(terms)[c("variables", "predvars")]
  read <- with_formula(read, formula, terms, model, data, n)
  read$sources <- source_variables(read, data, environment(formula), row_names, subset)
  read
}

# A formula from itself or from one string that holds it.
as_formula <- function(formula, caller) {
  if (inherits(formula, "formula")) {
    return(without_source(formula))
  }
  if (is_formula_text(formula)) {
    formula <- as_scadrisk_error("argument", "In `formula`: ", str2lang(formula))
  }
  if (!is.call(formula) || called_name(formula) != "~") {
    stop_scadrisk("argument", "`formula` must be a formula; it is ", describe_type(formula), ".")
  }
  structure(without_source(formula), class = "formula", .Environment = caller)
}

is_formula_text <- function(x) {
  is.character(x) && length(x) == 1L && grepl("~", x, fixed = TRUE, useBytes = TRUE)
}

evaluate_formula <- function(model, data, predvars = NULL) {
  formula <- model$formula
  if (model$interacts) environment(formula) <- with_strata(environment(formula))
  frame <- as_scadrisk_error("data", formula_context(formula, data), {
    # terms() reads only the names of the columns that a dot stands for.
    dot <- if (is.list(data) && length(model$dot)) `class<-`(.subset(data, model$dot), "data.frame")
    terms <- `attr<-`(stats::terms(formula, data = dot), "predvars", predvars)
    stats::model.frame(terms, data, na.action = NULL)
  })
  penalties <- vapply(frame, inherits, NA, "coxph.penalty")
  if (any(penalties)) refuse_special(names(frame)[penalties])
  plain_columns(frame)
}

# A variable is often missing because a file was read with the wrong separator or header.
formula_context <- function(formula, data) {
  absent <- setdiff(all.vars(formula), c(".", names(data)))
  absent <- absent[!vapply(absent, exists, NA, environment(formula) %or% globalenv())]
  if (length(absent) && is.data.frame(data)) {
    paste0("`data` has the ", if (length(data) == 1L) "one column " else "columns ",
      quote_names(names(data)), ". In `formula`: "
    )
  } else {
    "In `formula`: "
  }
}

# Adds the strata and clusters of the formula and the response to `extras`.
formula_labels <- function(extras, model, design, data, y) {
  if (length(model$strata)) {
    if (!is.null(extras$strata)) {
      stop_scadrisk("argument", "Give strata in the formula or as `strata`, not both.")
    }
    extras$strata <- formula_strata(design, data)
  }
  if (is.object(y)) extras$strata <- response_strata(y, extras$strata)
  if (!is.null(extras$strata)) extras$strata <- sorted_strata(extras$strata)
  if (length(model$cluster)) {
    extras$cluster <- formula_cluster(model$cluster, extras$cluster, data, design$environment)
  }
  if (!is.null(extras$cluster)) extras$cluster <- cluster_labels(extras$cluster)
  extras[!vapply(extras, is.null, NA)]
}

# Completes `read` with the formula and terms that a fit keeps, in an environment of their own.
# `needed` names what stands for data rather than for constants such as a spline's degree. New data
# must supply these, or the values used in the fit could be found in their place.
with_formula <- function(read, formula, terms, model, data, n) {
  design <- read$design
  caller <- environment(formula) %or% globalenv()
  code <- c(as.list(attr(terms, "variables"))[-1L], model$strata, model$cluster)
  outside <- all.vars(as.call(c(quote(list), code)))
  outside <- outside[!outside %in% names(data)]
  values <- if (length(outside)) variables_in(code, outside, caller)
  per_row <- names(values)[vapply(values, NROW, 1) == n]
  supplied <- c(names(data), per_row)
  used <- all.vars(as.expression(c(design$calls, model$strata)))
  read$design$needed <- used[used %in% supplied]
  read$design$rows <- n
  if (length(per_row)) read$locals <- values[Filter(function(x) is_local(x, caller), per_row)]
  kept <- if (model$has_calls || length(design$arguments)) {
    code <- c(as.list(attr(terms, "predvars"))[-1L], model$strata, model$cluster, design$arguments)
    code <- code[vapply(code, is.call, NA)]
    prune(free_names(code, c(supplied, all.vars(as.expression(design$arguments)))), caller)
  } else {
    top_environment(caller)
  }
  if (is.null(model$followers)) {
    environment(terms) <- kept
    read$terms <- attr(read$frame, "terms") <- terms
    formula <- as.call(as.list(unclass(terms)))
    for (call in model$removed) formula[[3L]] <- call("+", formula[[3L]], call)
  }
  read$formula <- `attributes<-`(formula, list(class = "formula", .Environment = kept))
  read$design$environment <- kept
  read
}

# The values of those `names` that `code` takes from `environment`.
variables_in <- function(code, names, environment) {
  free <- free_names(code)
  mget(names[names %in% free], environment, ifnotfound = list(NULL), inherits = TRUE)
}

is_local <- function(name, environment) {
  frame <- defining_frame(name, "any", environment)
  !is.null(frame) && !identical(frame, globalenv())
}

check_model_data <- function(data) {
  if (is.matrix(data)) data <- as.data.frame(data)
  if (!is.null(data) && !is.list(data) && !is.environment(data)) {
    stop_scadrisk("argument", "`data` must be a data frame; it is ", describe_type(data), ".")
  }
  # as.data.frame() would copy every column of a data.table.
  if (is.data.frame(data)) oldClass(data) <- "data.frame"
  if (is.list(data)) plain_columns(data) else data
}

formula_design <- function(terms, names, model) {
  followers <- model$followers
  table <- attr(terms, "factors")
  if (length(table) == 0L) table <- matrix(0L, length(names), 0L)
  order <- attr(terms, "order")
  places <- row(table)[table > 0L]
  term_of <- col(table)[table > 0L]
  mains <- names[places[order[term_of] == 1L & places > 1L]]
  if (model$interacts) mains <- setdiff(mains, names[is_strata_variable(terms)])
  if (length(followers)) mains <- unlist(Map(c, mains, followers[mains]), use.names = FALSE)
  variables <- unique(c(mains, names[places[order[term_of] > 1L]]))
  labels <- rownames(table)[match(variables, names)]
  if (anyNA(labels)) labels[is.na(labels)] <- backtick(variables[is.na(labels)])
  interactions <- lapply(which(order > 1L), function(k) {
    members <- places[term_of == k]
    list(variables = match(names[members], variables), full = table[members, k] == 2L)
  })
  names(interactions) <- colnames(table)[order > 1L]
  calls <- stats::setNames(as.list(attr(terms, "predvars"))[-1L], names)
  offsets <- names[attr(terms, "offset")]
  calls <- calls[names %in% c(variables, offsets) & vapply(calls, is.call, NA)]
  list(
    variables = variables, labels = as.character(labels), mains = seq_along(mains),
    interactions = interactions, calls = calls, offsets = offsets, strata = model$strata,
    environment = environment(model$formula)
  )
}

is_strata_variable <- function(terms) {
  vapply(as.list(attr(terms, "variables"))[-1L], function(x) is_call_to(x, "strata"), NA)
}

backtick <- function(names) {
  odd <- validEnc(names)
  odd[odd] <- make.names(names[odd]) != names[odd]
  names[odd] <- vapply(names[odd], function(name) deparse(as.name(name), backtick = TRUE), "")
  names
}

extend_frame <- function(frame, columns, extras) {
  for (name in names(extras)) {
    extras[[name]] <- check_rows(plain_values(extras[[name]], TRUE), name, nrow(frame))
  }
  names(extras) <- sprintf("(%s)", names(extras))
  structure(
    c(unclass(frame), columns, extras),
    row.names = .row_names_info(frame, 0L), class = "data.frame"
  )
}

keep_rows <- function(frame, subset, na_action) {
  if (is.logical(subset)) check_rows(subset, "subset", nrow(frame))
  if (!is.null(subset)) {
    subset <- plain_values(subset)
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
  if (anyNA(unclass(frame), recursive = TRUE)) {
    incomplete <- unclass(frame)[vapply(frame, anyNA, NA)]
    names(incomplete)[order(-vapply(incomplete, function(x) sum(is.na(x)) / NCOL(x), 0))]
  }
}

sum_offsets <- function(offsets) {
  offsets <- lapply(offsets[!vapply(offsets, is.null, NA)], plain_values)
  if (!all(vapply(offsets, is.numeric, NA))) stop_scadrisk("data", "`offset` must be numeric.")
  Reduce(`+`, offsets)
}
