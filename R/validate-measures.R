# How well samples (validate-samples.R) are predicted.
#
# A score is the `value` of a measure in one sample, and the `influence` of each row on it: the
# row's weight times the derivative with respect to that weight.

# The table of measures. `folds` is the number of refits behind each sample.
validation_measures <- function(samples, times, level, folds) {
  data <- samples[[1L]]$data
  family <- family_of(data$family)
  measure <- function(name, scores, scale, scored = samples) {
    c(list(measure = name), as.list(score_interval(scores, scored, scale, level, folds)))
  }
  rows <- list(measure("deviance", lapply(samples, deviance_score), "loss"))
  if (family$has_baseline) {
    rows <- c(rows, list(
      measure("concordance", lapply(samples, rank_score), "share"),
      measure("calibration_slope", calibration_scores(samples, cox_slope_terms), "line")
    ))
  } else if (family$by_class) {
    rows <- c(rows, list(measure("brier", lapply(samples, class_brier_score), "loss")))
  } else if (!family$has_classes) {
    unexplained <- measure("r_squared", lapply(samples, unexplained_score), "loss")
    squares <- measure("rmse", lapply(samples, squares_score), "loss")
    rows <- c(rows, list(
      replace(unexplained, c(2L, 4L, 3L), 1 - unlist(unexplained[-1L])),
      replace(squares, 2:4, sqrt(unlist(squares[-1L])))
    ))
  }
  overall <- length(rows)
  questions <- lapply(samples, binary_samples, times)
  for (k in seq_along(questions[[1L]])) {
    own <- lapply(questions, `[[`, k)
    line <- function(name, terms) measure(name, calibration_scores(own, terms), "line", own)
    rows <- c(rows, Filter(length, list(
      measure("auc", lapply(own, rank_score), "share", own),
      if (!family$by_class) measure("brier", lapply(own, brier_score), "loss", own),
      line("calibration_intercept", logistic_intercept_terms),
      if (!family$has_baseline) line("calibration_slope", logistic_slope_terms)
    )))
  }
  table <- list2DF(do.call(Map, c(list(c), unname(rows))))
  names(table) <- c("measure", "estimate", "lower", "upper")
  brier <- table$measure == "brier"
  table$upper[brier] <- pmin(table$upper[brier], if (family$by_class) 2 else 1)
  about <- function(labels) {
    c(rep(NA, overall), rep(labels, each = (length(rows) - overall) / length(labels)))
  }
  if (length(times)) table$time <- about(times)
  if (family$by_class) table$class <- about(class_names(data))
  table
}

mean_score <- function(data, loss) {
  share <- data$weights / sum(data$weights)
  value <- sum(share * loss)
  list(value = value, influence = share * (loss - value))
}

deviance_score <- function(sample) {
  data <- sample$data
  family <- family_of(data$family)
  if (family$has_baseline) {
    return(partial_deviance_score(data, c(sample$eta)))
  }
  eta <- if (family$by_class) sample$eta else c(sample$eta)
  mean_score(data, pmax(family$unit_deviance(data$y, eta, data), 0))
}

# An event's term is its eta less the log of the risk then, which is its weight over the rise of the
# hazard. A row also adds to the risk at others' events, by its expected events in all.
partial_deviance_score <- function(data, eta) {
  parts <- cox_parts(data, eta)
  events <- which(data$event > 0)
  stratum <- data$strata[events] %or% rep(1L, length(events))
  order <- order(stratum, data$y[events])
  events <- events[order]
  opens <- c(TRUE, diff(stratum[order]) != 0)
  step <- cumsum(first <- opens | c(TRUE, diff(data$y[events]) != 0))
  hazard <- parts$log_hazard[events][first]
  before <- replace(c(0, hazard[-length(hazard)]), opens[first], -Inf)
  rise <- hazard + log(pmax(-expm1(before - hazard), .Machine$double.eps))
  own <- -parts$expected
  own[events] <- own[events] + eta[events] + (rise - log(rowsum(data$weights[events], step)))[step]
  list(
    value = -2 * parts$log_likelihood / sum(data$weights),
    influence = mean_score(data, -2 * own)$influence
  )
}

squares_score <- function(sample) {
  mean_score(sample$data, (sample$data$y - inverse_link(sample$data$family, c(sample$eta)))^2)
}

# The share of the variance that is left.
unexplained_score <- function(sample) {
  data <- sample$data
  left <- squares_score(sample)
  all <- mean_score(data, (data$y - mean_score(data, data$y)$value)^2)
  value <- if (any(data$y != data$y[1L])) left$value / all$value else NA_real_
  list(value = value, influence = (left$influence - value * all$influence) / all$value)
}

brier_score <- function(sample) {
  p <- stats::plogis(c(sample$eta))
  mean_score(sample$data, sample$data$y * (1 - p)^2 + (1 - sample$data$y) * p^2)
}

class_brier_score <- function(sample) {
  mean_score(sample$data, rowSums(class_residuals(sample$data, sample$eta, "response")^2))
}

# Where a stratum lies within one cluster, both rows of a pair are one unit, which has it only once.
rank_score <- function(sample) {
  data <- sample$data
  score <- rank_concordance(data, sample$centred)
  if (length(data$strata) && length(data$cluster)) {
    shared <- data$strata[data$cluster != data$cluster[match(data$strata, data$strata)]]
    score$influence <- score$influence / ifelse(data$strata %in% shared, 1, 2)
  }
  score
}

# The AUC or Harrell's C. Each pair is counted in both of its rows.
rank_concordance <- function(data, eta) {
  by <- data$weights %or% rep(1, length(eta))
  pairs <- .Call(ffi_concordance, c(data, list(eta = as.double(eta), by = by)))
  all <- sum(pairs$all)
  wrong <- min(max(sum(pairs$discordant) / all, 0), 1)
  list(value = 1 - wrong, influence = 2 * (wrong * pairs$all - pairs$discordant) / all)
}

# Calibration is one regression of the outcomes on the predictions of all samples: a sample's own
# slope is wild where its refits kept little. `terms(sample, theta)` gives the
# `log_likelihood`, the rows' `scores` and the `information`. The last of theta is the measure, and
# it starts where calibration is perfect. NULL if there is no finite estimate.
calibration_scores <- function(samples, terms) {
  total <- function(parts, field, each = identity) {
    Reduce(`+`, lapply(parts, function(part) each(part[[field]])))
  }
  theta <- attr(terms, "start")
  flat <- function(sample) all(sample$centred == sample$centred[1L])
  if (theta[length(theta)] != 0 && all(vapply(samples, flat, NA))) {
    return(NULL)
  }
  step <- 0 * theta
  best <- -Inf
  for (iteration in seq_len(most_calibration_steps)) {
    parts <- lapply(samples, terms, theta + step)
    reached <- total(parts, "log_likelihood")
    if (!isTRUE(reached >= best - 1e-12 * abs(best))) {
      step <- step / 2
      next
    }
    theta <- theta + step
    best <- reached
    inverse <- tryCatch(chol2inv(chol(total(parts, "information"))), error = function(e) NULL)
    if (is.null(inverse)) break
    step <- c(inverse %*% total(parts, "scores", colSums))
    if (all(abs(step) <= 1e-7 * (1 + abs(theta)))) {
      return(lapply(parts, function(part) {
        influence <- length(parts) * c(part$scores %*% inverse[, length(theta)])
        list(value = theta[length(theta)] + sum(influence), influence = influence)
      }))
    }
  }
}

# Newton's method takes a handful, unless the predictions separate the outcomes.
most_calibration_steps <- 40L

logistic_terms <- function(data, z, eta) {
  y <- data$y
  log_q <- stats::plogis(-eta, log.p = TRUE)
  p <- exp(eta + log_q)
  q <- exp(log_q)
  list(
    log_likelihood = sum(data$weights * (y * eta + log_q)),
    scores = z * (data$weights * (y * q - (1 - y) * p)),
    information = crossprod(z, z * (data$weights * p * q))
  )
}

logistic_intercept_terms <- structure(start = 0, function(sample, theta) {
  logistic_terms(sample$data, matrix(1, length(sample$eta)), theta + c(sample$eta))
})

logistic_slope_terms <- structure(start = c(0, 1), function(sample, theta) {
  logistic_terms(sample$data, cbind(1, sample$eta), theta[1L] + theta[2L] * c(sample$eta))
})

cox_slope_terms <- structure(start = 1, function(sample, theta) {
  data <- sample$data
  z <- c(sample$eta) - mean(sample$eta)
  parts <- cox_parts(data, theta * z, cbind(z))
  exposure <- z * parts$expected - parts$expected_mean
  list(
    log_likelihood = parts$log_likelihood,
    scores = cbind(data$weights * (data$event * (z - parts$mean) - exposure)),
    information = cbind(sum(data$weights * z * exposure))
  )
})
