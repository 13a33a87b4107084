# A bound on the mean of min(squared error, L) from independent held-out units, by betting against
# each candidate value of it. vignette("srm") has the proof.

# L is this quantile of the fit's own squared errors.
capped_quantile <- 0.95

# A count of held-out rows is written out as rows, up to so many.
most_counted_rows <- 1e7

certify_by_betting <- function(fit, rule, rows) {
  cap <- rule$loss_bound %or% own_loss_bound(fit)
  losses <- (rows$y - rows$x[, 1L])^2
  units <- betting_units(fit, rows, cbind(
    loss = pmin(losses, cap), uncapped = losses, capped = losses > cap,
    null = pmin((rows$y - stats::weighted.mean(rows$y, rows$weights %or% (0 * rows$y + 1)))^2, cap)
  ))
  means <- colSums(units$values * units$stake) / sum(units$stake)
  # Sorted rows would make the early bets poor.
  order <- with_seed(rule$seed, sample.int(length(units$stake)))
  bound <- cap * betting_bound(units$values[order, "loss"] / cap, units$stake[order], rule$level)
  claim <- rule_claim(rule, list(log_scale = FALSE))
  if (units$kind == "clusters") claim$assumption <- "independent clusters from one population"
  certificate <- new_certificate(
    means[["loss"]], bound - means[["loss"]], claim, "held-out", units$rows, means[["null"]]
  )
  certificate[c("loss_bound", "uncapped_risk", "capped_share", "average", "units")] <- list(
    cap, means[["uncapped"]], means[["capped"]], units$kind, length(order)
  )
  certificate
}

own_loss_bound <- function(fit) {
  data <- fit$data
  if (family_of(data$family)$has_classes) {
    return(1)
  }
  losses <- (data$y - own_predictions(fit))^2
  order <- order(losses)
  cap <- if (is.null(data$weights)) {
    stats::quantile(losses, capped_quantile, names = FALSE)
  } else {
    losses[order][match(TRUE, cumsum(data$weights[order]) >= capped_quantile * sum(data$weights))]
  }
  if (cap <= .Machine$double.eps^2 * sum(data$y^2)) {
    stop_scadrisk(
      "argument", "The fit makes no error on its own rows, so they suggest no cap on the squared ",
      "error. Give `loss_bound`."
    )
  }
  unname(cap)
}

# The independent units: their `values`, and their `stake` from 0 to 1 in the mean that is bounded.
betting_units <- function(fit, rows, values) {
  weights <- rows$weights %or% rep(1, nrow(values))
  kept <- weights > 0
  counts <- counts_rows(fit) && !is.null(rows$weights)
  size <- if (counts) sum(weights) else sum(kept)
  units <- function(kind, values, stake = rep(1, nrow(values))) {
    list(kind = kind, values = values, stake = stake, rows = size)
  }
  if (!is.null(rows$cluster)) {
    sums <- rowsum(cbind(weights, weights * values)[kept, , drop = FALSE], rows$cluster[kept])
    units("clusters", sums[, -1L, drop = FALSE] / sums[, 1L])
  } else if (counts) {
    refuse_rows(weights != round(weights), weights, "weights", NULL, "the fit's weights are counts")
    if (size > most_counted_rows) {
      stop_scadrisk("limit", "`weights` count more than ", most_counted_rows, " rows.")
    }
    units("rows", values[rep(seq_along(weights), weights), , drop = FALSE])
  } else if (is.null(rows$weights)) {
    units("rows", values)
  } else if (is.null(fit$data$weights)) {
    stop_scadrisk("argument", "`weights` is given, but the fit had none.")
  } else {
    stake <- pmin(weights[kept] / max(fit$data$weights), 1)
    units("weighted rows", values[kept, , drop = FALSE], stake)
  }
}

# The least m at which the wealth prod(1 + bet * stake * (m - z)) ever reaches 1 / (1 - level). Each
# bet is the best one for the variance that the earlier units show, after one imagined unit of the
# largest variance.
betting_bound <- function(z, stake, level) {
  n <- length(z)
  goal <- -log1p(-level)
  centre <- (1 / 2 + cumsum(stake * z)) / (1 + cumsum(stake))
  variance <- cumsum(c(1 / 4, (stake * (z - centre))^2))[-(n + 1L)] / seq_len(n)
  bet <- stake * pmin(sqrt(2 * goal / (n * variance)), 1)
  lead <- function(m) max(cumsum(log1p(bet * (m - z))), 0) - goal
  if (lead(1) <= 0) 1 else stats::uniroot(lead, 0:1, tol = 1e-12)$root
}
