# Predictions for rows, from the fits that path_at() finds.

# The `x`, `offset` and (if `type` needs them) `strata` of the rows to predict. For `used`, see
# newdata_matrix().
prediction_rows <- function(fit, newdata, offset = NULL, strata = NULL, type = "link",
                            used = NULL) {
  if (is.null(newdata)) {
    if (!is.null(offset) || !is.null(strata)) {
      stop_scadrisk("argument", "`offset` and `strata` are for the rows of `newdata`.")
    }
    return(require_data(fit, "Predicting without `newdata`")$data)
  }
  x <- newdata_matrix(fit, newdata, used)
  n <- x_dim(x)[1L]
  by_stratum <- !is.null(strata) || any(type == c("survival", "median", "lp", "risk"))
  list(
    x = x, offset = newdata_offset(fit, newdata, offset, n),
    strata = if (by_stratum) newdata_strata(fit, newdata, strata, n)
  )
}

# The columns that some fit of path_at() selects, perhaps more than once.
columns_at <- function(fit, at) {
  if (by_class(fit)) {
    return(class_coefficients(fit, at)$columns)
  }
  stored_entries(at$stored, at$rows)$column
}

# `at` comes from path_at().
predict_rows <- function(fit, rows, at, type, times, single) {
  if (by_class(fit)) {
    return(class_predictions(fit, rows, at, type, single))
  }
  coefficients <- sparse_coefficients(at)
  if (type == "terms") {
    return(predicted_terms(fit, rows$x, coefficients))
  }
  eta <- sparse_predictors(rows$x, coefficients, rows$offset)
  if (type == "lp" || type == "risk") eta <- centred_predictors(fit, rows, coefficients, eta)
  if (single || type == "survival" || type == "median") eta <- first_column(eta)
  switch(type,
    link = ,
    lp = eta,
    response = ,
    risk = inverse_link(fit$family, eta),
    class = likelier_class(fit$data$classes, eta),
    survival = survival_curves(fit$data, coefficients, eta, rows[["strata"]], times),
    median = median_times(fit$data, coefficients, eta, rows[["strata"]])
  )
}

likelier_class <- function(classes, eta) {
  names <- dimnames(eta) %or% list(names(eta))
  shaped_classes(classes[1L + as.vector(eta > 0)], dim(eta), names, !is.matrix(eta))
}

# Puts back the rows that na.exclude() took out.
pad_rows <- function(value, omitted) {
  if (!inherits(omitted, "exclude")) {
    return(value)
  }
  if (length(dim(value)) == 3L) {
    rows <- stats::napredict(omitted, stats::setNames(seq_len(nrow(value)), rownames(value)))
    return(`rownames<-`(value[rows, , , drop = FALSE], names(rows)))
  }
  padded <- stats::napredict(omitted, value)
  for (name in c("times", "constant")) attr(padded, name) <- attr(value, name)
  padded
}
