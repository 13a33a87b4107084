# Turns the C core's answer into a "scad_fit".

# `read` comes from read_predictors() or read_formula().
new_fit <- function(call, read, data, options) {
  name <- data$family
  family <- family_of(name)
  columns <- read$columns
  settings <- fit_settings(options, name, sample_size(data), columns, column_terms(read), data)
  check_tuning_size(settings)
  if (family$needs_scale) data <- add_pilot_scale(data, options, columns)
  if (isTRUE(data$free_theta)) data <- add_theta(data, options, columns)
  result <- run_core(data, settings, columns)
  path <- result$path
  chosen <- result$chosen
  state <- result$state
  stored <- result[c("intercept", "start", "column", "value")]
  labels <- options$group
  groups <- if (is.character(labels)) unique(labels)
  call[[1L]] <- quote(scad_fit)
  fit <- list(
    format_version = saved_format, call = call, family = name, lambda = path$lambda[chosen],
    a = path$a[chosen], path = path_frame(path), chosen = chosen,
    coefficients = if (!family$by_class) row_coefficients(stored, chosen, columns, settings),
    linear_predictors = family$shape_predictors(result$eta, data), path_coefficients = stored,
    data = data, options = options, settings = settings, columns = columns, named = read$named,
    center = result$center, scale = result$scale, state = state,
    dropped = dropped_columns(state, columns), n = result$n, rank = result$rank,
    sigma = data$sigma %or% result$sigma, y_scale = result$y_scale, solver = result$solver,
    null_deviance = result$null_deviance, curvature = result$curvature,
    dispersion = result$dispersion, held_out = if (settings$tune == "cv") {
      family$shape_predictors(held_out_by_row(result$held_out, settings, data), data)
    },
    validation = if (settings$tune == "cv") {
      list(level = result$fold_level, parts = if (!is.null(settings$parts)) result$held_out)
    },
    group = if (is.null(groups)) seq_along(columns) else match(labels, groups), group_names = groups
  )
  fit$power <- data$power
  fit$theta <- data$theta
  if (family$by_class) fit <- with_class_fields(fit)
  if (!is.null(read$design)) fit <- c(fit, design_fields(read))
  if (!isFALSE(options$smooth %or% FALSE)) fit <- with_shapes(fit, read, result)
  warn_about_fit(fit, settings, path, !is.na(result$fold_level))
  class(fit) <- "scad_fit"
  fit
}

check_tuning_size <- function(settings) {
  values <- max(settings$path_length, length(settings$lambda))
  fits <- values * (1 + max(0, settings$folds)) * length(settings$a)
  if (fits > 1e8) {
    stop_scadrisk(
      "limit", "Values of lambda times values of `a` times folds is limited to 1e8; it is ",
      format(fits, digits = 2L), "."
    )
  }
}

path_frame <- function(path) {
  attr(path, "row.names") <- c(NA_integer_, -length(path[[1L]])) # nolint: object_name_linter.
  class(path) <- "data.frame"
  path
}

# The reason for each dropped column, named by the column.
dropped_columns <- function(state, columns) {
  dropped <- state > 0L
  `names<-`(c("constant", "duplicate", "aliased")[state[dropped]], columns[dropped])
}
