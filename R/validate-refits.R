# The whole procedure again without each fold, and what it predicts for that fold.

# Refits go to the core in batches, between which the progress bar moves. A larger one keeps the
# threads busier, but each refit in it holds some vectors by row and one by column.
refits_per_thread <- 5L
most_batch_entries <- 2e7

# `plans` come from plan_folds(). The result has `predictions` for the parts of each plan, as
# predict_fold() names them, a table of the `refits`, and the `columns` that each selected.
refit_folds <- function(fit, plans, threads, times = NULL) {
  fit <- as_solved(fit)
  threads <- check_threads(threads)
  folds <- lapply(plans, function(plan) sort(unique(plan$folds)))
  refits <- data.frame(
    repetition = rep(seq_along(plans), lengths(folds)), fold = unlist(folds), lambda = NA_real_,
    status = "failed", reason = NA_character_
  )
  predictions <- lapply(plans, blank_predictions, fit$data, times)
  columns <- vector("list", nrow(refits))
  room <- most_batch_entries %/% (threads * sum(x_dim(fit$data$x), fit$data$predictors))
  size <- threads * max(min(refits_per_thread, room), 1L)
  progress <- progress_bar(nrow(refits))
  on.exit(progress(NULL))
  for (batch in split(seq_along(columns), (seq_along(columns) - 1L) %/% size)) {
    done <- run_refits(fit, plans[refits$repetition[batch]], refits$fold[batch], threads)
    for (field in c("lambda", "status", "reason")) {
      refits[[field]][batch] <- unlist(lapply(done, `[[`, field))
    }
    for (k in batch[refits$status[batch] != "failed"]) {
      refit <- done[[match(k, batch)]]
      r <- refits$repetition[k]
      held <- which(plans[[r]]$folds == refits$fold[k])
      own <- predict_fold(fit, refit, plans[[r]]$parts$row[held] %or% held, times)
      for (name in names(own)) predictions[[r]][[name]][held, ] <- own[[name]]
      columns[[k]] <- refit$columns
    }
    progress(max(batch))
  }
  list(predictions = predictions, refits = refits, columns = columns)
}

# A function of the number done, or of NULL to erase the bar. Short work shows none.
progress_bar <- function(total, quiet_seconds = 2, visible = interactive()) {
  start <- proc.time()[["elapsed"]]
  shown <- FALSE
  function(done) {
    shown <<- shown || !is.null(done) && proc.time()[["elapsed"]] - start >= quiet_seconds
    if (shown) draw_progress(if (!is.null(done)) as.integer(100 * done / total), visible)
  }
}

blank_predictions <- function(plan, data, times) {
  blank <- function(width) matrix(NA_real_, length(plan$folds), width)
  eta <- blank(if (family_of(data$family)$by_class) length(data$classes) else 1L)
  list(eta = eta, centred = eta, survival = if (length(times)) blank(length(times)))
}

# For each of `plans` and `folds`: the `status`, and the `reason` for a failure or else the training
# `data`, `lambda`, the selected `columns`, their `slopes` and the `constant`.
run_refits <- function(fit, plans, folds, threads) {
  prepare <- function(plan, fold) value_or_reason(prepare_refit(fit, plan, fold))
  prepared <- Map(prepare, plans, folds)
  ready <- which(vapply(prepared, function(own) is.null(own$reason), NA))
  result <- .Call(ffi_refit, list(
    data = fit$data, refits = lapply(prepared[ready], `[[`, "value"), threads = threads,
    pilot = if (family_of(fit$family)$needs_scale) {
      pilot_settings(fit$data, fit$options, fit$columns)
    }
  ))
  last <- length(fit$columns) + 1L
  dim(result$coefficients) <- c(last, fit$data$predictors %or% 1L, length(ready))
  lapply(seq_along(prepared), function(k) {
    own <- prepared[[k]]$value
    at <- match(k, ready)
    if (is.na(at) || result$outcome[at] == "failed") {
      reason <- prepared[[k]]$reason %or% refit_failure(result$status[at], own, fit$columns)
      return(list(status = "failed", reason = reason, lambda = NA_real_))
    }
    values <- matrix(result$coefficients[, , at], last)
    columns <- which(rowSums(values != 0)[-last] > 0)
    list(
      status = result$outcome[at], reason = NA_character_, lambda = result$lambda[at],
      data = own$data, columns = columns, slopes = values[columns, , drop = FALSE],
      constant = values[last, ]
    )
  })
}

# The rule of tuning stays the fit's, though fewer rows might have had another by default.
prepare_refit <- function(fit, plan, fold) {
  data <- training_data(fit$data, plan, fold)
  lacking <- names(which(outcome_units(data) == 0))
  if (length(lacking)) stop_scadrisk("data", "The other folds have no ", lacking[1L], ".")
  options <- fit$options
  options[c("tune", "penalty_factor")] <- list(fit$settings$tune, fit$settings$factor)
  labels <- options$control$folds
  if (length(labels) > 1L && length(unique(weighted_rows(labels, data))) < 2L) {
    options$control$folds <- default_control$folds
  }
  if (isTRUE(data$free_theta)) data <- add_theta(data, options, fit$columns)
  settings <- fit_settings(options, fit$family, sample_size(data), fit$columns, NULL, data)
  list(data = data, settings = settings)
}

refit_failure <- function(status, refit, columns) {
  value_or_reason(if (status %in% c("ok", "nonfinite_x")) {
    stop_core("numerical")
  } else {
    refuse_status(list(status = status), refit$data, refit$settings, columns)
  })$reason
}

# For these `rows`: the linear predictor `eta`, the same `centred`, and `survival` at `times`. A
# refit's level reflects the outcomes that its fold took away, so folds are ranked without it.
predict_fold <- function(fit, refit, rows, times) {
  data <- fit$data
  family <- family_of(fit$family)
  product <- x_product(data$x, refit$columns, refit$slopes)
  shown <- function(eta) {
    eta <- (eta + (data$offset %or% 0))[rows, , drop = FALSE]
    if (family$by_class) tcrossprod(eta, class_contrasts(ncol(eta) + 1L)) else eta
  }
  centred <- shown(product - if (is.null(data$strata)) {
    rep(crossprod(proportions(row_weights(fit)), product), each = nrow(product))
  } else {
    stratum_means(fit, product, data$strata)
  })
  if (!family$has_baseline) {
    eta <- shown(product + rep(refit$constant, each = nrow(product)))
    return(list(eta = eta, centred = centred))
  }
  c(list(eta = centred, centred = centred), if (length(times)) {
    eta <- shown(product) + refit$constant
    list(survival = survival_at(refit$data, refit, c(eta), data$strata[rows], times))
  })
}

# A row for each of `eta` and a column for each of `times`, from the baseline of `data`. A fold may
# have taken the longest follow-up of a stratum, so its hazard is carried on.
survival_at <- function(data, coefficients, eta, strata, times) {
  strata <- strata %or% rep(1L, length(eta))
  present <- unique(strata)
  hazards <- log_hazards(data, baseline_steps(data, coefficients), present, times, carried = TRUE)
  exp(-exp(hazards[match(strata, present), , drop = FALSE] + eta))
}

# How many observations, or how many of the `unit`s, have each outcome that a fit cannot do without.
outcome_units <- function(data, unit = NULL) {
  family <- family_of(data$family)
  shares <- if (family$has_baseline) {
    cbind(events = data$event)
  } else if (family$by_class || family$has_classes) {
    own <- if (family$by_class) class_indicators(data$y, length(data$classes)) else data$y
    if (!family$by_class) own <- cbind(1 - own, own)
    `colnames<-`(own, paste0("outcomes of class `", data$classes, "`"))
  } else {
    return(numeric())
  }
  if (is.null(data$trials)) shares <- shares > 0
  counts <- shares * row_copies(data)
  round(colSums(if (is.null(unit)) counts else rowsum(counts, unit) > 0))
}
