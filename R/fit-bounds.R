# Bounds on coefficients. The options hold NULL for a side that has none.

check_bound <- function(bound, name) {
  lower <- name == "lower"
  if (identical(bound, if (lower) -Inf else Inf)) {
    return(NULL)
  }
  values <- check_numbers(bound, name, finite = FALSE)
  bad <- match(TRUE, if (lower) values > 0 else values < 0)
  if (!is.na(bad)) {
    named <- isTRUE(nzchar(names(bound)[bad]))
    place <- if (named) paste("that of", quote_names(names(bound)[bad])) else paste("element", bad)
    stop_scadrisk(
      "argument", "`", name, "` must be at ", if (lower) "most" else "least", " 0, so that a ",
      "coefficient can be left out; ", if (named || length(values) > 1L) place else "it", " is ",
      values[bad], "."
    )
  }
  `names<-`(values, names(bound))
}

# `lower` and `upper` for each column, or NULL if none is finite.
column_bounds <- function(options, columns, terms) {
  if (is.null(options$lower) && is.null(options$upper)) {
    return(NULL)
  }
  side <- function(name, none) {
    bound <- options[[name]] %or% none
    if (length(bound) == 1L && is.null(names(bound))) bound <- rep(bound, length(columns))
    values_by_column(bound, name, none, columns, terms)
  }
  bounds <- list(lower = side("lower", -Inf), upper = side("upper", Inf))
  if (any(is_bounded(bounds))) bounds
}

# For each column of settings or options; empty if there are no bounds.
is_bounded <- function(bounds) is.finite(bounds$lower) | is.finite(bounds$upper)

check_bounds_ungrouped <- function(bounds, leader, labels, traits) {
  if (traits$by_class) {
    stop_scadrisk(
      "argument", "`lower` and `upper` are not for a fit of several classes, in which a column's ",
      "coefficients enter together and sum to 0."
    )
  }
  bad <- match(TRUE, is_bounded(bounds) & leader > 0L)
  if (!is.na(bad)) {
    stop_scadrisk(
      "argument", "`", if (is.finite(bounds$lower[bad])) "lower" else "upper", "` bounds the ",
      "columns of ", quote_names(labels[bad]), ", which enter together and so cannot have bounds. ",
      "Name the columns to bound, or use `group = FALSE`."
    )
  }
}

# The columns whose coefficient a bound holds; a penalised one at 0 is merely not selected. The core
# reaches a bound on its own scale, so the comparison allows for rounding.
columns_at_bound <- function(fit) {
  settings <- fit$settings
  if (is.null(settings$lower)) {
    return(integer())
  }
  slopes <- unname(fit$coefficients[slope_rows(fit)])
  nearly <- 1 - 1e-12
  reached <- slopes <= nearly * settings$lower | slopes >= nearly * settings$upper
  which(reached & (slopes != 0 | column_lambdas(fit) == 0) & !fit$columns %in% names(fit$dropped))
}

refuse_bounds <- function(fit, user, reason) {
  if (!is.null(fit$settings$lower)) {
    stop_scadrisk("argument", user, " takes no fit with `lower` or `upper`: ", reason, ".")
  }
}
