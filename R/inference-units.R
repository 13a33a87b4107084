# What counts as one independent observation.

# The data with the `cluster` that they have or imply, and a `dispersion` if they lack counts. Where
# a row's trials are `overdispersed`, they are one observation.
sampled_data <- function(fit, variance = "robust") {
  data <- fit$data
  if (variance == "model") {
    return(data)
  }
  data$cluster <- data$cluster %or% small_strata(data)
  data$dispersion <- if (lacks_counts(data) || is_underdispersed(fit)) pearson_dispersion(fit)
  if (is.null(data$cluster) && is_overdispersed(fit)) {
    data[c("overdispersed", "copies", "trials")] <- list(TRUE, row_repeats(data), NULL)
  }
  data
}

# Rates and shares that are not made of counts, so that the family's variance has no natural size.
lacks_counts <- function(data) {
  family <- family_of(data$family)
  family$has_mean && !family$has_scale && is.null(data$trials) &&
    (family$is_amount || !is.null(data$size) || any(weighted_rows(data$y != round(data$y), data)))
}

# Whether whole numbers clearly vary less than Poisson counts do, as rounded amounts can. A term of
# Pearson's statistic would have the mean 1 and the variance 2 + 1 / mu.
is_underdispersed <- function(fit) {
  clear <- 3
  family <- family_of(fit$family)
  if (!family$has_mean || family$has_scale || family$has_classes) {
    return(FALSE)
  }
  repeats <- weighted_rows(row_repeats(fit$data), fit$data)
  mean <- weighted_rows(family$mean(fit$linear_predictors), fit$data)
  unweighted <- replace(fit$data, "weights", list(row_repeats(fit$data)))
  pearson <- pearson_squares(unweighted, fit$linear_predictors)
  spare <- sum(repeats) - fit$path$df[fit$chosen]
  isTRUE(pearson < spare - clear * sqrt(sum(repeats * (2 + 1 / mean))))
}

# From the full model, so that the selection plays no part, unless that is too large or has no fit.
pearson_dispersion <- function(fit) {
  rows <- sum(row_repeats(fit$data))
  if (length(fit$columns) <= min(rows - 2L, most_default_columns)) {
    fit <- value_or_reason(full_model(fit))$value %or% fit
  }
  spare <- max(rows - fit$path$df[fit$chosen], 1)
  squares <- pearson_squares(fit$data, fit$linear_predictors)
  structure(max(squares / spare, .Machine$double.eps), df = spare)
}

# Rows that share a risk set have dependent scores, which matters when the sets are as small as
# matched pairs. Strata are independent, so they serve as clusters once they outnumber their rows.
small_strata <- function(data) {
  sizes <- if (!is.null(data$strata)) rowsum(row_copies(data), data$strata) else 1
  if (sum(sizes > 0L) > max(sizes)) data$strata
}

# Whether Pearson's test finds that a row's trials share more than their columns.
is_overdispersed <- function(fit) {
  test_level <- 0.95
  data <- fit$data
  if (is.null(within_variance(data)) || isTRUE(data$tabulated)) {
    return(FALSE)
  }
  dispersion <- pearson_dispersion(fit)
  df <- attr(dispersion, "df")
  c(dispersion) * df > stats::qchisq(test_level, df)
}

# What src/bridge/inference/read.h reads: the columns `index` of `data`, from sampled_data().
submodel <- function(fit, data, index, eta = NULL) {
  weight <- data$weights %or% rep(1, length(data$y))
  model <- list(
    data = data, index = as.integer(index), intercept = fit$settings$intercept, eta = eta,
    weight = weight / sum(weight), copies = row_copies(data), within = within_variance(data),
    total = if (is.null(data$dispersion)) sample_size(data) else sum(weight) / c(data$dispersion),
    threads = fit$settings$threads
  )
  if (!is.null(data$cluster)) {
    rows <- which(weight > 0)
    model$cluster_order <- rows[order(data$cluster[rows])]
    sizes <- rle(data$cluster[model$cluster_order])$lengths
    model$cluster_start <- cumsum(c(1L, sizes))
  }
  model
}

# The independent units, where these are not single observations.
unit_count <- function(data) {
  if (isTRUE(data$overdispersed)) sum(data$copies) else cluster_count(data)
}

# A larger full model would make summary() slow.
most_default_columns <- 500L
