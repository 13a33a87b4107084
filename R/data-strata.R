# Strata and clusters: labels of rows, from an argument, the formula or the response.

add_strata <- function(data, strata, rows) {
  if (!family_of(data$family)$has_baseline) {
    stop_scadrisk(
      "argument", "`strata` are for `family = \"", families_with("has_baseline")[1L], "\"`."
    )
  }
  strata <- check_rows(sorted_strata(strata), "strata", length(data$y))
  refuse_rows(is.na(strata), strata, "strata", rows, "it must not be missing")
  codes <- unique(as.integer(strata))
  data$strata_levels <- levels(strata)[codes]
  check_similar_labels(data$strata_levels, "strata")
  data$strata <- match(as.integer(strata), codes)
  data$strata_order <- order(codes)
  data
}

add_cluster <- function(data, cluster, rows) {
  cluster <- check_rows(cluster_labels(cluster), "cluster", length(data$y))
  refuse_rows(is.na(cluster), cluster, "cluster", rows, "it must not be missing")
  labels <- unique(cluster)
  if (is.character(labels)) check_similar_labels(labels, "cluster")
  data$cluster <- match(cluster, labels)
  if (length(unique(weighted_rows(data$cluster, data))) < 2L) {
    stop_scadrisk("data", "`cluster` puts every row in one cluster; it needs at least two.")
  }
  data
}

cluster_labels <- function(cluster) {
  if (is.data.frame(cluster) && length(cluster) == 1L) cluster <- cluster[[1L]]
  if (!is.atomic(cluster) || NCOL(cluster) != 1L) {
    stop_scadrisk("argument", "`cluster` must be a vector with a label for each row.")
  }
  if (is.factor(cluster) || inherits(cluster, "integer64")) as_labels(cluster) else c(cluster)
}

# One label per row, from a vector or a list of vectors.
combine_strata <- function(strata) {
  if (!is.list(strata) || inherits(strata, "POSIXlt")) {
    return(as_labels(strata))
  }
  if (length(unique(lengths(strata))) != 1L) {
    stop_scadrisk("data", "The variables of `strata` must have the same length.")
  }
  strata <- lapply(unname(as.list(strata)), as_labels)
  if (length(strata) == 1L) {
    return(strata[[1L]])
  }
  labels <- do.call(paste, c(lapply(strata, double_commas), sep = ", "))
  replace(labels, Reduce(`|`, lapply(strata, is.na)), NA)
}

# A factor of `labels`, with its levels in the order of the values.
sorted_strata <- function(strata, labels = combine_strata(strata)) {
  first <- which(!duplicated(labels) & !is.na(labels))
  if (!is.list(strata) || inherits(strata, "POSIXlt")) strata <- list(strata)
  keys <- lapply(unname(as.list(strata)), function(value) plain_values(value)[first])
  levels <- labels[first[do.call(order, keys)]]
  structure(match(labels, levels), levels = levels, class = "factor")
}

# So that different combinations of values get different labels.
double_commas <- function(labels) gsub(",", ",,", valid_text(labels), fixed = TRUE)

# glmnet::stratifySurv() puts strata on the response.
response_strata <- function(y, strata) {
  riding <- attr(y, "strata", exact = TRUE)
  if (!is.null(riding) && !is.null(strata)) {
    stop_scadrisk("argument", "The response has strata of its own; give strata only once.")
  }
  riding %or% strata
}

# The variables of a call to strata(), whose arguments these are.
strata_variables <- function(..., na.group = FALSE, shortlabel, sep) { # nolint: object_name_linter.
  values <- list(...)
  if (length(values) == 1L && is.list(values[[1L]])) values <- as.list(values[[1L]])
  if (check_flag(na.group, "na.group")) {
    values <- lapply(values, function(value) replace(as_labels(value), is.na(value), missing_label))
  }
  values
}

formula_strata <- function(design, data) {
  values <- as_scadrisk_error("data", "In strata(): ", lapply(design$strata, function(call) {
    call[[1L]] <- strata_variables
    eval(call, data, design$environment)
  }))
  do.call(c, values)
}

# strata() within an interaction: a factor, whose levels are named as survival names them.
strata_factor <- function(...) {
  values <- strata_variables(...)
  written <- match.call(strata_variables, expand.dots = FALSE)$...
  labels <- combine_strata(values)
  if (length(values) == length(written)) {
    unlabelled <- !vapply(list(...)[seq_along(written)], is_text, NA)
    prefixes <- if (any(unlabelled)) paste0(vapply(written, deparse1, ""), "=") else ""
    named <- combine_strata(Map(paste0, prefixes, lapply(values, as_labels)))
    labels <- replace(named, is.na(labels), NA)
  }
  sorted_strata(values, labels)
}

is_text <- function(value) is.character(value) || is.factor(value)

# In a formula, strata() is this package's, so survival need not be attached.
with_strata <- function(environment) {
  list2env(list(strata = strata_factor), parent = environment %or% globalenv())
}

formula_cluster <- function(calls, argument, data, environment) {
  if (length(calls) > 1L || length(calls[[1L]]) != 2L || !is.null(argument)) {
    stop_scadrisk("argument", "Give one variable of clusters, in cluster() or as `cluster`.")
  }
  as_scadrisk_error("data", "In cluster(): ", eval(calls[[1L]][[2L]], data, environment))
}
