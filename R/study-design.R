#' Designs for a risk study
#'
#' A design says how the regressors and the errors of a replicate are drawn. The true coefficients
#' are given to [risk_study()].
#'
#' * `design_gaussian()`: the rows of `x` are independent normal with mean zero and covariance
#'   `sigma_x`, and \eqn{y = x'\theta + \epsilon}.
#' * `design_logistic()`: the same rows, and `y` is 1 with probability
#'   `plogis(baseline + x %*% theta)`. Estimators are compared with maximum likelihood.
#' * `design_fixed()`: your own `x`, the same in every replicate, with either kind of response, or
#'   counts.
#'
#' For anything else, such as uneven errors, clusters or survival times, see [design_custom()].
#'
#' With normal errors, an estimator that does not cross-validate sees the data only through their
#' means and cross-products. These are drawn directly, so a replicate costs the same at any `n`.
#' Everything else draws rows.
#'
#' `sigma` and the size of each regressor must lie between 1e-50 and 1e50. `x` and `sigma_x` may
#' have \eqn{2^{27}} entries.
#'
#' @param sigma_x A symmetric, positive definite numeric matrix: the covariance of the regressors.
#'   Its column names, if any, name the coefficients.
#' @param sigma A positive number: the standard deviation of the errors.
#' @param errors `"normal"`, `"t"`, `"laplace"` or `"logistic"`, each scaled to variance 1; or a
#'   function of `n` that returns `n` errors. Either is multiplied by `sigma`. The function may use
#'   R's generators: each replicate seeds them.
#' @param df A number above 2: the degrees of freedom of `errors = "t"`.
#' @param intercept `TRUE` or `FALSE`: whether the full model, with which every estimator is
#'   compared, has an intercept. `NULL` gives it one if any estimator in the study asks for one, as
#'   [est_scad()] does by default. Risk never includes the intercept's error.
#' @param baseline A number: the true intercept.
#' @param x A numeric matrix or a data frame, without a column for the intercept. Factors are coded
#'   as in [stats::lm()]. A sparse matrix is made dense.
#' @param family `"gaussian"`, `"binomial"` (logit link) or `"poisson"` (log link).
#' @param weights `NULL`, or a positive number for each row, which the estimators use. Scaled to
#'   mean 1, they divide the variance of gaussian errors.
#' @param offset `NULL`, or a number for each row: a known part of the linear predictor.
#' @param ... Must be empty.
#' @return An object of class `"risk_design"`.
#' @examples
#' sigma_x <- 0.5^abs(outer(1:8, 1:8, "-"))
#' design_gaussian(sigma_x)
#' design_gaussian(sigma_x, errors = "t", df = 5)
#' design_gaussian(sigma_x, errors = function(n) rexp(n) - 1)
#' design_logistic(sigma_x)
#' design_fixed(mtcars[-1], sigma = 2.65)
#' @export
design_gaussian <- function(sigma_x, sigma = 1, errors = "normal", df = 5, intercept = FALSE, ...) {
  check_no_dots(...)
  new_design(random_regressors(sigma_x), error_law(errors, sigma, df, !missing(df)), intercept)
}

#' @rdname design_gaussian
#' @export
design_logistic <- function(sigma_x, baseline = 0, intercept = baseline != 0, ...) {
  check_no_dots(...)
  baseline <- check_number(baseline, "baseline")
  new_design(random_regressors(sigma_x), family_of("binomial")$latent_law, intercept, baseline)
}

#' @rdname design_gaussian
#' @export
design_fixed <- function(x, sigma = 1, errors = "normal", df = 5, intercept = NULL,
                         family = "gaussian", baseline = 0, weights = NULL, offset = NULL, ...) {
  check_no_dots(...)
  family <- check_choice(check_family(family), "family", families_with("can_simulate"))
  law <- family_of(family)$latent_law
  if (!is.null(law) && !(missing(sigma) && missing(errors) && missing(df))) {
    stop_scadrisk("argument", "A ", family, " design has no `sigma`, `errors` or `df`.")
  }
  law <- law %or% error_law(errors, sigma, df, !missing(df), family)
  baseline <- check_number(baseline, "baseline")
  if (is.null(intercept) && baseline != 0) intercept <- TRUE
  read <- read_predictors(x, !isFALSE(intercept))
  new_design(fixed_regressors(read, weights, offset), law, intercept, baseline)
}

new_design <- function(regressors, law, intercept, baseline = 0) {
  intercept <- if (is.null(intercept)) NA else check_flag(intercept, "intercept")
  if (baseline != 0 && !intercept) {
    stop_scadrisk("argument", "A `baseline` other than 0 needs `intercept = TRUE`.")
  }
  # Every field is present, so that `$` never matches a longer name.
  design <- list(x = NULL, root = NULL, intercept = intercept, baseline = baseline)
  design[c(names(regressors), names(law))] <- c(regressors, law)
  structure(design, class = "risk_design")
}

error_law <- function(errors, sigma, df, df_given, family = "gaussian") {
  generator <- if (is.function(errors)) errors
  if (!is.function(errors)) check_choice(errors, "errors", c("normal", "t", "laplace", "logistic"))
  if (df_given && !identical(errors, "t")) {
    stop_scadrisk("argument", "`df` needs `errors = \"t\"`.")
  }
  list(
    family = family, errors = if (is.function(errors)) "supplied" else errors,
    generator = generator,
    sigma = check_number(sigma, "sigma", min = 1 / largest_size, max = largest_size),
    df = check_number(df, "df", min = 2, open = TRUE)
  )
}

# The standard error of a squared error takes fourth powers, which must not overflow.
largest_size <- 1e50

refuse_size <- function(subject) {
  stop_scadrisk("data", subject, " is not between 1e-50 and 1e50 in size: change its units.")
}

check_column_sizes <- function(sizes, name, columns) {
  bad <- match(TRUE, sizes > largest_size | (sizes > 0 & sizes < 1 / largest_size))
  if (!is.na(bad)) refuse_size(paste0("`", name, "` column `", columns[bad], "`"))
}

check_entries <- function(x, subject) {
  if (prod(dim(x)) > max_row_cells) {
    stop_scadrisk("limit", subject, " is limited to ", max_row_cells, " entries, zeros included.")
  }
}

random_regressors <- function(sigma_x) {
  check_entries(sigma_x, "`sigma_x`")
  if (is.data.frame(sigma_x) || isS4(sigma_x) || length(sigma_x) == 1L) {
    sigma_x <- as.matrix(sigma_x)
  }
  if (!is.matrix(sigma_x) || nrow(sigma_x) != ncol(sigma_x)) {
    stop_scadrisk("argument", "`sigma_x` must be a square matrix.")
  }
  values <- matrix(check_numbers(sigma_x, "sigma_x"), nrow(sigma_x))
  columns <- make.unique(complete_names(colnames(sigma_x), ncol(values)))
  sizes <- sqrt(abs(diag(values)))
  check_column_sizes(sizes, "sigma_x", columns)
  root <- if (all(abs(values - t(values)) <= 1e-8 * tcrossprod(sizes))) moment_root(values)
  if (is.null(root) || !all(diag(root) > 0)) {
    stop_scadrisk("argument", "`sigma_x` must be symmetric and positive definite.")
  }
  list(p = ncol(root), columns = columns, sigma_x = values, root = root)
}

fixed_regressors <- function(read, weights, offset) {
  x <- dense_regressors(read)
  check_column_sizes(colMeans(abs(x)), "x", colnames(x))
  n <- nrow(x)
  if (!is.null(weights)) {
    weights <- read_weights(weights, n, rownames(x))
    refuse_rows(weights == 0, weights, "weights", rownames(x), "leave such rows out of a design")
    weights <- weights / mean(weights)
  }
  if (!is.null(offset)) {
    offset <- read_numbers(check_rows(offset, "offset", n), "offset", rownames(x))
  }
  fixed <- list(
    p = ncol(x), columns = colnames(x), terms = column_terms(read), groups = term_groups(read),
    x = x, weights = weights, offset = offset
  )
  # Measured from the first row, a constant column's mean is exact.
  shifted <- x - rep(x[1L, ], each = n)
  fixed$x_mean <- unname(x[1L, ] + colMeans(if (is.null(weights)) shifted else shifted * weights))
  if (n > ncol(x)) fixed$x_spread <- crossprod(scaled_rows(fixed, centred = TRUE))
  fixed
}

# One data set as a fixed design, whose response comes as a batch's `errors`.
observed_design <- function(x, intercept, family = "gaussian", weights = NULL, offset = NULL) {
  law <- list(family = family, errors = "observed", sigma = 1, df = Inf)
  new_design(fixed_regressors(list(x = x, columns = colnames(x)), weights, offset), law, intercept)
}

# The matrix whose cross-product is X'WX / n.
scaled_rows <- function(design, centred) {
  x <- unname(design$x) - rep(centred * design$x_mean, each = nrow(design$x))
  x * sqrt((design$weights %or% 1) / nrow(x))
}

dense_regressors <- function(read) {
  x <- read$x
  if (any(x_dim(x) < 2:1)) stop_scadrisk("data", "`x` needs two rows and a column.")
  check_entries(x, "A fixed design")
  x <- x_dense(x)
  colnames(x) <- make.unique(read$columns)
  check_column_sums(colMeans(x), x, colnames(x))
  x
}

# X'WX / n of a fixed design with n > p, or the covariance of a random one.
regressor_moments <- function(design, intercept) {
  if (is.null(design$x)) {
    return(design$sigma_x)
  }
  if (intercept) design$x_spread else design$x_spread + tcrossprod(design$x_mean)
}

aliased_columns <- function(design, intercept) {
  which(diag(moment_root(regressor_moments(design, intercept))) == 0)
}

has_full_model <- function(design, n, intercept) {
  n > design$p + intercept && (is.null(design$x) || !length(aliased_columns(design, intercept)))
}

is_linear <- function(design) family_of(design$family)$quadratic

#' @export
print.risk_design <- function(x, ...) {
  warn_ignored(...)
  cat(describe_design(x), "\n", sep = "")
  invisible(x)
}

is_custom <- function(design) !is.null(design$draw)

describe_design <- function(design) {
  model <- if (!is.na(design$intercept)) if (design$intercept) "an intercept" else "no intercept"
  if (is_custom(design)) {
    columns <- if (!is.null(design$columns)) count_of(design$p, "column")
    return(toString(c(paste("Your own, of the", design$family, "family"), columns, model)))
  }
  regressors <- if (is.null(design$x)) {
    count_of(design$p, "normal regressor")
  } else {
    paste("A fixed", nrow(design$x), "x", design$p, "design")
  }
  law <- switch(design$errors,
    t = paste0("t(", format(design$df), ")"),
    laplace = "Laplace",
    supplied = "user-drawn",
    design$errors
  )
  response <- family_of(design$family)$response_name %or%
    paste(law, "errors with sigma =", format(design$sigma, digits = 4))
  paste(c(regressors, response, model), collapse = ", ")
}

max_row_cells <- 2^27
