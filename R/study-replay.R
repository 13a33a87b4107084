# Beyond this many entries of x, a replicate that needed no rows is replayed as moments.
max_replay_cells <- 2^24

#' One replicate of a risk study, as data
#'
#' Draws a replicate again, with the estimates that the study got from it. Where the study drew only
#' means and cross-products, the rows are a sample that has exactly those.
#'
#' @param study A result of [risk_study()] or [paper_study()].
#' @param n One of the study's sample sizes. It may be left out if there is only one.
#' @param gamma A number, likewise. It need not be one that the study ran.
#' @param rep A whole number: the replicate, from 1 to `study$reps`.
#' @param ... Must be empty.
#' @return A list of the matrix `x`, the vector `y`, `estimates` (a data frame with a row for each
#'   coefficient and a column for each estimator, `NA` where it failed or was separated) and the
#'   true `theta`. If `x` would have more than \eqn{2^{24}} entries and the study drew no rows, `x`
#'   and `y` are `NULL`, and `moments` holds the `mean` and the covariance `spread` (divisor `n`) of
#'   `cbind(x, y)`. The design's `weights` and `offset` follow, and whatever else a
#'   [design_custom()] drew.
#' @examples
#' study <- risk_study(design_gaussian(diag(4)), list(scad = est_scad()),
#'   theta = c(2, 0, 0, 1), gamma = 0:4, n = 100, reps = 50, seed = 1
#' )
#' one <- replay(study, n = 100, gamma = 2, rep = 7)
#' cbind(one$estimates, refitted = coef(scad_fit(one$x, one$y))[-1])
#' @export
replay <- function(study, n = NULL, gamma = NULL, rep = 1L, ...) {
  check_no_dots(...)
  study <- check_study(study)
  design <- study$design
  n <- study$n[pick_value(n, "n", study$n)]
  gamma <- gamma %or% study$gamma[pick_value(NULL, "gamma", study$gamma)]
  truth <- study_truths(study$theta, study$direction, check_number(gamma, "gamma"), n)
  batch <- draw_batch(design, study$seed, n, check_count(rep, "rep", max = study$reps), 1L)
  compiled <- lapply(study$estimators, compile_for_study, design, n, study$level, FALSE)
  fitted <- estimate_batch(compiled, design, batch, truth, 1L)
  for (problem in setdiff(unlist(lapply(fitted, `[[`, "problems")), NA)) {
    warn_scadrisk("failed", "An estimator failed on this replicate: ", problem)
  }
  slopes <- lapply(fitted, `[[`, "slopes")
  estimates <- list2DF(stats::setNames(lapply(slopes, `%|%`, NA), names(compiled)))
  row.names(estimates) <- design$columns
  replicate <- list(
    x = NULL, y = NULL, estimates = estimates, theta = stats::setNames(c(truth), design$columns)
  )
  drew_rows <- !skips_rows(design, n) || any(vapply(compiled, `[[`, NA, "by_rows"))
  if (is.null(design$x) && !drew_rows && n * design$p > max_replay_cells) {
    return(c(replicate, list(moments = response_moments(design, batch, truth))))
  }
  rows <- with_seed(study$seed, replicate_rows(design, batch, truth, 1L)(1L))
  replicate[names(rows)] <- rows
  replicate
}

# The position of a number among those that a study ran, to rounding.
pick_value <- function(value, name, values) {
  if (is.null(value) && length(values) == 1L) {
    return(1L)
  }
  gap <- if (is.null(value)) Inf else abs(values - check_number(value, name))
  if (min(gap) > 1e-13 * max(abs(values))) {
    stop_scadrisk("argument", "`", name, "` must be one of the study's: ", quote_names(values), ".")
  }
  which.min(gap)
}

# (x, y) is (x, e) times this map.
response_moments <- function(design, batch, truth) {
  drawn <- .Call(ffi_study_moments, list(design = design, batch = batch))
  map <- diag(design$p + 1L)
  map[seq_len(design$p), design$p + 1L] <- truth
  colnames(map) <- c(design$columns, "y")
  list(mean = drop(drawn$mean %*% map), spread = crossprod(map, drawn$spread %*% map))
}
