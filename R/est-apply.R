#' Apply an estimator to one data set
#'
#' Runs an estimator of a risk study on your own data, with the code that the study uses. Where
#' the estimator starts from least squares, a column that is constant or collinear with earlier ones
#' gets the coefficient 0, with a warning that names it.
#'
#' @param estimator An estimator, such as [est_subset()], or a function of `x` and `y`. Unless it
#'   says otherwise, it fits an intercept.
#' @param x A numeric matrix or a data frame, without a column for the intercept.
#' @param y A numeric vector. [est_scad()] and its relatives also take the responses of their
#'   `family`; the other estimators fit a linear model.
#' @param theta For [est_oracle()]: the true coefficients, in the form that [risk_study()] takes.
#' @param ... Must be empty.
#' @return A named numeric vector of coefficients, the intercept first if there is one.
#'   [est_custom()] gives the slopes alone.
#' @examples
#' est_apply(est_subset("bic"), mtcars[-1], mtcars$mpg)
#' est_apply(est_james_stein(protect = "wt"), mtcars[-1], mtcars$mpg)
#' est_apply(est_oracle(), mtcars[-1], mtcars$mpg, theta = c(wt = 1, hp = 1))
#' @export
est_apply <- function(estimator, x, y, theta = NULL, ...) {
  check_no_dots(...)
  estimator <- check_estimator(estimator, "estimator")
  kind <- estimator$kind
  if (missing(x) || missing(y)) stop_scadrisk("argument", "Give predictors `x` and a response `y`.")
  if (is.null(theta) == (kind == "oracle")) {
    stop_scadrisk("argument", "est_oracle() needs `theta`, and no other estimator takes it.")
  }
  intercept <- estimator$intercept %or% TRUE
  read <- read_predictors(x, intercept)
  data <- model_data(estimator$family %or% "gaussian", read$x, y, "y", NULL, NULL, NULL)
  if (kind == "penalised") {
    model <- list(columns = read$columns, terms = column_terms(read), family = data$family)
    options <- options_by_column(estimator_options(estimator, model, intercept), read, data)
    return(stats::coef(new_fit(NULL, read, data, options)))
  }
  x <- dense_regressors(read)
  if (kind == "custom") {
    estimate <- custom_estimate(estimator$fun(x, data$y), colnames(x))
    return(stats::setNames(estimate$slopes, colnames(x)))
  }
  estimator$protect <- protected_columns(estimator$protect, colnames(x), column_terms(read)) == 1L
  if (kind == "hedge") estimator$group <- design_groups(estimator$group, term_groups(read), ncol(x))
  slopes <- apply_linear(estimator, x, data$y, intercept, theta)
  c(if (intercept) c("(Intercept)" = mean(data$y) - sum(colMeans(x) * slopes)), slopes)
}

apply_linear <- function(estimator, x, y, intercept, theta) {
  units <- neutral_units(estimator, x)
  x <- x / rep(units, each = nrow(x))
  design <- observed_design(x, intercept)
  kept <- seq_len(ncol(x))
  if (is.null(theta) && nrow(x) > ncol(x) + intercept) kept <- independent_columns(design)
  if (length(kept) < ncol(x)) design <- observed_design(x[, kept, drop = FALSE], intercept)
  estimator$protect <- estimator$protect[kept]
  estimator$group <- estimator$group[kept]
  slopes <- stats::setNames(numeric(ncol(x)), colnames(x))
  replace(slopes, kept, apply_compiled(estimator, design, y, theta)) / units
}

# Powers of two that bring the columns to size 1, unless the estimator depends on their units.
neutral_units <- function(estimator, x) {
  sizes <- colMeans(abs(x))
  if (isTRUE(estimator$absolute) || isFALSE(estimator$options$standardize)) sizes[] <- 1
  2^floor(log2(ifelse(sizes > 0, sizes, 1)))
}

independent_columns <- function(design) {
  aliased <- aliased_columns(design, design$intercept)
  if (length(aliased) == design$p) stop_scadrisk("data", "Every column of `x` is constant.")
  if (length(aliased)) {
    warn_scadrisk(
      "dropped", "Dropped as constant or collinear: ", quote_names(design$columns[aliased]), "."
    )
  }
  setdiff(seq_len(design$p), aliased)
}

# The data are one replicate, whose errors are y - x truth for any truth. Least squares' leaves the
# RSS all its digits. The oracle needs theta's zeros, and the rest can be too small to matter.
apply_compiled <- function(estimator, design, y, theta) {
  n <- nrow(design$x)
  fit <- function(compiled, truth) {
    batch <- list(seed = 0L, n = n, first = 1L, count = 1L, errors = y - drop(design$x %*% truth))
    simulate_batch(list(compiled), design, batch, as.matrix(truth), 1L)[[1L]]$slopes
  }
  compiled <- compile_estimator(estimator, design, n)
  slopes <- fit(compiled, if (is.null(theta)) {
    fit(compile_estimator(est_ls(), design, n), numeric(design$p))
  } else {
    1e-300 * (match_coefficients(theta, "theta", design$columns) != 0)
  })
  if (anyNA(slopes)) stop_scadrisk("data", "The estimator did not converge on these data.")
  slopes
}
