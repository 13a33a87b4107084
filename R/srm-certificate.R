#' Bound a fit's population risk from the data alone
#'
#' Gives a number that the fit's mean squared prediction error exceeds with probability at most
#' `1 - level`, under the assumption of a penalty rule. No model has to be right, and the fit may
#' have been selected and tuned in any way.
#'
#' With probability at least `level`, the deviation of every model is at most its penalty `p`
#' ([srm_penalties]). On that event every predictor `f` of a model, however it was found, has
#' `R(f) <= Rhat(f) * exp(p)` on the log scale, or `R(f) <= Rhat(f) + p` on the risk scale. An
#' [srm_fit()] lies in its selected model. The support of a [scad_fit()] depends on the data, so it
#' needs a `cover`:
#'
#' * `"full"`: the model with all `p` columns, which contains it (`N = 1`).
#' * `"subsets"`: its own `d` columns, paying for every subset (`N = (p + 1) * choose(p, d)`, up to
#'   `d = p / 2`). This is the cheaper when `p` is large and `d` small.
#' * `"auto"`: the smaller of those two bounds, with each `N` doubled to pay for the choice. The
#'   bootstrap always uses `"full"`.
#'
#' With `newdata` the cover is a held-out split instead. The fit is then one fixed predictor
#' (`N = 1`), and the rules for fixed predictions apply. This is usually the tightest bound, and the
#' only one for a weighted, binomial or Poisson fit; there the risk is the unweighted mean squared
#' error of the predicted mean (for 0/1 outcomes the Brier score, with `loss_bound = 1`). The
#' errors of a binomial or Poisson fit cannot be normal, so `"gaussian"` is refused for them. So is
#' `newdata` that plainly repeats the rows of the fit, though a small overlap goes unnoticed.
#'
#' The rule, `level`, `cover` and `radius` must be chosen before seeing the bound, and the columns
#' before seeing the data.
#'
#' @param fit A result of [srm_fit()] or [scad_fit()].
#' @param penalty `"gaussian"`, `"hoeffding"`, `"rademacher"` or `"bootstrap"`. `NULL` takes the
#'   rule of an [srm_fit()], which may also be certified by another rule than the one that selected
#'   it.
#' @param level Number between 0 and 1. `NULL` means that of an [srm_fit()], and otherwise 0.95.
#' @param ... Must be empty.
#' @param newdata `NULL`, or a data frame or matrix of rows that played no part in the fit. For a
#'   formula fit, incomplete rows are dropped and counted.
#' @param y Numeric vector: the response of `newdata`, unless the fit's formula finds it there.
#' @param offset Numeric vector: the offset of `newdata`, as in [predict.scad_fit()].
#' @param cover `"auto"`, `"full"` or `"subsets"`, for a [scad_fit()] without `newdata`.
#' @param radius Positive number, for a [scad_fit()] under `"rademacher"`: a bound on the length of
#'   its coefficients, the intercept among them.
#' @param resamples,seed Whole numbers for the bootstrap, as in [srm_fit()]. `NULL` means those of
#'   an [srm_fit()], and otherwise 999 and 1.
#' @inheritParams srm_fit
#' @return A list of class `"srm_certificate"`: the `bound`, its `level`, the `emp_risk` and
#'   `penalty` that make it up, their `scale`, the `cover`, the rows used (`n`), the `guarantee` and
#'   `assumption` of the rule, the empirical risk of predicting nothing (`null_risk`; with
#'   `newdata`, the variance of its response), and `vacuous`: whether the bound is no better
#'   than that.
#' @examples
#' set.seed(1)
#' x <- matrix(rnorm(960 * 8), 960)
#' y <- 3 * x[, 1] + 1.5 * x[, 2] + 2 * x[, 5] + rnorm(960)
#' srm_certificate(srm_fit(x, y, penalty = "gaussian"))
#' srm_certificate(scad_fit(x, y), "gaussian")
#'
#' # Counts are not normal: hold rows out, and use the bootstrap
#' held_out <- sample(1000, 400)
#' fit <- scad_fit(stations ~ ., quakes[-held_out, ])
#' srm_certificate(fit, "bootstrap", newdata = quakes[held_out, ])
#' @export
srm_certificate <- function(fit, penalty = NULL, level = NULL, ..., newdata = NULL, y = NULL,
                            offset = NULL, cover = "auto", radius = Inf, loss_bound = NULL,
                            resamples = NULL, seed = NULL, threads = NULL) {
  check_no_dots(...)
  if (missing(fit) || !inherits(fit, c("srm_fit", "scad_fit"))) {
    stop_scadrisk("argument", "`fit` must be made by srm_fit() or scad_fit().")
  }
  by_support <- inherits(fit, "scad_fit") && is.null(newdata)
  if (!by_support && !(missing(cover) && missing(radius))) {
    stop_scadrisk("argument", "`cover` and `radius` are for a scad_fit() without `newdata`.")
  }
  check_held_out_arguments(fit, newdata, y, offset)
  asked <- certificate_rule(fit, list(
    name = penalty, level = level, loss_bound = loss_bound, resamples = resamples, seed = seed
  ))
  threads <- check_threads(threads)
  if (by_support) {
    check_choice(cover, "cover", c("auto", "full", "subsets"))
    certify_support(fit, asked, cover, radius, threads)
  } else if (is.null(newdata)) {
    certify_selection(fit, asked, threads)
  } else {
    certify_held_out(fit, asked, newdata, y, offset, threads)
  }
}

check_held_out_arguments <- function(fit, newdata, y, offset) {
  if (fit$data$family == "cox") {
    stop_scadrisk("argument", "A Cox fit has no squared error to certify.")
  }
  if (is.null(newdata) && !is.null(y)) stop_scadrisk("argument", "`y` needs `newdata`.")
  if (!is.null(offset) && (is.null(newdata) || inherits(fit, "srm_fit"))) {
    stop_scadrisk("argument", "`offset` is for a scad_fit() with `newdata`.")
  }
}

# What was asked for, completed from the fit's own rule. It is checked once the classes are known.
certificate_rule <- function(fit, given) {
  own <- fit[["rule"]] %or% list(level = 0.95, resamples = 999L, seed = 1L)
  if (!is.null(given$name) && !identical(given$name, own$name)) own$loss_bound <- NULL
  asked <- utils::modifyList(own, Filter(Negate(is.null), given))
  name <- if (identical(asked$name, "numbers")) "numbers" else srm_rule_name(asked$name)
  if (srm_guarantees[[name]] == "none") {
    stop_scadrisk(
      "argument", "AIC, BIC and numbers guarantee nothing. Give the `penalty` to certify by: ",
      "\"gaussian\", \"hoeffding\", \"rademacher\" or \"bootstrap\"."
    )
  }
  asked
}

check_certificate_rule <- function(asked, geometry, fixed) {
  srm_rule(asked$name, asked$level, asked$loss_bound, asked$resamples, asked$seed, geometry, fixed)
}

rule_geometry <- function(asked, intercept, radius) {
  srm_geometry(intercept, radius, if (asked$name %in% bounded_rules) "risk" else "log")
}

certify_selection <- function(fit, asked, threads) {
  classes <- fit$classes
  if (asked$name != fit$rule$name) {
    classes$log_scale <- rule_geometry(asked, classes$intercept, classes$radius)$log_scale
  }
  rule <- check_certificate_rule(asked, classes, classes$kind == "fixed")
  sample <- srm_sample(fit$data, fit$columns, threads)
  same <- identical(rule, fit$rule)
  penalty <- if (same) fit$models$penalty else class_penalties(rule, classes, sample)
  new_certificate(
    fit_risk(fit), penalty[fit$selected], rule, classes, sample, "models",
    normal_caution(rule, fit, selected_support(fit))
  )
}

# From the residuals, which keep their digits however well the model fits.
fit_risk <- function(fit) mean((fit$data$y - selected_predictions(fit, fit$data))^2)

certify_support <- function(fit, asked, cover, radius, threads) {
  if (fit$family != "gaussian" || !is.null(fit$data$weights)) {
    stop_scadrisk(
      "argument", "A weighted fit, or one of another family than the gaussian, is certified on ",
      "held-out rows: give `newdata`."
    )
  }
  geometry <- rule_geometry(asked, fit$settings$intercept, radius)
  rule <- check_certificate_rule(asked, geometry, FALSE)
  if (sqrt(sum(fit$coefficients^2)) > geometry$radius) {
    stop_scadrisk(
      "argument", "The coefficients have length ", format(sqrt(sum(fit$coefficients^2))),
      ", beyond `radius`."
    )
  }
  if (rule$name == "bootstrap" && cover == "subsets") {
    stop_scadrisk("argument", "The bootstrap needs `cover = \"full\"` or `newdata`.")
  }
  covers <- if (cover != "auto") cover else c("full", if (rule$name != "bootstrap") "subsets")
  p <- length(fit$columns)
  support <- which(fit$coefficients[seq_len(p) + geometry$intercept] != 0, useNames = FALSE)
  sample <- srm_sample(fit$data, fit$columns, threads)
  penalties <- vapply(covers, function(cover) {
    class <- single_class(if (cover == "full") seq_len(p) else support, geometry)
    paid <- if (cover == "full") 0 else support_log_count(p, length(support))
    class[c("log_count", "searched")] <- list(paid + log(length(covers)), cover != "full")
    class_penalties(rule, class, sample)
  }, 0)
  best <- which.min(penalties)
  new_certificate(
    fit_risk(fit), penalties[[best]], rule, c(geometry, kind = "supports"), sample, covers[best],
    normal_caution(rule, fit, if (covers[best] == "full") seq_len(p) else support)
  )
}

certify_held_out <- function(fit, asked, newdata, y, offset, threads) {
  geometry <- rule_geometry(asked, TRUE, Inf)
  if (asked$name == "rademacher") {
    stop_scadrisk("argument", "With `newdata`, bounded data take `penalty = \"hoeffding\"`.")
  }
  if (asked$name == "gaussian" && fit$data$family != "gaussian") {
    stop_scadrisk(
      "argument", "The errors of a ", fit$data$family, " fit cannot be normal: use ",
      "`penalty = \"hoeffding\"` or `\"bootstrap\"`."
    )
  }
  rule <- check_certificate_rule(asked, geometry, TRUE)
  rows <- held_out_rows(fit, newdata, y, offset)
  sample <- srm_sample(rows, "prediction", threads)
  classes <- fixed_classes(list(member_of = 1L, columns = "prediction"), geometry)
  certificate <- new_certificate(
    fixed_risks(sample), class_penalties(rule, classes, sample), rule, classes, sample, "held-out",
    normal_caution(rule, list(data = rows), NULL)
  )
  certificate$dropped <- rows$dropped
  certificate
}

new_certificate <- function(emp_risk, penalty, rule, classes, sample, cover, caution) {
  bound <- select_model(emp_risk, penalty, classes$log_scale)$criterion
  null_risk <- law_risks(sample_law(sample, integer()), 0, classes)[2L]
  certificate <- list(
    format_version = saved_format, bound = bound, level = rule$level, emp_risk = emp_risk, penalty = penalty,
    scale = srm_scale(classes), cover = cover, n = length(sample$y), rule = rule,
    guarantee = srm_guarantees[[rule$name]], assumption = rule_assumption(rule, classes),
    null_risk = null_risk, vacuous = bound >= null_risk, caution = caution
  )
  class(certificate) <- "srm_certificate"
  certificate
}

# Two ways in which rows can plainly refute the Gaussian rule's assumption. Those looked at are
# spread over the data, which may be sorted, by steps of the golden ratio, which share no period.
normal_caution <- function(rule, fit, support) {
  n <- length(fit$data$y)
  rows <- if (n <= 500L) seq_len(n) else unique(ceiling(n * ((1:500 * (sqrt(5) - 1) / 2) %% 1)))
  if (rule$name != "gaussian" || length(rows) < 20L) {
    return(NULL)
  }
  x <- with_methods(fit$data$x)[rows, support, drop = FALSE]
  values <- cbind(as.matrix(x), fit$data$y[rows] - (fit$data$offset[rows] %or% 0))
  names <- c(paste0("`", fit$columns[support], "`", recycle0 = TRUE), "the response")
  distinct <- apply(values, 2L, function(value) length(unique(value)))
  coarse <- distinct > 1L & distinct <= 5L
  needs_zero <- !is.null(support) && length(fit$coefficients) == length(fit$columns)
  off_centre <- needs_zero & colMeans(values)^2 * length(rows) > 36 * apply(values, 2L, stats::var)
  faults <- c(
    paste(names[coarse], "takes only a few values", recycle0 = TRUE),
    paste(names[off_centre], "has a mean far from zero", recycle0 = TRUE)
  )
  if (length(faults)) paste("the assumption looks false:", faults[1L])
}
