new_estimator <- function(kind, label, protect = NULL, intercept = NULL, ...) {
  if (!is.null(intercept)) check_flag(intercept, "intercept")
  if (!is.null(protect) && !is.character(protect) && !is.logical(protect) && length(protect)) {
    protect <- check_numbers(protect, "protect", min = 1, whole = TRUE)
  }
  fields <- list(kind = kind, label = label, protect = protect, intercept = intercept, ...)
  fields$format_version <- saved_format
  structure(rapply(fields, unshared, how = "replace"), class = "risk_estimator")
}

#' @export
print.risk_estimator <- function(x, ...) {
  warn_ignored(...)
  cat("Estimator: ", x$label, "\n", sep = "")
  invisible(x)
}

#' SCAD, MCP and lasso estimators for a risk study
#'
#' These run the solver and the tuning of [scad_fit()], with the same defaults: `scad_fit()` on a
#' [replay()] of a replicate returns the study's estimate. The weights, the offset and by default
#' the family are the design's. In a linear design of up to 20 columns, with at least twice as many
#' rows, the default is the paper's estimator: GCV with `a = 3.7`. Elsewhere it is cross-validation,
#' which may choose the lasso unless `a` is given.
#'
#' The adaptive lasso multiplies \eqn{\lambda} for each coefficient by \eqn{|b_j|^{-power}}, where
#' \eqn{b_j} is its unpenalised estimate on the scaled columns. With a [lambda_grid()], \eqn{b_j} is
#' first divided by \eqn{\hat\sigma/\sqrt{n}}, so that the units of `y` do not matter. Its default
#' grid is `lambda_grid(2^seq(-2, 4, 0.5))`, which makes it sparse; outside the gaussian family the
#' default is [lambda_path()].
#'
#' @param ... For `est_lasso()` and `est_mcp()`, arguments of `est_scad()`. Otherwise it must be
#'   empty: give arguments their full names.
#' @param penalty,a,lambda,tune,solver,penalty_factor,alpha,standardize,control As in [scad_fit()].
#' @param group,lower,upper As in [scad_fit()]: by default, each factor of a [design_fixed()] made
#'   from a data frame is a [group][scad_groups]. The adaptive lasso has no groups.
#' @param intercept `TRUE` or `FALSE`: whether the estimator fits an intercept. `NULL` follows the
#'   design.
#' @param protect `NULL`, or column numbers, flags, or names of columns or factors: coefficients
#'   that are never shrunk or dropped. This gives the partial sparsity that Leeb and Poetscher
#'   discuss.
#' @param family `NULL` for the design's, or any family of [scad_fit()] that takes the design's
#'   response, such as `"huber"` in a linear design. Such a fit runs from R, on one thread. It is
#'   still compared with the design's own full model.
#' @param power A positive number: the exponent of the adaptive lasso's weights.
#' @return An object of class `"risk_estimator"`, for [risk_study()] or [est_apply()].
#' @family estimators
#' @examples
#' estimators <- list(
#'   scad = est_scad(), protected = est_scad(protect = 2), lasso = est_lasso(),
#'   adaptive = est_adaptive_lasso()
#' )
#' risk_study(design_gaussian(diag(3)), estimators,
#'   theta = c(1, 0, 0), direction = c(0, 1, 0), gamma = 0:8, n = 1000, seed = 1
#' )
#' @export
est_scad <- function(..., penalty = "scad", a = NULL, lambda = NULL, tune = NULL, solver = "auto",
                     penalty_factor = NULL, alpha = 1, intercept = TRUE, standardize = TRUE,
                     control = scad_control(), protect = NULL, family = NULL, group = NULL,
                     lower = -Inf, upper = Inf) {
  given <- names(match.call())
  if (any(c("weights", "offset") %in% given)) {
    stop_scadrisk("argument", "In a study, `weights` and `offset` are given to design_fixed().")
  }
  if (...length() > 0L) refuse_arguments(...)
  if (!is.null(family)) family <- check_family(family)
  options <- given_options(environment(), setdiff(given, "intercept"))
  label <- penalties[[options$penalty]]$title
  new_estimator("penalised", label, protect, intercept, options = options, family = family)
}

#' @rdname est_scad
#' @export
est_mcp <- function(...) est_with_penalty("mcp", list(...))

#' @rdname est_scad
#' @export
est_lasso <- function(...) est_with_penalty("lasso", list(...))

est_with_penalty <- function(penalty, given) {
  if ("penalty" %in% names(given)) stop_scadrisk("argument", "Only est_scad() takes a `penalty`.")
  do.call(est_scad, c(given, penalty = penalty))
}

#' @rdname est_scad
#' @export
est_adaptive_lasso <- function(power = 1, lambda = NULL, tune = "bic", protect = NULL,
                               intercept = NULL, standardize = TRUE, control = scad_control(),
                               ...) {
  check_no_dots(...)
  options <- fit_options(
    "lasso",
    lambda = lambda, tune = tune, solver = "local", standardize = standardize, control = control
  )
  power <- check_number(power, "power", min = 0, open = TRUE)
  new_estimator("adaptive", "adaptive lasso", protect, intercept, options = options, power = power)
}

#' Bridge, ridge and garrote estimators for a risk study
#'
#' Each adds a penalty to \eqn{RSS/(2n)}, on scaled columns if `standardize = TRUE`:
#'
#' * `est_bridge()`: \eqn{\lambda \sum |\theta_j|^q}. For `q < 1` this is not convex, and the
#'   result is the minimum that descent from least squares reaches: no single coefficient can be
#'   moved to a better value.
#' * `est_ridge()`: \eqn{\lambda \sum \theta_j^2 / 2}.
#' * `est_garrote()`, the nonnegative garrote: \eqn{\lambda \sum c_j}, where \eqn{\theta_j} is
#'   \eqn{c_j \ge 0} times its least-squares estimate \eqn{b_j}.
#'
#' Criteria use the trace degrees of freedom of [scad_fit()]. With \eqn{s = \hat\sigma/\sqrt{n}}, a
#' [lambda_grid()] stands for \eqn{\lambda = \delta \cdot rate(n) \cdot s^{2-q}}, where the garrote
#' has \eqn{q = 0}, so that the units of `y` do not matter. The defaults are:
#'
#' | Estimator | `lambda` | `tune` |
#' |---|---|---|
#' | Bridge, `q < 1` | `lambda_grid(2^seq(-2, 3, 0.5))`, which makes it sparse | `"bic"` |
#' | Bridge, `q >= 1`, and ridge | `2^seq(-4, 8, 0.5) * s^2 / mean(abs(b)^q)` | `"gcv"` |
#' | Garrote | `lambda_grid(2^seq(-2, 4, 0.5), rate = 0)` | `"gcv"` |
#'
#' They need a gaussian design in which least squares exists.
#'
#' @param ... Must be empty.
#' @param q A positive number: the exponent of the penalty.
#' @param lambda `NULL`, numbers, or a [lambda_grid()].
#' @param tune `NULL`, `"gcv"`, `"aic"` or `"bic"`. A single `lambda` is not tuned.
#' @param standardize `TRUE` or `FALSE`, as in [scad_fit()].
#' @inheritParams est_scad
#' @inherit est_scad return
#' @family estimators
#' @examples
#' est_apply(est_bridge(0.5), mtcars[-1], mtcars$mpg)
#' est_apply(est_ridge(lambda = 0.1), mtcars[-1], mtcars$mpg)
#' est_apply(est_garrote(), mtcars[-1], mtcars$mpg)
#' @export
est_bridge <- function(q = 0.5, lambda = NULL, tune = NULL, protect = NULL, intercept = NULL,
                       standardize = TRUE, ...) {
  check_no_dots(...)
  q <- check_number(q, "q", min = 0, open = TRUE)
  bridge_estimator(
    paste0("Bridge, q = ", format(q)), q, 1, lambda, tune, protect, intercept, standardize
  )
}

# The penalty is multiple * lambda * sum(abs(theta)^q).
bridge_estimator <- function(label, q, multiple, lambda, tune, protect, intercept, standardize) {
  signal_scaled <- is.null(lambda) && q >= 1
  if (is.null(lambda)) lambda <- if (q < 1) lambda_grid(2^seq(-2, 3, 0.5)) else signal_grid()
  options <- power_options(lambda, tune, if (q < 1) "bic" else "gcv", standardize)
  options$lambda <- scale_lambda(options$lambda, multiple)
  new_estimator(
    "bridge", label, protect, intercept,
    options = options, power = q, signal_scaled = signal_scaled
  )
}

# This rate undoes the grid's division by sqrt(n): the core supplies the whole unit.
signal_grid <- function() lambda_grid(2^seq(-4, 8, 0.5), rate = sqrt)

scale_lambda <- function(lambda, multiple) {
  if (is.numeric(lambda)) multiple * lambda else lambda_grid(multiple * lambda$delta, lambda$rate)
}

#' @rdname est_bridge
#' @export
est_ridge <- function(lambda = NULL, tune = NULL, protect = NULL, intercept = NULL,
                      standardize = TRUE, ...) {
  check_no_dots(...)
  bridge_estimator("ridge", 2, 0.5, lambda, tune, protect, intercept, standardize)
}

#' @rdname est_bridge
#' @export
est_garrote <- function(lambda = NULL, tune = NULL, protect = NULL, intercept = NULL,
                        standardize = TRUE, ...) {
  check_no_dots(...)
  if (is.null(lambda)) lambda <- lambda_grid(2^seq(-2, 4, 0.5), rate = 0)
  options <- power_options(lambda, tune, "gcv", standardize)
  new_estimator("garrote", "nonnegative garrote", protect, intercept, options = options, power = 1)
}

power_options <- function(lambda, tune, default, standardize) {
  if (inherits(lambda, "scad_lambda") && lambda$kind == "path") {
    stop_scadrisk("argument", "Here `lambda` must be numbers or lambda_grid().")
  }
  if (!is.null(tune)) check_choice(tune, "tune", c("gcv", "aic", "bic"))
  single <- is.numeric(lambda) && length(lambda) == 1L
  if (single && !is.null(tune)) warn_no_effect("tune", "there is one `lambda`")
  tune <- if (single) "none" else tune %or% default
  fit_options(lambda = lambda, tune = tune, solver = "local", standardize = standardize)
}

#' Least squares, selection, thresholding and Stein estimators for a risk study
#'
#' * `est_ls()`: least squares on all columns, or maximum likelihood outside the gaussian family.
#' * `est_oracle()`: the same on the columns whose true coefficient is not zero. It is infeasible.
#' * `est_subset()`: least squares on the subset of least
#'   \eqn{n \log RSS + price \cdot size}, by exact search over at most 40 columns. The price is 2
#'   for AIC and \eqn{\log n} for BIC.
#' * `est_pretest()`: least squares after dropping every coefficient whose t test in the full model
#'   does not reject; or, with `test = "F"`, all unprotected ones unless their joint test rejects.
#' * `est_threshold()`: the hard, soft or SCAD rule applied to each coefficient of `est_ls()`,
#'   without refitting. See [threshold_risk()] for its exact risk.
#' * `est_hodges()`: the hard rule at \eqn{n^{-1/4}}.
#' * `est_james_stein()`: least squares shrunk toward the fit on the protected columns by the factor
#'   \eqn{\max(0, 1 - (k - 2) RSS / ((df + 2) D))}, where \eqn{k \ge 3} coefficients are shrunk and
#'   dropping them would raise RSS by \eqn{D}.
#'
#' All but `est_oracle()` need a design in which the full model can be fitted. Subsets, pre-tests
#' and James-Stein need the gaussian family.
#'
#' @param ... Must be empty.
#' @param criterion `"bic"`, `"aic"`, or the price of a coefficient: a number or a function of `n`.
#' @param level A number between 0 and 1, or a function of `n`: the size of the test. A level that
#'   falls to 0 with `n` makes the estimator sparse.
#' @param test `"t"` or `"F"`.
#' @param rule `"hard"`, `"soft"` or `"scad"`.
#' @param threshold A number that is not negative, or a function of `n`.
#' @param units `"se"` if `threshold` counts standard errors, `"absolute"` if it is in the units of
#'   the coefficients.
#' @param a A number above 2: the SCAD rule's second parameter.
#' @inheritParams est_scad
#' @inherit est_scad return
#' @family estimators
#' @examples
#' estimators <- list(
#'   aic = est_subset("aic"), bic = est_subset("bic"), pretest = est_pretest(),
#'   hodges = est_hodges(), stein = est_james_stein(), oracle = est_oracle()
#' )
#' risk_study(design_gaussian(diag(4)), estimators,
#'   theta = c(1, 0, 0, 0), direction = c(0, 1, 1, 0), gamma = 0:10, n = 10000, seed = 1
#' )
#' @export
est_ls <- function(intercept = NULL, ...) {
  check_no_dots(...)
  new_estimator("ls", "least squares", NULL, intercept)
}

#' @rdname est_ls
#' @export
est_oracle <- function(protect = NULL, intercept = NULL, ...) {
  check_no_dots(...)
  new_estimator("oracle", "the oracle", protect, intercept)
}

#' @rdname est_ls
#' @export
est_subset <- function(criterion = "bic", protect = NULL, intercept = NULL, ...) {
  check_no_dots(...)
  label <- "best subset"
  if (is.character(criterion)) {
    check_choice(criterion, "criterion", c("bic", "aic"))
    label <- paste(label, "by", toupper(criterion))
    criterion <- if (criterion == "bic") log else 2
  }
  check_rule_of_n(criterion, "criterion", min = 0)
  new_estimator("subset", label, protect, intercept, price = criterion)
}

#' @rdname est_ls
#' @export
est_pretest <- function(level = 0.05, test = "t", protect = NULL, intercept = NULL, ...) {
  check_no_dots(...)
  check_rule_of_n(level, "level", min = 0, max = 1, open = TRUE)
  joint <- check_choice(test, "test", c("t", "F")) == "F"
  label <- paste0("pre-test (", test, ")")
  new_estimator("pretest", label, protect, intercept, level = level, joint = joint)
}

#' @rdname est_ls
#' @export
est_threshold <- function(rule = "hard", threshold = function(n) sqrt(log(n)), units = "se",
                          a = 3.7, protect = NULL, intercept = NULL, ...) {
  check_no_dots(...)
  check_choice(rule, "rule", c("hard", "soft", "scad"))
  if (!missing(a) && rule != "scad") warn_no_effect("a", "only the SCAD rule has one")
  check_rule_of_n(threshold, "threshold", min = 0)
  new_estimator(
    "threshold", paste(rule, "thresholding"), protect, intercept,
    options = fit_options(a = check_number(a, "a"), lambda = 0, solver = "local"),
    rule = rule, threshold = threshold,
    absolute = check_choice(units, "units", c("se", "absolute")) == "absolute"
  )
}

#' @rdname est_ls
#' @export
est_hodges <- function(protect = NULL, intercept = NULL, ...) {
  check_no_dots(...)
  estimator <- est_threshold(
    "hard", hodges_threshold, "absolute",
    protect = protect, intercept = intercept
  )
  estimator$label <- "Hodges"
  estimator
}

hodges_threshold <- function(n) n^-0.25

#' @rdname est_ls
#' @export
est_james_stein <- function(protect = NULL, intercept = NULL, ...) {
  check_no_dots(...)
  new_estimator("stein", "James-Stein", protect, intercept)
}

check_rule_of_n <- function(rule, name, ...) {
  if (!is.function(rule)) check_number(rule, name, ...)
}

rule_at <- function(rule, n, name, ...) {
  if (is.function(rule)) check_number(rule(n), paste0(name, "(n)"), ...) else as.double(rule)
}

#' Your own estimator in a risk study
#'
#' A function given as an estimator is called for every replicate at every truth, on the rows that
#' the other estimators see. `est_custom(fun)` is the same as `fun` itself.
#'
#' It runs in R, on one thread, so use `cluster` in [risk_study()] to spread it out. R's generators
#' are seeded for each replicate. An error, or an estimate that is not finite, counts the replicate
#' as failed.
#'
#' The function is also given those of these that it has arguments for: the study's `level`, the
#' `weights` and `offset` of a [design_fixed()], and whatever a [design_custom()] returns, such as
#' `cluster`.
#'
#' Its intervals are scored as `coverage`, and as `width`, which is multiplied by \eqn{\sqrt{n}}.
#' An interval with a missing limit is a miss, and has no width. So if you give intervals for some
#' coefficients only, read them by `term`, not from the average over all.
#'
#' @param fun A function of a numeric matrix `x` and a numeric vector `y`, or of those that a
#'   [design_custom()] returns. It returns one number for each column, optionally after an
#'   intercept, which is ignored; or a model whose `coef()` they are; or a list with such an
#'   `estimate` and, in the same form, the `lower` and `upper` limits of intervals. Names are
#'   matched if they are the columns'.
#' @param ... Must be empty.
#' @inherit est_scad return
#' @family estimators
#' @examples
#' halved <- function(x, y) qr.solve(x, y) / 2
#' risk_study(design_gaussian(diag(2)), list(halved = halved, lm = lm.fit),
#'   theta = c(0, 0), direction = c(1, 0), gamma = 0:3, n = 30, reps = 200, seed = 1
#' )
#'
#' classical <- function(x, y, level) {
#'   fit <- lm(y ~ x)
#'   limits <- confint(fit, level = level)
#'   list(estimate = coef(fit), lower = limits[, 1], upper = limits[, 2])
#' }
#' risk_study(design_gaussian(diag(2), errors = "t"), list(classical = classical),
#'   theta = c(1, 0), n = 30, reps = 100, level = 0.9, seed = 1
#' )
#' @export
est_custom <- function(fun, ...) {
  check_no_dots(...)
  if (missing(fun) || !is.function(fun)) {
    stop_scadrisk("argument", "`fun` must be a function of x and y.")
  }
  new_estimator("custom", "a function of x and y", fun = fun)
}
