# Which of a fit's columns play which part.

slope_rows <- function(fit) seq_along(fit$columns) + fit$settings$intercept

# The places in coef() of the intercept and of these columns.
coefficient_places <- function(fit, columns) {
  in_each_class(fit, c(if (fit$settings$intercept) 1L, columns + fit$settings$intercept))
}

# Those of all but the curves of smooth terms, in the first class.
straight_places <- function(fit) {
  seq_len(fit$settings$intercept + (fit$curves$straight %or% length(fit$columns)))
}

# The sets of coefficients that a fit shows.
coefficient_sets <- function(fit) if (by_class(fit)) length(fit$data$classes) else 1L

in_each_class <- function(fit, places) {
  sets <- coefficient_sets(fit)
  if (sets == 1L) {
    return(places)
  }
  height <- length(fit$columns) + fit$settings$intercept
  places + rep(height * (seq_len(sets) - 1L), each = length(places))
}

# For each column, whether it has a coefficient that is not zero.
nonzero_columns <- function(fit, coefficients = fit$coefficients) {
  sets <- coefficient_sets(fit)
  .rowSums(coefficients != 0, length(coefficients) / sets, sets)[slope_rows(fit)] > 0L
}

penalty_factors <- function(fit) fit$settings$factor %or% rep(1, length(fit$columns))

column_lambdas <- function(fit) fit$lambda * penalty_factors(fit)

# Those that are neither constant nor copies of others.
usable_columns <- function(fit) which(fit$state %in% c(0L, 3L))

is_forced <- function(fit) penalty_factors(fit) == 0

# Whether a penalty or a bound may have moved the coefficients from the full model's.
is_shrunken <- function(fit) any(column_lambdas(fit) > 0) || !is.null(fit$settings$lower)

chosen_row <- function(fit) lapply(unclass(fit$path), `[`, fit$chosen)

is_separated <- function(fit) identical(fit$path$status[fit$chosen], "separated")

by_class <- function(fit) family_of(fit$family)$by_class

refuse_by_class <- function(fit, user) {
  if (by_class(fit)) {
    stop_scadrisk(
      "argument", user, " needs a single linear predictor, and a ", fit$family, " fit has one for ",
      "each class."
    )
  }
}

row_weights <- function(fit) fit$data$weights %or% rep(1, length(fit$data$y))

# For each column of settings or options; empty if there are no bounds.
is_bounded <- function(bounds) is.finite(bounds$lower) | is.finite(bounds$upper)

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

refuse_curves <- function(fit, user, instead) {
  if (!is.null(fit[["curves"]])) {
    stop_scadrisk("argument", user, " takes no fit with `smooth`; ", instead, ".")
  }
}

has_groups <- function(fit) !is.null(fit$group_names)

# The name of each coefficient's group, or NULL.
coefficient_groups <- function(fit) {
  if (has_groups(fit)) {
    names <- c(if (fit$settings$intercept) "(Intercept)", fit$group_names[fit$group])
    rep(names, coefficient_sets(fit))
  }
}

group_leader <- function(fit) fit$settings$group %or% integer(length(fit$columns))

# A selected group's coefficient may be exactly 0, as when a level's mean is the reference's.
with_whole_groups <- function(fit, selected, state = fit$state) {
  leader <- fit$settings$group
  if (is.null(leader) || is.null(state)) {
    return(selected)
  }
  selected | state == 0L & leader > 0L & leader %in% leader[selected]
}

# The norm that the penalty takes of a group's `columns`, for each column of `slopes`.
group_norms <- function(fit, columns, slopes) {
  weights <- row_weights(fit) / sum(row_weights(fit))
  vapply(seq_len(ncol(slopes)), function(k) {
    slope <- slopes[, k]
    part <- x_product(fit$data$x, columns, slope, -sum(fit$center[columns] * slope))
    sqrt(sum(weights * part^2))
  }, 0)
}

# A number for each column, also of the models that stand in for a fit.
fit_groups <- function(fit) fit[["group"]] %or% seq_along(fit$columns)

chosen_a_rows <- function(fit) which(fit$path$a %in% fit$a)

# Branch and bound does not cover groups and bounds.
can_branch <- function(settings) is.null(settings$group) && is.null(settings$lower)

# A matrix with a column for each class becomes one vector, as tables and covariances have them.
class_by_class <- function(coefficients) {
  if (!is.matrix(coefficients)) {
    return(coefficients)
  }
  names <- dimnames(coefficients)
  labels <- paste0(rep(names[[2L]], each = length(names[[1L]])), ":", names[[1L]])
  stats::setNames(c(coefficients), labels)
}
