# Each term's part of the linear predictor, along its variable.

effect_points <- 101L

# More lines than this in a panel cannot be told apart, nor more levels be given a dense design.
most_effect_lines <- 7L
most_coded_levels <- 1000L

# The columns of each term, named by it. Predictors that merely share a matrix or a group are apart.
effect_terms <- function(fit) {
  labels <- (term_groups(fit) %or% make.unique(fit$columns))[source_columns(fit)]
  split(seq_along(labels), factor(labels, unique(labels)))
}

design_term <- function(fit, columns) {
  if (!is.null(fit$design)) design_terms(fit$design)[[column_assign(fit)[columns[1L]]]]
}

# `columns`, and those that are drawn with them: of the terms that are made of some of an
# interaction's variables, or of the same variable as a main effect.
with_margins <- function(columns, fit) {
  design <- fit$design
  if (length(design$interactions) + length(design$calls) == 0L) {
    return(columns)
  }
  variables <- design_term(fit, columns)$variables
  kindred <- Filter(function(set) any(variables %in% set), kindred_mains(design))
  variables <- c(variables, unlist(kindred))
  inside <- vapply(design_terms(design), function(term) all(term$variables %in% variables), NA)
  if (any(variables %in% design$loose)) columns else which(inside[column_assign(fit)])
}

# For one term: the `table` that plot() returns, the `label` of its axis and the `rug` of its rows.
# `full` is the result of full_inference(), or NULL.
term_effect <- function(fit, columns, name, full, level) {
  grid <- effect_grid(fit, columns)
  columns <- grid$columns %or% columns
  places <- matrix(in_each_class(fit, columns + fit$settings$intercept), length(columns))
  along <- function(coefficients) c(if (is.null(grid$x)) coefficients else grid$x %*% coefficients)
  tables <- lapply(seq_len(ncol(places)), function(k) {
    own <- places[, k]
    table <- data.frame(value = grid$at, effect = along(fit$coefficients[own]))
    table$by <- grid$by
    table$class <- if (by_class(fit)) class_names(fit$data)[k]
    if (!is.null(full)) {
      errors <- row_errors(grid$x %or% diag(length(own)), full$covariance[own, own, drop = FALSE])
      half <- stats::qt((1 + level) / 2, full$df) * errors
      table$full <- along(full$estimate[own] %|% 0) + 0 * half
      table[c("lower", "upper")] <- list(table$full - half, table$full + half)
    }
    table
  })
  list(
    table = do.call(rbind, tables), label = grid$label %or% name, rug = grid$rug,
    title = grid$title, terms = unique(column_terms(fit)[columns]) %or% name
  )
}

# The values `at` which a term is shown, perhaps `by` those of other variables, and its columns `x`
# (or other `columns`) there, less those at its reference. Without `x`, each value stands for a
# coefficient.
effect_grid <- function(fit, columns) {
  design <- fit$design
  term <- design_term(fit, columns)
  variables <- term$variables
  grid <- if (identical(design$kinds[variables], "factor")) {
    level_grid(design, variables, term$full)
  } else if (!is.null(fit$formula) && !any(variables %in% design$loose)) {
    whole <- with_margins(columns, fit)
    plain <- identical(design$kinds[variables], "number") && length(whole) == length(columns)
    if (!plain || design$variables[variables] %in% names(design$calls)) {
      formula_grid(fit, whole, variables)
    }
  }
  if (is.null(grid) && length(unique(source_columns(fit)[columns])) == 1L) {
    grid <- column_grid(fit, columns, if (length(variables) == 1L) design$kinds[variables])
  }
  grid %or% list(at = in_order(fit$columns[columns]))
}

in_order <- function(labels) factor(labels, unique(labels), exclude = NULL)

# Measured from the first level.
level_grid <- function(design, j, full) {
  levels <- in_order(design$levels[[j]])
  if (length(levels) <= most_coded_levels) {
    x <- encode_variable(design, j, levels, full)
    list(at = levels, x = sweep(x, 2L, x[1L, ]))
  }
}

less_mean_row <- function(x, fit, columns) sweep(x, 2L, reference_row(fit, columns))

# Even steps miss where a skewed variable's rows are, and its quantiles miss the tail.
spanning_values <- function(values) {
  steps <- seq(0, 1, length.out = effect_points)
  numbers <- unclass(values)
  quantiles <- stats::quantile(numbers, steps, names = FALSE, type = 1L)
  even <- min(numbers) * (1 - steps) + max(numbers) * steps
  `mostattributes<-`(sort(unique(c(quantiles, even))), attributes(unname(values[1L])))
}

column_grid <- function(fit, columns, kind) {
  values <- weighted_rows(c(x_dense(fit$data$x, NULL, columns[1L])), fit$data)
  if (length(columns) == 1L && all(values %in% 0:1)) {
    return(list(at = in_order(0:1), x = cbind(0:1)))
  }
  at <- spanning_values(values)
  x <- cbind(at)
  if (length(columns) > 1L) x <- with_curves(x, curves_of(fit$curves, columns[1L]))
  typed <- switch(kind %or% "", date = .Date, `date-time` = .POSIXct, identity)
  list(at = typed(at), x = less_mean_row(x, fit, columns), rug = typed(values))
}

# Along the first number that the term is made from. NULL if the fit lacks one of its variables, or
# if the others would take too many lines.
formula_grid <- function(fit, columns, variables) {
  values <- term_inputs(fit, variables)
  if (is.null(values)) {
    return(NULL)
  }
  axis <- match(FALSE, attr(values, "labels"), 1L)
  points <- Map(shown_values, values, attr(values, "labels"), seq_along(values) == axis)
  sizes <- lengths(points)
  if (prod(sizes[-axis]) > most_effect_lines || sizes[axis] > most_coded_levels) {
    return(NULL)
  }
  rows <- expand.grid(points, KEEP.OUT.ATTRS = FALSE, stringsAsFactors = FALSE)
  x <- columns_at_rows(fit, rows, columns)
  if (is.null(x)) {
    return(NULL)
  }
  shown <- lapply(rows[-axis], function(value) {
    if (is.numeric(value)) signif(value, 3L) else as.character(value)
  })
  is_label <- attr(values, "labels")[axis]
  means <- c(x_cross_product(fit$data$x, columns, row_shares(fit$data)))
  list(
    at = if (is_label) in_order(as.character(rows[[axis]])) else rows[[axis]],
    x = if (length(shown)) sweep(x, 2L, means) else less_mean_row(x, fit, columns),
    rug = if (!is_label) values[[axis]], label = names(rows)[axis],
    by = if (length(shown)) in_order(do.call(paste, c(unname(shown), sep = ", "))),
    title = toString(names(shown)), columns = columns
  )
}

shown_values <- function(values, is_label, is_axis) {
  if (is_label) {
    sort(unique(values))
  } else if (is_axis) {
    spanning_values(values)
  } else {
    unique(sort(values)[ceiling(length(values) * c(0.1, 0.5, 0.9))])
  }
}

# NULL if a row's columns depend on the other rows, as with x - mean(x).
columns_at_rows <- function(fit, rows, columns) {
  at <- function(rows) {
    x <- suppressWarnings(value_or_reason(newdata_matrix(fit, rows, columns)))$value
    if (!is.null(x)) x_dense(x, NULL, columns)
  }
  x <- at(rows)
  last <- nrow(rows)
  if (isTRUE(all.equal(at(rows[last, , drop = FALSE])[1L, ], x[last, ]))) x
}

# The columns of the user's data that these variables are made from, in the rows that have weight.
# The attribute says which serve as "labels".
term_inputs <- function(fit, variables) {
  design <- fit$design
  inputs <- lapply(design$variables[variables], function(name) {
    if (name %in% names(design$calls)) needed_by(design$calls[name], design) else name
  })
  names <- unique(unlist(inputs))
  values <- c(fit$frame$sources, model.frame.scad_fit(fit))[names]
  usable <- function(value) length(value) == length(fit$data$y) && !anyNA(value)
  if (length(values) && all(vapply(values, usable, NA))) {
    in_factor <- names %in% unlist(inputs[design$kinds[variables] == "factor"])
    is_label <- in_factor | variable_kinds(values) == "factor"
    structure(lapply(values, weighted_rows, fit$data), labels = is_label)
  }
}
