# The "holdout" rule. Given the first part of the rows, the candidates and the cap are fixed, so on
# the other rows their capped losses are independent and bounded, and bets give penalties that cover
# them all at once. vignette("srm") has the proof.

# The held-out rows, drawn without a look at the data. Fixed predictions with a known cap need no
# first part.
held_rows <- function(n, options) {
  if (options$fixed && !is.null(options$rule$loss_bound)) {
    return(seq_len(n))
  }
  count <- round(options$holdout * n)
  if (count < 1L || n - count < 2L) {
    stop_scadrisk(
      "data", "Holding out ", with_commas(count), " of ", count_of(n, "row"), " leaves too few to ",
      if (count < 1L) "judge" else "fit", " the models. Give more rows, or another `holdout`."
    )
  }
  # Data simulated after set.seed(seed) would share their random numbers with an unshifted split.
  seed <- (options$rule$seed + 1540483477) %% .Machine$integer.max
  sort(with_seed(seed, sample.int(n, count)))
}

# Knots and moments shape the candidates, so the formula is read again with those of the first part.
# The first reading has given every warning but that held-out rows lie beyond these knots.
with_first_bases <- function(read, reader, data, caller, options) {
  calls <- as.list(read$variables$variables)
  learnt <- which(!mapply(identical, calls, as.list(read$variables$predvars)))
  if (length(learnt) == 0L) {
    return(read)
  }
  n <- read$design$rows
  rows <- suppressWarnings(reader(list(row = seq_len(n))))$extras$row
  rows <- rows[-held_rows(length(rows), options)]
  names <- all.vars(as.expression(calls[learnt]))
  scope <- data
  if (!is.environment(data)) scope <- list2env(as.list(data)[names(data) %in% names], NULL, caller)
  first <- lapply(mget(names, scope, ifnotfound = list(NULL), inherits = TRUE), function(value) {
    if (NROW(value) == n) if (length(dim(value)) == 2L) value[rows, , drop = FALSE] else value[rows]
  })
  calls[learnt] <- lapply(calls[learnt], function(call) {
    as_scadrisk_error("data", "In `formula`, on the rows that fit the models: ", {
      stats::makepredictcall(eval(call, Filter(Negate(is.null), first), scope), call)
    })
  })
  suppressWarnings(reader(list(), predvars = as.call(calls)))
}

# Theta shapes the loss, which must be fixed before the held-out rows are seen.
with_first_theta <- function(data, options) {
  if (!isTRUE(data$free_theta)) {
    return(data)
  }
  first <- data_rows(data, -held_rows(length(data$y), options))
  check_first_part(first, data)
  own <- fit_options(
    intercept = options$geometry$intercept, control = scad_control(threads = options$threads)
  )
  theta <- add_theta(first, own, character(x_dim(data$x)[2L]))$theta
  replace(data, c("theta", "free_theta"), list(theta, FALSE))
}

fit_holdout <- function(models, read, data, options) {
  rule <- options$rule
  rows <- held_rows(length(data$y), options)
  first <- if (length(rows) < length(data$y)) data_rows(data, -rows) else data
  check_first_part(first, data)
  check_read_columns(models, read, data, options)
  found <- if (options$fixed) {
    fixed_candidates(read, options$geometry)
  } else {
    fit_candidates(models, read, first, options)
  }
  # The first part alone chose the candidates, so only their number is paid for.
  if (!options$fixed) found$classes$log_count <- log(length(found$candidates))
  classes <- found$classes
  member_of <- classes$member_of %or% seq_along(found$candidates)
  null <- null_candidate(first, options)
  cap <- rule$loss_bound %or% first_part_cap(found, null, first)
  held <- data_rows(data, rows)
  odds <- rep_len(log_odds(rule, classes), length(classes$size))[member_of]
  each <- mapply(held_out_scores, found$candidates, odds, MoreArgs = list(held, cap, rule$seed))
  members <- least_members(each["risk", ], member_of)
  list(
    classes = classes, members = members, emp_risk = unname(each["risk", members]),
    penalty = unname(each["penalty", least_members(-each["penalty", ], member_of)]),
    holdout = list(
      rows = rows, loss = loss_name(data$family), cap = cap, candidates = found$candidates,
      member_of = member_of, members = members, risk = unname(each["risk", ]), null = null,
      null_risk = capped_risk(null, held, cap)
    )
  )
}

held_out_scores <- function(candidate, log_odds, held, cap, seed) {
  losses <- pmin(candidate_losses(candidate, held), cap)
  c(risk = mean(losses), penalty = cap * betting_penalty(losses / cap, exp(-log_odds), seed))
}

check_first_part <- function(first, data) {
  family <- family_of(data$family)
  if (family$by_class && !is.null(data$offset)) {
    stop_scadrisk("argument", "srm_fit() takes no offset in a ", data$family, " model.")
  }
  outcomes <- function(data) unique(if (family$by_class) data$y else c(data$y > 0, data$y >= 1))
  lacking <- if (family$by_class || family$has_classes) {
    length(outcomes(first)) < length(outcomes(data))
  } else {
    family$can_separate && all(first$y == 0)
  }
  if (lacking) {
    stop_scadrisk(
      "data", "An outcome is so rare that none of its rows is among the ", length(first$y),
      " that fit the models. Give a smaller `holdout`, or merge rare classes."
    )
  }
}

# The fits check the first part only, and a held-out value that is not finite would count as capped.
check_read_columns <- function(models, read, data, options) {
  used <- seq_along(read$columns)
  if (!options$fixed && is.list(models) && !is.object(models)) {
    used <- unique(unlist(read_column_sets(models, read$columns, column_terms(read))))
  }
  check_used_columns(data, used, read$columns)
}

check_used_columns <- function(data, used, columns) {
  sums <- x_cross_product(data$x, used, rep(1, length(data$y)))
  check_column_sums(replace(numeric(length(columns)), used, sums), data$x, columns)
}

# A high quantile of the losses of the candidate that the extended BIC prefers, enlarged as in GCV
# for having been fitted. The cap decides only which loss is bounded, never whether the bound holds.
first_part_cap <- function(found, null, first) {
  if (loss_name(first$family) == "Brier score") {
    return(1)
  }
  n <- length(first$y)
  candidates <- c(list(null), found$candidates)
  size <- lengths(lapply(candidates, `[[`, "columns")) * (found$classes$kind != "fixed")
  price <- log(n) + 2 * found$classes$searched * log(max(x_dim(first$x)[2L], 1))
  fair <- which(size <= n / 2)
  risks <- vapply(candidates[fair], capped_risk, 0, first, Inf)
  best <- fair[which.min(log(risks) + size[fair] * price / n)]
  levels <- function(k) {
    losses <- candidate_losses(candidates[[k]], first) / (1 - size[k] / n)^2
    stats::quantile(losses, c(capped_quantile, 1), names = FALSE)
  }
  # Where nearly every loss is zero, or only rounding, the next of these serves.
  caps <- c(levels(best), levels(1L))
  caps <- caps[is.finite(caps) & caps > max(1e-14 * caps[4L], 1e-28 * max(first$y^2))]
  if (length(caps) == 0L) {
    stop_scadrisk(
      "argument", "The response does not vary in the rows that fit the models, so they suggest no ",
      "cap on the loss. Give `loss_bound`."
    )
  }
  caps[1L]
}

selected_candidate <- function(holdout, selected) holdout$candidates[[holdout$members[selected]]]

holdout_coefficients <- function(found, selected, columns, data) {
  candidate <- selected_candidate(found$holdout, selected)
  values <- matrix(0, length(columns) + 1L, ncol(candidate$coefficients))
  values[c(1L, candidate$columns + 1L), ] <- candidate$coefficients
  dimnames(values) <- list(c("(Intercept)", columns), if (ncol(values) > 1L) class_names(data))
  if (!found$classes$intercept) values <- values[-1L, , drop = FALSE]
  if (ncol(values) > 1L) values else first_column(values)
}

# The selected model's upper bound. It holds whichever model is selected, at any level and cap that
# were chosen without a look at the held-out rows.
certify_holdout <- function(fit, rule) {
  holdout <- fit$holdout
  held <- data_rows(fit$data, holdout$rows)
  candidate <- selected_candidate(holdout, fit$selected)
  cap <- rule$loss_bound %or% holdout$cap
  penalty <- if (identical(rule, fit$rule)) {
    fit$models$penalty[fit$selected]
  } else {
    odds <- rep_len(log_odds(rule, fit$classes), nrow(fit$models))[fit$selected]
    members <- holdout$candidates[holdout$member_of == fit$selected]
    max(sapply(members, held_out_scores, odds, held, cap, rule$seed)["penalty", ])
  }
  risk <- capped_risk(candidate, held, cap)
  certificate <- new_certificate(
    risk, min(penalty, cap - risk), rule_claim(rule, fit$classes, fit$reason), "models",
    length(holdout$rows), capped_risk(holdout$null, held, cap)
  )
  losses <- candidate_losses(candidate, held)
  certificate[c("loss", "loss_bound", "uncapped_risk", "capped_share", "average")] <- list(
    holdout$loss, cap, mean(losses), mean(losses > cap), "rows"
  )
  certificate$notes <- fit[["notes"]]
  certificate
}

# For srm_oracle(). `risk_of` gives a candidate's capped risk in the population.
judge_holdout <- function(fit, risk_of) {
  holdout <- fit$holdout
  risk <- vapply(holdout$candidates, risk_of, 0)
  selected <- holdout$members[fit$selected]
  models <- unclass(fit$models)[c("model", "size", "penalty")]
  finite <- finite_models(risk, holdout$risk, holdout$member_of, FALSE)
  list(
    models = utils::modifyList(finite, models), selected = selected, row = fit$selected,
    risk = risk[selected], risk_star = min(risk), null_risk = risk_of(holdout$null)
  )
}

# In a normal population a linear predictor's error e is normal, so E min(e^2, cap) is a sum of
# truncated moments. `law` is that of the columns `used` and y.
normal_capped_risk <- function(candidate, law, used, cap) {
  values <- candidate$coefficients[, 1L]
  v <- replace(c(numeric(length(used)), 1), match(candidate$columns, used), -values[-1L])
  mean <- sum(law$mean * v) - values[1L]
  sd <- sqrt(sum((law$root %*% v)^2))
  if (sd == 0) {
    return(min(mean^2, cap))
  }
  ends <- c(-1, 1) * sqrt(cap)
  z <- (ends - mean) / sd
  outside <- stats::pnorm(z[1L]) + stats::pnorm(-z[2L])
  (mean^2 + sd^2) * diff(stats::pnorm(z)) - sd * diff((ends + mean) * stats::dnorm(z)) +
    cap * outside
}
