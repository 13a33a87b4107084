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
  fit <- opened(opened(object)$fit)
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
  hedge$fit <- opened(hedge$fit)
  table <- format_hedge_table(hedge, check_count(digits, "digits", max = 22))
  most <- check_count(max_coefficients, "max_coefficients")
  cat("Hedge between ", family_of(hedge$fit$family)$method, " and its submodels\n", sep = "")
  print_rows(table, most)
  write_paragraphs(describe_hedge(hedge))
  invisible(x)
}

format_hedge_table <- function(hedge, digits) {
  fit <- hedge$fit
  inclusion <- replace(hedge$inclusion[fit_groups(fit)], is_forced(fit), 1)
  table <- cbind(
    format_each(hedge$coefficients, digits), format_each(fit$coefficients, digits),
    format_each(hedge$full, digits), c(if (fit$settings$intercept) "", sprintf("%.2f", inclusion))
  )
  `dimnames<-`(table, list(names(hedge$full), c("Hedge", "Sparse fit", "Unpenalised", "Inclusion")))
}

# Sampling is mentioned once it adds this much to the relative risk.
notable_sampling_error <- 0.005

describe_hedge <- function(hedge) {
  c(
    if (hedge$free < 3L) {
      "Fewer than 3 columns may be dropped, so this is the unpenalised fit."
    } else {
      c(describe_inclusion, describe_guarantee(hedge))
    },
    if (hedge$sampling_error > notable_sampling_error) {
      sprintf("Sampling adds about %.3f to that: raise `sweeps`.", hedge$sampling_error)
    },
    if (length(hedge$dropped)) {
      paste0("Left out as constant or collinear: ", quote_names(hedge$dropped), ".")
    }
  )
}

describe_inclusion <- paste(
  "Inclusion is the weight of the submodels that keep the term. It is no test: a clear term can",
  "have little, since submodels that fit badly hardly move the estimate."
)

describe_guarantee <- function(hedge) {
  family <- family_of(hedge$fit$family)
  paste0(
    "The hedge is built to be no worse on average than the unpenalised fit, whatever the true ",
    "coefficients", if (!family$quadratic || hedge$variance == "robust") ", in large samples",
    if (hedge$variance == "robust") " and by the robust covariance", ". From these data, a rough ",
    "estimate of its model error is ", sprintf("%.2f", max(hedge$risk, 0)), " times that fit's.",
    if (family$can_simulate) " risk_audit() on the hedge simulates the range."
  )
}
