# A fit's coefficients at any lambda.

# Where the fits at `lambda` are stored, after solving those that the path lacks.
path_at <- function(fit, lambda) {
  stored <- fit$path_coefficients
  if (is.null(lambda) || identical(lambda, "1se")) {
    row <- if (is.null(lambda)) fit$chosen else one_se_row(fit)
    return(list(stored = stored, rows = row, saturated = FALSE))
  }
  if (!is.numeric(lambda)) stop_scadrisk("argument", "`lambda` must be numbers or \"1se\".")
  lambda <- check_numbers(lambda, "lambda", min = 0)
  own <- chosen_a_rows(fit)
  rows <- own[match(lambda, fit$path$lambda[own])]
  status <- fit$path$status[rows]
  new <- is.na(rows)
  if (any(new)) {
    solved <- solve_off_path(fit, lambda[new])
    rows[new] <- nrow(fit$path) + solved$rows
    status[new] <- solved$status
    stored <- append_stored(stored, solved$stored)
  }
  warn_saturated(status, lambda)
  list(
    stored = stored, rows = rows, saturated = status == "saturated",
    labels = sprintf("%.4g", lambda)
  )
}

# The largest lambda whose cross-validated error is within a standard error of the least.
one_se_row <- function(fit) {
  if (fit$settings$tune != "cv") {
    stop_scadrisk("argument", "`lambda = \"1se\"` needs a fit with `tune = \"cv\"`.")
  }
  path <- fit$path
  own <- which(path$a %in% fit$a & path$converged)
  best <- own[which.min(path$criterion[own])]
  min(fit$chosen, own[which(path$criterion[own] <= path$criterion[best] + path$criterion_se[best])])
}

# The options that give a fit's own penalty, untuned, at these values of lambda. They are reached
# by way of the fit's own values, and so at the same local minima.
untuned_options <- function(fit, lambda) {
  options <- fit$options
  options[c("a", "lambda", "tune", "solver", "penalty_factor", "via")] <- list(
    fit$a, lambda, "none", fit$solver, fit$settings$factor, fit$path$lambda[chosen_a_rows(fit)]
  )
  if (!is.null(fit$curves)) options$curving$excluded <- fit$curves$excluded
  options$control[c("df", "measure", "one_se")] <- list("count", "deviance", FALSE)
  options
}

solve_off_path <- function(fit, lambda) {
  fit <- require_data(fit, "A lambda that is not on the path")
  values <- decreasing_values(lambda)
  settings <- fit_settings(untuned_options(fit, values), fit$family, fit$n, fit$columns)
  result <- call_core(fit$data, settings)
  if (result$status == "no_candidate") {
    return(list(stored = list(start = c(0L, 0L), intercept = NA), rows = 1L, status = "saturated"))
  }
  if (result$status != "ok") refuse_status(result, fit$data, settings, fit$columns)
  rows <- match(lambda, values)
  warn_unconverged(result$path$status[rows])
  list(stored = result, rows = rows, status = result$path$status[rows])
}
