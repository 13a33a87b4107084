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
#' # What holds
#'
#' Model error is the mean squared error of the linear predictor over your rows, apart from its
#' mean. If the unpenalised slopes are normal and their covariance is known, the hedge's model error
#' is on average at most theirs, whatever the true coefficients. That is a theorem.
#'
#' The covariance is in fact estimated, from the residuals. So it allows for uneven errors, for more
#' or less dispersion than the family has, and for the fit's `cluster`. In a search over these in
#' every family, from 60 rows or 40 clusters up, the hedge's model error was at most 1.04 times the
#' unpenalised fit's. `vignette("hedge")` has the formula, the proof and the measurements.
#'
#' * That is an average over data sets and over all the slopes together. A single coefficient can be
#'   estimated worse.
#' * Rows that are dependent must be given to the fit as a `cluster`.
#' * The residuals count as noise, even where they show a curve or an interaction that the model
#'   lacks. A level of one row has no residual, and is taken to be as noisy as the others.
#' * A row of binomial trials is one observation, unless the rows are the cells of a small
#'   cross-classification or there are at most two for each coefficient: then each trial is.
#' * Where the errors are very uneven, little shrinkage is safe, and the hedge gains little.
#'
#' # Limits
#'
#' The unpenalised fit on all columns must exist: more rows than columns, and no separated outcomes.
#' Columns that are constant or collinear are left out, get the coefficient 0, and are named. With
#' fewer than three columns that may be dropped no shrinkage is safe, and the result is the
#' unpenalised fit, with a warning. Clusters must outnumber the columns by two. Where columns are so
#' nearly collinear that rounding would decide the robust hedge, it too is the unpenalised fit. The
#' hedge is limited to 1,000 columns.
#'
#' @param fit A fit from [scad_fit()].
#' @param prior Two numbers from 0 to 10: what a submodel adds to its log weight for each term that
#'   it drops, and for each of that term's columns after the first. A larger first number gains more
#'   where the nonzero coefficients are large, and less where they are near the noise. The theorem
#'   holds for any `prior` that is chosen without looking at the response.
#' @param sweeps `NULL`, or a whole number of at least 10: sample the submodels by so many Gibbs
#'   sweeps. `NULL` sums over all of them up to 20 terms, and takes 1,000 sweeps beyond. The sampler
#'   has a fixed stream of its own, so the result is repeatable.
#' @param ... Must be empty.
#' @param variance `"robust"` takes the covariance from the residuals. `"model"` trusts the
#'   family's: even errors, and no extra dispersion. It gains a little more in a linear model where
#'   that is right, and can be several times worse than the unpenalised fit where it is not. It is
#'   refused for clusters, Huber's loss and the gamma, Tweedie and quasi families, and outside
#'   linear models for `weights` and for responses that are not counts. The default is `"robust"`
#'   for `risk_hedge()`, which meets real data, and `"model"` for `est_hedge()`, since a design's
#'   errors are even.
#' @return `risk_hedge()`: a list of class `"risk_hedge"`, with [coef()], [predict.risk_hedge()] and
#'   `print()` methods.
#'
#'   * `coefficients`, and the unpenalised fit's as `full`: named vectors like `coef(fit)`.
#'   * `inclusion`: for each term, the weight of the submodels that keep it. It is not a probability
#'     that the term matters, and can be low for an unmistakable effect.
#'   * `risk`: an estimate, from these data, of the hedge's model error over the
#'     unpenalised fit's. It is noisy, and can fall outside 0 to 1.
#'   * `sampling_error`: an estimate of what sampling adds to that ratio; 0 for an exact sum.
#'   * `dropped`: the names of the columns that were left out.
#'   * `free`: the number of columns that could be dropped.
#'   * `variance` (`"model"` or `"robust"`), `prior`, `sweeps` (0 for an exact sum) and `fit`.
#'
#'   `est_hedge()`: an estimator for [risk_study()] or [est_apply()]. Given the same `variance`, it
#'   is `risk_hedge()`.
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
risk_hedge <- function(fit, prior = c(3, 0.5), sweeps = NULL, ..., variance = "robust") {
  check_no_dots(...)
  fit <- fit_view(fit, "risk_hedge()")
  refuse_by_class(fit, "risk_hedge()")
  refuse_curves(fit, "risk_hedge()", "write the curves into the formula, as with splines::ns()")
  refuse_bounds(fit, "risk_hedge()", "it starts from the fit without them")
  estimator <- est_hedge(prior = prior, sweeps = sweeps, variance = variance)
  if (variance == "model") check_model_variance(fit)
  solved <- as_solved(fit)
  full <- wald_model(solved, variance)
  decoded <- function(coefficients) recoded_coefficients(fit, coefficients, solved = FALSE)
  groups <- fit_groups(fit)
  forced <- is_forced(fit)[full$columns]
  settings <- hedge_settings(estimator, groups[full$columns], forced)
  found <- .Call(ffi_hedge, c(full$noise, list(slopes = full$slopes, settings = settings)))
  structure(
    list(
      format_version = saved_format,
      coefficients = decoded(moved_coefficients(solved, full, found$slopes)),
      full = decoded(full$coefficients),
      inclusion = term_inclusion(fit, groups, full$columns, found$inclusion, forced),
      risk = 1 + found$excess_risk / found$full_risk,
      sampling_error = found$sampling_error / found$full_risk,
      dropped = fit$columns[-full$columns], free = sum(!forced), variance = variance,
      prior = settings$prior, sweeps = settings$sweeps, fit = fit$object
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

# The unpenalised slopes and their noise, in multiples of `unit` so that no square overflows.
wald_model <- function(fit, variance) {
  model <- unpenalised_model(fit)
  columns <- which(model$state == 0L)
  information <- fit_information(model, columns)
  y_unit <- if (fit$y_scale > 0) fit$y_scale else 1
  inverse <- inverse_information(fit, columns, information)
  unit <- information$spread / y_unit
  list(
    coefficients = stats::setNames(model$coefficients, names(fit$coefficients)), columns = columns,
    data = model$data, unit = unit, linear_predictors = model$linear_predictors,
    slopes = unname(model$coefficients[slope_rows(fit)][columns]) * unit,
    noise = if (variance == "robust") {
      robust_variance(model, columns, y_unit)
    } else {
      trusted_variance(model, inverse, information$curvature, y_unit)
    }
  )
}

inverse_information <- function(fit, columns, information) {
  root <- moment_root(information$matrix)
  if (any(diag(root) == 0)) {
    unclear <- quote_names(fit$columns[columns[diag(root) == 0]])
    stop_scadrisk("data", "Other columns all but span ", unclear, ": leave some of them out.")
  }
  chol2inv(root)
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
    family <- family_of(fit$family)
    eta <- full$linear_predictors
    weights <- row_weights(fit) * family$slope(eta) / family$variance(eta, full$data) *
      family$slope(eta)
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
