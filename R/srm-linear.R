# Linear classes, fitted and judged through their moments.

scan_classes <- function(classes, law, other, threads) {
  .Call(ffi_srm_scan, list(classes = classes, law = law, other = other, threads = threads))
}

# Every limit is checked before the rows are read.
fit_linear <- function(models, read, sample, options) {
  rule <- options$rule
  exhaustive <- is.finite(options$geometry$radius) || rule$name == "bootstrap"
  found <- if (identical(models, "subsets") && !exhaustive) {
    best_subsets(sample, rule, options$geometry)
  } else {
    classes <- linear_classes(models, read$columns, column_terms(read), options$geometry)
    if (exhaustive) check_srm_work(classes)
    if (classes$searched) {
      if (rule$name == "bootstrap") check_srm_width(length(read$columns))
      sums <- x_cross_product(sample$x, NULL, rep(1, length(sample$y)))
      check_column_sums(sums, sample$x, read$columns)
    }
    list(classes = classes, law = sample_law(sample, classes$used))
  }
  found$penalty <- class_penalties(rule, found$classes, sample)
  found$emp_risk <- scan_classes(found$classes, found$law, NULL, sample$threads)$best_risk
  found
}

# A search listed only the best subsets, but the theorem speaks of them all.
judged_classes <- function(fit) {
  classes <- fit$classes
  if (classes$kind == "subsets" && classes$searched) {
    classes <- all_subsets(fit$columns, class_geometry(classes))
  }
  if (classes$kind != "fixed") check_srm_work(classes)
  classes
}

judge_linear <- function(fit, classes, law, sample, threads) {
  models <- unclass(fit$models)
  row <- fit$selected
  if (fit$classes$searched && !classes$searched) {
    row <- as.integer(sum(2^(class_positions(fit$classes, row) - 1L))) + 1L
    models <- list(
      model = classes$labels, size = classes$size,
      emp_risk = scan_classes(classes, fit$law, NULL, threads)$best_risk,
      penalty = size_penalties(fit$rule, classes, fit$n, length(fit$columns))
    )
  }
  models <- c(models, scan_classes(classes, law, fit$law, threads))
  list(models = models, selected = row, row = row, risk = law_risk(law, fit))
}

law_risk <- function(law, fit) {
  .Call(ffi_srm_risk, list(law = law, coefficients = used_coefficients(fit)))
}

# The risk of predicting nothing: the best constant if there is an intercept, and otherwise zero.
law_null_risk <- function(law, classes) {
  y <- length(law$mean)
  sum(law$root[, y]^2, if (!classes$intercept) law$mean[y]^2)
}

null_risk <- function(sample, intercept) mean((sample$y - intercept * mean(sample$y))^2)

# The coefficients, the intercept first, of a model's member of least risk.
best_member <- function(classes, law, model) {
  .Call(ffi_srm_best, list(classes = classes, law = law, model = model))
}

# Those of every model, without a radius. Nested ones share one decomposition, in which a column
# that the earlier ones span moves to the end.
best_members <- function(classes, law) {
  if (classes$kind != "nested" || length(classes$size) == 1L) {
    return(lapply(seq_along(classes$size), best_member, classes = classes, law = law))
  }
  y <- length(law$mean)
  root <- rbind(law$root, if (!classes$intercept) law$mean)
  decomposed <- ranked_qr(root[, -y, drop = FALSE])
  effects <- qr.qty(decomposed, root[, y])
  independent <- decomposed$pivot[seq_len(decomposed$rank)]
  lapply(classes$size, function(size) {
    kept <- independent[independent <= size]
    slopes <- numeric(y - 1L)
    if (length(kept)) slopes[kept] <- backsolve(decomposed$qr, effects, length(kept))
    c(classes$intercept * (law$mean[y] - sum(law$mean[-y] * slopes)), slopes)
  })
}

full_class <- function(law) {
  single_class(seq_along(law$mean[-1L]), list(intercept = TRUE, radius = Inf, log_scale = TRUE))
}

best_linear_risk <- function(law) scan_classes(full_class(law), law, NULL, 1L)$best_risk

# Both sides of the inequality at the fit's rows. In a normal population the mean of y, given the
# columns in use, is their best linear predictor, and the noise is that predictor's risk.
bgh_excess <- function(fit, classes, law, threads) {
  y <- length(law$mean)
  truth <- best_member(full_class(law), law, 1L)
  noiseless <- fit$law
  noiseless$root[, y] <- noiseless$root[, -y, drop = FALSE] %*% truth[-1L]
  noiseless$mean[y] <- sum(c(1, noiseless$mean[-y]) * truth)
  terms <- bgh_terms(classes, fit$n, length(fit$columns))
  bias <- scan_classes(classes, noiseless, NULL, threads)$best_risk
  list(
    excess = law_risk(noiseless, fit),
    excess_bound = min(terms$factor * bias + terms$cost * best_linear_risk(law), na.rm = TRUE)
  )
}
