# Which columns may curve, and how their curves are penalised.

# By degree: a curve's penalty over that of its column.
degree_factors <- c(1.1, 1.4, 1.8, 2.2, 2.6, 3)

# Why each column cannot curve, or NA. `options` are by column.
unsmooth_reasons <- function(read, options) {
  reasons <- rep(NA_character_, length(read$columns))
  if (is.character(options$group)) {
    reasons[options$group %in% options$group[duplicated(options$group)]] <- "is in a group"
  }
  reasons[is_bounded(options)] <- "has a bound, which a curve would get round"
  design <- read$design
  if (!is.null(design)) {
    variable <- design$mains[design$assign]
    single <- tabulate(design$assign)[design$assign] == 1L | variable %in% design$loose
    plain <- !is.na(variable) & single & design$kinds[variable] != "factor"
    reasons[variable %in% unlist(kindred_mains(design))] <- "shares its variable with another term"
    reasons[!plain] <- "is a factor, a basis or an interaction"
  }
  reasons
}

smooth_columns <- function(smooth, read, options) {
  reasons <- unsmooth_reasons(read, options)
  if (isTRUE(smooth)) {
    return(which(is.na(reasons)))
  }
  named <- stats::setNames(rep(1, length(smooth)), smooth)
  terms <- column_terms(read)
  columns <- which(values_by_column(named, "smooth", 0, read$columns, terms) > 0)
  bad <- columns[!is.na(reasons[columns])][1L]
  if (!is.na(bad)) {
    stop_scadrisk(
      "argument", "`smooth` names ", quote_names((terms %or% read$columns)[bad]), ", which ",
      reasons[bad], "."
    )
  }
  columns
}

# `read`, `data` and `options` (by column), with the curves after the other columns.
with_smooth_terms <- function(read, data, options) {
  if (is_mapped(data$x)) {
    stop_scadrisk("argument", "`smooth` adds columns to `x`, which a big.matrix cannot take.")
  }
  threads <- check_threads(options$control$threads)
  named <- is.character(options$smooth)
  columns <- smooth_columns(options$smooth, read, options)
  curves <- learn_curves(data, columns, if (named) 3L else fewest_smooth_values, threads)
  for (j in if (named) setdiff(columns, curves$columns)) {
    if (!all(is.finite(x_dense(data$x, NULL, j)))) refuse_column(data$x, j, read$columns[j])
    stop_scadrisk(
      "data", "`smooth` names ", quote_names(read$columns[j]),
      ", which has too few distinct values to curve."
    )
  }
  if (!is.null(curves)) {
    options <- options_with_curves(options, read, curves)
    labels <- paste0(read$columns[curve_sources(curves)], ".curve", curve_degrees(curves))
    read$curves <- curves
    read$columns <- c(read$columns, unused_labels(labels, read$columns))
    data$x <- with_curves(data$x, curves, read$columns, threads = threads)
  }
  list(read = read, data = data, options = options)
}

unused_labels <- function(labels, taken) {
  utils::tail(make.unique(c(unique(taken), labels)), length(labels))
}

# Each curve stands alone. One of a forced-in column is still penalised.
options_with_curves <- function(options, read, curves) {
  sources <- curve_sources(curves)
  factor <- values_by_column(
    options$penalty_factor %or% rep(1, curves$straight), "penalty_factor", 1, read$columns,
    column_terms(read)
  )
  own <- replace(factor, factor == 0, 1)[sources]
  options$penalty_factor <- c(factor, own * degree_factors[curve_degrees(curves)])
  if (is.character(options$group)) {
    options$group <- c(options$group, unused_labels(rep("curve", length(own)), options$group))
  }
  if (!is.null(options$lower)) {
    options$lower <- c(options$lower, rep(-Inf, length(own)))
    options$upper <- c(options$upper, rep(Inf, length(own)))
  }
  # The penalty sees the polynomials themselves: a logarithm then takes one of them, and no slope.
  step <- list(
    columns = curves$straight + seq_along(sources), margins = sources,
    slopes = -curve_tilts(curves), curves = curves
  )
  options$recoding <- c(list(step), options$recoding)
  options$curving <- list(straight = curves$straight, source = all_sources(curves))
  options
}

# The fit, with each curve in the group of its column. `result` is the core's.
with_shapes <- function(fit, read, result) {
  curves <- read[["curves"]]
  sources <- source_columns(read)
  labels <- fit$group_names[fit$group] %or% term_groups(read) %or% read$columns
  if (!is.null(curves)) {
    if (!has_groups(fit) && is.null(read$design)) labels <- make.unique(labels)
    labels <- labels[sources]
    fit$group_names <- unique(labels)
    fit$group <- match(labels, fit$group_names)
    fit$curves <- c(curves, result$choice)
  }
  view <- replace(fit, "coefficients", list(class_by_class(fit$coefficients)))
  selected <- nonzero_columns(view)
  if (!is.null(curves)) {
    fit$curves$held <- curves$columns %in% sources[selected & sources != seq_along(sources)]
    if (any(fit$data$weights == 0)) fit <- with_unweighted_rows_held(fit)
  }
  shape <- rep("absent", length(unique(labels)))
  names(shape) <- unique(labels)
  shape[match(labels[selected], names(shape))] <- "linear"
  shape[match(labels[selected & is_basis_column(fit)], names(shape))] <- "curved"
  fit$shape <- shape
  fit
}

# Rows without weight may lie beyond the others, and are predicted as new rows would be.
with_unweighted_rows_held <- function(fit) {
  columns <- fit$curves$columns[fit$curves$held]
  x <- held_in_range(fit$data$x, fit$curves)
  slopes <- as.matrix(fit$coefficients)[columns + fit$settings$intercept, , drop = FALSE]
  moved <- x_product(x, columns, slopes) - x_product(fit$data$x, columns, slopes)
  fit$linear_predictors <- fit$linear_predictors + c(moved)
  fit$data$x <- x
  fit
}

# Whether each column is a curve, or one of a basis such as a spline's. Its coefficient means
# nothing alone.
is_basis_column <- function(fit) {
  sources <- source_columns(fit)
  design <- fit[["design"]]
  is_basis <- setdiff(which(design$widths > 1L), design$loose)
  in_term <- vapply(design_terms(design), function(term) any(term$variables %in% is_basis), NA)
  sources != seq_along(sources) | (if (length(is_basis)) in_term[design$assign[sources]] else FALSE)
}
