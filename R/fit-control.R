#' Solver and cross-validation settings
#'
#' The less common settings of [scad_fit()]. Giving `folds`, `measure` or `one_se` makes
#' cross-validation the default tuning. A setting that has no effect on a fit gives a warning.
#'
#' @param tol Number between 0 and 1. A fit has converged when no stationarity (KKT) condition is
#'   violated by more than `tol * lambda`.
#' @param max_iter Whole number: the most iterations at one value of lambda.
#' @param max_nodes Number: the most branch-and-bound nodes that `solver = "global"` may open at
#'   one value of lambda.
#' @param start `"path"` starts each lambda from the fit at the one before; `"ols"` starts each
#'   from least squares (gaussian family only).
#' @param df `"trace"` for the effective degrees of freedom of Fan and Li (gaussian family only), or
#'   `"count"` for the number of nonzero coefficients. `NULL` counts under AIC, BIC and EBIC, and
#'   takes the trace otherwise.
#' @param folds The number of folds, or a vector of any type with a fold label for each row of the
#'   data. Random folds are balanced on the classes, on zeros (counts, Tweedie) or on events and
#'   strata (Cox), and keep each `cluster` whole, and copies of a row together. With fewer rows
#'   than folds, each is a fold.
#' @param seed Whole number that fixes the random folds. R's own random stream is neither read
#'   nor changed.
#' @param threads Whole number, or `NULL` for the default in [scadrisk-package]. Results do not
#'   depend on it.
#' @param measure What cross-validation minimises: `"deviance"` (for the gaussian family, mean
#'   squared error); `"class"`, the misclassification rate (binomial and multinomial); `"auc"`, one
#'   minus the area under the ROC curve (binomial); or `"concordance"`, one minus Harrell's C (Cox).
#'   The last two compare the held-out predictions of all folds with each other.
#' @param one_se Logical. If `TRUE`, cross-validation picks the largest lambda whose error is
#'   within one standard error of the smallest, under the chosen `a`.
#' @param curvature Positive number `v`, which makes a coefficient's penalty p(v |theta|) / v.
#'   `NULL` takes the loss's mean curvature at the null model, and 1 gives Fan and Li's objective in
#'   every family. See `vignette("method")`.
#' @param keep_data Logical. If `FALSE`, the fit holds no row of the data and only its chosen
#'   lambda. It prints, and gives `coef()` and `predict()` (link, response or class) for new rows;
#'   what needs the rows is an error. It still holds column names, factor levels and constants of
#'   the formula, such as a spline's knots, which may be values of the data. Its call loses the
#'   values and text that were written into it for `data`, `subset` and the like. A model that needs
#'   rows or their identifiers to predict, as with `ecdf()` or a level for each row, is refused.
#' @return A list of class `"scad_control"` with an entry for each argument.
#' @examples
#' scad_fit(mpg ~ ., mtcars, tune = "cv", control = scad_control(folds = 5, one_se = TRUE))
#' @export
scad_control <- function(tol = 1e-6, max_iter = 10000L, max_nodes = 1e5, start = "path",
                         df = NULL, folds = 10L, seed = 1L, threads = NULL,
                         measure = "deviance", one_se = FALSE, curvature = NULL, keep_data = TRUE) {
  # Checking the defaults would take longer than a small fit does.
  if (nargs() == 0L) {
    return(default_control)
  }
  if (!missing(tol)) tol <- check_number(tol, "tol", min = 0, max = 1, open = TRUE)
  if (!missing(max_iter)) max_iter <- check_count(max_iter, "max_iter")
  if (!missing(max_nodes)) max_nodes <- check_number(max_nodes, "max_nodes", 1, finite = FALSE)
  if (!missing(start)) check_choice(start, "start", c("path", "ols"))
  if (!is.null(df)) check_choice(df, "df", c("trace", "count"))
  if (!missing(folds)) folds <- check_folds(folds)
  if (!missing(seed)) seed <- check_count(seed, "seed", min = -.Machine$integer.max)
  if (!is.null(threads)) threads <- check_threads(threads)
  if (!missing(measure)) check_choice(measure, "measure", names(cv_measures))
  if (!missing(one_se)) check_flag(one_se, "one_se")
  if (!is.null(curvature)) curvature <- check_number(curvature, "curvature", 0, 1e100, open = TRUE)
  if (!missing(keep_data)) check_flag(keep_data, "keep_data")
  control <- mget(names(default_control), environment())
  attr(control, "given") <- names(match.call())[-1L]
  `class<-`(control, "scad_control")
}

default_control <- structure(as.list(formals(scad_control)), class = "scad_control")

cv_measures <- c(
  deviance = "deviance", class = "misclassification rate", auc = "1 - AUC",
  concordance = "1 - concordance"
)

check_folds <- function(folds) {
  if (length(folds) == 1L) {
    return(check_count(folds, "folds", min = 2))
  }
  if (!is.atomic(folds) || length(folds) == 0L) {
    stop_scadrisk("argument", "`folds` must be a number of folds or a label for each row.")
  }
  if (anyNA(folds)) {
    stop_scadrisk("argument", "`folds` is missing in row ", which(is.na(folds))[1L], ".")
  }
  if (inherits(folds, "integer64")) as_labels(folds) else unshared(folds)
}

# A saved control lacks the settings that have come since.
check_control <- function(control) {
  check_made(control, "control", "scad_control", "scad_control()")
  absent <- if (length(control) < length(default_control)) {
    setdiff(names(default_control), names(control))
  }
  replace(control, absent, default_control[absent])
}
