# Turns the C core's answer into a "scad_fit".

# `read` comes from read_predictors() or read_formula().
new_fit <- function(call, read, data, options) {
  settings <- fit_settings(
    options, data$family, sample_size(data), read$columns, column_terms(read), data
  )
  check_tuning_size(settings)
  family <- family_of(data$family)
  data <- family$prepare(data, options, read$columns)
  result <- run_core(data, settings, read$columns)
  chosen <- result$chosen
  call[[1L]] <- quote(scad_fit)
  fit <- list(
    format_version = saved_format, call = call, family = data$family,
    lambda = result$path$lambda[chosen], a = result$path$a[chosen], path = path_frame(result$path),
    chosen = chosen, coefficients = NULL, linear_predictors = shaped_predictors(result$eta, data),
    path_coefficients = result[c("intercept", "start", "column", "value")], data = data,
    options = options, settings = settings, columns = read$columns, named = read$named,
    center = result$center, scale = result$scale, state = result$state,
    dropped = dropped_columns(result$state, read$columns), n = result$n, rank = result$rank,
    sigma = family$sigma(data) %or% result$sigma, y_scale = result$y_scale, solver = result$solver,
    null_deviance = result$null_deviance, curvature = result$curvature,
    held_out = if (!is.null(result$held_out)) shaped_predictors(result$held_out, data)
  )
  fit$coefficients <- chosen_coefficients(fit, result)
  if (family$by_class) fit$path <- with_column_counts(fit$path, result, fit)
  fit <- c(fit, group_fields(options$group, length(read$columns)))
  if (!is.null(read$design)) fit <- c(fit, design_fields(read))
  class(fit) <- "scad_fit"
  warn_about_fit(fit, result$fold_fitted)
  fit
}

sample_size <- function(data) {
  data$count %or% if (is.null(data$weights)) length(data$y) else sum(data$weights > 0)
}

check_tuning_size <- function(settings) {
  values <- max(settings$path_length, length(settings$lambda))
  fits <- as.double(values) * length(settings$a) * (1 + max(0, settings$folds))
  if (fits > 1e8) {
    stop_scadrisk(
      "limit", "Values of lambda times values of `a` times folds is limited to 1e8; it is ",
      format(fits, digits = 2L), "."
    )
  }
}

shaped_predictors <- function(eta, data) {
  if (by_class(data)) class_predictors(eta, data) else `names<-`(eta, x_row_names(data$x))
}

# Of the core's `result` for the columns of `fit`.
chosen_coefficients <- function(fit, result) {
  row <- result$chosen
  if (by_class(fit)) {
    at <- list(stored = result, rows = row, saturated = FALSE)
    return(first_layer(class_coefficient_array(fit, at)))
  }
  entries <- result$start[row] + seq_len(result$start[row + 1L] - result$start[row])
  slopes <- rep.int(0, length(fit$columns))
  slopes[result$column[entries]] <- result$value[entries]
  names(slopes) <- fit$columns
  if (fit$settings$intercept) c("(Intercept)" = result$intercept[row], slopes) else slopes
}

path_frame <- function(path) {
  frame <- path[c(
    "lambda", "nonzero", "df", "criterion", "objective", "kkt", "converged", "certified", "gap",
    "a", "criterion_se", "deviance", "status"
  )]
  attr(frame, "row.names") <- c(NA_integer_, -length(path$lambda)) # nolint: object_name_linter.
  class(frame) <- "data.frame"
  frame
}

# The reason for each dropped column, named by the column.
dropped_columns <- function(state, columns) {
  dropped <- state > 0L
  `names<-`(c("constant", "duplicate", "aliased")[state[dropped]], columns[dropped])
}
