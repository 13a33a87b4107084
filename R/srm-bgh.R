# Baraud, Giraud and Huet's penalty, and its oracle inequality. vignette("srm") has the proof.

# Any K above 1 has the guarantee. This one, their own choice, is near Mallows' Cp.
bgh_k <- 1.1

# For each model: its `penalty` on the log scale, and the terms of the bound that it gives on the
# expected mean squared distance from the true mean, factor * bias + cost * sigma^2.
bgh_terms <- function(classes, n, p) {
  if (classes$kind == "supports") {
    stop_scadrisk(
      "argument", "`penalty = \"bgh\"` needs models that were settled before the data were seen: ",
      "\"nested\", \"subsets\" or a list."
    )
  }
  subsets <- classes$kind == "subsets"
  size <- if (subsets) 0:p else unique(classes$size)
  place <- match(classes$size, size)
  # Past p / 2 the count is held at its peak, or the full model would pay less than its halves.
  log_count <- if (subsets) lchoose(p, pmin(size, p %/% 2)) else log(tabulate(place))
  d <- size + classes$intercept
  free <- pmax(n - d, 2)
  pen <- bgh_k * free / (free - 1) * inverse_dkhi(d + 1, free - 1, log_count + 2 * log(size + 1))
  pen[n - d < 2] <- Inf
  remainder <- bgh_k * sum(((d + 1) / (size + 1)^2)[is.finite(pen)])
  lead <- bgh_k / (bgh_k - 1)
  list(
    penalty = log1p(pen / free)[place], cost = lead * (pen - d + remainder)[place] / n,
    factor = lead * (1 + pmin(pen / free, largest_value))[place]
  )
}

# The x at which E (X_d - x X_m / m)+ / d falls to exp(-weight), for independent chi-squared X.
# Bisection of log x ends at the upper side, where the guarantee holds.
inverse_dkhi <- function(d, m, weight) {
  above <- function(x, d, m) stats::pf(x, d, m, lower.tail = FALSE)
  log_x <- rep(128, length(d))
  for (step in 2^(7:-32)) {
    x <- exp(log_x - step)
    dkhi <- above(x / (d + 2), d + 2, m) - x / d * above((m + 2) * x / (d * m), d, m + 2)
    log_x <- log_x - step * (dkhi <= exp(-weight))
  }
  exp(log_x) * (weight > 0)
}
