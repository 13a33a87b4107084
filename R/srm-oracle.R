#' Check an oracle inequality
#'
#' Computes every quantity in the oracle inequality of structural risk minimisation, and answers
#' three separate questions: did its conditions hold, did its conclusion hold, and does it say
#' anything? Give the risks of finitely many predictors, or an [srm_fit()] and a population.
#'
#' @section The theorem:
#' `R(f)` is the population risk of a predictor and `Rhat(f)` its empirical risk. The best-in-class
#' risk `R_m` is the infimum of `R` over model `m`; no member need attain it. The selected pair
#' `(k, g)` minimises `Rhat(f) + p_m` over models `m` and their members `f`. The conditions are:
#'
#' * `event`: `|Rhat(f) - R(f)| <= delta_m` for every `f` in every model `m`;
#' * `penalty_ok`: `p_m >= delta_m` for every `m`.
#'
#' Then, for any `f` in any model `m`,
#'
#' 1. `R(g) <= Rhat(g) + delta_k`, by the event;
#' 2. `Rhat(g) + delta_k <= Rhat(g) + p_k`, as the penalty is large enough;
#' 3. `Rhat(g) + p_k <= Rhat(f) + p_m`, by the selection rule;
#' 4. `Rhat(f) + p_m <= R(f) + delta_m + p_m`, by the event.
#'
#' Taking infima, `R(g) <= inf (R_m + delta_m + p_m) <= inf (R_m + 2 p_m)`: `bound_sharp` and
#' `bound_simple`. The same four steps hold with `log R` and `log Rhat`, and give
#' `R(g) <= inf R_m exp(delta_m + p_m)`. On that scale only deviations and penalties are logarithms;
#' risks and bounds are always reported as risks.
#'
#' A deviation is the exact supremum over a whole model, never the value at the fit.
#' `vignette("srm")` says how it is found.
#'
#' `print()` gives the verdict in plain words, and `summary()` adds these terms. Neither shows a
#' bound whose conditions failed, though the fields still hold what the formulas give.
#'
#' @section With `penalty = "holdout"`:
#' Each model's one member is its fit to the first part of the rows, `Rhat` is the mean over the
#' held-out rows, and every risk is of the fit's capped loss. `risk_star` is the least of the
#' models' risks, whatever the population's noise.
#'
#' @section With `penalty = "bgh"`:
#' That penalty is too small for these conditions, and has an inequality of its own: see
#' [srm_penalties]. With a [population_gaussian()], `excess` is the fit's mean squared distance from
#' the true mean at its own rows, and `excess_bound` bounds its expectation. One sample may exceed
#' it; [srm_study()] averages.
#'
#' @param ... Nothing else may be given.
#' @param risk,emp_risk Numeric vectors: the population and the empirical risk of each predictor.
#'   If they have the same names in another order, they are matched by name.
#' @param penalty Nonnegative numbers: one for each model, or one for all.
#' @param model A vector with the model of each predictor. Models are in increasing order if it is
#'   numeric, in the order of the levels if it is a factor, and otherwise in order of appearance.
#'   Values for each model follow that order, or are matched by name.
#' @param delta Nonnegative numbers, one for each model or one for all: the claimed bounds on the
#'   deviations. `NULL` uses the realised deviations, so that `event` is true.
#' @param risk_star Number: the least risk in an ambient class that contains the models. `NULL`
#'   means their union.
#' @param best_risk Numeric vector: each model's infimum of risk, if it is below the listed risks
#'   (`NA` where it is not). The model's least empirical risk minus this counts as a deviation.
#' @param null_risk Number: the risk of predicting nothing. `NULL` means the largest listed risk.
#'   For a fit it is the variance of `y` or, without an intercept, its mean square.
#' @param scale String, `"risk"` or `"log"`: the scale of the penalties and deviations.
#' @param fit A result of [srm_fit()].
#' @param population From [population_gaussian()], [population_discrete()] or [population_sample()].
#' @inheritParams srm_fit
#' @return A list of class `"srm_oracle"`:
#'
#' * `selected`: the position of the selected predictor or, for linear classes, its row in `models`.
#'   `selected_model` is always that row, and `risk` is the predictor's population risk.
#' * `event`, `penalty_ok`: the conditions. `holds`: whether `risk <= bound_sharp`. `vacuous`:
#'   whether `bound_sharp >= null_risk`. Comparisons allow for rounding.
#' * `benchmark`: `inf (R_m + p_m)`, or `inf R_m exp(p_m)`. `oracle`: the row that attains it.
#' * `bound_sharp`, `bound_simple`, `risk_star`, `null_risk`, `scale`.
#' * `split`: `risk` as the sum of `noise` (`risk_star`), `approximation` (the selected model's gap)
#'   and `estimation`.
#' * `loss` and its cap `loss_bound`, under `"holdout"`.
#' * `estimated`: whether a held-out sample stood in for the population.
#' * `models`: a data frame with each `model`'s `best_risk`, `gap` (above `risk_star`), `delta`,
#'   `penalty`, `attained`, `size`, least `emp_risk`, realised `deviation`, own `event` and
#'   `penalty_ok`, and the `bound` that it contributes. For `"subsets"` it lists every subset that
#'   was a candidate.
#' @seealso [plot.srm_oracle()], [srm_penalties], [srm_study()], and `vignette("srm")`.
#' @examples
#' # Take a real data set as the population, and draw rows from it
#' set.seed(1)
#' rows <- quakes[sample(1000, 400, replace = TRUE), ]
#' oracle <- srm_oracle(srm_fit(stations ~ mag + depth + long, rows), population_discrete(quakes))
#' oracle
#' summary(oracle)
#'
#' # Constant predictors of a Bernoulli(0.4) outcome, after 3 ones in 10
#' constant <- c(0, 0.2, 0.8)
#' risk_at <- function(p) p * (1 - constant)^2 + (1 - p) * constant^2
#' srm_oracle(risk_at(0.4), risk_at(0.3), penalty = c(0.12, 0.08, 0.15), risk_star = 0.24)
#'
#' # Nested linear models in a known population
#' sigma_x <- 0.5^abs(outer(1:8, 1:8, "-"))
#' theta <- c(3, 1.5, 0, 0, 2, 0, 0, 0)
#' set.seed(1)
#' x <- matrix(rnorm(960 * 8), 960) %*% chol(sigma_x)
#' fit <- srm_fit(x, x %*% theta + rnorm(960), penalty = "gaussian", intercept = FALSE)
#' srm_oracle(fit, population_gaussian(sigma_x, theta))
#' @export
srm_oracle <- function(...) {
  if (any(...names() == "fit", na.rm = TRUE)) {
    UseMethod("srm_oracle", structure(0, class = "srm_fit"))
  }
  UseMethod("srm_oracle")
}

#' @rdname srm_oracle
#' @export
srm_oracle.default <- function(risk, emp_risk, penalty, model = seq_along(risk), delta = NULL,
                               risk_star = NULL, best_risk = NULL, ..., null_risk = NULL,
                               scale = "risk") {
  check_no_dots(...)
  if (any(missing(risk), missing(emp_risk), missing(penalty))) {
    stop_scadrisk(
      "argument", "Give the numbers `risk`, `emp_risk` and `penalty`, or an srm_fit() and a ",
      "population."
    )
  }
  log_scale <- check_choice(scale, "scale", c("risk", "log")) == "log"
  lowest <- if (log_scale) 0 else -Inf
  values <- check_numbers(risk, "risk", min = lowest)
  emp_risk <- check_numbers(per_predictor(emp_risk, "emp_risk", risk), "emp_risk", min = lowest)
  labels <- model_labels(per_predictor(model, "model", risk))
  finite <- finite_models(values, emp_risk, match(model, labels), log_scale)
  if (missing(model) && !is.null(names(risk))) labels <- complete_names(names(risk), length(risk))
  if (!is.null(best_risk)) finite <- lower_to_infima(finite, best_risk, labels, log_scale)
  penalty <- per_model(penalty, "penalty", labels)
  row <- select_model(finite$emp_risk, penalty, log_scale)$selected
  new_oracle(list(
    models = c(finite, list(model = labels, penalty = penalty)), selected = finite$members[row],
    row = row, risk = values[finite$members[row]],
    risk_star = check_risk_star(risk_star, finite$best_risk),
    null_risk = if (is.null(null_risk)) max(values) else check_number(null_risk, "null_risk")
  ), delta, log_scale, list(estimated = FALSE, noise_known = !is.null(risk_star), kind = "finite"))
}

#' @rdname srm_oracle
#' @export
srm_oracle.srm_fit <- function(fit, population, delta = NULL, ..., threads = NULL) {
  check_no_dots(...)
  fit <- opened(check_made(fit, "fit", "srm_fit", "srm_fit()"))
  population <- opened(check_made(population, "population", "srm_population", paste(
    "population_gaussian(), population_discrete() or population_sample(). For a bound from the",
    "data alone, see srm_certificate()"
  )))
  threads <- check_threads(threads)
  rows <- if (population$kind != "gaussian") population_rows(population, fit)
  judged <- if (is.null(fit$holdout)) {
    judge_classes(fit, population, rows, threads)
  } else {
    judge_holdout(fit, capped_risk_in(population, fit, rows))
  }
  estimated <- population$kind == "sample"
  dropped <- estimated && length(rows$y) < population$n
  new_oracle(judged, delta, fit$classes$log_scale, c(
    fit[c("rule", "guarantee", "assumption", "reason")],
    estimated = estimated,
    noise_known = is.null(fit$holdout) && (!estimated || !is.null(population$risk_star)),
    population = if (dropped) describe_population(population, rows) else population$description,
    kind = fit$classes$kind, loss = fit$holdout$loss, loss_bound = fit$holdout$cap, judged$bgh,
    if (population$kind == "discrete") list(notes = own_rows_caution(fit, rows))
  ))
}

capped_risk_in <- function(population, fit, rows) {
  cap <- fit$holdout$cap
  used <- fit$classes$used
  if (is.null(rows)) {
    law <- gaussian_law(population, fit)
    return(function(candidate) normal_capped_risk(candidate, law, used, cap))
  }
  check_used_columns(rows, used, fit$columns)
  function(candidate) capped_risk(candidate, rows, cap)
}

# Whole classes under squared error. `rows` is NULL for a normal population.
judge_classes <- function(fit, population, rows, threads) {
  classes <- judged_classes(fit)
  sample <- if (!is.null(rows)) {
    replace(srm_sample(rows, fit$columns, threads), "weight", list(rows[["prob"]]))
  }
  law <- if (is.null(sample)) {
    gaussian_law(population, fit)
  } else {
    sample_law(sample, if (classes$kind == "fixed") integer() else classes$used)
  }
  judge <- if (classes$kind == "fixed") judge_fixed else judge_linear
  judged <- judge(fit, classes, law, sample, threads)
  judged$null_risk <- law_null_risk(law, classes)
  judged$risk_star <- population$risk_star %or% least_risk(population, fit, sample, law, judged)
  if (fit$rule$name == "bgh" && is.null(sample)) {
    judged$bgh <- bgh_excess(fit, classes, law, threads)
  }
  judged
}

least_risk <- function(population, fit, sample, law, judged) {
  if (population$kind == "discrete") {
    return(conditional_variance(population, fit, sample))
  }
  judged$ambient_risk %or% best_linear_risk(law)
}

# `judged` has the `selected` predictor, its `row`, its `risk`, `risk_star`, `null_risk`, and
# `models`: a list of vectors with a value for each model. `about` are further fields of the result.
new_oracle <- function(judged, delta, log_scale, about) {
  models <- judged$models
  row <- judged$row
  delta <- if (is.null(delta)) models$deviation else per_model(delta, "delta", models$model)
  verdict <- .Call(ffi_srm_verdict, c(judged, models, list(delta = delta, log_scale = log_scale)))
  gap <- rounded_excess(models$best_risk, judged$risk_star)
  estimation <- rounded_excess(judged$risk, models$best_risk[row])
  structure(class = "srm_oracle", c(
    judged[c("selected", "risk", "risk_star", "null_risk")],
    verdict[!startsWith(names(verdict), "each_")], about,
    list(
      format_version = saved_format, selected_model = row, scale = if (log_scale) "log" else "risk",
      split = c(noise = judged$risk_star, approximation = gap[row], estimation = estimation),
      models = list2DF(list(
        model = models$model, best_risk = models$best_risk, gap = gap, delta = delta,
        penalty = models$penalty, attained = models$attained %or% rep(TRUE, length(gap)),
        size = models$size, emp_risk = models$emp_risk, deviation = models$deviation,
        event = verdict$each_event, penalty_ok = verdict$each_penalty_ok, bound = verdict$each_bound
      ))
    )
  ))
}

# risk - floor, and exactly 0 where they differ only by rounding.
rounded_excess <- function(risk, floor) {
  excess <- risk - floor
  excess * (abs(excess) > 1e-12 * abs(floor))
}
