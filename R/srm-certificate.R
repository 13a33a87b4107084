#' Bound a fit's prediction error
#'
#' Gives a number that the fit's prediction error in the population exceeds with probability at most
#' `1 - level`. No model has to be right, and the fit may have been selected and tuned in any way.
#' Give held-out rows as `newdata` if you can: that bound assumes only independent rows.
#'
#' @section With held-out rows:
#' No bound on a mean squared error can hold for every population, since a rare row may have any
#' error. So the default rule, `"betting"`, bounds the mean of `min(squared error, loss_bound)`. The
#' cap is the 95% quantile of the fit's own squared errors unless you give one. The uncapped mean
#' can be far larger; its held-out estimate is printed. For a binomial fit the cap is 1, and the
#' bound is on the whole Brier score.
#'
#' The rule is named for its method: it rules out each value of the mean against which a gambler,
#' betting on one held-out row after another, would have won too much for luck to explain.
#'
#' * With `cluster`, only the clusters need be independent. The bound is on the mean over clusters
#'   of a cluster's mean capped error, so large and small ones count alike. Hold out whole clusters:
#'   this cannot be checked.
#' * With `weights`, it is on the weighted mean, in which no weight counts for more than the largest
#'   of the fit. So give both sets on one scale; which scale does not matter. Without them, rows
#'   count alike.
#' * `counts`, here or in the fit, give the certificate of the rows repeated, under every rule.
#'
#' `"gaussian"`, `"hoeffding"` and `"bootstrap"` bound the uncapped, unweighted mean instead, under
#' their assumptions. `newdata` that plainly repeats the fit's rows is refused, though a small
#' overlap goes unnoticed.
#'
#' @section Without held-out rows:
#' An [srm_fit()] under `"holdout"` has held out rows of its own, and its certificate is the capped
#' bound that it prints. Another rule of [srm_penalties] covers all of a model's predictors at once,
#' so the fit's own rows can bound its mean squared error. Where the data refute the rule's
#' assumption, the bound is `Inf`. An [srm_fit()] lies in its selected model. An unweighted linear
#' [scad_fit()] needs a `cover`:
#'
#' * `"full"`: the model with all the columns. The bootstrap always uses this.
#' * `"subsets"`: its own columns, paying for every subset. This is cheaper if it kept few of many.
#' * `"auto"`: the smaller of those two bounds, paying for the choice.
#'
#' Choose every argument before you see the bound.
#'
#' @param fit A result of [srm_fit()] or [scad_fit()], other than a Cox fit.
#' @param penalty String: `"betting"`, `"gaussian"`, `"hoeffding"`, `"rademacher"` or `"bootstrap"`.
#'   `NULL` means `"betting"` with `newdata`, and otherwise the rule of an [srm_fit()].
#' @param level Number between 0 and 1. `NULL` means that of an [srm_fit()], and otherwise 0.95.
#' @param ... Must be empty.
#' @param newdata `NULL`, or a data frame or matrix of rows that played no part in the fit. For a
#'   formula fit, incomplete rows are dropped and counted.
#' @param y Numeric vector: the response of `newdata`, unless the fit's formula finds it there.
#' @param offset Numeric vector: the offset of `newdata`, as in [predict.scad_fit()].
#' @param weights,counts,cluster Vectors with a weight, a whole number and a label for each row of
#'   `newdata`, or its columns, unquoted. By default `counts` and `cluster` come from the columns of
#'   `newdata` that the fit used for them. A fit with clusters needs them; a row without a count
#'   counts once.
#' @param cover String: `"auto"`, `"full"` or `"subsets"`, for a [scad_fit()] without `newdata`.
#' @param radius Positive number, for a [scad_fit()] under `"rademacher"`: a bound on the length of
#'   its coefficients, the intercept among them.
#' @param loss_bound Positive number. For `"betting"` and `"holdout"`, the cap. For `"hoeffding"`
#'   and `"rademacher"`, the largest squared error that the population allows.
#' @param resamples,seed Whole numbers, as in [srm_fit()]; `seed` also fixes the orders of the
#'   bets, on which the bound hardly depends. `NULL` means those of an [srm_fit()], and otherwise
#'   999 and 1.
#' @inheritParams srm_fit
#' @return A list of class `"srm_certificate"`:
#'
#' * `bound` and its `level`; the `emp_risk` and `penalty` that make it up, and their `scale`.
#' * `guarantee` and `assumption`; `reason`, if the bound was withheld.
#' * `cover`, and the rows used (`n`).
#' * `null_risk`: the empirical risk of predicting nothing (with `newdata`, its mean response), and
#'   `vacuous`: whether the bound is no better than that.
#' * For `"betting"` and `"holdout"`, those risks are capped at `loss_bound`. `uncapped_risk` is the
#'   held-out mean loss, and `capped_share` the share of errors above the cap.
#' @seealso `vignette("srm")` has the proofs, and the coverage measured on real data.
#' @examples
#' held_out <- seq(1, 1000, by = 3)
#' fit <- scad_fit(stations ~ ., quakes[-held_out, ])
#' srm_certificate(fit, newdata = quakes[held_out, ])
#'
#' # Without held-out rows a rule must assume something, and these counts are not normal
#' srm_certificate(fit, "gaussian")
#'
#' set.seed(1)
#' x <- matrix(rnorm(960 * 8), 960)
#' y <- 3 * x[, 1] + 1.5 * x[, 2] + 2 * x[, 5] + rnorm(960)
#' srm_certificate(scad_fit(x, y), "gaussian")
#' @export
srm_certificate <- function(fit, penalty = NULL, level = NULL, ..., newdata = NULL, y = NULL,
                            offset = NULL, weights = NULL, cluster = NULL, counts = NULL,
                            cover = "auto", radius = Inf, loss_bound = NULL, resamples = NULL,
                            seed = NULL, threads = NULL) {
  check_no_dots(...)
  check_made(fit, "fit", c("srm_fit", "scad_fit"), "srm_fit() or scad_fit()")
  is_penalised <- inherits(fit, "scad_fit")
  fit <- if (is_penalised) fit_view(fit, "srm_certificate()") else opened(fit)
  by_support <- is_penalised && is.null(newdata)
  if (!by_support && !(missing(cover) && missing(radius))) {
    stop_scadrisk("argument", "`cover` and `radius` are for a scad_fit() without `newdata`.")
  }
  columns <- if (is.list(newdata)) newdata
  given <- Filter(Negate(is.null), list(
    y = y, offset = offset, level = level, loss_bound = loss_bound, resamples = resamples,
    seed = seed, name = penalty %or% if (!is.null(newdata)) "betting",
    weights = column_argument(substitute(weights), weights, columns, parent.frame()),
    counts = column_argument(substitute(counts), counts, columns, parent.frame()),
    cluster = column_argument(substitute(cluster), cluster, columns, parent.frame())
  ))
  check_held_out_arguments(fit, newdata, names(given))
  setting <- certificate_setting(fit, given, radius, !is.null(newdata))
  threads <- check_threads(threads)
  if (by_support) {
    certify_support(fit, setting, cover, threads)
  } else if (setting$rule$name == "holdout") {
    certify_holdout(fit, setting$rule)
  } else if (is.null(newdata)) {
    certify_selection(fit, setting, threads)
  } else {
    certify_held_out(fit, setting, newdata, given, threads)
  }
}

check_held_out_arguments <- function(fit, newdata, given) {
  family <- family_of(fit$data$family)
  if (!family$has_mean && (is.null(fit[["holdout"]]) || !is.null(newdata))) {
    stop_scadrisk("argument", "A ", family$title, " fit has no squared error to certify.")
  }
  of_rows <- intersect(given, c("y", "offset", "weights", "counts", "cluster"))
  if (is.null(newdata) && length(of_rows)) {
    stop_scadrisk("argument", quote_names(of_rows), " needs `newdata`.")
  }
}

# The rule that was asked for, completed from the fit's own.
asked_rule <- function(fit, given, held_out) {
  own <- fit[["rule"]] %or% list(name = "numbers", level = 0.95, resamples = 999L, seed = 1L)
  name <- if (is.null(given$name)) own$name else srm_rule_name(given$name)
  if (!rule_certifies(name)) {
    stop_scadrisk(
      "argument", "Give held-out rows as `newdata`, or a `penalty` that bounds the risk: ",
      "\"gaussian\", \"hoeffding\", \"rademacher\" or \"bootstrap\". See ?srm_certificate."
    )
  }
  if ((name == "holdout") != (own$name == "holdout" && !held_out)) {
    stop_scadrisk(
      "argument", "Without `newdata`, a \"holdout\" fit is certified by that rule, and nothing ",
      "else is. Leave out `penalty`, or give it to srm_fit()."
    )
  }
  if (name == "rademacher" && held_out) {
    stop_scadrisk("argument", "With `newdata`, bounded data take `penalty = \"hoeffding\"`.")
  }
  report_idle(names(given), name, c("resamples", "seed", "weights", "cluster"))
  if (name != own$name) own$loss_bound <- NULL
  utils::modifyList(own, given)
}

# That rule, checked, and the geometry that it works in.
certificate_setting <- function(fit, given, radius, held_out) {
  asked <- asked_rule(fit, given, held_out)
  name <- asked$name
  if (name != "rademacher" && !identical(radius, Inf)) report_idle("radius", name, "radius")
  classes <- if (!held_out) fit[["classes"]]
  scale <- if (name %in% bounded_rules) "risk" else "log"
  geometry <- srm_geometry(
    held_out || has_intercept(fit), classes$radius %or% radius,
    if (!is.null(classes) && name == fit$rule$name) fit$scale else scale
  )
  fixed <- held_out || identical(classes$kind, "fixed")
  list(geometry = geometry, rule = srm_rule(
    name, asked$level, asked$loss_bound, asked$resamples, asked$seed,
    c(geometry, held_out = held_out), fixed
  ))
}

has_intercept <- function(fit) fit[["classes"]]$intercept %or% fit$settings$intercept

certify_selection <- function(fit, setting, threads) {
  rule <- setting$rule
  classes <- utils::modifyList(fit$classes, setting$geometry)
  sample <- srm_sample(fit$data, fit$columns, threads)
  same <- identical(rule, fit$rule)
  reason <- if (same) fit$reason else refute_selection(fit, rule, sample)
  penalty <- function() if (same) fit$models$penalty else class_penalties(rule, classes, sample)
  claim <- rule_claim(rule, classes, reason)
  certificate <- in_sample_certificate(fit, penalty()[fit$selected], claim, "models", sample)
  certificate$notes <- fit[["notes"]]
  certificate
}

certify_support <- function(fit, setting, cover, threads) {
  rule <- setting$rule
  geometry <- c(setting$geometry, kind = "list")
  check_support_cover(fit, rule, geometry$radius, cover)
  fit$data <- written_out(fit$data)
  covers <- if (cover != "auto") cover else c("full", if (rule$name != "bootstrap") "subsets")
  p <- length(fit$columns)
  support <- which(fit$coefficients[seq_len(p) + geometry$intercept] != 0, useNames = FALSE)
  classes <- lapply(covers, function(cover) {
    class <- single_class(if (cover == "full") seq_len(p) else support, setting$geometry)
    paid <- if (cover == "full") 0 else support_log_count(p, length(support))
    replace(class, c("log_count", "searched"), list(paid + log(length(covers)), cover != "full"))
  })
  sample <- srm_sample(fit$data, fit$columns, threads)
  if (rule$name == "bootstrap") check_srm_width(p)
  penalties <- function() vapply(classes, class_penalties, 0, rule = rule, sample = sample)
  best <- if (length(covers) > 1L) which.min(penalties()) else 1L
  errors <- linear_errors(support, cbind(used_coefficients(fit, support)))
  reason <- if (is.null(fit$data$cluster)) {
    refute_assumption(rule, classes[[best]], sample, errors)
  } else {
    clustered_reason
  }
  claim <- rule_claim(rule, geometry, reason)
  in_sample_certificate(fit, penalties()[best], claim, covers[best], sample)
}

check_support_cover <- function(fit, rule, radius, cover) {
  check_choice(cover, "cover", c("auto", "full", "subsets"))
  length <- sqrt(sum(fit$coefficients^2))
  fault <- if (!family_of(fit$family)$quadratic || has_uneven_weights(fit$data)) {
    "A fit other than unweighted least squares is certified on held-out rows: give `newdata`"
  } else if (length > radius) {
    paste0("The coefficients have length ", format(length), ", beyond `radius`")
  } else if (rule$name == "bootstrap" && cover == "subsets") {
    "The bootstrap needs `cover = \"full\"` or `newdata`"
  }
  if (!is.null(fault)) stop_scadrisk("argument", fault, ".")
}

certify_held_out <- function(fit, setting, newdata, given, threads) {
  rule <- setting$rule
  if (rule$name == "gaussian" && !family_of(fit$data$family)$has_scale) {
    stop_scadrisk(
      "argument", "The errors of a ", fit$data$family, " fit cannot be normal: leave out `penalty`."
    )
  }
  rows <- held_out_rows(fit, newdata, given, rule$name == "betting")
  certificate <- if (rule$name == "betting") {
    certify_by_betting(fit, rule, rows)
  } else {
    sample <- srm_sample(rows, "prediction", threads)
    classes <- fixed_classes(list(member_of = 1L, columns = "prediction"), setting$geometry)
    new_certificate(
      fixed_risks(sample), class_penalties(rule, classes, sample),
      rule_claim(rule, classes, refute_held_out(fit, rule, classes, sample)), "held-out",
      length(sample$y), null_risk(sample, TRUE)
    )
  }
  certificate$dropped <- rows$dropped
  certificate
}

# Held-out rows that miss a long tail look harmless just when their bound fails, so the fit's own
# errors are heard too.
refute_held_out <- function(fit, rule, classes, sample) {
  places <- counted_places(fit$data)
  own <- list(x = cbind(own_predictions(fit)[places]), y = fit$data$y[places])
  first_fault(
    if (!is.null(fit$data$cluster)) clustered_reason,
    refute_assumption(rule, classes, sample, fixed_errors("the held-out error")),
    if (length(own$y) >= srm_checks[["bootstrap_rows"]]) {
      refute_assumption(rule, classes, own, fixed_errors("the error on the fit's rows"))
    }
  )
}

# The risk is taken from the residuals, which keep their digits however well the model fits.
in_sample_certificate <- function(fit, penalty, claim, cover, sample) {
  risk <- mean((fit$data$y - own_predictions(fit))^2)
  null <- null_risk(sample, has_intercept(fit))
  new_certificate(risk, penalty, claim, cover, length(sample$y), null)
}
