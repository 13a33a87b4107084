# Fits with a linear predictor for each class. The path stays as the C core stores it: with k and j
# from 0, column k (p + 1) + j + 1 is column j's coefficient on contrast k, and j = p the intercept.

# Completes a new fit. The core counts stored entries, and users count columns.
with_class_fields <- function(fit) {
  fit$coefficients <- chosen_coefficients(fit, c(fit$path_coefficients, chosen = fit$chosen))
  path <- fit$path
  entries <- stored_entries(fit$path_coefficients, seq_len(nrow(path)))
  width <- length(fit$columns) + 1L
  column <- entries$column %% width
  counted <- column > 0L & !duplicated(entries$place * as.double(width) + column)
  path$nonzero <- replace(tabulate(entries$place[counted], nrow(path)), is.na(path$nonzero), NA)
  path$df <- as.double(fit$data$predictors * (path$nonzero + fit$settings$intercept))
  fit$path <- path
  fit
}

# The `columns` that some fit of path_at() selects, and their `values` by column, class and fit. The
# intercepts come last.
class_coefficients <- function(fit, at) {
  entries <- stored_entries(at$stored, at$rows)
  width <- length(fit$columns) + 1L
  column <- (entries$column - 1L) %% width + 1L
  columns <- sort.int(unique(c(column, width)), method = "quick")
  contrasts <- class_contrasts(length(fit$data$classes))
  stored <- array(0, c(ncol(contrasts), length(columns), length(at$rows)))
  contrast <- (entries$column - 1L) %/% width + 1L
  stored[cbind(contrast, match(column, columns), entries$place)] <- entries$value
  values <- contrasts %*% matrix(stored, ncol(contrasts))
  values <- aperm(array(values, c(nrow(contrasts), dim(stored)[-1L])), c(2L, 1L, 3L))
  values[length(columns), , at$saturated] <- NA
  list(columns = columns[-length(columns)], values = values)
}

# The same with a row for every coefficient, the intercept first if there is one.
class_coefficient_array <- function(fit, at) {
  own <- class_coefficients(fit, at)
  names <- list(c("(Intercept)", fit$columns), class_names(fit$data), at$labels)
  dense <- array(0, c(length(names[[1L]]), dim(own$values)[-1L]), names)
  dense[c(own$columns + 1L, 1L), , ] <- own$values
  dense[, , at$saturated] <- NA
  if (fit$settings$intercept) dense else dense[-1L, , , drop = FALSE]
}

first_layer <- function(values, layer = 1L) {
  array(values[, , layer], dim(values)[1:2], dimnames(values)[1:2])
}

# For `rows` of prediction_rows(): an array by row, class and fit, or for "class" by row and fit.
class_predictions <- function(fit, rows, at, type, single) {
  own <- class_coefficients(fit, at)
  labels <- class_names(fit$data)
  count <- length(own$columns)
  values <- matrix(own$values, count + 1L)
  slopes <- values[seq_len(count), , drop = FALSE]
  eta <- x_product(rows$x, own$columns, slopes, values[count + 1L, ])
  if (!is.null(rows$offset)) eta <- eta + c(centred_offset(fit, rows))
  dim(eta) <- c(nrow(eta), dim(own$values)[-1L])
  dimnames(eta) <- list(x_row_names(rows$x), labels, at$labels)
  layers <- seq_along(at$rows)
  if (type == "class") {
    best <- unlist(lapply(layers, function(k) max.col(first_layer(eta, k), "first")))
    return(shaped_classes(fit$data$classes[best], dim(eta)[-2L], dimnames(eta)[-2L], single))
  }
  if (type == "response") for (k in layers) eta[, , k] <- class_probabilities(first_layer(eta, k))
  if (single) first_layer(eta) else eta
}

shaped_classes <- function(class, dim, names, single) {
  if (single) stats::setNames(class, names[[1L]]) else array(class, dim, names)
}

# The fitted rows' offset is in contrasts, and that of new rows is as the user gave it.
centred_offset <- function(fit, rows) {
  if (!is.null(rows[["y"]])) {
    return(tcrossprod(rows$offset, class_contrasts(length(fit$data$classes))))
  }
  offset <- class_offset(rows$offset, fit$data)
  offset - rowMeans(offset)
}

# Of the core's `result` for the columns of `fit`.
chosen_coefficients <- function(fit, result) {
  if (!by_class(fit)) {
    return(row_coefficients(result, result$chosen, fit$columns, fit$settings))
  }
  at <- list(stored = result, rows = result$chosen, saturated = FALSE)
  first_layer(class_coefficient_array(fit, at))
}
