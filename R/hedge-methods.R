#' Coefficients and predictions of a hedge
#'
#' `print()` sets the hedge's coefficients beside the sparse fit's and the unpenalised ones.
#'
#' @param object,x A result of [risk_hedge()].
#' @param newdata,offset As in [predict.scad_fit()].
#' @param type `"link"` for the linear predictor, `"response"` for the mean, probability or relative
#'   hazard, or `"class"` (binomial) for the likelier outcome.
#' @param max_coefficients A whole number: how many coefficients to list.
#' @param digits A whole number: the significant digits of the coefficients.
#' @param ... Must be empty.
#' @return `coef()`, `predict()` and `fitted()` return a named vector. `print()` returns `x`,
#'   invisibly.
#' @examples
#' hedge <- risk_hedge(scad_fit(case ~ age + parity + spontaneous + induced + education, infert,
#'   family = "binomial"
#' ))
#' coef(hedge)
#' predict(hedge, infert[1:3, ], type = "response")
#' @export
predict.risk_hedge <- function(object, newdata = NULL, type = "link", ..., offset = NULL) {
  check_no_dots(...)
  fit <- fit_view(opened(object)$fit)
  fit$coefficients <- object$coefficients
  family <- family_of(fit$family)
  check_choice(type, "type", c("link", "response", if (family$has_classes) "class"))
  if (is.null(newdata) && !is.null(offset)) {
    stop_scadrisk("argument", "`offset` is for the rows of `newdata`.")
  }
  eta <- own_predictors(fit, prediction_rows(fit, newdata, offset))
  stats::napredict(if (is.null(newdata)) fit$na.action, switch(type,
    link = eta,
    response = family$mean(eta),
    class = likelier_class(fit$data$classes, eta)
  ))
}

#' @rdname predict.risk_hedge
#' @export
coef.risk_hedge <- function(object, ...) {
  check_no_dots(...)
  opened(object)$coefficients
}

#' @rdname predict.risk_hedge
#' @export
fitted.risk_hedge <- function(object, ...) {
  check_no_dots(...)
  predict.risk_hedge(object, type = "response")
}

#' @rdname predict.risk_hedge
#' @export
print.risk_hedge <- function(x, max_coefficients = 25L, digits = 3L, ...) {
  warn_ignored(...)
  hedge <- opened(x)
  hedge$fit <- fit_view(hedge$fit)
  table <- format_hedge_table(hedge, check_count(digits, "digits", max = 22))
  most <- check_count(max_coefficients, "max_coefficients")
  cat("Hedge between ", family_of(hedge$fit$family)$method, " and its submodels\n", sep = "")
  print_rows(table, most)
  write_paragraphs(describe_hedge(hedge))
  invisible(x)
}

format_hedge_table <- function(hedge, digits) {
  fit <- hedge$fit
  table <- cbind(
    format_each(hedge$coefficients, digits), format_each(fit$coefficients, digits),
    format_each(hedge$full, digits)
  )
  `dimnames<-`(table, list(names(hedge$full), c("Hedge", "Sparse fit", "Unpenalised")))
}

# Sampling is mentioned once it adds this much to the relative risk.
notable_sampling_error <- 0.005

describe_hedge <- function(hedge) {
  c(
    if (hedge$free < 3L) {
      "Fewer than 3 columns may be dropped, so this is the unpenalised fit."
    } else {
      c(describe_guarantee(hedge), describe_hedge_risk(hedge))
    },
    if (hedge$sampling_error > notable_sampling_error) {
      sprintf("Sampling adds about %.3f to that: raise `sweeps`.", hedge$sampling_error)
    },
    if (length(hedge$dropped)) {
      paste0("Left out as constant or collinear: ", quote_names(hedge$dropped), ".")
    }
  )
}

describe_guarantee <- function(hedge) {
  clustered <- !is.null(hedge$fit$data$cluster)
  switch(hedge$variance,
    robust = paste0(
      "In large samples of independent ", if (clustered) "clusters" else "rows", ", the hedge's ",
      "model error is on average no worse than the unpenalised fit's, whatever the true ",
      "coefficients and however uneven the noise. In small ones it can be a few percent worse, ",
      "and a single coefficient can be worse in any."
    ),
    model = paste(
      "This hedge trusts the model's variance. If the noise is uneven, or more or less than the",
      "family implies, it can be several times worse than the unpenalised fit. risk_hedge() with",
      "`variance = \"robust\"` allows for that."
    ),
    jackknife = paste(
      "An earlier version made this hedge, with a covariance by which it can be worse than the",
      "unpenalised fit. Call risk_hedge() on its `fit` again."
    )
  )
}

describe_hedge_risk <- function(hedge) {
  paste0(
    "From these data, a rough estimate of its model error is ", sprintf("%.2f", max(hedge$risk, 0)),
    " times that fit's.",
    if (family_of(hedge$fit$family)$can_simulate) " risk_audit() on the hedge simulates the range."
  )
}

# The arguments that make this hedge again.
hedge_arguments <- function(hedge) {
  list(
    prior = hedge$prior, sweeps = if (hedge$sweeps > 0L) hedge$sweeps,
    variance = if (hedge$variance == "model") "model" else "robust"
  )
}
