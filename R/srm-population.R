#' Populations against which a selection is judged
#'
#' [srm_oracle()] needs the distribution that the rows came from. None of the models has to be right
#' for it.
#'
#' * `population_gaussian()`: `x` is normal, and `y = intercept + x'theta + e` with independent
#'   normal `e`. It may have variables that the fit omits. The least risk, `risk_star`, is
#'   `sigma^2`.
#' * `population_discrete()`: finitely many rows with given probabilities, so any mean function.
#'   Rows with the same `x` give the conditional distribution of `y`, and `risk_star` is the mean
#'   conditional variance.
#' * `population_sample()`: a large held-out sample stands in, so every result is an estimate, and
#'   deviations include that sample's own error. A sample does not reveal the noise: unless it is
#'   given, `risk_star` is the risk of the best linear predictor in all the columns that the models
#'   use (for fixed predictions, of the best of them). For a formula fit, incomplete rows are
#'   dropped and counted. A sample that plainly repeats the fit's rows is refused.
#'
#' Columns are matched by name when both sides have names, and otherwise by position. For a formula
#' fit, `x` is a data frame of the formula's variables, as for [predict()]. For fixed predictions,
#' `x` holds the predictions; if each was constant in the sample, `x` may be anything.
#'
#' @param sigma_x A symmetric, positive semidefinite matrix: the covariance of `x`.
#' @param theta Numeric vector of slopes, one for each column of `sigma_x`. Its names or those of
#'   `sigma_x` name the variables.
#' @param sigma Number from 0 up: the standard deviation of `e`.
#' @param mean_x Numeric vector, or one number for all: the mean of `x`.
#' @param intercept Number: the true intercept.
#' @param x A numeric vector or matrix, a data frame or a sparse matrix.
#' @param y Numeric vector, or a factor of classes: the response as the fit models it. For a formula
#'   fit it may be `NULL`, to be computed from `x`.
#' @param prob Numeric vector of probabilities that sum to 1, or `NULL` for equal ones.
#' @param risk_star Number from 0 up, or `NULL`: the noise variance, if it is known.
#' @return A list of class `"srm_population"`.
#' @examples
#' population_gaussian(0.5^abs(outer(1:3, 1:3, "-")), theta = c(a = 2, b = 0, c = 1))
#'
#' # A line through the origin, for y = x^2
#' parabola <- population_discrete(x = -1:1, y = c(1, 0, 1))
#' x <- rep(-1:1, 10)
#' srm_oracle(srm_fit(x, x^2, penalty = 0, intercept = FALSE), parabola)
#'
#' fit <- srm_fit(stations ~ mag + depth, quakes[1:300, ], penalty = "bootstrap")
#' srm_oracle(fit, population_sample(quakes[-(1:300), ]))
#' @export
population_gaussian <- function(sigma_x, theta, sigma = 1, mean_x = 0, intercept = 0) {
  if (missing(sigma_x) || missing(theta)) stop_scadrisk("argument", "Give `sigma_x` and `theta`.")
  sigma_x <- as_scadrisk_error("argument", "In `sigma_x`: ", as.matrix(sigma_x))
  root <- covariance_root(check_numbers(sigma_x, "sigma_x", -1e150, 1e150), dim(sigma_x))
  p <- ncol(sigma_x)
  columns <- colnames(sigma_x) %or% if (length(theta) == p) names(theta)
  labels <- complete_names(columns, p)
  check_distinct(labels, "sigma_x")
  theta <- unname(match_coefficients(theta, "theta", labels))
  if (length(mean_x) == 1L && is.null(names(mean_x))) mean_x <- rep(mean_x, p)
  mean_x <- unname(match_coefficients(mean_x, "mean_x", labels))
  sigma <- check_number(sigma, "sigma", min = 0, max = 1e75)
  new_population("gaussian",
    columns = labels, named = !is.null(columns), risk_star = sigma^2,
    mean = c(mean_x, check_number(intercept, "intercept") + sum(mean_x * theta)),
    root = rbind(cbind(root, root %*% theta), c(numeric(p), sigma))
  )
}

# The triangle R of the covariance R'R with these entries. Eigenvalues of the correlations within
# rounding of zero are zero.
covariance_root <- function(entries, dim) {
  covariance <- array(entries, dim)
  valid <- dim[1L] == dim[2L] && all(diag(covariance) >= 0)
  if (valid) {
    scale <- sqrt(diag(covariance))
    scaled <- covariance / tcrossprod(scale + (scale == 0))
    parts <- eigen((scaled + t(scaled)) / 2, symmetric = TRUE)
    valid <- max(abs(scaled - t(scaled))) <= 1e-8 && min(parts$values) >= -1e-10
  }
  if (!valid) stop_scadrisk("argument", "`sigma_x` must be symmetric and positive semidefinite.")
  real <- parts$values > 10 * .Machine$double.eps * dim[1L] * parts$values[1L]
  triangular(sqrt(parts$values * real) * t(parts$vectors * scale))
}

# A triangle with the cross products of `root`. No tolerance, so that no column moves.
triangular <- function(root) qr.R(qr(root, tol = 0))

#' @rdname population_gaussian
#' @export
population_discrete <- function(x, y = NULL, prob = NULL) {
  population <- row_population("discrete", x, y)
  if (!is.null(prob)) {
    prob <- check_numbers(check_rows(prob, "prob", population$n), "prob", min = 0)
    if (abs(sum(prob) - 1) > 1e-6) {
      stop_scadrisk("argument", "`prob` must sum to 1; its sum is ", format(sum(prob)), ".")
    }
    population$prob <- prob / sum(prob)
  }
  population
}

#' @rdname population_gaussian
#' @export
population_sample <- function(x, y = NULL, risk_star = NULL) {
  population <- row_population("sample", x, y)
  if (!is.null(risk_star)) population$risk_star <- check_number(risk_star, "risk_star", min = 0)
  population
}

new_population <- function(kind, ...) {
  population <- list(format_version = saved_format, kind = kind, ...)
  population$description <- describe_population(population)
  structure(population, class = "srm_population")
}

row_population <- function(kind, x, y) {
  if (missing(x)) stop_scadrisk("argument", "A population needs `x`.")
  x <- if (is.data.frame(x)) unshared(x) else as_numeric_matrix(unshared(x), "x")
  if (nrow(x) == 0L) stop_scadrisk("data", "`x` has no rows.")
  if (!is.null(y)) y <- check_rows(y, "y", nrow(x))
  y <- if (is.null(y) || is.factor(y)) unshared(y) else read_numbers(y, "y", NULL)
  new_population(kind, x = x, y = y, n = nrow(x))
}

#' @export
print.srm_population <- function(x, ...) {
  cat("Population: ", opened(x)$description, "\n", sep = "")
  invisible(x)
}

# `sample` has the rows that were complete.
describe_population <- function(population, sample = NULL) {
  used <- if (is.null(sample)) population$n else length(sample$y)
  switch(population$kind,
    gaussian = paste0(
      "normal, with ", count_of(length(population$columns), "variable"), " and noise variance ",
      format(population$risk_star, digits = 4L)
    ),
    discrete = paste("discrete, on", count_of(population$n, "point")),
    sample = paste0(
      "estimated from a held-out sample of ", count_of(used, "row"),
      if (used < population$n) paste0(" (", population$n - used, " dropped for missing values)")
    )
  )
}

# The law of the fit's used columns and y.
gaussian_law <- function(population, fit) {
  used <- fit$classes$used
  if (!is.null(fit$data$offset) || loss_name(fit$data$family) != "squared error") {
    stop_scadrisk(
      "argument", "A fit with an offset, or to counts or classes, needs a discrete or sampled ",
      "population."
    )
  }
  if (population$named && fit$named) {
    absent <- setdiff(fit$columns[used], population$columns)
    if (length(absent)) stop_scadrisk("data", "The population has no ", quote_names(absent), ".")
    check_distinct(fit$columns[used], "x")
    used <- match(fit$columns[used], population$columns)
  } else if (length(used) && length(fit$columns) != length(population$columns)) {
    stop_scadrisk(
      "data", "The fit has ", count_of(length(fit$columns), "column"), " and the population ",
      length(population$columns), "; name both, so that they can be matched."
    )
  }
  kept <- c(used, length(population$mean))
  root <- population$root
  if (!identical(kept, seq_len(ncol(root)))) root <- triangular(root[, kept, drop = FALSE])
  list(mean = population$mean[kept], root = root)
}

# A population's rows in the columns of the fit, as data of its family with their `prob`.
population_rows <- function(population, fit) {
  x <- x_ready(population$x)
  if (has_constant_predictions(fit) && !holds_predictions(x, fit)) {
    x <- fit$data$x[rep(1L, population$n), , drop = FALSE]
  } else if (!is.null(fit$design) && !is.data.frame(x) && is.null(colnames(x))) {
    if (ncol(x) == length(fit$design$variables)) colnames(x) <- fit$design$variables
  }
  rows <- complete_rows(population$kind == "sample" && !is.null(fit$formula), list(
    y = coded_response(population$y %or% new_response(fit, population$x), fit$data),
    x = newdata_matrix(fit, x), offset = newdata_offset(fit, x, NULL, population$n)
  ))
  rows <- squared_loss_data(rows$x, rows$y, "y", rows$offset)
  own <- intersect(c("family", "power", "theta"), names(fit$data))
  rows[own] <- fit$data[own]
  if (loss_name(rows$family) == "deviance") {
    rows <- family_of(rows$family)$read_response(rows, rows$y, "y", NULL)
  }
  rows[["prob"]] <- population$prob
  if (population$kind == "sample") {
    refuse_fitted_rows(
      fit, as.matrix(own_predictions(fit, rows))[, 1L], rows$y, "the population",
      ". If the fit's rows were drawn from these, use population_discrete()"
    )
  }
  rows
}

# Against its own rows a fit meets every condition, and learns nothing.
own_rows_caution <- function(fit, rows) {
  outcomes <- function(data) {
    predicted <- signif(unname(as.matrix(own_predictions(fit, data))[, 1L]), 10L)
    cbind(data$y, predicted)[order(data$y, predicted), ]
  }
  if (length(rows$y) == fit$n && is.null(rows[["prob"]]) &&
        isTRUE(all(outcomes(rows) == outcomes(fit$data)))) {
    c(Caution = "the population is the fit's own rows, so this says nothing about new ones")
  }
}

has_constant_predictions <- function(fit) {
  x <- fit$data$x
  fit$classes$kind == "fixed" && nrow(x) > 1L && all(x == rep(x[1L, ], each = nrow(x)))
}

holds_predictions <- function(x, fit) {
  if (fit$named && !is.null(colnames(x))) {
    return(any(fit$columns %in% colnames(x)))
  }
  ncol(x) == length(fit$columns) && ncol(x) > 1L
}

# E var(y | x), where x is every variable of the population but those of the response.
conditional_variance <- function(population, fit, sample) {
  x <- population$x
  predictors <- c(fit$design$variables, fit$design$needed)
  response <- setdiff(all.vars(fit$formula[[2L]]), predictors)
  if (is.data.frame(x)) x <- do.call(cbind, lapply(x, as_codes)) else x <- x_dense(x)
  group <- rep(1, population$n)
  for (j in setdiff(seq_len(NCOL(x) * !is.null(x)), which(colnames(x) %in% response))) {
    key <- group * (population$n + 1) + match(x[, j], x[, j])
    group <- match(key, key)
  }
  prob <- sample$weight %or% rep(1 / population$n, population$n)
  # Measured from the group's first value, a constant response has no variance at all.
  y <- sample$y - sample$y[group]
  sums <- rowsum(cbind(prob, prob * y), group, reorder = FALSE)
  means <- ifelse(sums[, 1L] > 0, sums[, 2L] / sums[, 1L], 0)
  sum(prob * (y - means[match(group, unique(group))])^2)
}

as_codes <- function(value) if (is.matrix(value)) value else match(value, value)
