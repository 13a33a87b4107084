#' Exact risk and distribution of thresholding
#'
#' In an orthogonal design (\eqn{X'X = nI}) with known `sigma`, each least-squares coefficient is
#' \eqn{N(\theta, \sigma^2/n)}, and hard thresholding, the lasso and SCAD act on each one alone.
#' These functions give the properties of the result in closed form. The defaults describe Hodges'
#' estimator.
#'
#' * `threshold_risk()`: the scaled risk \eqn{n E(\hat\theta - \theta)^2}. Least squares has
#'   \eqn{\sigma^2}.
#' * `threshold_cdf()`: \eqn{P(\sqrt{n}(\hat\theta - \theta) \le q)}, which jumps at
#'   \eqn{-\sqrt{n}\theta}.
#' * `threshold_zero()`: \eqn{P(\hat\theta = 0)}, which is the size of that jump for every rule.
#'
#' Each rule is linear on a few intervals, so its risk is a sum of truncated normal moments.
#'
#' @param theta A numeric vector: the true coefficient.
#' @param n A vector of positive numbers: the sample size.
#' @param rule `"hard"`, `"soft"` (the lasso) or `"scad"`.
#' @param threshold A vector of numbers that are not negative: \eqn{\lambda}, in the units of
#'   `theta`.
#' @param a A number above 2: the SCAD rule's second parameter.
#' @param sigma A vector of positive numbers: the standard deviation of the errors.
#' @param q A numeric vector of quantiles.
#' @param ... Must be empty.
#' @return A numeric vector. The vector arguments must have length 1 or a common length.
#' @seealso [est_threshold()] to simulate the same rules in any design.
#' @examples
#' # The worst risk of Hodges' estimator grows with n.
#' theta <- seq(0, 1, length.out = 2001)
#' sapply(c(1e2, 1e4, 1e6), function(n) max(threshold_risk(theta, n)))
#' threshold_zero(0.3, n = 100)
#' curve(threshold_cdf(x, theta = 0.3, n = 100, rule = "scad"), -5, 3, n = 500)
#' @export
threshold_risk <- function(theta, n, rule = "hard", threshold = n^-0.25, a = 3.7, sigma = 1, ...) {
  check_no_dots(...)
  pieces <- rule_pieces(rule, a, !missing(a))
  case <- standard_case(theta, n, threshold, sigma)
  risk <- 0
  for (piece in pieces) {
    # By symmetry, the pieces below zero are those above it at -theta.
    for (mean in list(case$mean, -case$mean)) {
      shift <- (piece$slope - 1) * mean + piece$shift * case$cut
      upper <- if (is.finite(piece$to)) piece$to * case$cut - mean else Inf
      risk <- risk + truncated_square(piece$slope, shift, piece$from * case$cut - mean, upper)
    }
  }
  risk <- case$sigma^2 * risk
  if (!all(is.finite(risk))) {
    stop_scadrisk("limit", "`theta`, `threshold` and `sigma` overflow the risk at this `n`.")
  }
  risk
}

#' @rdname threshold_risk
#' @export
threshold_cdf <- function(q, theta, n, rule = "hard", threshold = n^-0.25, a = 3.7, sigma = 1,
                          ...) {
  check_no_dots(...)
  pieces <- rule_pieces(rule, a, !missing(a))
  case <- standard_case(theta, n, threshold, sigma, check_numbers(q, "q", finite = FALSE))
  # The rule never falls, so this is Phi at the largest z that it maps to `value` or less.
  value <- (case$q + case$location) / case$sigma
  z <- case$cut
  for (piece in pieces[-1L]) {
    inverse <- (abs(value) - piece$shift * case$cut) / piece$slope
    if (is.finite(piece$to)) inverse <- pmin(inverse, piece$to * case$cut)
    z <- ifelse(inverse > piece$from * case$cut, inverse, z)
  }
  stats::pnorm(ifelse(value < 0, -z, z) - case$mean)
}

#' @rdname threshold_risk
#' @export
threshold_zero <- function(theta, n, threshold = n^-0.25, sigma = 1, ...) {
  check_no_dots(...)
  case <- standard_case(theta, n, threshold, sigma)
  normal_mass(-case$cut - case$mean, case$cut - case$mean)
}

# In standard errors, least squares is z ~ N(mean, 1) and the threshold is `cut`.
standard_case <- function(theta, n, threshold, sigma, q = 0) {
  case <- list(
    theta = check_numbers(theta, "theta"), n = check_numbers(n, "n", min = 0, open = TRUE),
    threshold = check_numbers(threshold, "threshold", min = 0),
    sigma = check_numbers(sigma, "sigma", min = 0, open = TRUE), q = q
  )
  sizes <- lengths(case)
  if (any(sizes != 1L & sizes != max(sizes))) {
    stop_scadrisk("argument", quote_names(names(case)[sizes > 1L]), " differ in length.")
  }
  case <- lapply(case, rep_len, max(sizes))
  location <- sqrt(case$n) * case$theta
  list(
    location = location, mean = location / case$sigma, sigma = case$sigma, q = case$q,
    cut = sqrt(case$n) * case$threshold / case$sigma
  )
}

# For z between from * cut and to * cut, the rule is slope * z + shift * cut.
rule_pieces <- function(rule, a, a_given) {
  check_choice(rule, "rule", c("hard", "soft", "scad"))
  if (a_given && rule != "scad") warn_no_effect("a", "only the SCAD rule has one")
  a <- check_number(a, "a", min = 2, open = TRUE)
  piece <- function(from, to, slope, shift) list(from = from, to = to, slope = slope, shift = shift)
  c(list(piece(0, 1, 0, 0)), switch(rule,
    hard = list(piece(1, Inf, 1, 0)),
    soft = list(piece(1, Inf, 1, -1)),
    scad = list(
      piece(1, 2, 1, -1), piece(2, a, (a - 1) / (a - 2), -a / (a - 2)), piece(a, Inf, 1, 0)
    )
  ))
}

# From the nearer tail, so that small masses keep their digits.
normal_mass <- function(lower, upper) {
  side <- ifelse(lower > 0, -1, 1)
  side * (stats::pnorm(side * upper) - stats::pnorm(side * lower))
}

# The integral of (slope * u + shift)^2 phi(u) from lower to upper.
truncated_square <- function(slope, shift, lower, upper) {
  edge <- function(u) {
    density <- stats::dnorm(u)
    ifelse(density == 0, 0, slope * (slope * u + 2 * shift) * density)
  }
  mass <- normal_mass(lower, upper)
  ifelse(mass == 0, 0, (slope^2 + shift^2) * mass) + edge(lower) - edge(upper)
}
