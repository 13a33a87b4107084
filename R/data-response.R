# The response, weights, offset and strata, checked and in the form that the C core reads.

# Squares of larger values overflow.
largest_value <- 1e150

check_family <- function(family) {
  if (is.function(family)) family <- as_scadrisk_error("argument", "In `family`: ", family())
  if (inherits(family, "family")) {
    link <- c(gaussian = "identity", binomial = "logit", poisson = "log")[family$family]
    if (!is.na(link) && family$link != link) {
      stop_scadrisk(
        "argument", "The ", family$family, " `family` is fitted with the ", link, " link, not the ",
        family$link, " link."
      )
    }
    family <- family$family
  }
  check_choice(family, "family", c("gaussian", "binomial", "poisson", "cox"))
}

# Beyond what C reads: `classes` (the two outcomes, as the user gave them), `size` (each row's
# trials) and `strata_levels`.
model_data <- function(family, x, y, name, weights, offset, strata) {
  n <- dim(x)[1L]
  if (n == 0L) stop_scadrisk("data", "`x` has no rows.")
  rows <- dimnames(x)[[1L]]
  if (is.object(y)) y <- unwrap_response(y, name, family)
  check_rows(y, name, n)
  if (!is.null(weights)) weights <- read_weights(weights, n, rows)
  if (!is.null(offset)) offset <- read_numbers(check_rows(offset, "offset", n), "offset", rows)
  data <- list(family = family, x = x, y = NULL, weights = weights, offset = offset)
  if (family != "cox" && !is.null(strata)) {
    stop_scadrisk("argument", "`strata` are for `family = \"cox\"`.")
  }
  switch(family,
    gaussian = add_gaussian(data, y, name, rows),
    binomial = add_binomial(data, y, name, rows),
    poisson = add_poisson(data, y, name, rows),
    cox = add_strata(add_survival(data, y, name, rows), strata, rows)
  )
}

# Takes a response out of its data frame, and refuses one whose class is another family's.
unwrap_response <- function(y, name, family) {
  if (is.data.frame(y)) y <- if (length(y) == 1L) y[[1L]] else as.matrix(y)
  if (family != "cox" && inherits(y, "Surv")) {
    stop_scadrisk("data", "`", name, "` is a survival time: use `family = \"cox\"`.")
  }
  if (family == "gaussian" && is.factor(y)) {
    stop_scadrisk("data", "`", name, "` is a factor: for two classes, use `family = \"binomial\"`.")
  }
  y
}

check_rows <- function(value, name, n) {
  found <- if (is.null(dim(value))) length(value) else dim(value)[1L]
  if (found != n) {
    stop_scadrisk(
      "data", "`", name, "` has ", count_of(found, "value"), " but the data have ", n, " rows."
    )
  }
  value
}

# Stops at the first of the rows that are `bad`.
refuse_rows <- function(bad, value, name, rows, rule) {
  place <- match(TRUE, bad)
  if (!is.na(place)) {
    stop_scadrisk(
      "data", "`", name, "` is ", format(value[place]), " in ", describe_row(place, rows), "; ",
      rule, "."
    )
  }
}

describe_row <- function(place, rows) {
  label <- if (is.null(rows)) place else rows[place]
  if (grepl("^[0-9]+$", label)) paste("row", label) else paste0("row \"", label, "\"")
}

read_numbers <- function(value, name, rows) {
  if (!is.numeric(value) && !is.logical(value) && !inherits(value, c("difftime", "Date"))) {
    stop_scadrisk("data", "`", name, "` must be numeric; it is ", describe_type(value), ".")
  }
  if (!is.null(dim(value)) && length(value) != dim(value)[1L]) {
    stop_scadrisk("data", "`", name, "` must have one column; it has ", NCOL(value), ".")
  }
  value <- as.double(value)
  size <- max(abs(value))
  if (is.na(size) || size > largest_value) {
    refuse_rows(!is.finite(value), value, name, rows, "it must be finite")
    refuse_rows(abs(value) > largest_value, value, name, rows, "the limit is 1e150")
  }
  value
}

read_weights <- function(weights, n, rows) {
  weights <- read_numbers(check_rows(weights, "weights", n), "weights", rows)
  refuse_rows(weights < 0, weights, "weights", rows, "it must be at least 0")
  if (!any(weights > 0)) stop_scadrisk("data", "All `weights` are zero.")
  weights
}

weighted_rows <- function(value, data) if (is.null(data$weights)) value else value[data$weights > 0]

add_gaussian <- function(data, y, name, rows) {
  y <- read_numbers(y, name, rows)
  size <- max(abs(y))
  if (size > 0 && size < 1 / largest_value) {
    stop_scadrisk("data", "`", name, "` is below 1e-150 in size: change its units.")
  }
  data$y <- y
  data
}

add_poisson <- function(data, y, name, rows) {
  data$y <- read_numbers(y, name, rows)
  refuse_rows(data$y < 0, data$y, name, rows, "a count must be at least 0")
  if (!any(weighted_rows(data$y, data) > 0)) {
    stop_scadrisk("data", "Every count in `", name, "` is 0, so no finite fit exists.")
  }
  data
}

add_binomial <- function(data, y, name, rows) {
  data$classes <- if (is.logical(y)) c(FALSE, TRUE) else c(0, 1)
  if (NCOL(y) == 2L) {
    data <- add_counts(data, y, name, rows)
  } else if (is.factor(y) || is.character(y)) {
    data <- add_classes(data, y, name, rows)
  } else {
    data$y <- read_numbers(y, name, rows)
    refuse_rows(data$y < 0 | data$y > 1, data$y, name, rows, "it must lie between 0 and 1")
    if (!is.null(data$weights) && any(data$y > 0 & data$y < 1)) {
      # As in glm(), the weights of proportions are their numbers of trials.
      data$size <- data$weights
      data$trials <- sum(data$weights)
    }
  }
  seen <- weighted_rows(data$y, data)
  if (all(seen == 0) || all(seen == 1)) {
    stop_scadrisk("data", "`", name, "` has only one class, so no finite fit exists.")
  }
  data
}

add_classes <- function(data, y, name, rows) {
  refuse_rows(is.na(y), y, name, rows, "it must not be missing")
  classes <- levels(factor(y))
  if (length(classes) > 2L) {
    stop_scadrisk(
      "data", "`", name, "` must have two classes; it has ", quote_names(classes), "."
    )
  }
  data$y <- as.double(as.character(y) != classes[1L])
  data$classes <- if (is.factor(y)) factor(classes, levels(y), ordered = is.ordered(y)) else classes
  data
}

add_counts <- function(data, y, name, rows) {
  successes <- read_numbers(y[, 1L], name, rows)
  failures <- read_numbers(y[, 2L], name, rows)
  least <- pmin(successes, failures)
  refuse_rows(least < 0, least, name, rows, "a count must be at least 0")
  data$size <- successes + failures
  given <- (data$weights %or% 1) * (data$size > 0)
  data$y <- ifelse(data$size > 0, successes / data$size, 0)
  data$weights <- given * data$size
  data$trials <- sum(data$weights) / mean(given[given > 0])
  data
}

add_survival <- function(data, y, name, rows) {
  if (inherits(y, "Surv") && attr(y, "type") != "right") {
    stop_scadrisk(
      "data", "`", name, "` must be right-censored, Surv(time, event); its type is \"",
      attr(y, "type"), "\"."
    )
  }
  if (NCOL(y) != 2L) {
    stop_scadrisk("data", "`", name, "` must be Surv(time, event), or a matrix of these columns.")
  }
  y <- unclass(y)
  if (isTRUE(colnames(y)[2L] == "time")) y <- y[, 2:1, drop = FALSE]
  data$y <- merge_near_ties(read_numbers(y[, 1L], name, rows))
  data$event <- read_numbers(y[, 2L], name, rows)
  refuse_rows(!data$event %in% 0:1, data$event, name, rows, "its event must be 0 or 1")
  if (!any(weighted_rows(data$event, data) > 0)) {
    stop_scadrisk("data", "`", name, "` has no events.")
  }
  data
}

# Times that come from a subtraction can differ by rounding alone; they are ties, as in coxph().
merge_near_ties <- function(time) {
  sorted <- sort.int(unique(time), method = "quick")
  tied <- diff(sorted) <= sqrt(.Machine$double.eps) * mean(abs(sorted))
  if (!any(tied)) {
    return(time)
  }
  firsts <- sorted[c(TRUE, !tied)]
  firsts[findInterval(time, firsts)]
}

add_strata <- function(data, strata, rows) {
  if (is.null(strata)) {
    return(data)
  }
  strata <- check_rows(combine_strata(strata), "strata", length(data$y))
  refuse_rows(is.na(strata), strata, "strata", rows, "it must not be missing")
  data$strata_levels <- unique(strata)
  data$strata <- match(strata, data$strata_levels)
  data
}

# One label per row, from a vector or a list of vectors.
combine_strata <- function(strata) {
  if (!is.list(strata)) {
    return(as.character(strata))
  }
  if (length(unique(lengths(strata))) != 1L) {
    stop_scadrisk("data", "The variables of `strata` must have the same length.")
  }
  strata <- lapply(unname(strata), as.character)
  if (length(strata) == 1L) {
    return(strata[[1L]])
  }
  # Commas within a value are doubled, so that different combinations get different labels.
  labels <- do.call(paste, c(lapply(strata, gsub, pattern = ",", replacement = ",,"), sep = ", "))
  replace(labels, Reduce(`|`, lapply(strata, is.na)), NA)
}
