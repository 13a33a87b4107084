#' Residuals and other standard quantities of a fit
#'
#' These describe the chosen fit, so none takes `lambda`: for another value, fit again with it. At
#' `lambda = 0` they agree with [lm()], [glm()] and `survival::coxph()`, except where Differences
#' says otherwise; for Huber and multinomial fits, see [scad_families].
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
#' @param type A string. For `residuals()` of the gaussian, binomial and Poisson families,
#'   `"response"` (the gaussian default), `"deviance"` (the default of the other two), `"pearson"`
#'   or `"working"`; of the Cox family, `"martingale"` (the default), `"deviance"`, `"score"` or
#'   `"schoenfeld"`, all unweighted. For `weights()`, `"prior"` or (except for Cox) `"working"`.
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
#'   fit, plus 1 for a gaussian variance, so that [AIC()] and [BIC()] work.
#' * `df.residual()`: `nobs()` less the fit's degrees of freedom, and at most one less than the
#'   clusters. `sigma()`: the square root of the deviance over the former.
#' * `weights()`: the `weights`; with counts or trials, each row's whole weight in the loss; or, if
#'   `"working"`, that times the variance of each response.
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
  object <- opened_with_data(object, "residuals()")
  family <- family_of(object$family)
  types <- family$residual_types
  family$residuals(object, check_choice(type %or% types[1L], "type", types))
}

mean_residuals <- function(fit, type) {
  family <- family_of(fit$family)
  eta <- fit$linear_predictors
  raw <- fit$data$y - family$mean(eta)
  variance <- pmax(family$variance(eta), .Machine$double.xmin) # a row may be fitted exactly
  stats::naresid(fit$na.action, switch(type,
    response = raw,
    working = raw / variance,
    pearson = raw / sqrt(variance) * sqrt(row_weights(fit)),
    deviance = sign(raw) * sqrt(row_deviances(fit))
  ))
}

check_fit <- function(fit, user) {
  opened_with_data(check_made(fit, "fit", "scad_fit", "scad_fit()"), user)
}

row_weights <- function(fit) fit$data$weights %or% rep(1, length(fit$data$y))

row_deviances <- function(fit) unname(weighted_deviances(fit$data, fit$linear_predictors))

#' @rdname residuals.scad_fit
#' @export
fitted.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  object <- opened_with_data(object, "fitted()")
  stats::napredict(object$na.action, inverse_link(object$family, object$linear_predictors))
}

#' @rdname residuals.scad_fit
#' @importFrom stats nobs
#' @export
nobs.scad_fit <- function(object, ...) {
  data <- opened(object)$data
  data[["nobs"]] %or% family_of(object$family)$events(data) %or% as_count(sum(row_repeats(data)))
}

#' @rdname residuals.scad_fit
#' @export
deviance.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  object <- opened_with_data(object, "deviance()")
  family_of(object$family)$deviance(object$data, object$linear_predictors)
}

#' @rdname residuals.scad_fit
#' @export
logLik.scad_fit <- function(object, ...) {
  object <- opened_with_data(object, "logLik()")
  family <- family_of(object$family)
  value <- family$log_likelihood(object$data, deviance.scad_fit(object, ...))
  df <- object$path$df[object$chosen] + family$has_scale
  structure(value, df = df, nobs = nobs.scad_fit(object), class = "logLik")
}

#' @rdname residuals.scad_fit
#' @export
df.residual.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  object <- opened(object)
  min(spare_rows(object), cluster_count(object$data) - 1)
}

spare_rows <- function(fit) nobs.scad_fit(fit) - fit$path$df[fit$chosen]

#' @rdname residuals.scad_fit
#' @importFrom stats sigma
#' @export
sigma.scad_fit <- function(object, ...) {
  object <- opened_with_data(object, "sigma()")
  refuse_arguments(...)
  family_of(object$family)$sigma(object$data) %or%
    sqrt(deviance.scad_fit(object) / spare_rows(object))
}

#' @rdname residuals.scad_fit
#' @importFrom stats weights
#' @export
weights.scad_fit <- function(object, type = "prior", ...) {
  refuse_arguments(...)
  object <- opened_with_data(object, "weights()")
  family <- family_of(object$family)
  check_choice(type, "type", c("prior", if (!is.null(family$variance)) "working"))
  data <- object$data
  weights <- if (is.null(data$repeats %or% data$size)) data$prior else data$weights
  if (type == "working") {
    eta <- object$linear_predictors
    own <- family$working_weights(object$data, eta)
    weights <- stats::setNames(row_weights(object) * own, names(eta))
  }
  if (!is.null(weights)) stats::napredict(object$na.action, weights)
}

#' @rdname residuals.scad_fit
#' @export
model.matrix.scad_fit <- function(object, ...) {
  refuse_arguments(...)
  object <- opened_with_data(object, "model.matrix()")
  x_ready(object$data$x)
}

#' @rdname residuals.scad_fit
#' @export
formula.scad_fit <- function(x, ...) {
  opened(x)$formula %or%
    stop_scadrisk("argument", "This fit was made from `x` and `y`, not a formula.")
}

#' @rdname residuals.scad_fit
#' @export
update.scad_fit <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  object <- opened(object)
  call <- object$call
  if (!missing(formula.)) {
    old <- formula.scad_fit(object)
    environment(old) <- formula_environment(object, parent.frame())
    call$formula <- update_formula(old, as_formula(formula., parent.frame()))
  } else if (isTRUE(object$call_had_formula)) {
    call$formula <- as_formula(call$formula, formula_environment(object, parent.frame()))
  }
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) > sum(nzchar(names(changes)))) check_no_dots(NULL)
  place <- match("lambda", names(changes))
  if (!is.na(place)) call <- settled_call(call, object, ...elt(place), names(changes))
  for (name in names(changes)) call[name] <- changes[name]
  if (identical(call[["x"]], fitted_x)) call$x <- object$data$x
  if (as.character(not_kept) %in% all.vars(call)) opened_with_data(object, "update()")
  if (!check_flag(evaluate, "evaluate")) {
    return(call)
  }
  call[[1L]] <- quote(scadrisk::scad_fit)
  eval(call, parent.frame())
}

# At one `lambda`, `call` gets what cross-validation chose, unless those `changed` reopen it.
settled_call <- function(call, fit, lambda, changed) {
  if (fit$settings$tune != "cv" || !is.numeric(lambda) || length(lambda) != 1L) {
    return(call)
  }
  if (!"solver" %in% changed) call$solver <- fit$solver
  if (!any(c("a", "penalty") %in% changed) && !is.na(fit$a)) call$a <- fit$a
  if (!any(c("tune", "a", "control") %in% changed)) {
    control <- fit$options$control
    kept <- unclass(control)[setdiff(attr(control, "given"), cv_arguments)]
    call$tune <- "none"
    call$control <- if (length(kept)) as.call(c(quote(scadrisk::scad_control), kept))
  }
  call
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
