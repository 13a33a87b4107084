# The coefficients along a path. They are `stored` sparsely: row k has the entries of `column` and
# `value` after start[k], up to start[k + 1].

chosen_a_rows <- function(fit) which(fit$path$a %in% fit$a)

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

append_stored <- function(first, second) {
  second$start <- second$start[-1L] + length(first$column)
  Map(c, first, second[names(first)])
}

# The options that give a fit's own penalty, untuned, at these values of lambda. They are reached
# by way of the fit's own values, and so at the same local minima.
untuned_options <- function(fit, lambda) {
  options <- fit$options
  options[c("a", "lambda", "tune", "solver", "penalty_factor", "via")] <- list(
    fit$a, lambda, "none", fit$solver, fit$settings$factor, fit$path$lambda[chosen_a_rows(fit)]
  )
  options$control[c("df", "measure", "one_se")] <- list("count", "deviance", FALSE)
  options
}

solve_off_path <- function(fit, lambda) {
  fit <- opened_with_data(fit, "A lambda that is not on the path")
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

stored_entries <- function(stored, rows) {
  counts <- stored$start[rows + 1L] - stored$start[rows]
  entries <- sequence.default(counts, stored$start[rows] + 1L)
  list(
    place = rep.int(seq_along(rows), counts), column = stored$column[entries],
    value = stored$value[entries]
  )
}

# The result of path_at() as the columns of a dense matrix, the intercept first if there is one.
path_coefficients <- function(fit, at) {
  intercept <- fit$settings$intercept
  names <- if (intercept) c("(Intercept)", fit$columns) else fit$columns
  entries <- stored_entries(at$stored, at$rows)
  dense <- numeric(length(names) * as.double(length(at$rows)))
  dense[(entries$place - 1) * length(names) + intercept + entries$column] <- entries$value
  dim(dense) <- c(length(names), length(at$rows))
  if (intercept) dense[1L, ] <- at$stored$intercept[at$rows]
  if (any(at$saturated)) dense[, at$saturated] <- NA
  dimnames(dense) <- list(names, at$labels)
  dense
}

# The result of path_at() as the `columns` that some fit selects, their `slopes`, and each fit's
# `constant`, which is NA where there is no fit.
sparse_coefficients <- function(at) {
  entries <- stored_entries(at$stored, at$rows)
  columns <- sort.int(unique(entries$column), method = "quick")
  slopes <- matrix(0, length(columns), length(at$rows))
  slopes[cbind(match(entries$column, columns), entries$place)] <- entries$value
  constant <- replace(at$stored$intercept[at$rows], at$saturated, NA)
  list(columns = columns, slopes = slopes, constant = constant, labels = at$labels)
}
