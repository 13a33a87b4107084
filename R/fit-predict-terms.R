# Predictions that are measured from a reference row.

# The row at which lm() and coxph() centre `columns`. coxph() weights its means, and leaves
# indicator columns at 0.
reference_row <- function(fit, columns) {
  data <- fit$data
  if (!family_of(fit$family)$has_baseline) {
    return(c(x_cross_product(data$x, columns, fit$settings$intercept * row_shares(data))))
  }
  weights <- row_weights(fit)
  means <- c(x_cross_product(data$x, columns, weights / sum(weights)))
  replace(means, x_is_indicator(data$x, columns), 0)
}

# Of the data written out, whatever their weights.
row_shares <- function(data) proportions(data$repeats %or% rep(1, length(data$y)))

# A row for each of `rows`: the values of `columns` at which coxph() centres its predictions.
reference_rows <- function(fit, rows, columns) {
  data <- fit$data
  if (is.null(data$strata)) {
    return(matrix(reference_row(fit, columns), x_dim(rows$x)[1L], length(columns), byrow = TRUE))
  }
  stratum_means(fit, x_dense(data$x, columns = columns), rows$strata)
}

stratum_means <- function(fit, values, strata) {
  weights <- row_weights(fit)
  means <- rowsum(values * weights, fit$data$strata) / c(rowsum(weights, fit$data$strata))
  unname(means[strata, , drop = FALSE])
}

centred_predictors <- function(fit, rows, coefficients, eta) {
  data <- fit$data
  centre <- if (is.null(data$strata)) {
    rep(reference_row(fit, coefficients$columns) %*% coefficients$slopes, each = nrow(eta))
  } else {
    stratum_means(fit, x_product(data$x, coefficients$columns, coefficients$slopes), rows$strata)
  }
  eta - centre - sum((data$offset %or% 0) * row_shares(data))
}

# The `term` of each of `columns`, the `labels` of all terms, and x's `rows` and their `names`.
term_layout <- function(fit, x, columns) {
  terms <- column_assign(fit) %or% source_columns(fit)
  labels <- (column_terms(fit) %or% fit$columns)[!duplicated(terms)]
  check_cells(x_dim(x)[1L], length(labels), "Rows times terms")
  list(
    term = match(terms, unique(terms))[columns], labels = labels, rows = x_dim(x)[1L],
    names = x_row_names(x)
  )
}

# The same, with those columns of x less the reference row.
centred_columns <- function(fit, x, columns) {
  layout <- term_layout(fit, x, columns)
  reference <- reference_row(fit, columns)
  c(layout, list(x = x_dense(x, columns = columns) - rep(reference, each = layout$rows)))
}

# A column for each term: `measure` of the positions of its columns, or 0 if it has none.
by_term <- function(layout, measure) {
  values <- matrix(0, layout$rows, length(layout$labels))
  dimnames(values) <- list(layout$names, layout$labels)
  for (own in split(seq_along(layout$term), layout$term)) {
    values[, layout$term[own[1L]]] <- measure(own)
  }
  values
}

predicted_terms <- function(fit, x, coefficients) {
  columns <- coefficients$columns
  layout <- term_layout(fit, x, columns)
  slopes <- c(coefficients$slopes)
  centres <- reference_row(fit, columns) * slopes
  terms <- by_term(layout, function(own) {
    x_product(x, columns[own], slopes[own], -sum(centres[own]))
  })
  if (is.na(coefficients$constant)) terms[] <- NA
  attr(terms, "constant") <- coefficients$constant + sum(centres)
  terms
}
