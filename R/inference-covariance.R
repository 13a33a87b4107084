# From the C core's covariances to estimates and their intervals. vignette("inference") has the
# theory.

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

# The covariance of a submodel(), with the intercept first. Its `model` and `robust` parts each have
# the `error` of every coefficient and, if `whole`, their `correlation`.
run_covariance <- function(model, variance, whole = FALSE, start = NULL, penalty = NULL, ...) {
  if (by_class(model$data)) {
    return(class_covariance(model, variance, whole, start, penalty, ...))
  }
  first <- intercept_first(model)
  core <- core_covariance(
    model, variance == "robust", whole, ...,
    start = if (length(start)) start[order(first)], penalty = penalty
  )
  spread <- c(core$spread, 1)[first]
  in_units <- function(part, noise) {
    covariance <- if (whole) part$matrix[first, first, drop = FALSE]
    error_part(part$diagonal[first], noise / spread, covariance)
  }
  noise <- model_noise(model, core, variance)
  result <- list(
    estimate = core$estimate[first], correction = core$correction[first],
    converged = core$converged, rank = core$rank, spread = core$spread,
    determined = core$determined[first], spanned = core$diagonal[first] == 0, df = noise$df,
    unscaled = sqrt(core$diagonal[first] / core$curvature) / spread,
    model = in_units(core, noise$size / sqrt(core$curvature))
  )
  jackknife <- core$jackknife
  if (!is.null(jackknife)) {
    result$robust <- c(
      in_units(jackknife, 1),
      lapply(jackknife[c("inflation", "df", "skewness")], `[`, first),
      list(pinned = is_pinned(model, jackknife)[first], bias = jackknife$bias[first] / spread)
    )
  }
  result
}

# The core has the intercept last.
intercept_first <- function(model) {
  c(if (model$intercept) length(model$index) + 1L, seq_along(model$index))
}

# The same columns under least squares.
as_linear <- function(model) {
  model$data$family <- families_with("quadratic")[1L]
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
  if (!family_of(data$family)$has_scale) {
    return(list(size = 1 / sqrt(if (variance == "robust") model$total else weight), df = Inf))
  }
  df <- sum(model$copies) - core$rank
  eta <- core[["eta"]] %or% model$eta %or% 0
  squares <- family_of(data$family)$squares(data, eta, core$rank)
  list(size = sqrt(squares / max(df, 0) / weight), df = df)
}

# Estimates for every coefficient of a fit, from `parts` that hold those at `places`:
#   estimate, error   its standard error
#   df                of the error
#   least             an error to be used at least, with the normal quantile
#   skewness          of the score
#   reason            why there is no interval, as a name in `missing_reasons`; NA if there is one
new_estimates <- function(fit, places, parts, otherwise) {
  blank <- `names<-`(numeric(length(fit$coefficients)), names(fit$coefficients))
  estimates <- list(
    estimate = blank + NA, error = blank + NA, df = blank + Inf, least = blank, skewness = blank,
    reason = `names<-`(rep(otherwise, length(blank)), names(blank))
  )
  estimates$reason[places] <- NA
  for (name in names(parts)) if (!is.null(parts[[name]])) estimates[[name]][places] <- parts[[name]]
  estimates
}

withhold <- function(estimates, places, reason) {
  estimates$error[places] <- NA
  estimates$reason[places] <- reason
  estimates
}

standard_errors <- function(estimates) pmax(estimates$error, estimates$least)

interval_limits <- function(estimates, level) {
  tail <- (1 - level) / 2
  z <- stats::qnorm(tail, lower.tail = FALSE)
  widened <- estimates$error * stats::qt(tail, estimates$df, lower.tail = FALSE) / z
  scale <- pmax.int(widened, estimates$least)
  limits <- estimates$estimate + scale * cbind(
    -skewed_quantile(tail, -estimates$skewness), skewed_quantile(tail, estimates$skewness)
  )
  limits[is.na(limits)] <- NA # not NaN
  percents <- format(100 * c(tail, 1 - tail), trim = TRUE, scientific = FALSE, digits = 3)
  dimnames(limits) <- list(names(estimates$estimate), paste(percents, "%"))
  limits
}

# The upper quantile of a coefficient whose score is as skewed as a Poisson count of mean
# 1 / skewness^2: that of the log of a gamma variable, in standard errors. For a rare level this is
# Jeffreys' interval. Firth's fit gives a level at least half an event.
skewed_quantile <- function(tail, skewness) {
  events <- pmax.int(1 / skewness^2, 1 / 2)
  # Beyond this many events the quantile is the normal one to five digits, and qgamma() loses them.
  skewed <- which(events < 1e10)
  events <- events[skewed]
  side <- sign(skewness[skewed])
  count <- stats::qgamma(c(tail, 1 - tail)[1L + (side > 0)], events)
  quantile <- rep(stats::qnorm(tail, lower.tail = FALSE), length(skewness))
  replace(quantile, skewed, side * sqrt(events) * log(count / events))
}

# A variance that underflows would read as a coefficient that was not selected.
covariance_matrix <- function(errors, correlation) {
  lost <- which(errors > 0 & (errors^2 < .Machine$double.xmin | is.infinite(errors^2)))
  if (length(lost)) {
    stop_scadrisk(
      "limit", "The variance of ", quote_names(names(lost)), " is beyond double precision. Change ",
      "the units, or take the standard errors from summary()."
    )
  }
  outer(errors, errors) * correlation
}
