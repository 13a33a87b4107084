# Covariances of a fit with a linear predictor for each class. The core works on class_contrasts(),
# and results are for the coefficients that sum to zero, class after class.

# A separated fit's information is `damped`, which would bias the variance of a column that others
# inflate by more than this.
most_damped_inflation <- 1e7

# A submodel() with its `eta`, `start` and penalised slopes as the core has them.
in_contrasts <- function(model) {
  if (!by_class(model$data)) {
    return(model)
  }
  contrasts <- class_contrasts(length(model$data$classes))
  convert <- function(own) if (length(own)) matrix(own, ncol = nrow(contrasts)) %*% contrasts
  model[c("eta", "start")] <- list(convert(model$eta), convert(model$start))
  if (!is.null(model$penalty)) model$penalty$slope <- convert(model$penalty$slope)
  model
}

# As run_covariance(). A linear model of the same columns says which are spanned or rest on one
# unit, and lends its degrees of freedom.
class_covariance <- function(model, variance, whole, start, penalty, damped = FALSE, ...) {
  classes <- length(model$data$classes)
  check_model_size((length(model$index) + 1L) * classes)
  if (length(model$weight) * classes^2 > max_expanded_cells) {
    stop_scadrisk("limit", "Rows times classes squared is limited to ", max_expanded_cells, ".")
  }
  linear <- run_covariance(as_linear(model), variance)
  contrasts <- class_contrasts(classes)
  first <- intercept_first(model)
  model <- in_contrasts(c(model, list(start = start, penalty = penalty)))
  model$start <- model$start[order(first), ]
  core <- core_covariance(model, variance == "robust", TRUE, ..., damped = damped)
  map <- kronecker(contrasts, diag(length(first))[first, , drop = FALSE])
  spread <- c(core$spread, 1)[first]
  in_units <- function(part, noise) {
    covariance <- map %*% tcrossprod(part$matrix, map)
    error_part(diag(covariance), ifelse(spread > 0, noise / spread, 0), if (whole) covariance)
  }
  inflation <- (utils::tail(linear$unscaled, length(linear$spread)) * linear$spread)^2
  regular <- !damped || !any(linear$spanned, inflation > most_damped_inflation)
  each_class <- function(parts) lapply(parts, rep, classes)
  c(each_class(linear[c("determined", "spanned")]), list(
    estimate = c(map %*% (core$estimate %or% numeric(ncol(map)))),
    correction = c(map %*% (core$correction %or% numeric(ncol(map)))),
    converged = core$converged, rank = regular * core$rank / (classes - 1) * classes, df = Inf,
    model = in_units(core, model_noise(model, core, variance)$size / sqrt(core$curvature))
  ), if (variance == "robust") {
    list(robust = c(
      in_units(core$jackknife, 1), each_class(linear$robust[c("inflation", "df", "pinned")]),
      list(skewness = 0, bias = 0)
    ))
  })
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
