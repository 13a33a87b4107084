#' Standard errors and confidence intervals
#'
#' `confint()` gives intervals that hold whatever the true coefficients are. `vcov()` gives Fan and
#' Li's sandwich covariance, which treats the selected model as given.
#'
#' # Intervals
#'
#' * `method = "full"`: the intervals of the unpenalised model with every column. They do not depend
#'   on the selection, so they hold for every true coefficient vector: exactly for a linear model
#'   with normal errors (they are those of [stats::lm()]), and in large samples otherwise (Wald's).
#'   They are centred on that model's estimates, not on `coef(object)`. A coefficient that
#'   collinear columns leave undetermined gets `NA`. The model needs more rows than columns.
#' * `method = "split"`: the fit's own procedure, tuning included, selects columns on a random part
#'   of the rows, and the rest give the unpenalised intervals for those columns. This works with
#'   more columns than rows. The intervals are for the coefficients of the model with the selected
#'   columns alone, which are the true ones if it missed no signal. Forced-in columns are always
#'   there; columns that the part did not select get `NA`. Do not try seeds and keep the best.
#' * `method = "sandwich"`: the estimate plus or minus a quantile times the standard error from
#'   `vcov()`. A coefficient that was not selected gets the interval from 0 to 0.
#'
#' Where some rows are separated in the unpenalised model, `"full"` and `"split"` stop and point to
#' the columns. In a separated fit, the sandwich gives `NA` for the coefficients that are infinite
#' in truth; the others get the errors that they have without those rows.
#'
#' # The sandwich
#'
#' Over the selected coefficients it is \eqn{\phi (I + S)^{-1} I (I + S)^{-1} / n}. Here \eqn{I}
#' is the information per row, \eqn{S} is diagonal with entries
#' \eqn{p'(|\theta_j|) / |\theta_j|} plus any ridge term, and \eqn{\phi} is 1 or, for a linear
#' model, the residual sum of squares over \eqn{n} minus the number of selected coefficients. At
#' `lambda = 0` it equals the covariance from `lm()`, `glm()` or `coxph(robust = FALSE)`. As there,
#' the scale of the weights does not matter in a linear model, and in the others a weight counts as
#' that many rows.
#'
#' Sandwich intervals are about right when every coefficient is either zero or large. They fail
#' when some are a few standard errors from zero, and more data does not help. This is the
#' coverage of nominal 95% intervals in `paper_study("I", n = 960, reps = 10000, level = 0.95)`,
#' averaged over the five coefficients of size `gamma / sqrt(n)`:
#'
#' | `gamma`      | 0   | 0.96 | 2   | 4   | 6   | 8   |
#' |--------------|-----|------|-----|-----|-----|-----|
#' | `"full"`     | 95% | 95%  | 95% | 95% | 95% | 95% |
#' | `"sandwich"` | 95% | 17%  | 25% | 39% | 73% | 94% |
#'
#' [risk_audit()] measures this for your own design. In Fan and Li's design with 60 rows, the median
#' standard errors of the three large coefficients are 0.151, 0.152 and 0.133 (`solver = "lqa"`,
#' 4,000 data sets). These match least squares on the true model, and are 6 to 7% below the 0.161,
#' 0.161 and 0.143 of their Table 2.
#'
#' @param object A fit from [scad_fit()].
#' @param parm Names or positions in `coef(object)`; by default all.
#' @param level A number between 0 and 1: the confidence level of each interval.
#' @param method `"full"`, `"split"` or `"sandwich"`.
#' @param fraction A number between 0 and 1: the share of the rows that `"split"` selects on.
#' @param seed A whole number that fixes the split. R's random stream is left untouched.
#' @param complete `TRUE` for a row and column per coefficient, with 0 for those not selected and
#'   `NA` for dropped columns; `FALSE` for the selected and forced-in ones only.
#' @param ... Must be empty.
#' @return `confint()`: a matrix with a row per coefficient and the two limits as columns.
#'   `vcov()`: a symmetric matrix. Both refuse a model of more than 5,000 coefficients; for a wider
#'   fit use `method = "split"` and `complete = FALSE`.
#' @seealso [summary.scad_fit()], [risk_audit()]
#' @examples
#' fit <- scad_fit(Fertility ~ ., swiss)
#' confint(fit)
#' confint(fit, "Education", method = "split")
#' sqrt(diag(vcov(fit)))
#' @importFrom stats confint vcov
#' @export
confint.scad_fit <- function(object, parm = NULL, level = 0.95, method = "full", ...,
                             fraction = 0.5, seed = 1L) {
  refuse_arguments(...)
  rows <- coefficient_rows(parm, names(object$coefficients))
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  check_choice(method, "method", interval_methods)
  if (method != "split" && !(missing(fraction) && missing(seed))) {
    stop_scadrisk("argument", "`fraction` and `seed` need `method = \"split\"`.")
  }
  estimates <- switch(method,
    full = full_model_estimates(object),
    split = split_estimates(object, fraction, seed),
    sandwich = sandwich_estimates(object)
  )
  wald_intervals(estimates, level)[rows, , drop = FALSE]
}

#' @rdname confint.scad_fit
#' @export
vcov.scad_fit <- function(object, complete = TRUE, ...) {
  refuse_arguments(...)
  names <- names(object$coefficients)
  if (check_flag(complete, "complete")) check_model_size(length(names), "Use `complete = FALSE`.")
  sandwich <- fit_sandwich(object)
  errors <- selected_errors(object, sandwich = sandwich)[sandwich$rows]
  check_squares(errors)
  covariance <- sandwich_matrix(sandwich)
  covariance[is.na(errors), ] <- covariance[, is.na(errors)] <- NA
  if (complete) {
    selected <- covariance
    covariance <- matrix(0, length(names), length(names))
    covariance[sandwich$rows, sandwich$rows] <- selected
    dropped <- dropped_rows(object)
    covariance[dropped, ] <- covariance[, dropped] <- NA
  } else {
    names <- names[sandwich$rows]
  }
  dimnames(covariance) <- list(names, names)
  covariance
}

# A variance that underflows would read as a coefficient that was not selected.
check_squares <- function(errors) {
  lost <- which(errors > 0 & (errors^2 < .Machine$double.xmin | is.infinite(errors^2)))
  if (length(lost)) {
    stop_scadrisk(
      "limit", "The variance of ", quote_names(names(lost)), " is beyond double precision. Change ",
      "the units, or take the standard errors from summary()."
    )
  }
}

interval_methods <- c("full", "split", "sandwich")

coefficient_rows <- function(parm, names) {
  if (is.null(parm)) {
    return(seq_along(names))
  }
  if (!is.character(parm)) {
    return(check_numbers(parm, "parm", min = 1, max = length(names), whole = TRUE))
  }
  unknown <- setdiff(parm, names)
  if (length(unknown)) {
    stop_scadrisk("argument", "`parm` names ", quote_names(unknown), ", not a coefficient.")
  }
  match(parm, names)
}

# `estimates` has `estimate` and `error`, both like coef(), and the `df` of their t distribution.
wald_intervals <- function(estimates, level) {
  tail <- (1 - level) / 2
  half <- stats::qt(tail, estimates$df, lower.tail = FALSE) * estimates$error
  limits <- cbind(estimates$estimate - half, estimates$estimate + half)
  percents <- format(100 * c(tail, 1 - tail), trim = TRUE, scientific = FALSE, digits = 3)
  dimnames(limits) <- list(names(estimates$estimate), paste(percents, "%"))
  limits
}

dropped_rows <- function(fit) which(column_states(fit) > 0L) + fit$settings$intercept

sandwich_estimates <- function(fit) {
  sandwich <- fit_sandwich(fit)
  error <- selected_errors(fit, 0, sandwich)
  error[dropped_rows(fit)] <- NA
  list(estimate = fit$coefficients, error = error, df = sandwich$df)
}

full_model_estimates <- function(fit) {
  kept <- which(fit$state %in% c(0L, 3L))
  advice <- "Use `method = \"split\"`."
  if (length(kept) + fit$settings$intercept >= fit$n && !isTRUE(fit$sigma >= 0)) {
    stop_scadrisk(
      "data", "The full model has no intervals: ", fit$n, " rows are too few for ", length(kept),
      " columns. ", advice
    )
  }
  check_model_size(length(kept), advice)
  unpenalised_estimates(fit, fit$data, seq_along(fit$columns), "The full model")
}

split_estimates <- function(fit, fraction, seed) {
  fraction <- check_number(fraction, "fraction", min = 0, max = 1, open = TRUE)
  seed <- check_count(seed, "seed", min = -.Machine$integer.max)
  parts <- split_rows(fit$data, fraction, seed)
  first <- data_rows(fit$data, parts$select)
  result <- as_scadrisk_error(
    "data", "In the rows that `method = \"split\"` selects on: ",
    refit(fit, first, part_settings(fit, first, parts$select))
  )
  selected <- path_coefficients(fit, result$chosen, result)[slope_rows(fit)] != 0
  columns <- which(selected | (is_forced(fit) & fit$state == 0L))
  second <- data_rows(fit$data, parts$infer, columns)
  unpenalised_estimates(fit, second, columns, "The model that the split selected")
}

# Outcomes and strata are balanced between the parts, as they are between folds.
split_rows <- function(data, fraction, seed) {
  rows <- weighted_rows(seq_along(data$y), data)
  rows <- rows[with_seed(seed, sample.int(length(rows)))]
  groups <- fold_groups(data)
  if (!is.null(groups)) rows <- rows[order(groups[rows])]
  selects <- diff(floor(fraction * (0:length(rows)) + 0.5)) > 0
  if (min(sum(selects), sum(!selects)) < 3L) {
    stop_scadrisk("data", "`method = \"split\"` needs at least 3 rows in each part.")
  }
  list(select = sort(rows[selects]), infer = sort(rows[!selects]))
}

data_rows <- function(data, rows, columns = seq_len(ncol(data$x))) {
  if (!is.null(data$trials)) {
    data$trials <- data$trials * sum(data$weights[rows]) / sum(data$weights)
  }
  by_row <- intersect(c("y", "weights", "offset", "event", "strata", "size"), names(data))
  data[by_row] <- lapply(data[by_row], `[`, rows)
  data$x <- data$x[rows, columns, drop = FALSE]
  data
}

# The fit's own rule on fewer rows. Where these leave no least-squares fit and the rule needs one,
# the default for wide data stands in: a path tuned by cross-validation.
part_settings <- function(fit, data, rows) {
  settings <- fit$settings
  control <- fit$options$control
  n <- length(rows)
  if (n <= sum(fit$state == 0L) + settings$intercept) {
    settings[c("solver", "start")] <- list("local", "path")
    if (settings$lambda_kind == "grid") {
      settings[c("lambda_kind", "path_length", "min_ratio", "tune")] <-
        list("path", 100L, 0.05, "cv")
    }
  } else if (settings$lambda_kind == "grid") {
    settings$lambda <- grid_values(fit$options$lambda %or% default_grid, n)
  }
  if (length(control$folds) > 1L) control$folds <- control$folds[rows]
  if (settings$tune == "cv") settings$folds <- make_folds(control, n, data)
  settings
}

# The unpenalised model of `data`, whose columns are these `columns` of the fit. Other coefficients
# are NA, and so are those that the data do not determine.
unpenalised_estimates <- function(fit, data, columns, subject) {
  model <- unpenalised_fit(fit, data, columns, subject)
  if (is_separated(model)) {
    stop_scadrisk("data", subject, " has no intervals: ", describe_separation(model), ".")
  }
  sandwich <- fit_sandwich(model, subject)
  determined <- !undetermined(model, sandwich)
  place <- c(if (fit$settings$intercept) 1L, columns + fit$settings$intercept)
  place <- place[sandwich$rows[determined]]
  estimate <- error <- NA * fit$coefficients
  estimate[place] <- model$coefficients[sandwich$rows[determined]]
  error[place] <- sandwich_errors(sandwich)[determined]
  list(estimate = estimate, error = error, df = sandwich$df)
}

full_model <- function(fit) unpenalised_fit(fit, fit$data, seq_along(fit$columns), "The full model")

# The fields of a fit that fit_sandwich() reads.
unpenalised_fit <- function(fit, data, columns, subject) {
  settings <- fit$settings
  settings[c("factor", "folds")] <- NULL
  settings[c("penalty", "a", "alpha", "lambda_kind", "lambda", "tune", "solver", "start")] <-
    list("lasso", NA_real_, 1, "values", 0, "none", "local", "path")
  settings[c("df", "standardize", "one_se", "max_iter")] <- list("count", TRUE, FALSE, 10000L)
  result <- .Call(ffi_fit, data, settings)
  if (!isTRUE(result$path$converged)) {
    stop_scadrisk(
      "data", subject, " has no intervals: without a penalty its fit does not converge, as when ",
      "the outcomes are separated."
    )
  }
  model <- c(result[c("n", "state", "scale", "y_scale")], list(
    family = fit$family, data = data, settings = settings, columns = fit$columns[columns],
    lambda = 0, a = NA_real_, linear_predictors = result$eta,
    path = result$path, chosen = 1L
  ))
  model$coefficients <- path_coefficients(model, 1L, result)[, 1L]
  model
}

# Which of the sandwich's coefficients an aliased column could stand in for.
undetermined <- function(model, sandwich) {
  aliased <- which(model$state == 3L)
  if (length(aliased) == 0L) {
    return(logical(length(sandwich$rows)))
  }
  kept <- seq_along(sandwich$index)
  joint <- fit_information(model, c(sandwich$index, aliased))
  extra <- length(kept) + seq_along(aliased)
  weights <- sandwich$matrix %*% joint$matrix[kept, extra, drop = FALSE]
  means <- joint$center / joint$spread
  constant <- means[extra] - colSums(weights * means[kept])
  c(
    if (model$settings$intercept) any(abs(constant) > 1e-6 * max(1, abs(means)), na.rm = TRUE),
    rowSums(abs(weights) > 1e-6) > 0
  )
}
