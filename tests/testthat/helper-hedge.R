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

# The hedge's robust covariance from its definition, for a model without risk sets: `x` has the
# intercept first, and each row has this curvature and score. Returns the slopes' covariance and
# its degrees of freedom.
plain_robust <- function(x, curvature, score, cluster, corrected) {
  power <- function(matrix, power) {
    axes <- eigen(matrix, symmetric = TRUE)
    axes$vectors %*% (axes$values^power * t(axes$vectors))
  }
  p <- ncol(x) - 1
  whiten <- solve(chol(crossprod(x * sqrt(curvature))))
  z <- x %*% whiten
  parts <- lapply(split(seq_along(score), cluster), function(rows) {
    information <- crossprod(z[rows, , drop = FALSE] * sqrt(curvature[rows]))
    information - information %*% information
  })
  boost <- power(Reduce(`+`, parts), -corrected / 2)
  meat <- (boost %*% crossprod(rowsum(z * score, cluster)) %*% boost)[-1, -1]
  traces <- vapply(parts, function(part) sum(diag(part)[-1]), 0)
  square <- sum(vapply(parts, function(part) sum(part[-1, -1]^2), 0))
  values <- eigen(meat)$values
  scatter <- max(sum((values / mean(values) - 1)^2), (p - 1) * var(log(values)))
  kept <- max(1 - (sum(traces^2) + square) * (p / sum(traces))^2 / scatter, 0)
  evened <- mean(values^(1 - kept)) * power(meat, kept)
  list(
    covariance = whiten[-1, -1] %*% evened %*% t(whiten[-1, -1]), df = sum(traces)^3 / square / p
  )
}

# Berger's form of the hedge, summed over every set, for the error d'metric d.
plain_berger <- function(slopes, robust, metric) {
  covariance <- robust$covariance / (1 + 2 / robust$df)
  shape <- covariance %*% metric %*% covariance
  pulls <- Re(eigen(solve(shape, covariance))$values)
  shape <- shape * max(mean(pulls), max(pulls) / 2)
  sets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), length(slopes))))
  parts <- apply(sets[rowSums(sets) >= 3, ], 1L, function(dropped) {
    u <- solve(shape[dropped, dropped], slopes[dropped])
    s <- sum(u * slopes[dropped])
    reach <- 2 * (sum(dropped) - 2)
    h <- if (s <= reach) exp(-s / 4) else (reach / (exp(1) * s))^(reach / 4)
    exp(3 * sum(dropped)) * h * c(1, min(1, reach / s) * covariance[, dropped] %*% u)
  })
  slopes - rowSums(parts[-1, ]) / sum(parts[1, ])
}

# A response of each kind that the hedge takes, and its family.
hedge_responses <- function(eta) {
  n <- length(eta)
  successes <- stats::rbinom(n, 4, stats::plogis(eta + stats::rnorm(n)))
  list(
    gaussian = eta + stats::rnorm(n) * exp(eta), huber = eta + stats::rt(n, 3),
    binomial = stats::rbinom(n, 1, stats::plogis(eta)), binomial = cbind(successes, 4 - successes),
    poisson = stats::rnbinom(n, 2, mu = 3 * exp(eta)),
    cox = cbind(ceiling(10 * stats::rexp(n, exp(eta))), stats::rbinom(n, 1, 0.8))
  )
}

rows_of <- function(value, rows) if (is.matrix(value)) value[rows, ] else value[rows]
