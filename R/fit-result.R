# Runs the C core and turns its answer into a "scad_fit".

# `read` comes from read_predictors() or read_formula().
new_fit <- function(call, read, data, options) {
  settings <- fit_settings(
    options, data$family, sample_size(data), read$columns, column_terms(read), data
  )
  check_tuning_size(settings)
  result <- run_core(data, settings, read$columns)
  path <- path_frame(result$path)
  chosen <- result$chosen
  rows <- x_row_names(data$x)
  call[[1L]] <- quote(scad_fit)
  fit <- list(
    format_version = saved_format, call = call, family = data$family, lambda = result$path$lambda[chosen],
    a = result$path$a[chosen], path = path, chosen = chosen,
    coefficients = chosen_coefficients(result, read$columns, settings$intercept),
    linear_predictors = `names<-`(result$eta, rows),
    path_coefficients = result[c("intercept", "start", "column", "value")], data = data,
    options = options, settings = settings, columns = read$columns, named = read$named,
    center = result$center, scale = result$scale, state = result$state,
    dropped = dropped_columns(result$state, read$columns), n = result$n, rank = result$rank,
    sigma = result$sigma, y_scale = result$y_scale, solver = result$solver,
    null_deviance = result$null_deviance, curvature = result$curvature,
    held_out = if (!is.null(result$held_out)) `names<-`(result$held_out, rows)
  )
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

chosen_coefficients <- function(result, columns, intercept) {
  row <- result$chosen
  entries <- result$start[row] + seq_len(result$start[row + 1L] - result$start[row])
  slopes <- rep.int(0, length(columns))
  slopes[result$column[entries]] <- result$value[entries]
  names(slopes) <- columns
  if (intercept) c("(Intercept)" = result$intercept[row], slopes) else slopes
}

refit <- function(fit, data = fit$data, settings = fit$settings) {
  run_core(data, settings, fit$columns)
}

run_core <- function(data, settings, columns) {
  check_status(.Call(ffi_fit, data, settings), data, settings, columns)
}

check_status <- function(result, data, settings, columns) {
  switch(result$status,
    ok = result,
    nonfinite_x = refuse_column(data$x, result$bad_column, columns[result$bad_column]),
    no_residual_df = stop_scadrisk(
      "data", least_squares_user(settings), " needs a least-squares fit with residual degrees of ",
      "freedom, and ", length(data$y), " rows are too few for ", length(columns), " columns."
    ),
    too_large = stop_scadrisk(
      "limit", least_squares_user(settings), " needs a least-squares fit, which is refused when ",
      "there are more than 10,000 of both rows and columns."
    ),
    not_full_rank = stop_scadrisk(
      "data", "`solver = \"", settings$solver, "\"` needs linearly independent columns; ",
      "drop the redundant ones or use `solver = \"local\"`."
    ),
    no_candidate = stop_scadrisk("data", no_candidate_cause(data$family, settings))
  )
}

no_candidate_cause <- function(family, settings) {
  if (settings$tune == "cv") {
    return(paste(
      "Cross-validation found no finite fit at any lambda: the outcomes are separated, or too few",
      "are left in the folds. Use larger values, or `tune = \"bic\"`."
    ))
  }
  causes <- c(
    if (family_of(family)$can_separate) saturation_cause,
    if (settings$tune != "none") {
      "every fit has more coefficients than the n / log(n) that a criterion allows on wide data"
    }
  )
  paste0(
    "No value of `lambda` gives a fit that can be chosen: ", paste(causes, collapse = ", or "),
    ". Use larger values, or penalise more columns."
  )
}

saturation_cause <- "the outcomes are separated, so that the model saturates"

# The standard errors show which coefficients diverge, unless the model is too large to have them.
describe_separation <- function(fit) {
  suspects <- tryCatch(scadrisk_error = function(error) NULL, {
    sandwich <- fit_sandwich(fit)
    setdiff(names(fit$coefficients)[sandwich$rows[diverging(fit, sandwich)]], "(Intercept)")
  })
  paste0(
    "some rows are separated, as when a rare level has only one outcome. The coefficients that ",
    "separate them are infinite in truth, and their size means nothing",
    if (length(suspects)) paste(": see", quote_names(suspects))
  )
}

least_squares_user <- function(settings) {
  if (settings$lambda_kind == "grid") {
    "lambda_grid()"
  } else if (settings$start == "ols") {
    "`start = \"ols\"`"
  } else if (settings$solver %in% c("global", "lqa")) {
    paste0("`solver = \"", settings$solver, "\"`")
  } else {
    "`lambda = 0`"
  }
}

refuse_column <- function(x, column, name) {
  value <- x_dense(x, NULL, column)[, 1L]
  rows <- x_row_names(x)
  name <- paste0("x` column `", name)
  refuse_rows(!is.finite(value), value, name, rows, "it must be finite")
  stop_scadrisk("data", "`", name, "` is too large or varies too little: change its units.")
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
