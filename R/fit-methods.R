#' Residuals and other standard quantities of a fit
#'
#' These describe the chosen fit, and agree with [lm()], [glm()] and `survival::coxph()` at
#' `lambda = 0`. They use the weights as given, whereas `fit$path$deviance` uses weights scaled to
#' sum to the number of rows.
#'
#' @param object,x A [scad_fit()].
#' @param type For the gaussian, binomial and Poisson families, `"response"` (the gaussian
#'   default), `"deviance"` (the default of the other two), `"pearson"` or `"working"`. For the Cox
#'   family, `"martingale"` (the default), `"deviance"`, `"score"` or `"schoenfeld"`, all
#'   unweighted.
#' @param formula. Changes to the formula, as for [update.formula()].
#' @param evaluate Logical: fit the updated call, or return it?
#' @param ... For `update()`, arguments of [scad_fit()] to change. Otherwise unused.
#' @return
#' * `fitted()`: a vector of means; for the Cox family, of relative hazards.
#' * `residuals()`: a vector. Score and Schoenfeld residuals are a matrix with a column for each
#'   nonzero coefficient; the latter has a row for each event, by stratum and time.
#' * `nobs()`: the number of rows with positive weight; for the Cox family, of events among them.
#' * `deviance()`: the deviance; for the Cox family, -2 times the log partial likelihood.
#' * `logLik()`: the log-likelihood, without the penalty. Its degrees of freedom are those of the
#'   fit, plus 1 for a gaussian variance, so that [AIC()] and [BIC()] work.
#' * `df.residual()`: `nobs()` less the fit's degrees of freedom. `sigma()`: the square root of the
#'   deviance over that.
#' * `weights()`: the row weights, or `NULL`. `model.matrix()`: the predictors, with no intercept.
#' * `formula()`: the formula. `update()`: a new fit.
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars)
#' plot(fitted(fit), residuals(fit))
#' logLik(fit)
#' update(fit, . ~ . - wt, penalty = "mcp")
#' @export
residuals.scad_fit <- function(object, type = NULL, ...) {
  refuse_arguments(...)
  family <- family_of(object$family)
  types <- family$residual_types
  family$residuals(object, check_choice(type %or% types[1L], "type", types))
}

mean_residuals <- function(fit, type) {
  family <- family_of(fit$family)
  eta <- fit$linear_predictors
  raw <- fit$data$y - family$mean(eta)
  stats::naresid(fit$na.action, switch(type,
    response = raw,
    working = raw / family$variance(eta),
    pearson = raw * sqrt(row_weights(fit) / family$variance(eta)),
    deviance = sign(raw) * sqrt(row_deviances(fit))
  ))
}

row_weights <- function(fit) fit$data$weights %or% rep(1, length(fit$data$y))

row_deviances <- function(fit) unname(weighted_deviances(fit$data, fit$linear_predictors))

#' @rdname residuals.scad_fit
#' @export
fitted.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  stats::napredict(object$na.action, inverse_link(object$family, object$linear_predictors))
}

#' @rdname residuals.scad_fit
#' @importFrom stats nobs
#' @export
nobs.scad_fit <- function(object, ...) family_of(object$family)$events(object$data) %or% object$n

#' @rdname residuals.scad_fit
#' @export
deviance.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  family_of(object$family)$deviance(object$data, object$linear_predictors)
}

#' @rdname residuals.scad_fit
#' @export
logLik.scad_fit <- function(object, ...) {
  family <- family_of(object$family)
  value <- family$log_likelihood(object$data, deviance.scad_fit(object, ...))
  df <- object$path$df[object$chosen] + family$has_scale
  structure(value, df = df, nobs = nobs.scad_fit(object), class = "logLik")
}

#' @rdname residuals.scad_fit
#' @export
df.residual.scad_fit <- function(object, ...) nobs.scad_fit(object) - object$path$df[object$chosen]

#' @rdname residuals.scad_fit
#' @importFrom stats sigma
#' @export
sigma.scad_fit <- function(object, ...) {
  sqrt(deviance.scad_fit(object, ...) / df.residual.scad_fit(object))
}

#' @rdname residuals.scad_fit
#' @importFrom stats weights
#' @export
weights.scad_fit <- function(object, ...) {
  if (!is.null(object$data$weights)) stats::napredict(object$na.action, object$data$weights)
}

#' @rdname residuals.scad_fit
#' @export
model.matrix.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  with_methods(object$data$x)
}

#' @rdname residuals.scad_fit
#' @export
formula.scad_fit <- function(x, ...) {
  x$formula %or% stop_scadrisk("argument", "This fit was made from `x` and `y`, not a formula.")
}

#' @rdname residuals.scad_fit
#' @export
update.scad_fit <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  call <- object$call
  if (!missing(formula.)) call$formula <- update_formula(formula.scad_fit(object), formula.)
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) > sum(nzchar(names(changes)))) check_no_dots(NULL)
  for (name in names(changes)) call[name] <- changes[name]
  if (!check_flag(evaluate, "evaluate")) {
    return(call)
  }
  call[[1L]] <- quote(scadrisk::scad_fit)
  eval(call, parent.frame())
}

# A wide formula keeps its dot, which update.formula() cannot expand.
update_formula <- function(old, new) {
  if (!"." %in% all.vars(old[[3L]])) {
    return(stats::update.formula(old, new))
  }
  fill <- function(side, value) do.call(substitute, list(side, list(. = value)))
  if (length(new) == 3L) old[[2L]] <- fill(new[[2L]], old[[2L]])
  old[[3L]] <- fill(new[[length(new)]], old[[3L]])
  old
}
