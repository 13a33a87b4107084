#' Sparsity's gain without its worst case
#'
#' A sparse fit beats least squares when the terms it drops are exactly zero, and can be several
#' times worse when they are small: see [risk_audit()]. The hedge avoids that loss. It keeps
#' most of the gain where at least three columns are zero and the others are clearly not; elsewhere
#' it gains little. It is not sparse: it pulls least squares toward every submodel at
#' once, each by as much as is safe and as the data support.
#'
#' The hedge takes from `fit` its data, weights, offset, terms and forced-in terms. It does not
#' depend on the fit's penalty or lambda. It keeps or drops the fit's [groups][scad_groups] whole,
#' and refuses a fit with bounds.
#'
#' # The guarantee
#'
#' With normal errors of known variance, the hedge's mean squared error of the fitted values is at
#' most that of least squares, whatever the true coefficients. That is a theorem. The variance is in
#' fact estimated, and simulation then finds truths at which the hedge is slightly worse: by under
#' 1%, and less as the rows grow. `vignette("hedge")` has the formula, the proof and these
#' measurements. In other families the hedge shrinks the full model's normal
#' approximation, so the guarantee is for large samples. It can fail where a level has only a few
#' events, and [risk_audit()] then shows that.
#'
#' It is a guarantee on average over data sets and over all the slopes together. A single
#' coefficient can be estimated worse. It assumes that the rows are independent and have the model's
#' variance. With clusters, and outside linear models with responses or weights that are not counts,
#' the hedge uses the robust covariance of [confint.scad_fit()] instead. The guarantee is then for
#' large samples, with errors measured in that covariance.
#'
#' # Limits
#'
#' The unpenalised fit on all columns must exist: more rows than columns, and no separated outcomes.
#' Columns that are constant or collinear are left out, get the coefficient 0, and are named. With
#' fewer than three columns that may be dropped no shrinkage is safe, and the result is the
#' unpenalised fit, with a warning. The hedge is limited to 1,000 columns.
#'
#' @param fit A fit from [scad_fit()].
#' @param prior Two numbers from 0 to 10: what a submodel adds to its log weight for each term that
#'   it drops, and for each of that term's columns after the first. A larger first number gains more
#'   where the nonzero coefficients are large, and less where they are near the noise. The guarantee
#'   holds for any `prior` that is chosen without looking at the response.
#' @param sweeps `NULL`, or a whole number of at least 10: sample the submodels by so many Gibbs
#'   sweeps. `NULL` sums over all of them up to 20 terms, and takes 1,000 sweeps beyond. The sampler
#'   has a fixed stream of its own, so the result is repeatable.
#' @param ... Must be empty.
#' @return `risk_hedge()`: a list of class `"risk_hedge"`, with [coef()], [predict.risk_hedge()] and
#'   `print()` methods.
#'
#'   * `coefficients`, and the unpenalised fit's as `full`: named vectors like `coef(fit)`.
#'   * `inclusion`: for each term, the weight of the submodels that keep it. It is not a probability
#'     that the term matters.
#'   * `risk`: an unbiased estimate, from these data, of the hedge's model error over the
#'     unpenalised fit's. It is noisy, and can fall outside 0 to 1.
#'   * `sampling_error`: an estimate of what sampling adds to that ratio; 0 for an exact sum.
#'   * `dropped`: the names of the columns that were left out.
#'   * `free`: the number of columns that could be dropped.
#'   * `variance` (`"model"` or `"robust"`), `prior`, `sweeps` (0 for an exact sum) and `fit`.
#'
#'   `est_hedge()`: the same estimator, for [risk_study()] or [est_apply()].
#' @seealso [risk_audit()], which also takes a hedge.
#' @family estimators
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars)
#' hedge <- risk_hedge(fit)
#' hedge
#' predict(hedge, mtcars[1:3, ])
#'
#' study <- risk_study(design_gaussian(diag(6)), list(scad = est_scad(), hedge = est_hedge()),
#'   theta = c(2, 1, 0, 0, 0, 0), gamma = 0:12, n = 1000, seed = 1
#' )
#' plot(study, "rel_me")
#' @export
risk_hedge <- function(fit, prior = c(3, 0.5), sweeps = NULL, ...) {
  check_no_dots(...)
  fit <- check_fit(fit, "risk_hedge()")
  refuse_by_class(fit, "risk_hedge()")
  refuse_bounds(fit, "risk_hedge()", "it starts from the fit without them")
  estimator <- est_hedge(prior = prior, sweeps = sweeps)
  solved <- as_solved(fit)
  full <- wald_model(solved)
  decoded <- function(coefficients) recoded_coefficients(fit, coefficients, solved = FALSE)
  groups <- fit_groups(fit)
  forced <- is_forced(fit)[full$columns]
  settings <- hedge_settings(estimator, groups[full$columns], forced)
  found <- .Call(ffi_hedge, c(full, list(settings = settings)))
  structure(
    list(
      format_version = saved_format,
      coefficients = decoded(moved_coefficients(solved, full, found$slopes)),
      full = decoded(full$coefficients),
      inclusion = term_inclusion(fit, groups, full$columns, found$inclusion, forced),
      risk = 1 + found$excess_risk / length(full$columns),
      sampling_error = found$sampling_error / length(full$columns),
      dropped = fit$columns[-full$columns], free = sum(!forced), variance = full$variance,
      prior = settings$prior, sweeps = settings$sweeps, fit = fit
    ),
    class = "risk_hedge"
  )
}

unpenalised_model <- function(fit) {
  count <- sum(fit$state == 0L)
  check_hedge_size(count)
  if (count == 0L) refuse_hedge(fit, "every column is constant")
  if (count + fit$settings$intercept >= fit$n) {
    refuse_hedge(fit, paste(fit$n, "rows are too few for", count_of(count, "column")))
  }
  model <- tryCatch(full_model(fit), scadrisk_data_error = function(error) {
    refuse_hedge(fit, "it does not converge, as when the outcomes are separated")
  })
  if (is_separated(model)) refuse_hedge(fit, describe_separation(model))
  model
}

# The unpenalised slopes and their covariance, in multiples of `unit` so that no square overflows.
wald_model <- function(fit) {
  model <- unpenalised_model(fit)
  columns <- which(model$state == 0L)
  information <- fit_information(model, columns)
  y_unit <- if (fit$y_scale > 0) fit$y_scale else 1
  full <- list(
    coefficients = stats::setNames(model$coefficients, names(fit$coefficients)), columns = columns,
    unit = information$spread / y_unit, linear_predictors = model$linear_predictors,
    covariance = inverse_information(fit, columns, information), variance = hedge_variance(fit)
  )
  full$slopes <- unname(model$coefficients[slope_rows(fit)][columns]) * full$unit
  if (full$variance == "robust") {
    return(with_robust_covariance(fit, full))
  }
  noise <- wald_noise(model, length(columns) + fit$settings$intercept)
  total <- sum(row_weights(fit)) * information$curvature
  c(full, list(dispersion = noise$dispersion / y_unit^2 / total, df = noise$df))
}

inverse_information <- function(fit, columns, information) {
  root <- moment_root(information$matrix)
  if (any(diag(root) == 0)) {
    unclear <- quote_names(fit$columns[columns[diag(root) == 0]])
    stop_scadrisk("data", "Other columns all but span ", unclear, ": leave some of them out.")
  }
  chol2inv(root)
}

# Too large a variance would make the hedge shrink more than is safe. The model's own has no claim
# to be right with clusters, or where a response or a weight that should count something does not.
hedge_variance <- function(fit) {
  data <- sampled_data(fit)
  family <- family_of(fit$family)
  if (family$has_scale && !family$quadratic) {
    return("robust") # the loss is no likelihood
  }
  uncounted <- !family$has_scale && is.null(data$count) &&
    any(weighted_rows(data$weights, data) != 1)
  if (uncounted || length(data$cluster) || length(data$dispersion)) "robust" else "model"
}

with_robust_covariance <- function(fit, full) {
  robust <- full_inference(fit, "robust")
  rows <- slope_rows(fit)[full$columns]
  full$covariance <- robust$covariance[rows, rows, drop = FALSE] * tcrossprod(full$unit)
  if (anyNA(full$covariance) || robust$df <= length(rows)) {
    stop_scadrisk(
      "data", "These data need a robust covariance of all the slopes, and have none: there are ",
      "too few clusters, or some coefficient has no interval in confint(fit)."
    )
  }
  c(full, list(dispersion = 1, df = robust$df))
}

wald_noise <- function(model, size) {
  if (!family_of(model$family)$has_scale) {
    return(list(dispersion = 1, df = Inf))
  }
  df <- model$n - size
  list(dispersion = sum(weighted_deviances(model$data, model$linear_predictors)) / df, df = df)
}

refuse_hedge <- function(fit, cause) {
  stop_scadrisk(
    "data", "The hedge starts from ", family_of(fit$family)$method, " on all columns, and there ",
    "is no such fit here: ", cause, "."
  )
}

# The intercept follows the slopes, so that the linear predictor stays put at the columns' centre.
moved_coefficients <- function(fit, full, slopes) {
  move <- (slopes - full$slopes) / full$unit
  if (fit$settings$intercept) {
    weights <- row_weights(fit) * family_of(fit$family)$variance(full$linear_predictors)
    weights[row_weights(fit) == 0] <- 0
    move <- c(-sum(x_cross_product(fit$data$x, full$columns, weights / sum(weights)) * move), move)
  }
  rows <- coefficient_places(fit, full$columns)
  replace(full$coefficients, rows, full$coefficients[rows] + move)
}

# A term with both kinds of column reports the weight of those that are not forced in.
term_inclusion <- function(fit, groups, columns, inclusion, forced) {
  labels <- fit$group_names %or% fit$columns
  places <- order(forced)[match(seq_along(labels), groups[columns][order(forced)])]
  stats::setNames(inclusion[places] %|% 0, labels)
}
