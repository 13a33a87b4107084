# Calls for the C core's covariances. vignette("inference") has the theory.

variances <- c("robust", "model")

# A covariance takes memory of the order of its size squared, and time of its size cubed.
largest_model <- 5000L

# A coefficient has no robust variance if more than this share of it, which is above rounding, comes
# from a row or cluster that the fit passes through.
largest_pinned_share <- 1e-6

check_model_size <- function(size, advice = NULL) {
  if (size > largest_model) {
    stop_scadrisk(
      "limit", "A covariance matrix is limited to ", count_of(largest_model, "coefficient"),
      ", and this one would have ", format(size, big.mark = ","), ". ", advice
    )
  }
}

# The Hessian of the mean loss in the slopes of columns `index`, with the intercept profiled out,
# is curvature * outer(spread, spread) * matrix.
fit_information <- function(fit, index) {
  .Call(ffi_information, submodel(fit, fit$data, index, fit$linear_predictors))
}

core_covariance <- function(model, robust, whole = FALSE, refit = FALSE, bread = FALSE, ...) {
  flags <- list(robust = robust, whole = whole, refit = refit, bread = bread)
  .Call(ffi_covariance, c(model, flags, list(...)))
}

# The core has the intercept last.
intercept_first <- function(model) {
  c(if (model$intercept) length(model$index) + 1L, seq_along(model$index))
}

# The same columns under least squares.
as_linear <- function(model) {
  model$data$family <- least_squares_family
  model$data[c("predictors", "offset")] <- list(NULL)
  replace(model, "eta", list(NULL))
}

# Errors, from variances that are in these `units`, and the correlation of a `covariance` if given.
error_part <- function(variances, units, covariance = NULL) {
  root <- sqrt(pmax.int(variances, 0))
  scale <- replace(1 / root, root == 0, 0)
  list(error = root * units, correlation = if (!is.null(covariance)) covariance * tcrossprod(scale))
}

# In a risk set, the other rows share the information about a level that only one row or cluster
# has, so its leverage stays below 1. It is 1 in a linear model with the same columns.
is_pinned <- function(model, jackknife) {
  if (family_of(model$data$family)$has_baseline) {
    model$intercept <- TRUE
    jackknife <- core_covariance(as_linear(model), robust = TRUE)$jackknife
  }
  is.nan(jackknife$pinned) | jackknife$pinned > largest_pinned_share
}

# The root of the dispersion over the total weight, and its degrees of freedom. The model's own
# variance takes the weights as given, as glm() does.
model_noise <- function(model, core, variance) {
  data <- model$data
  weight <- sum(data$weights %or% length(data$y))
  family <- family_of(data$family)
  by_pearson <- family$has_dispersion && variance == "model"
  if (!family$has_scale && !by_pearson) {
    return(list(size = 1 / sqrt(if (variance == "robust") model$total else weight), df = Inf))
  }
  df <- sum(row_repeats(data)) - core$rank
  eta <- core[["eta"]] %or% model$eta %or% 0
  squares <- if (by_pearson) pearson_squares(data, eta) else family$squares(data, eta, core$rank)
  list(size = sqrt(squares / max(df, 0) / weight), df = df)
}
