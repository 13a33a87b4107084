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

# One value per column, from the argument `name`. Names pick terms or columns, a column's name
# overriding its term's, and the rest get `default`.
values_by_column <- function(values, name, default, columns, terms) {
  given <- names(values)
  if (is.null(given) || identical(given, columns)) {
    return(as.double(values)[unnamed_places(values, name, length(columns), terms)])
  }
  quoted <- !given %in% c(columns, terms) & !is.na(given) & nzchar(given)
  given[quoted] <- backtick(given[quoted])
  unknown <- names(values)[!given %in% c(columns, terms)]
  refuse_names(unknown, name, ", which is not a column or term of the model.")
  refuse_names(given[anyDuplicated(given)], name, " twice.")
  place <- match(columns, given)
  if (!is.null(terms)) place[is.na(place)] <- match(terms, given)[is.na(place)]
  ifelse(is.na(place), default, as.double(values)[place])
}

# The place of each column's value, where there is one for each column or else for each term.
unnamed_places <- function(values, name, p, terms) {
  if (length(values) == p) {
    return(seq_len(p))
  }
  check_length(
    values, length(unique(terms)), name, " values but the model has ", p,
    " columns; give one for each column or term, or name them."
  )
  match(terms, unique(terms))
}
