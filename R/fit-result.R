# Runs the C core and turns its answer into a "scad_fit".

# `read` comes from read_predictors() or read_formula().
new_fit <- function(call, read, data, options) {
  n <- if (is.null(data$weights)) length(data$y) else sum(data$weights > 0)
  settings <- fit_settings(options, data$family, n, read$columns, column_terms(read), data)
  check_tuning_size(settings)
  result <- run_core(data, settings, read$columns)
  path <- path_frame(result$path)
  chosen <- result$chosen
  call[[1L]] <- quote(scad_fit)
  fit <- list(
    format_version = saved_format, call = call, family = data$family, lambda = result$path$lambda[chosen],
    a = result$path$a[chosen], path = path, chosen = chosen,
    coefficients = chosen_coefficients(result, read$columns, settings$intercept),
    linear_predictors = `names<-`(result$eta, dimnames(data$x)[[1L]]),
    path_coefficients = result[c("intercept", "start", "column", "value")], data = data,
    options = options, settings = settings, columns = read$columns, named = read$named,
    center = result$center, scale = result$scale, state = result$state,
    dropped = dropped_columns(result$state, read$columns), n = result$n, rank = result$rank,
    sigma = result$sigma, y_scale = result$y_scale, solver = result$solver,
    null_deviance = result$null_deviance
  )
  if (!is.null(read$design)) fit <- c(fit, design_fields(read))
  warn_about_path(result$path, settings, chosen)
  if (result$path$status[chosen] == "separated") {
    warn_scadrisk("separation", "In the chosen fit ", describe_separation(fit), ".")
  }
  class(fit) <- "scad_fit"
  fit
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
    if (family != "gaussian") saturation_cause,
    if (settings$tune != "none") {
      "every fit has more than the n / log(n) coefficients that a criterion allows when p >= n"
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
  value <- as.vector(x[, column])
  rows <- dimnames(x)[[1L]]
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

warn_about_path <- function(path, settings, chosen) {
  if (!all(path$converged)) {
    warn_unconverged(path$status, chosen)
    warn_saturated(path$status, path$lambda)
  }
  if (settings$solver == "global" && !all(path$certified)) {
    warn_scadrisk(
      "nodes", "The global search found no proof at ", sum(!path$certified), " of ",
      length(path$lambda), " values of lambda; `fit$path$gap` bounds how far each is from the ",
      "minimum. It ran out of nodes (raise `max_nodes` in scad_control()), or the columns are so ",
      "nearly collinear that rounding hides the minimum."
    )
  }
}

warn_unconverged <- function(status, chosen = NULL) {
  unconverged <- status == "max_iter"
  if (any(unconverged)) {
    warn_scadrisk(
      "convergence", "The solver did not converge at ", sum(unconverged), " of ", length(status),
      " values of lambda", if (isTRUE(unconverged[chosen])) ", the chosen one among them",
      "; see `fit$path$status`. Raise `max_iter` in scad_control()."
    )
  }
}

warn_saturated <- function(status, lambda) {
  saturated <- status == "saturated"
  if (any(saturated)) {
    warn_scadrisk(
      "saturation", "There is no fit at lambda = ", format(max(lambda[saturated]), digits = 3),
      " and below (", sum(saturated), " of ", length(status), " values): ", saturation_cause, "."
    )
  }
}
