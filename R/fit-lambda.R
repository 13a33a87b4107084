#' Sets of tuning parameters
#'
#' Rules that give the values of `lambda` for [scad_fit()] once the data are known.
#'
#' `lambda_grid()` is the set
#' \deqn{\Lambda_n = \{\delta \, s(n) \, \hat\sigma / \sqrt{n}\}}{
#'   Lambda_n = {delta * s(n) * sigma_hat / sqrt(n)}}
#' of Leeb and Poetscher, where \eqn{\hat\sigma^2}{sigma_hat^2} is the unbiased error variance of
#' the full least-squares fit. It exists for the gaussian family when that fit has residual degrees
#' of freedom. The paper lists 0.9, 1.1, ..., 2, which steps of 0.2 never reach; the default stops
#' at 1.9.
#'
#' `lambda_path()` is evenly spaced on the log scale, down from a value at which every penalised
#' coefficient is zero. With `min_ratio` it has exactly `length` values. Without it, the steps are
#' those that would reach 0.001 of the first value in `length` values (0.01 when `p >= n`), and the
#' path ends where tuning is settled: often sooner, at most four times later, and at another place
#' for each `a`. An untuned path has `length` values, down to 0.001 (0.05 when `p >= n`), and goes
#' on only while it is above the level of the noise. `vignette("method")` gives the rules.
#'
#' @param delta Numeric vector of positive multipliers.
#' @param rate How the grid grows with the sample size: `"log"` for `s(n) = log(n) / log(60)`, a
#'   number `r` for `s(n) = (n / 60)^r`, or a function of `n` that returns a positive number. The
#'   grid keeps a copy of it with the objects that it uses, as they are now.
#' @param length Whole number, at most 100,000: how many values lead from the largest to
#'   `min_ratio` times it.
#' @param min_ratio Number between 0 and 1: the smallest value over the largest. `NULL` lets the
#'   data decide where the path ends.
#' @return A list of class `"scad_lambda"`, to be given as `lambda`.
#' @examples
#' scad_fit(mpg ~ ., mtcars, lambda = lambda_grid(rate = 1 / 4))$path$lambda
#' scad_fit(mpg ~ ., mtcars, lambda = lambda_path(20, min_ratio = 0.01))
#' @export
lambda_grid <- function(delta = seq(0.9, 1.9, 0.2), rate = "log") {
  if (nargs() == 0L) {
    return(default_grid) # making and sorting it would take as long as a small fit does
  }
  delta <- decreasing_values(check_numbers(delta, "delta", min = 0, open = TRUE))
  if (is.numeric(rate)) {
    rate <- check_number(rate, "rate")
  } else if (is.function(rate)) {
    rate <- pruned_value(rate)
  } else if (!identical(rate, "log")) {
    stop_scadrisk("argument", "`rate` must be \"log\", a number or a function of n.")
  }
  structure(list(kind = "grid", delta = delta, rate = rate), class = "scad_lambda")
}

#' @rdname lambda_grid
#' @export
lambda_path <- function(length = 100L, min_ratio = NULL) {
  if (!missing(length)) length <- check_count(length, "length", max = 1e5)
  if (!is.null(min_ratio)) min_ratio <- check_number(min_ratio, "min_ratio", 0, 1, open = TRUE)
  rule <- list(kind = "path", length = length, min_ratio = min_ratio)
  class(rule) <- "scad_lambda"
  rule
}

#' @export
print.scad_lambda <- function(x, ...) {
  if (x$kind == "path") {
    ratio <- if (!is.null(x$min_ratio)) paste(" to", format(x$min_ratio), "of it")
    ending <- ratio %or% "; fewer or more, as the data need"
    cat(x$length, " log-spaced values, down from lambda_max", ending, "\n", sep = "")
  } else {
    rate <- if (is.numeric(x$rate)) paste0("(n / 60)^", format(x$rate)) else "log(n) / log(60)"
    if (is.function(x$rate)) rate <- "rate(n)"
    cat("{", toString(rev(x$delta)), "} * sigma_hat / sqrt(n) * ", rate, "\n", sep = "")
  }
  invisible(x)
}

# The result is a copy: see unshared().
decreasing_values <- function(values) {
  if (is.unsorted(-values, strictly = TRUE)) sort(unique(values), decreasing = TRUE) else c(values)
}

default_grid <- lambda_grid(rate = "log")

# The grid in units of sigma-hat.
grid_values <- function(grid, n) {
  rate <- grid$rate
  growth <- if (is.function(rate)) {
    check_number(rate(n), "rate(n)", min = 0, open = TRUE)
  } else if (is.numeric(rate)) {
    check_number((n / 60)^rate, "(n / 60)^rate", min = 0, open = TRUE)
  } else {
    log(n) / log(60)
  }
  grid$delta * growth / sqrt(n)
}
