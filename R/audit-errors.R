# The errors of an audit: those of the fit's data, put into its design as src/study/draws.h says.

# Responses of the design's rows. A row of trials has its successes first.
simulated_response <- function(data) {
  rows <- simulated_rows(data)
  if (is.null(data$trials)) {
    return(data$y[rows])
  }
  as.double(trial_places(data) < round(data$y * data$trials)[rows])
}

# Counted from 0 in each repeat of a row.
trial_places <- function(data) {
  (sequence(row_copies(data)) - 1) %% data$trials[simulated_rows(data)]
}

# The independent units of the design's rows, as the hedge takes them. NULL if each is one.
simulated_clusters <- function(data, coefficients) {
  units <- if (!is.null(data$cluster)) {
    data$cluster[simulated_rows(data)]
  } else if (pools_trials(data, coefficients)) {
    cumsum(trial_places(data) == 0)
  }
  if (!is.null(units)) match(units, unique(units))
}

# The design has a row for each trial. A fit that takes its dispersion from rows of trials must get
# those rows back, as src/study/estimator.h says.
pooled_trials <- function(design, data) {
  if (!any(data$trials > 1) || isTRUE(data$tabulated)) {
    return(NULL)
  }
  first <- which(trial_places(data) == 0)
  trials <- as.double(data$trials[simulated_rows(data)[first]])
  weights <- trials * (design$weights[first] %or% 1)
  list(
    family = design$family, x = design$x[first, , drop = FALSE], y = numeric(length(first)),
    weights = weights / mean(weights), offset = design$offset[first], copies = trials,
    count = sum(trials)
  )
}

# A response of two classes has its variance by its mean.
audit_dispersion <- function(fit, errors) {
  family <- family_of(fit$family)
  if (errors == "own" && !family$has_scale && !family$has_classes) c(pearson_dispersion(fit))
}

# The residuals are the full model's, so that selection plays no part, unless there is none.
with_own_errors <- function(design, fit, full) {
  model <- (if (full) value_or_reason(full_model(fit))$value) %or% fit
  eta <- unname(model$linear_predictors[simulated_rows(fit$data)])
  if (is_linear(design)) {
    residuals <- (simulated_response(fit$data) - eta) * sqrt(design$weights %or% 1)
    exact <- max(abs(residuals)) <= fit$y_scale / max_standard_errors
    return(if (exact) design else wild_design(design, residuals / max(abs(residuals)), full))
  }
  design$dispersion <- audit_dispersion(fit, "own")
  if (!anyDuplicated(design$cluster)) {
    return(design)
  }
  with_shared_effect(design, matching_share(design, simulated_response(fit$data), eta))
}

# Each cluster's residuals take a random sign. Least squares has shrunk them along the cluster's
# principal axes, by the root of 1 less the leverage, and that is undone. A row that it passes
# through shows nothing of its error, and gets a normal one.
wild_design <- function(design, residuals, full) {
  n <- length(residuals)
  cluster <- design$cluster %or% seq_len(n)
  basis <- if (full) fitted_basis(design) else matrix(0, n, 0L)
  residuals <- residuals / sqrt(sum(residuals^2) / (n - ncol(basis)))
  leverage <- rowSums(basis^2)
  shared <- residuals * residual_boost(leverage)
  for (rows in if (full && anyDuplicated(cluster)) split(seq_len(n), cluster)) {
    axes <- svd(basis[rows, , drop = FALSE], nv = 0L)
    along <- crossprod(axes$u, residuals[rows]) * (residual_boost(axes$d^2) - 1)
    shared[rows] <- residuals[rows] + axes$u %*% along
  }
  own <- as.double(residual_boost(leverage) == 0)
  design[c("errors", "shared", "own", "shared_by")] <- list("wild", shared, own, cluster)
  design
}

residual_boost <- function(leverage) (leverage < 1 - 1e-7) / sqrt(pmax(1 - leverage, 1e-7))

# Orthonormal columns that span the weighted design.
fitted_basis <- function(design) {
  rows <- scaled_rows(design, design$intercept)
  slopes <- t(backsolve(model_error_root(design), t(rows), transpose = TRUE))
  level <- sqrt(rep_len(design$weights %or% 1, nrow(rows)) / nrow(rows))
  cbind(slopes, if (design$intercept) level)
}

# Flipped residuals are no outcomes or counts. So these keep their family's law, and its mean, while
# a cluster has this share of the variance of their normal scores in common.
with_shared_effect <- function(design, share) {
  n <- nrow(design$x)
  design[c("correlation", "shared_by")] <- list(share, design$cluster)
  design[c("shared", "own")] <- list(rep(sqrt(share), n), rep(sqrt(1 - share), n))
  design
}

# The share at which simulated residuals agree within clusters as much as the observed ones do.
matching_share <- function(design, y, eta) {
  shares <- c(0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1)
  family <- family_of(design$family)
  sizes <- tabulate(design$cluster)
  # Summed over the pairs in a cluster, and over single rows.
  products <- function(y) {
    residuals <- (y - family$mean(eta)) / sqrt(pmax(family$variance(eta), .Machine$double.xmin))
    c(sum(rowsum(residuals, design$cluster)^2) - sum(residuals^2), sum(residuals^2))
  }
  agreement <- function(sums) sum(sums[1L, ]) / sum(sums[2L, ])
  design[c("baseline", "offset")] <- list(0, eta)
  batch <- list(seed = 1L, n = length(y), first = 1L, count = 1L)
  draws <- seq_len(ceiling(min(4000 / sum(sizes > 1L), 1e6 / length(y))))
  simulated <- cummax(vapply(shares[-1L], function(share) {
    trial <- with_shared_effect(design, share)
    agreement(vapply(draws, function(index) {
      products(draw_rows(trial, batch, matrix(0, design$p), index)$y)
    }, numeric(2L)))
  }, 0))
  observed <- agreement(cbind(products(y)))
  if (!isTRUE(observed > 0 && max(simulated) > 0)) {
    return(0)
  }
  stats::approx(c(0, pmax(simulated, 0)), shares, observed, rule = 2L, ties = min)$y
}

# What the result says of them.
simulated_errors <- function(design) {
  list(
    errors = if (design$errors == "wild") "wild" else "model",
    dispersion = design$dispersion %or% NA_real_, correlation = design$correlation %or% NA_real_
  )
}

# A weight that counts rows stands for so many responses.
simulated_rows <- function(data) {
  rows <- seq_along(data$y)
  if (is.null(data$count)) weighted_rows(rows, data) else rep(rows, data$copies)
}
