# The comparator of an audit, the coefficients that it varies, and their coordinates.

# A point of the search is the varied coefficients in multiples of `unit`, a standard error that
# ignores the other columns. `covariance` is the comparator's, in those units. The design's
# columns are divided by `scale`, which only the coefficients' squared error would notice.
audit_plan <- function(fit, hedge, vary, sigma, measure, errors) {
  kept <- which(fit$state == 0L)
  if (!is.null(hedge)) kept <- kept[!fit$columns[kept] %in% hedge$dropped]
  scale <- if (measure == "rel_mse") rep(1, length(kept)) else fit$scale[kept]
  design <- audit_design(fit, kept, scale, sigma)
  full <- has_full_model(design, fit$n, design$intercept)
  design$cluster <- simulated_clusters(fit$data, design$p + design$intercept)
  design$pooled <- pooled_trials(design, fit$data)
  if (errors == "own") design <- with_own_errors(design, fit, full)
  named <- if (!is.null(vary) && !isTRUE(vary)) named_columns(fit, vary)
  known <- if (full) kept else oracle_columns(fit, design, kept, scale, named)
  noise <- comparator_errors(fit, known, sigma %|% sqrt(design$dispersion %or% 1))
  estimate <- unname((hedge %or% fit)$coefficients[slope_rows(fit)])
  small <- if (!is.null(named)) {
    known %in% named
  } else if (isTRUE(vary) || !is.null(hedge)) {
    !is_forced(fit)[known]
  } else {
    is_small(fit, known, estimate[known] / noise$unit, noise$covariance)
  }
  estimators <- audit_estimators(fit, hedge, kept, full, design$cluster)
  method <- family_of(fit$family)$method
  list(
    design = design, estimators = estimators, sigma = sigma, columns = fit$columns, kept = kept,
    estimate = estimate[kept], anchor = (estimate * seq_along(estimate) %in% known[!small])[kept],
    varied = match(known[small], kept), unit = noise$unit[small], scale = scale, measure = measure,
    held = fit$columns[known[!small & !is_forced(fit)[known]]],
    covariance = noise$covariance[small, small, drop = FALSE],
    by_rows = compile_estimator(estimators$own, design, fit$n)$by_rows,
    comparator = if (!full) est_oracle(protect = kept %in% known),
    comparator_name = if (full) {
      method
    } else {
      paste("oracle", method, "on", count_of(length(known), "column"))
    }
  )
}

comparator_errors <- function(fit, columns, sigma) {
  information <- fit_information(fit, columns)
  list(
    unit = sigma / sqrt(fit$n * information$curvature) / information$spread,
    covariance = inverse_information(fit, columns, information)
  )
}

named_columns <- function(fit, vary) {
  if (!is.character(vary) || length(vary) == 0L) {
    stop_scadrisk("argument", "`vary` must be TRUE, or names of columns or terms.")
  }
  terms <- column_terms(fit) %or% fit$columns
  groups <- fit$group_names[fit$group] %or% terms
  usable <- fit$state == 0L
  unknown <- setdiff(vary, c(fit$columns[usable], terms[usable], groups[usable]))
  if (length(unknown)) {
    stop_scadrisk(
      "argument", "`vary` names ", quote_names(unknown), ", not a column or term that was fitted."
    )
  }
  which(usable & (fit$columns %in% vary | terms %in% vary | groups %in% vary))
}

# The lasso shrinks everything, so its coefficients are judged by SCAD's usual reach. A group is
# judged by its norm, over the root of its rank.
is_shrunk <- function(fit, columns) {
  slopes <- fit$coefficients[slope_rows(fit)]
  size <- abs(slopes[columns]) * fit$scale[columns]
  leader <- group_leader(fit)
  for (group in setdiff(leader[columns], 0L)) {
    own <- which(leader == group & fit$state == 0L)
    size[leader[columns] == group] <- group_norms(fit, own, cbind(slopes[own])) / sqrt(length(own))
  }
  reach <- (if (is.finite(fit$a)) fit$a else 3.7) / (fit[["curvature"]] %or% 1)
  size < reach * fit$options$alpha * column_lambdas(fit)[columns]
}

# So many standard errors from zero, a coefficient is all but never dropped.
clear_t_value <- 4

# If every penalised coefficient is large, the one nearest to zero is varied. A group goes whole,
# by the root of its F statistic.
is_small <- function(fit, columns, estimate, covariance) {
  group <- fit$group[columns]
  standardised <- stats::ave(as.double(seq_along(columns)), group, FUN = function(own) {
    sqrt(mean(estimate[own] * solve(covariance[own, own], estimate[own], tol = 0)))
  })
  penalised <- !is_forced(fit)[columns]
  small <- penalised & (is_shrunk(fit, columns) | standardised < clear_t_value)
  if (any(small)) unname(small) else group == group[which.min(standardised / penalised)]
}

# The columns that the oracle is told of. No method finds many more than n / (2 log p) coefficients,
# so by default they are that many: the largest, and then the zeros nearest to being selected.
oracle_columns <- function(fit, design, kept, scale, named) {
  known <- union(active_columns(fit), named)
  if (is.null(named)) {
    residual <- fit$data$y - family_of(fit$family)$mean(fit$linear_predictors)
    residual <- residual[simulated_rows(fit$data)] * (design$weights %or% 1)
    score <- abs(crossprod(design$x, residual))
    spread <- sqrt(colSums(design$x^2))
    size <- abs(fit$coefficients[slope_rows(fit)][kept]) * scale * spread
    size[is_forced(fit)[kept]] <- Inf
    findable <- max(fit$n / (2 * log(length(kept) + 1)), sum(!is_shrunk(fit, known)) + 2)
    ranked <- utils::head(order(-size, -score / spread), 2L * length(known) + 30L)
    ranked <- ranked[diag(moment_root(crossprod(design$x[, ranked, drop = FALSE]))) > 0]
    known <- kept[utils::head(ranked, floor(min(findable, length(known) + 10, fit$n - 2)))]
  }
  known <- sort(known)
  if (length(known) == 0L || length(known) + fit$settings$intercept >= fit$n) {
    stop_scadrisk(
      "data", "There is no comparator: ", fit$n, " rows are too few even for an oracle's ",
      count_of(max(length(known), 1L), "column"), "."
    )
  }
  known
}

# Every truth meets the same draws, and so does another call with this seed.
audit_run <- function(plan, estimators, truths, reps, seed, level = NULL) {
  run <- risk_at(
    plan$design, estimators, as.matrix(truths) * plan$scale, reps, seed,
    level = level, comparator = plan$comparator, threads = plan$threads
  )
  plan$meter$advance(reps * NCOL(truths))
  run
}

audit_truths <- function(plan, points) {
  truths <- matrix(plan$anchor, length(plan$anchor), NCOL(points))
  truths[plan$varied, ] <- points * plan$unit
  truths
}
