#' Tests by the lmtest and car packages
#'
#' `lmtest::coeftest()`, `lmtest::coefci()`, `car::linearHypothesis()` and `car::deltaMethod()` take
#' a fit. Estimate and covariance both come from the **unpenalised model with every column**, since
#' a shrunken estimate over a standard error is no test statistic.
#'
#' By default the covariance is the robust one, and each coefficient or contrast has its own degrees
#' of freedom, as in [confint.scad_fit()]; a joint test takes the fewest among its contrasts, and
#' `deltaMethod()` uses the normal distribution. `coefci()` is then `confint()`. With `variance =
#' "model"`, or a covariance such as `vcov. = sandwich::vcovHC`, the results are those for [lm()],
#' [glm()] or `coxph()`.
#'
#' @section What is refused:
#' `car::Anova()`, `vif()`, `Boot()` and `confidenceEllipse()` are refused; for a test of each term
#' use [anova()][anova.scad_fit]. `car::Confint()`, `multcomp::glht()`, `lmtest::waldtest()` and
#' `lrtest()` take only fits at `lambda = 0`, and the last two need each model as a fit.
#' `lrtest()` trusts the family's variance, as it does for [glm()], and refuses clusters, rates and,
#' outside linear models, `weights`. `glht()` takes `mcp()` for the factors of a formula, and uses
#' the robust covariance; with `vcov. = vcov(fit, variance = "model")` it gives what it gives for
#' [lm()].
#'
#' A function that reads `coef()` and `vcov()` by itself cannot be stopped, and pairs the shrunken
#' estimate with the full model's covariance. `mice::D1()` is one: give it fits at `lambda = 0`, as
#' also `mice::D3()`.
#'
#' @param x,model,object A fit from [scad_fit()].
#' @param vcov. The covariance matrix of the unpenalised model, a function that computes it from the
#'   fit, or `NULL`.
#' @param variance `"robust"` or `"model"`; `NULL` is the first. Not with `vcov.`.
#' @param df,error.df A number: degrees of freedom to use instead, or `NULL`.
#' @param parm,level As for [confint.scad_fit()].
#' @param hypothesis.matrix,rhs,test,verbose As for `car::linearHypothesis()`: strings or a matrix,
#'   a numeric vector, `"F"` or `"Chisq"`, and a logical.
#' @param g. A string: a function of the coefficients, as for `car::deltaMethod()`.
#' @param envir The environment in which car looks for the other names in `g.`.
#' @param ... For `deltaMethod()`, its other arguments. Otherwise those of a function `vcov.`.
#' @return What the function returns for `lm()`.
#' @examplesIf requireNamespace("lmtest", quietly = TRUE) && requireNamespace("car", quietly = TRUE)
#' fit <- scad_fit(Fertility ~ ., swiss)
#' lmtest::coeftest(fit)
#' car::linearHypothesis(fit, "Education = Examination")
#' @name scadrisk-hypotheses
NULL

# nolint start: object_name_linter.

#' @rdname scadrisk-hypotheses
#' @exportS3Method lmtest::coeftest
coeftest.scad_fit <- function(x, vcov. = NULL, df = NULL, ..., variance = NULL) {
  full <- tested_model(fit_view(x), "coeftest()", variance, vcov., ...)
  each <- diag(length(full$estimate))
  df <- df %or% vapply(seq_len(nrow(each)), function(j) full$df_of(each[j, ]), 0)
  table <- lmtest::coeftest.default(separate_estimates(full), full$covariance, df)
  # lmtest's confint() of the table takes a single number.
  structure(table, df = min(df), method = paste(attr(table, "method"), "of the unpenalised model"))
}

#' @rdname scadrisk-hypotheses
#' @exportS3Method lmtest::coefci
coefci.scad_fit <- function(x, parm = NULL, level = 0.95, vcov. = NULL, df = NULL, ...,
                            variance = NULL) {
  if (is.null(vcov.) && is.null(df)) {
    return(confint.scad_fit(x, parm, level, ..., variance = variance %or% "robust"))
  }
  full <- tested_model(fit_view(x), "coefci()", variance, vcov., ...)
  lmtest::coefci.default(
    separate_estimates(full), coefficient_rows(parm, names(full$estimate)),
    check_number(level, "level", min = 0, max = 1, open = TRUE), full$covariance, df %or% full$df
  )
}

#' @rdname scadrisk-hypotheses
#' @exportS3Method car::linearHypothesis
linearHypothesis.scad_fit <- function(model, hypothesis.matrix, rhs = NULL, test = "F",
                                      vcov. = NULL, ..., variance = NULL, error.df = NULL,
                                      verbose = FALSE) {
  fit <- fit_view(model)
  full <- tested_model(fit, "linearHypothesis()", variance, vcov., ...)
  contrasts <- hypothesis_contrasts(hypothesis.matrix, rhs, full)
  result <- car::linearHypothesis.default(
    fit$object, hypothesis.matrix, rhs, check_choice(test, "test", c("F", "Chisq")),
    vcov. = replace(full$covariance, is.na(full$covariance), 0), verbose = verbose,
    coef. = replace(full$estimate, is.na(full$estimate), 0), suppress.vcov.msg = is.null(vcov.),
    error.df = error.df %or% min(apply(contrasts, 1L, full$df_of))
  )
  attr(result, "heading") <- c(attr(result, "heading"), paste0(from_full_model, "\n"))
  result
}

#' @rdname scadrisk-hypotheses
#' @exportS3Method car::deltaMethod
deltaMethod.scad_fit <- function(object, g., vcov. = NULL, ..., variance = NULL,
                                 envir = parent.frame()) {
  check_known(list(...), c("func", "constants", "level", "rhs"))
  full <- tested_model(fit_view(object), "deltaMethod()", variance, vcov.)
  estimate <- separate_estimates(full)$coefficients
  known <- !is.na(estimate)
  # Otherwise car would look for these names among the caller's variables.
  scope <- new.env(parent = envir)
  for (name in names(estimate)[!known]) makeActiveBinding(name, refuse_inestimable, scope)
  covariance <- full$covariance[known, known, drop = FALSE]
  car::deltaMethod(estimate[known], g., covariance, ..., envir = scope)
}

#' @exportS3Method car::Anova
Anova.scad_fit <- function(mod, ...) {
  refuse_function("Anova", "Use anova(), emmeans::joint_tests() or car::linearHypothesis().")
}

#' @exportS3Method car::vif
vif.scad_fit <- function(mod, ...) refuse_function("vif", "Give it an lm() of the same formula.")

#' @exportS3Method car::Boot
Boot.scad_fit <- function(object, ...) {
  refuse_function("Boot", "It would look for the data by name; use confint().")
}

#' @exportS3Method car::confidenceEllipse
confidenceEllipse.scad_fit <- function(model, ...) {
  refuse_function("confidenceEllipse", "Use car::linearHypothesis() for a joint test.")
}

#' @exportS3Method car::Confint
Confint.scad_fit <- function(object, ...) {
  check_unpenalised(fit_view(object), "Confint", "Use confint().")
  NextMethod()
}

#' @exportS3Method multcomp::modelparm
modelparm.scad_fit <- function(model, coef., vcov., df = NULL, ...) {
  fit <- fit_view(model)
  check_unpenalised(fit, "glht", "Use the emmeans package.")
  refuse_by_class(fit, "glht()")
  parameters <- NextMethod()
  if (is.null(df) && family_of(fit$family)$quadratic) {
    parameters$df <- floor(min(stats::df.residual(fit$object), cluster_count(fit$data) - 1))
  }
  parameters
}

#' @exportS3Method lmtest::waldtest
waldtest.scad_fit <- function(object, ..., vcov = NULL, test = "Chisq", name = NULL) {
  check_unpenalised(fit_view(object), "waldtest", compared_advice, list(...))
  NextMethod()
}

#' @exportS3Method lmtest::lrtest
lrtest.scad_fit <- function(object, ..., name = NULL) {
  check_unpenalised(fit_view(object), "lrtest", compared_advice, list(...))
  data <- fit_view(object, "lrtest()")$data
  family <- family_of(data$family)
  sampled <- length(unique(data$prior)) > 1L && !family$quadratic
  quasi <- !family$is_amount && (family$has_dispersion || lacks_counts(data))
  if (!is.null(data$cluster) || sampled || quasi) {
    stop_scadrisk(
      "argument", "With clusters, weights, rates, shares or a quasi family the fit has no ",
      "likelihood to compare. Use car::linearHypothesis()."
    )
  }
  NextMethod()
}

# nolint end

from_full_model <- "From the unpenalised model with every column"

compared_advice <- "Give two or more such fits, or use car::linearHypothesis()."

# A comparison needs `others`.
check_unpenalised <- function(fit, name, advice, others = NULL) {
  plain <- function(other) inherits(other, "scad_fit") && !is_shrunken(fit_view(other))
  if (is_shrunken(fit) || identical(others, list()) || !all(vapply(others, plain, NA))) {
    stop_scadrisk("argument", name, "() needs fits at `lambda = 0`, without bounds. ", advice)
  }
}

tested_model <- function(fit, user, variance, given, ...) {
  if (!is.function(given) || identical(given, stats::vcov)) refuse_arguments(...)
  full <- full_contrasts(require_data(fit, user), user, variance, given, ...)
  c(full, list(nobs = nobs.scad_fit(fit)))
}

# What coef() and nobs() read, with NA for a coefficient that cannot be tested by itself.
separate_estimates <- function(full) {
  estimable <- is_estimable(diag(length(full$estimate)), full)
  list(coefficients = replace(full$estimate, !estimable, NA), nobs = full$nobs)
}

# A row for each hypothesis.
hypothesis_contrasts <- function(hypothesis, rhs, full) {
  size <- length(full$estimate)
  if (is.character(hypothesis)) {
    hypothesis <- as_scadrisk_error("argument", "In `hypothesis.matrix`: ", {
      rbind(car::makeHypothesis(names(full$estimate), hypothesis, rhs))[, seq_len(size)]
    })
  }
  contrasts <- rbind(hypothesis)
  if (!is.numeric(contrasts) || ncol(contrasts) != size || anyNA(contrasts)) {
    stop_scadrisk("argument", "`hypothesis.matrix` must have a number for each coefficient.")
  }
  if (!all(is_estimable(contrasts, full))) refuse_inestimable()
  contrasts
}

refuse_inestimable <- function() {
  stop_scadrisk("data", "This needs a coefficient that has no error; summary() says why.")
}
