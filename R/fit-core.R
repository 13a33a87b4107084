# The call into the C core, and the errors that its statuses become.

run_core <- function(data, settings, columns) {
  result <- call_core(data, settings)
  if (result$status == "ok") result else refuse_status(result, data, settings, columns)
}

call_core <- function(data, settings) {
  result <- .Call(ffi_fit, core_arguments(data, settings))
  if (is.null(settings$recoding) || result$status != "ok") {
    return(result)
  }
  decoded_result(result, settings$recoding, x_dim(data$x)[2L])
}

core_arguments <- function(data, settings) {
  if (!is.null(settings$recoding)) data$x <- recoded_x(data$x, settings$recoding, settings$threads)
  list(data = data, settings = settings, threads = settings$threads)
}

refuse_status <- function(result, data, settings, columns) {
  user <- least_squares_user(settings$lambda_kind, settings$solver, settings$start)
  needs <- paste(user %or% "`lambda = 0`", "needs a least-squares fit")
  switch(result$status,
    nonfinite_x = refuse_column(data$x, result$bad_column, columns[result$bad_column]),
    no_residual_df = stop_scadrisk(
      "data", needs, " with residual degrees of freedom, and ", length(data$y),
      " rows are too few for ", length(columns), " columns."
    ),
    too_large = stop_scadrisk(
      "limit", needs, ", which is refused when there are more than 10,000 of both rows and columns."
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

# A penalty that keeps growing holds the coefficients that it covers.
separation_remedy <- function(fit) {
  if (!has_convex_penalty(fit) && fit$settings$alpha == 1 && fit$lambda > 0) {
    "; the lasso (`a = Inf`) or `alpha` below 1 may avoid this"
  }
}

refuse_column <- function(x, column, name) {
  value <- x_dense(x, NULL, column)[, 1L]
  rows <- x_row_names(x)
  name <- paste0("x` column `", name)
  refuse_rows(!is.finite(value), value, name, rows, "it must be finite")
  stop_scadrisk("data", "`", name, "` is too large or varies too little: change its units.")
}

# `sums` has a sum or mean over each column of x, which is not finite if the column is not.
check_column_sums <- function(sums, x, columns) {
  bad <- match(FALSE, is.finite(sums))
  if (!is.na(bad)) refuse_column(x, bad, columns[bad])
  sums
}
