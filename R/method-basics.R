#' Residuals and other standard quantities of a fit
#'
#' These describe the chosen fit, so none takes `lambda`: for another value, fit again with it. At
#' `lambda = 0` they agree with [lm()], [glm()] and `survival::coxph()`, except where Differences
#' says otherwise; for Huber, multinomial and Tweedie fits, see [scad_families].
#' A linear fit's use its `weights` as given, as `lm()` does; those of other families take them to
#' have mean 1. With `counts`, sums over the rows are those of the repeated rows.
#'
#' @section Differences:
#' * `fitted()` of a Cox fit is the relative hazard, `exp(predict(fit))`; that of `coxph()` is the
#'   centred linear predictor.
#' * `model.matrix()` has no intercept column, and score and Schoenfeld residuals are a matrix even
#'   with one column.
#' * `weights()` is `NULL` when there are none, as for `lm()`; `glm()` gives ones.
#' * `logLik()` of a gaussian fit leaves out rows of weight 0, as `lm()` does and `glm()` does not.
#' * `df.residual()` and `sigma()` of a Cox fit count events; `coxph()` has neither.
#' * `formula()` has an environment of its own, with copies of the functions and constants that the
#'   formula uses and nothing else, so that a saved fit is small and predicts anywhere. A formula
#'   that finds names as it runs, as with `get()`, keeps the environment that it was written in.
#'
#' @param object,x,formula A [scad_fit()].
#' @param type A string. For `residuals()` of a family that `glm()` has,
#'   `"response"` (the gaussian default), `"deviance"` (the default of the others), `"pearson"`
#'   or `"working"`; of the Cox family, `"martingale"` (the default), `"deviance"`, `"score"` or
#'   `"schoenfeld"`, all unweighted. `"partial"` adds each term's part of the linear predictor
#'   to the working (Cox: martingale) residuals, in a column for each term.
#'   For `weights()`, `"prior"` or (except for Cox) `"working"`.
#' @param formula. Changes to the formula, as for [update.formula()].
#' @param evaluate Logical: fit the updated call, or return it?
#' @param ... For `update()`, arguments of [scad_fit()] to change. Otherwise unused.
#' @return
#' * `fitted()`: a vector of means; for the Cox family, of relative hazards.
#' * `residuals()`: a vector. Score and Schoenfeld residuals are a matrix with a column for each
#'   nonzero coefficient; the latter has a row for each event, by stratum and time.
#' * `nobs()`: the number of rows with positive weight; for the Cox family, of events among them.
#'   A row counts once for each of its `counts`, whatever its weight or trials.
#' * `deviance()`: the deviance; for the Cox family, -2 times the log partial likelihood.
#' * `logLik()`: the log-likelihood, without the penalty. Its degrees of freedom are those of the
#'   fit, plus 1 for a gaussian variance, the dispersion of amounts or an estimated theta, so that
#'   [AIC()] and [BIC()] work.
#' * `df.residual()`: `nobs()` less the fit's degrees of freedom, and at most one less than the
#'   clusters. `sigma()`: the square root of the deviance over the former.
#' * `weights()`: the `weights`; with counts or trials, each row's whole weight in the loss; or, if
#'   `"working"`, that times each response's information, as in `glm()`.
#' * `model.matrix()`: the predictors. `model.frame()`: the variables of a formula fit.
#' * `formula()`: the formula.
#' * `update()`: a new fit. Given one value of `lambda`, a cross-validated fit keeps its chosen `a`
#'   and its solver and is not tuned again, so `update(fit, lambda = fit$lambda)` repeats it.
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars)
#' plot(fitted(fit), residuals(fit))
#' logLik(fit)
#' update(fit, . ~ . - wt, penalty = "mcp")
#' @export
residuals.scad_fit <- function(object, type = NULL, ...) {
  refuse_arguments(...)
  fit <- fit_view(object, "residuals()")
  family <- family_of(fit$family)
  types <- family$residual_types
  type <- check_choice(type %or% types[1L], "type", c(types, if (!by_class(fit)) "partial"))
  if (type == "partial") {
    base <- residuals.scad_fit(fit, if ("working" %in% types) "working")
    return(base + predict.scad_fit(fit, type = "terms"))
  }
  residuals <- family$residuals(fit$data, fit$linear_predictors, type, which(fit$coefficients != 0))
  # Schoenfeld's have a row for each event.
  if (type == "schoenfeld") residuals else stats::naresid(fit$na.action, residuals)
}

#' @rdname residuals.scad_fit
#' @export
fitted.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  fit <- fit_view(object, "fitted()")
  stats::napredict(fit$na.action, inverse_link(fit$family, fit$linear_predictors))
}

#' @rdname residuals.scad_fit
#' @importFrom stats nobs
#' @export
nobs.scad_fit <- function(object, ...) {
  data <- fit_view(object)$data
  data[["nobs"]] %or% family_of(data$family)$events(data) %or% as_count(sum(row_repeats(data)))
}

#' @rdname residuals.scad_fit
#' @export
deviance.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  fit <- fit_view(object, "deviance()")
  family_of(fit$family)$deviance(fit$data, fit$linear_predictors)
}

#' @rdname residuals.scad_fit
#' @export
logLik.scad_fit <- function(object, ...) {
  fit <- fit_view(object, "logLik()")
  family <- family_of(fit$family)
  value <- family$log_likelihood(fit$data, deviance.scad_fit(fit, ...))
  df <- fit$path$df[fit$chosen] + family$has_scale + family$is_amount + isTRUE(fit$data$free_theta)
  structure(value, df = df, nobs = nobs.scad_fit(fit), class = "logLik")
}

#' @rdname residuals.scad_fit
#' @export
df.residual.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  fit <- fit_view(object)
  min(spare_rows(fit), cluster_count(fit$data) - 1)
}

spare_rows <- function(fit) nobs.scad_fit(fit) - fit$path$df[fit$chosen]

#' @rdname residuals.scad_fit
#' @importFrom stats sigma
#' @export
sigma.scad_fit <- function(object, ...) {
  fit <- fit_view(object, "sigma()")
  refuse_arguments(...)
  fit$data$sigma %or%
    sqrt(deviance.scad_fit(fit) / spare_rows(fit))
}

#' @rdname residuals.scad_fit
#' @importFrom stats weights
#' @export
weights.scad_fit <- function(object, type = "prior", ...) {
  refuse_arguments(...)
  fit <- fit_view(object, "weights()")
  family <- family_of(fit$family)
  check_choice(type, "type", c("prior", if (!is.null(family$variance)) "working"))
  data <- fit$data
  weights <- if (is.null(data$repeats %or% data$size)) data$prior else data$weights
  if (type == "working") {
    eta <- fit$linear_predictors
    own <- family$working_weights(fit$data, eta)
    weights <- stats::setNames(row_weights(fit) * own, names(eta))
  }
  if (!is.null(weights)) stats::napredict(fit$na.action, weights)
}

#' @rdname residuals.scad_fit
#' @export
model.matrix.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  fit <- fit_view(object, "model.matrix()")
  if (is_multcomp(parent.frame())) return(coded_model_matrix(fit))
  x_ready(fit$data$x)
}

# multcomp::mcp() reads a factor's columns off model.matrix(), and has no generic of its own for
# that. It needs lm()'s layout, where other callers get the predictors alone.
is_multcomp <- function(caller) identical(environmentName(topenv(caller)), "multcomp")

# Without rows, which multcomp does not read.
coded_model_matrix <- function(fit) {
  design <- fit$design
  factors <- which(design$kinds == "factor")
  contrasts <- lapply(factors, function(j) {
    levels <- design$levels[[j]]
    if (identical(j, design$full)) {
      return(diag(length(levels)))
    }
    design$coding[[j]] %or% diag(length(levels))[, -1L, drop = FALSE]
  })
  intercept <- fit$settings$intercept
  structure(
    matrix(0, 0L, intercept + length(fit$columns)),
    dimnames = list(NULL, c(if (intercept) "(Intercept)", fit$columns)),
    assign = c(if (intercept) 0L, match(column_terms(fit), attr(fit$terms, "term.labels"))),
    contrasts = stats::setNames(contrasts, design$variables[factors])
  )
}

#' @rdname residuals.scad_fit
#' @export
formula.scad_fit <- function(x, ...) {
  fit_view(x)$formula %or%
    stop_scadrisk("argument", "This fit was made from `x` and `y`, not a formula.")
}

#' @rdname residuals.scad_fit
#' @export
model.frame.scad_fit <- function(formula, ...) {
  fit <- fit_view(formula, "model.frame()")
  formula.scad_fit(fit)
  stored <- fit$frame
  blocks <- split(seq_along(fit$design$assign), fit$design$assign)[as.character(stored$terms)]
  values <- Map(function(j, type) {
    as.vector(x_dense(fit$data$x, NULL, j), type)
  }, blocks, stored$types)
  values[stored$shaped] <- Map(`attributes<-`, values[stored$shaped], stored$shapes)
  columns <- stored$columns
  columns[stored$places] <- values
  structure(columns, terms = fit$terms, class = "data.frame")
}
