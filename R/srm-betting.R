# A bound on the mean of min(squared error, L) from independent held-out units, by betting against
# each candidate value of it. vignette("srm") has the proof.

# L is this quantile of the fit's own squared errors.
capped_quantile <- 0.95

certify_by_betting <- function(fit, rule, rows) {
  cap <- rule$loss_bound %or% own_loss_bound(fit)
  losses <- (rows$y - rows$x[, 1L])^2
  units <- betting_units(fit, rows, cbind(
    loss = pmin(losses, cap), uncapped = losses, capped = losses > cap,
    null = pmin((rows$y - stats::weighted.mean(rows$y, rows$prior %or% (0 * rows$y + 1)))^2, cap)
  ))
  means <- colSums(units$values * units$stake) / sum(units$stake)
  bound <- cap * betting_bound(units$values[, "loss"] / cap, units$stake, rule$level, rule$seed)
  claim <- rule_claim(rule, list(log_scale = FALSE))
  if (units$kind == "clusters") claim$assumption <- "independent clusters from one population"
  certificate <- new_certificate(
    means[["loss"]], bound - means[["loss"]], claim, "held-out", length(losses), means[["null"]]
  )
  certificate[c("loss_bound", "uncapped_risk", "capped_share", "average", "units")] <- list(
    cap, means[["uncapped"]], means[["capped"]], units$kind, length(units$stake)
  )
  if (loss_name(fit$data$family) == "Brier score") certificate$loss <- "Brier score"
  if (is.null(rows$cluster)) certificate$notes <- serial_caution(rows$y - rows$x[, 1L], rows$y)
  certificate
}

own_loss_bound <- function(fit) {
  data <- fit$data
  if (family_of(data$family)$has_classes) {
    return(1)
  }
  losses <- (data$y - own_predictions(fit))^2
  order <- order(losses)
  repeats <- row_repeats(data)
  reached <- function(weights, amounts) {
    losses[order][findInterval(amounts, cumsum(weights[order]), left.open = TRUE) + 1L]
  }
  cap <- if (has_uneven_weights(data)) {
    reached(data$weights, capped_quantile * sum(data$weights))
  } else {
    # What quantile() gives of the rows written out.
    rank <- 1 + capped_quantile * (sum(repeats) - 1)
    sum(reached(repeats, c(floor(rank), ceiling(rank))) * c(1 - rank %% 1, rank %% 1))
  }
  if (cap <= .Machine$double.eps^2 * sum(repeats * data$y^2)) {
    stop_scadrisk(
      "argument", "The fit makes no error on its own rows, so they suggest no cap on the squared ",
      "error. Give `loss_bound`."
    )
  }
  unname(cap)
}

# The independent units: their `values`, and their `stake` from 0 to 1 in the mean that is bounded.
betting_units <- function(fit, rows, values) {
  weights <- rows$prior %or% rep(1, nrow(values))
  units <- function(kind, values, stake = rep(1, nrow(values))) {
    list(kind = kind, values = values, stake = stake)
  }
  if (!is.null(rows$cluster)) {
    sums <- rowsum(cbind(weights, weights * values), rows$cluster)
    units("clusters", sums[, -1L, drop = FALSE] / sums[, 1L])
  } else if (is.null(rows$prior)) {
    units("rows", values)
  } else {
    units("weighted rows", values, weight_stakes(fit$data, weights))
  }
}

# The largest stake must be fixed before the held-out rows are seen, so it is the fit's.
weight_stakes <- function(data, weights) {
  own <- weighted_rows(data$prior %or% data$size, data)
  if (is.null(own)) {
    stop_scadrisk(
      "argument", "`weights` is given, but the fit had none. If they say how often each row ",
      "occurred, give them as `counts`."
    )
  }
  # The chance that so many of the heaviest rows would all be held out.
  above <- sum(weights > max(own) * (1 + 1e-9))
  if (stats::dhyper(above, length(weights), sum(row_repeats(data)), above) < 1e-6) {
    warn_scadrisk(
      "weights", above, " of the ", length(weights), " `weights` are above the fit's largest, and ",
      "count as that. Give them on the scale of the fit's."
    )
  }
  pmin(weights / max(own), 1)
}

betting_bound <- function(z, stake, level, seed = 1L) {
  .Call(ffi_srm_betting, list(z = as.double(z), stake = stake, level = level, seed = seed))
}

betting_penalty <- function(z, miss, seed = 1L) {
  stake <- rep(1, length(z))
  .Call(ffi_srm_betting_penalty, list(z = as.double(z), stake = stake, miss = miss, seed = seed))
}
