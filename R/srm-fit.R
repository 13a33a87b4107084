#' Select a model by structural risk minimisation
#'
#' Fits each of a set of models, and selects the one whose error on the sample, plus a penalty for
#' how far that may be from its error on new rows, is least. The default penalty needs only
#' independent rows, and gives a bound on the selected model's error. To predict as well as
#' possible, with no bound, use `penalty = "bgh"` or [scad_fit()]. [srm_penalties] states what each
#' rule assumes and guarantees.
#'
#' @section The default rule:
#' `"holdout"` fits each model to a random part of the rows and judges it on the rest. With
#' probability at least `level`, every model's risk is within its penalty of its held-out mean loss.
#' So the selected model's risk is at most its `criterion`, and at most any other model's risk plus
#' twice that model's penalty.
#'
#' * The risk is the mean, over new rows, of a *capped* loss: see the table. No sample can bound an
#'   uncapped mean, since a rare row may have any loss. The cap is about the 95% quantile of a good
#'   model's losses on the first part, unless you give `loss_bound`.
#' * The guarantee is for the coefficients returned, which come from the first part alone. It
#'   compares them with the other models as fitted to that part.
#' * Settle the columns, `seed` and the other arguments before you see the result. Columns must not
#'   have been chosen or built with the response. A formula's `ns()`, `bs()`, `poly()` or `scale()`
#'   takes its knots or moments from the first part. Any other function of several rows, such as
#'   `cut(x, 3)` or `I(x - mean(x))`, sees the held-out ones too, so give it fixed numbers.
#'
#' | `family` | Fitted by | Loss |
#' |---|---|---|
#' | `"gaussian"`, `"huber"` | Least squares; Huber's loss | Squared error, capped |
#' | `"poisson"` | Maximum likelihood | Deviance, capped |
#' | `"gamma"`, `"tweedie"`, `"negbin"` | The same; theta from the first part | Deviance, capped |
#' | `"binomial"` | Maximum likelihood | Brier score, `(y - probability)^2`, which needs no cap |
#' | `"multinomial"` | Maximum likelihood | Half the sum of that over the classes |
#'
#' Where the outcomes are separated, a slight lasso takes the place of maximum likelihood. Rows of
#' successes and failures count alike in the risk, whatever their trials. A Cox model has no loss by
#' row, and the other rules are for least squares.
#'
#' @section Models:
#' | `models` | Candidates |
#' |---|---|
#' | `"nested"` | The first term, the first two, and so on, so their order matters. |
#' | `"subsets"` | Every subset of the columns, the empty one included. |
#' | A list of vectors | Each gives a model's columns by name, term or position. |
#' | A [scad_fit()] | The distinct supports along its path, each refitted. |
#' | A matrix | Fixed predictions: a row for each row of the data, a column for each predictor. |
#' | A list of matrices | Fixed predictions, each matrix a finite class. |
#'
#' Under `"holdout"` the first part does the search. `"subsets"` gives the best subset of each size,
#' up to half that part's rows (less, if the columns outnumber them), and is for least squares. A
#' [scad_fit()] lends its family, penalty and other arguments to a new path, whose fits are the
#' candidates: one of each size, and at most 25. It does not lend its weights, counts, offset or
#' `intercept`, and a warning says so.
#'
#' For a matrix `x`, each column is a term. Fixed predictions take the place of `x`, also in
#' [predict()] and in a population.
#' They must not have been fitted to these rows. `intercept` then only says what
#' "predicting nothing" means: the best constant, or zero.
#'
#' @section Scales:
#' Under the other rules, risk is mean squared error, and a penalty covers every predictor in its
#' model. Over an unbounded linear class the largest gap between empirical and population risk is
#' infinite, so there are two ways to a finite one:
#'
#' * `scale = "risk"` with a finite `radius`: coefficients, the intercept among them, are confined
#'   to a ball, and the criterion is `emp_risk + penalty`. Each fit is an exact trust-region
#'   solution. The ball is in the units of the data, and the bound is often vacuous.
#' * `scale = "log"`: the criterion is `emp_risk * exp(penalty)`. No radius is needed, and neither
#'   the units nor (with an intercept) the origins of the variables matter.
#'
#' Ties go to the smaller penalty. A column that is constant, or that the others in its model span,
#' gets the coefficient 0 unless the ball constrains the fit.
#'
#' @section Limits:
#' The models may use 2,000 columns between them. `"subsets"` is searched by branch and bound, for
#' up to 40 columns. With a finite `radius` or the bootstrap, and in [srm_oracle()] unless the rule
#' is `"holdout"`, every subset is visited, for up to 20 columns. The bootstrap's time doubles with
#' each column of subsets, and grows at least as the cube of the number of nested ones. For those
#' three uses, the cubes of a list's sizes may sum to 5e12.
#'
#' Nearly collinear columns are told apart as in [lm()]; where a `radius` binds, only down to about
#' `1e-7` of their size. There are no weights or clusters, because every guarantee is for
#' independent rows from one population.
#'
#' @inheritParams scad_fit
#' @param formula A model formula, as for [lm()]. An `offset()` is subtracted from the response.
#' @param data A data frame with the variables of `formula`.
#' @param y The response: a numeric vector or, for classes, as in [scad_fit()].
#' @param models The candidates: see Models.
#' @param penalty `"holdout"`, `"bgh"`, `"gaussian"`, `"hoeffding"`, `"rademacher"`, `"bootstrap"`,
#'   `"aic"`, `"bic"`, or nonnegative numbers: see [srm_penalties].
#' @param family String or family object, for `"holdout"`: see The default rule. If it is left out
#'   and `models` is a [scad_fit()], it is that fit's.
#' @param holdout Number between 0 and 1, for `"holdout"`: the share of the rows that judge the
#'   models. Fixed predictions with a `loss_bound` are judged on all rows.
#' @param level Number between 0 and 1: the probability with which the penalties cover all models.
#' @param intercept Logical: give every model an intercept? `- 1` in a formula also removes it.
#' @param radius Positive number: the largest Euclidean length of the coefficients.
#' @param scale `"log"` or `"risk"`: see Scales. Under `"holdout"` and `"hoeffding"` it is `"risk"`.
#' @param loss_bound Positive number. For `"holdout"`, the cap on the loss. For `"hoeffding"` and
#'   `"rademacher"`, the largest squared error that any candidate can make on any row of the
#'   population.
#' @param resamples Whole number of resamples, for `"bootstrap"`.
#' @param seed Whole number that fixes the held-out rows or the resamples. R's own random stream is
#'   neither read nor changed.
#' @param threads Whole number, or `NULL` for `getOption("scadrisk.threads", 2)`. Results do not
#'   depend on it.
#' @return A list of class `"srm_fit"`, which can be saved with [saveRDS()]. Among its entries:
#'
#' * `models`: a data frame with each model's label (`model`), `size` (its columns, or its
#'   predictors if they are fixed), `emp_risk`, `penalty` and `criterion`. After a branch-and-bound
#'   search it lists the best subset of each size that has a finite penalty.
#' * `selected`: the selected row of `models`, and `emp_risk`: that fit's empirical risk.
#' * `coefficients`: named, with zeros outside the selected model. For fixed predictions, 1 marks
#'   the selected predictor. A multinomial fit has a column for each class.
#' * `holdout`, under that rule: the held-out `rows` (among those used), the `loss` and its `cap`.
#'   `emp_risk` is then the mean capped loss on those rows.
#' * `scale`, `guarantee` (`"finite-sample"`, `"asymptotic"`, `"expected"` or `"none"`) and
#'   `assumption`. If the data refute that, the guarantee is `"none"` and `reason` says why.
#' @seealso [predict.srm_fit()], [plot.srm_fit()], [srm_study()], and `vignette("srm")`.
#' @examples
#' fit <- srm_fit(stations ~ mag + depth + long + lat, quakes)
#' fit
#' summary(fit)$models
#' srm_fit(I(stations > 30) ~ mag + depth + long, quakes, family = "binomial")
#'
#' srm_fit(Fertility ~ ., swiss, models = "subsets", penalty = "bgh")
#'
#' summary(srm_fit(log(stations) ~ mag + depth + long + lat, quakes, penalty = "bootstrap"))
#'
#' # Three constant predictors of a 0/1 outcome
#' y <- rep(1:0, c(300, 700))
#' constants <- cbind(never = rep(0, 1000), rarely = 0.2, often = 0.8)
#' srm_fit(y = y, models = constants, penalty = "hoeffding", loss_bound = 1)
#' @export
srm_fit <- function(x, ...) {
  if (any(...names() == "formula", na.rm = TRUE)) UseMethod("srm_fit", y ~ x)
  if (missing(x)) UseMethod("srm_fit", NULL)
  if (is_formula_text(x)) UseMethod("srm_fit", y ~ x)
  UseMethod("srm_fit")
}

#' @rdname srm_fit
#' @export
srm_fit.formula <- function(formula, data = NULL, ..., models = "nested", penalty = "holdout",
                            family = "gaussian", holdout = 0.5, level = 0.95,
                            intercept = TRUE, radius = Inf,
                            scale = if (is.finite(radius)) "risk" else "log", loss_bound = NULL,
                            resamples = 999L, seed = 1L, threads = NULL, subset = NULL,
                            na.action = NULL, # nolint: object_name_linter.
                            contrasts = NULL) {
  check_no_dots(...)
  formula <- as_formula(formula, parent.frame())
  options <- srm_fit_options(environment())
  data <- check_model_data(data)
  subset <- column_argument(substitute(subset), subset, data, parent.frame())
  fixed <- if (options$fixed) read_predictions(models)
  extras <- if (options$fixed) list(models = seq_len(nrow(fixed$x))) else list()
  reader <- function(extras, ...) {
    read_formula(formula, data, extras, subset, na.action, contrasts, intercept, ...)
  }
  read <- reader(extras)
  if (options$rule$name == "holdout" && !options$fixed) {
    read <- with_first_bases(read, reader, data, environment(formula) %or% globalenv(), options)
  }
  if (length(read$design$strata) || !is.null(read$extras$cluster)) {
    stop_scadrisk("argument", "srm_fit() takes no strata or clusters.")
  }
  options$geometry$intercept <- read$intercept
  if (options$fixed) {
    if (length(read$columns)) report_idle_predictors("The right side of `formula`")
    fixed$x <- fixed$x[read$extras$models, , drop = FALSE]
    read[c("design", names(fixed))] <- c(list(NULL), fixed)
  }
  data <- selection_data(options, read$x, read$y, read$response, read$extras$offset)
  new_srm_fit(match.call(), read, data, models, options)
}

#' @rdname srm_fit
#' @export
srm_fit.default <- function(x, y, ..., models = "nested", penalty = "holdout", family = "gaussian",
                            holdout = 0.5, level = 0.95, intercept = TRUE,
                            radius = Inf, scale = if (is.finite(radius)) "risk" else "log",
                            loss_bound = NULL, resamples = 999L, seed = 1L, threads = NULL) {
  check_no_dots(...)
  options <- srm_fit_options(environment())
  if (missing(y) || (missing(x) && !options$fixed) || inherits(y, "formula")) {
    stop_scadrisk(
      "argument", "Give a formula and then `data`, or predictors `x` and a response `y`."
    )
  }
  read <- read_candidates(if (!missing(x)) x, models, options)
  data <- selection_data(options, read$x, y)
  new_srm_fit(match.call(), read, data, models, options)
}

read_candidates <- function(x, models, options) {
  if (!options$fixed) {
    return(read_predictors(x, options$geometry$intercept))
  }
  if (!is.null(x) && !identical(x, models)) report_idle_predictors("`x`")
  read_predictions(models)
}

report_idle_predictors <- function(what) {
  warn_scadrisk("argument", what, " has no effect: the fixed predictions in `models` replace it.")
}

# The checks that need no data, of the arguments in the frame `of`.
srm_options <- function(of, loss_bound = NULL, seed = 1L) {
  penalty <- of$penalty
  additive <- srm_rule_name(penalty) %in% c("holdout", "hoeffding") && evalq(missing(scale), of)
  geometry <- srm_geometry(of$intercept, of$radius, if (additive) "risk" else of$scale)
  fixed <- is_predictions(of$models)
  list(
    geometry = geometry, threads = check_threads(of$threads), fixed = fixed,
    rule = srm_rule(penalty, of$level, loss_bound, of$resamples, seed, geometry, fixed)
  )
}

srm_fit_options <- function(of) {
  options <- srm_options(of, of$loss_bound, of$seed)
  splits <- options$rule$name == "holdout"
  lent <- splits && inherits(of$models, "scad_fit") && evalq(missing(family), of)
  family <- if (lent) fit_family(fit_view(of$models)) else check_family(of$family)
  traits <- family_of(family)
  fault <- if (is.null(traits$unit_deviance)) {
    "has no loss by row, which srm_fit() needs"
  } else if (!traits$quadratic && (!splits || options$fixed)) {
    "needs `penalty = \"holdout\"`, and models to fit rather than fixed predictions"
  }
  if (!is.null(fault)) stop_scadrisk("argument", "The ", family, " `family` ", fault, ".")
  holdout <- check_number(of$holdout, "holdout", 0, 1, open = TRUE)
  c(options, list(family = family, holdout = holdout))
}

selection_data <- function(options, x, y, name = "y", offset = NULL) {
  if (options$rule$name != "holdout" || options$fixed || inherits(y, "Surv")) {
    return(squared_loss_data(x, y, name, offset))
  }
  with_first_theta(model_data(options$family, x, y, name, NULL, offset, NULL), options)
}

new_srm_fit <- function(call, read, data, models, options) {
  if (options$fixed && !is.null(data$offset)) {
    stop_scadrisk("argument", "Fixed predictions take no offset; add it to them.")
  }
  report_idle(names(call), options$rule$name)
  sample <- srm_sample(data, read$columns, options$threads)
  candidates <- if (options$rule$name == "holdout") {
    fit_holdout(models, read, data, options)
  } else if (options$fixed) {
    fit_fixed(read, sample, options)
  } else {
    fit_linear(models, read, sample, options)
  }
  classes <- candidates$classes
  choice <- select_model(candidates$emp_risk, candidates$penalty, classes$log_scale)
  if (!any(is.finite(candidates$penalty))) {
    warn_scadrisk(
      "penalty", "Every penalty is infinite with ", count_of(length(data$y), "row"), ", so the ",
      "first model is returned and nothing is guaranteed."
    )
  }
  call[[1L]] <- quote(srm_fit)
  fit <- list(
    format_version = saved_format, call = stored_call(call), selected = choice$selected,
    emp_risk = candidates$emp_risk[choice$selected],
    coefficients = selected_coefficients(candidates, choice$selected, read$columns, data),
    models = list2DF(list(
      model = classes$labels, size = classes$size, emp_risk = candidates$emp_risk,
      penalty = candidates$penalty, criterion = choice$criterion
    )),
    n = length(data$y), classes = classes, law = candidates$law, data = data,
    columns = read$columns, named = read$named, design = read$design, formula = read$formula,
    na.action = attr(read$frame, "na.action")
  )
  fit$holdout <- candidates$holdout
  clustered <- !is.null(fit$holdout) && inherits(models, "scad_fit") &&
    !is.null(fit_view(models)$data$cluster)
  with_claim(fit, options$rule, sample, if (clustered) clustered_reason)
}

with_claim <- function(fit, rule, sample, reason = NULL) {
  claim <- rule_claim(rule, fit$classes, reason %or% refute_selection(fit, rule, sample))
  fit[names(claim)] <- claim
  if (rule$name %in% c("holdout", bounded_rules)) {
    fit$notes <- serial_caution(own_errors(fit), fit$data$y)
  }
  `class<-`(fit, "srm_fit")
}

selected_coefficients <- function(candidates, selected, columns, data) {
  classes <- candidates$classes
  slopes <- stats::setNames(numeric(length(columns)), columns)
  if (classes$kind == "fixed") {
    return(replace(slopes, candidates$members[selected], 1))
  }
  if (!is.null(candidates$holdout)) {
    return(holdout_coefficients(candidates, selected, columns, data))
  }
  best <- best_member(classes, candidates$law, selected)
  slopes[classes$used] <- best[-1L]
  if (classes$intercept) c("(Intercept)" = best[1L], slopes) else slopes
}
