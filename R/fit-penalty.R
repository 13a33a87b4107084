#' The penalty, its derivative and its thresholding rule
#'
#' The functions that [scad_fit()] uses, for each element of a vector.
#'
#' With `t = abs(x)`:
#'
#' | Penalty | Range | Value | Derivative |
#' |---|---|---|---|
#' | SCAD | `t <= lambda` | `lambda * t` | `lambda` |
#' | | `t <= a*lambda` | `lambda*t - (t - lambda)^2 / (2*a - 2)` | `(a*lambda - t) / (a-1)` |
#' | | beyond | `(a + 1) * lambda^2 / 2` | 0 |
#' | MCP | `t <= a * lambda` | `lambda * t - t^2 / (2 * a)` | `lambda - t / a` |
#' | | beyond | `a * lambda^2 / 2` | 0 |
#' | Lasso | all | `lambda * t` | `lambda` |
#'
#' `scad_threshold()` is the global minimiser over `b` of `curvature * (b - x)^2 / 2` plus the
#' penalty of `b`: the estimate for one column with mean square `curvature` and least-squares
#' coefficient `x`. It is continuous in `x` when `curvature` exceeds `1 / (a - 1)` for SCAD or
#' `1 / a` for MCP, and jumps otherwise. This `curvature` belongs to the loss; that of
#' [scad_control()] rescales the penalty.
#'
#' @param x Numeric vector or array. Missing values stay missing.
#' @param lambda A number from 0 up, or one for each element of `x`.
#' @param a Number above 2 for SCAD (default 3.7) or above 1 for MCP (default 3). `Inf` gives the
#'   lasso.
#' @param penalty `"scad"`, `"mcp"` or `"lasso"`.
#' @param curvature Positive number.
#' @return Numbers in the shape of `x`. The derivative is with respect to `abs(x)`, and is the one
#'   from the right at 0.
#' @examples
#' scad_threshold(c(0.5, 1.5, 3, 5), lambda = 1)
#' curve(scad_penalty(x, lambda = 1), -5, 5)
#' curve(scad_derivative(x, lambda = 1), 0, 5)
#' @export
scad_penalty <- function(x, lambda, a = NULL, penalty = "scad") {
  evaluate_penalty("value", x, lambda, a, penalty)
}

#' @rdname scad_penalty
#' @export
scad_derivative <- function(x, lambda, a = NULL, penalty = "scad") {
  evaluate_penalty("derivative", x, lambda, a, penalty)
}

#' @rdname scad_penalty
#' @export
scad_threshold <- function(x, lambda, a = NULL, penalty = "scad", curvature = 1) {
  curvature <- check_number(curvature, "curvature", min = 0, open = TRUE)
  evaluate_penalty("threshold", x, lambda, a, penalty, curvature)
}

evaluate_penalty <- function(what, x, lambda, a, penalty, curvature = 1) {
  if (!is.numeric(x)) stop_scadrisk("argument", "`x` must be numeric.")
  penalty <- check_penalty(penalty)
  if (!is.null(a)) check_concavity(check_number(a, "a", finite = FALSE), penalty)
  lambda <- check_numbers(lambda, "lambda", min = 0)
  if (length(lambda) != 1L && length(lambda) != length(x)) {
    stop_scadrisk("argument", "`lambda` must be one number, or one for each element of `x`.")
  }
  x[] <- .Call(ffi_penalty, list(
    x = as.double(x), lambda = rep_len(lambda, length(x)), penalty = penalty,
    a = a %or% default_concavity(penalty), what = what, curvature = curvature
  ))
  x
}
