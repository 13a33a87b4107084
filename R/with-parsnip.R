#' Use with parsnip
#'
#' Once both packages are loaded, `"scadrisk"` is an engine of `parsnip::linear_reg()`,
#' `parsnip::logistic_reg()` and `parsnip::multinom_reg()`.
#'
#' Their `penalty` is the `lambda` of [scad_fit()], which chooses it if it is not given, and their
#' `mixture` is `alpha`. Give any other argument to `set_engine()`, where `penalty` is the penalty's
#' name: `set_engine("scadrisk", penalty = "mcp")`. Frequency weights become `counts`, and
#' importance weights `weights`.
#'
#' The types of prediction are `"numeric"` and `"pred_int"`, or `"class"` and `"prob"`, and `"raw"`.
#' `tidy(fit, penalty = )` gives the coefficients at that one lambda, with no errors; without
#' `penalty` it is [tidy.scad_fit()].
#'
#' @param formula,data,... As for [scad_fit()].
#' @param weights The case weights as parsnip hands them over, which is as integers if they are
#'   frequencies and as doubles otherwise; or `NULL`.
#' @return `scad_parsnip()`, which is for parsnip to call, returns a [scad_fit()].
#' @examples
#' if (requireNamespace("parsnip", quietly = TRUE)) {
#'   model <- parsnip::set_engine(parsnip::linear_reg(), "scadrisk")
#'   predict(parsnip::fit(model, mpg ~ ., mtcars), mtcars[1:3, ])
#' }
#' @name scadrisk-parsnip
#' @export
scad_parsnip <- function(formula, data, weights = NULL, ...) {
  call <- match.call()
  call[[1L]] <- quote(scadrisk::scad_fit)
  call$weights <- NULL
  if (!is.null(weights)) {
    name <- if (is.integer(weights)) "counts" else "weights"
    if (name %in% names(call)) {
      stop_scadrisk("argument", "Give frequency weights or `counts`, not both.")
    }
    # Under a name that no column of `data` would hide.
    call[[name]] <- as.name("(case weights)")
  }
  eval(call, list("(case weights)" = weights), parent.frame())
}

#' @rawNamespace S3method(generics::tidy, "_scad_fit")
tidy._scad_fit <- function(x, penalty = NULL, ...) { # nolint: object_name_linter.
  if (is.null(penalty)) {
    return(tidy.scad_fit(x$fit, ...))
  }
  refuse_arguments(...)
  estimates <- coef.scad_fit(x$fit, check_number(penalty, "penalty", min = 0))
  terms <- names(fit_view(x$fit)$coefficients)
  data.frame(term = terms, estimate = c(estimates), penalty = penalty)
}

# Either package may be loaded first, and loading this one must not load parsnip.
.onLoad <- function(libname, pkgname) {
  setHook(packageEvent("parsnip", "onLoad"), function(...) register_parsnip())
  if (isNamespaceLoaded("parsnip")) register_parsnip()
}

register_parsnip <- function() {
  if ("scadrisk" %in% parsnip::get_from_env("linear_reg")$engine) {
    return(invisible())
  }
  register_engine("linear_reg", "regression", "gaussian", list(
    numeric = engine_prediction(list(type = "response")),
    pred_int = engine_prediction(list(interval = "prediction", level = quote(level)), limit_frame),
    raw = engine_prediction()
  ))
  of_classes <- list(
    class = engine_prediction(list(type = "class")),
    prob = engine_prediction(list(type = "response"), probability_frame),
    raw = engine_prediction()
  )
  register_engine("logistic_reg", "classification", "binomial", of_classes)
  register_engine("multinom_reg", "classification", "multinomial", of_classes)
}

register_engine <- function(model, mode, family, predictions) {
  parsnip::set_model_engine(model, mode, "scadrisk")
  parsnip::set_dependency(model, "scadrisk", "scadrisk", mode)
  arguments <- c(penalty = "lambda", mixture = "alpha")
  for (name in names(arguments)) {
    tuning <- list(pkg = "dials", fun = name)
    parsnip::set_model_arg(model, "scadrisk", name, arguments[[name]], tuning, has_submodel = FALSE)
  }
  parsnip::set_fit(model, mode, "scadrisk", list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "scadrisk", fun = "scad_parsnip"), defaults = list(family = family)
  ))
  parsnip::set_encoding(model, mode, "scadrisk", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = FALSE
  ))
  for (type in names(predictions)) {
    parsnip::set_pred(model, mode, "scadrisk", type, predictions[[type]])
  }
}

engine_prediction <- function(arguments = NULL, post = NULL) {
  list(
    pre = NULL, post = post, func = c(fun = "predict"),
    args = c(list(object = quote(object$fit), newdata = quote(new_data)), arguments)
  )
}

limit_frame <- function(limits, model) {
  list2DF(list(.pred_lower = unname(limits[, "lwr"]), .pred_upper = unname(limits[, "upr"])))
}

# A column for each level of the response, seen or not.
probability_frame <- function(probability, model) {
  if (!is.matrix(probability)) probability <- cbind(1 - probability, probability)
  classes <- as.character(model$fit$data$classes)
  columns <- lapply(stats::setNames(nm = model$lvl), function(level) 0 * unname(probability[, 1L]))
  columns[classes] <- split(c(probability), col(probability))
  list2DF(columns)
}
