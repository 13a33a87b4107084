# The hedge from its definition: a weighted lm() for every set of dropped terms. `term` labels the
# columns of x, and is 0 for those that are always kept.
plain_hedge <- function(x, y, term = seq_len(ncol(x)), weights = rep(1, nrow(x)),
                        prior = c(3, 0.5)) {
  fit <- function(kept) {
    model <- stats::lm.wfit(cbind(1, x[, kept, drop = FALSE]), y, weights)
    list(
      coefficients = replace(numeric(ncol(x) + 1), c(TRUE, kept), model$coefficients),
      rss = sum(weights * model$residuals^2)
    )
  }
  full <- fit(rep(TRUE, ncol(x)))
  variance <- full$rss / (sum(weights > 0) - ncol(x) - 1 + 2)
  labels <- setdiff(term, 0)
  sets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), length(labels))))
  parts <- apply(sets, 1L, function(dropped) {
    q <- sum(term %in% labels[dropped])
    if (q < 3) {
      return(numeric(ncol(x) + 2))
    }
    sub <- fit(!term %in% labels[dropped])
    s <- (sub$rss - full$rss) / variance
    h <- if (s <= 2 * (q - 2)) exp(-s / 4) else (2 * (q - 2) / (exp(1) * s))^((q - 2) / 2)
    weight <- exp(prior[1] * sum(dropped) + prior[2] * (q - sum(dropped))) * h
    weight * c(1, min(1, 2 * (q - 2) / s) * (full$coefficients - sub$coefficients))
  })
  list(
    coefficients = full$coefficients - rowSums(parts[-1, ]) / sum(parts[1, ]),
    inclusion = unname(colSums(parts[1, ] * !sets)) / sum(parts[1, ])
  )
}

# The core on slopes b with this covariance.
core_hedge <- function(b, covariance, term = seq_along(b), sweeps = 0L, dispersion = 1, df = Inf) {
  .Call(ffi_hedge, list(
    slopes = b, covariance = covariance, dispersion = dispersion, df = df,
    settings = list(term = as.integer(term), prior = c(3, 0.5), sweeps = as.integer(sweeps))
  ))
}
