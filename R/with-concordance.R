#' Concordance of a fit
#'
#' `survival::concordance()` gives the share of comparable pairs of rows that the chosen fit puts in
#' the right order, as it does for `coxph()`, [lm()] and [glm()]. For a Cox fit that is Harrell's C,
#' within strata, and for two classes it is the area under the ROC curve.
#'
#' On the rows of the fit it is too high, because they chose the model, and its standard error does
#' not allow for that. Give other rows as `newdata`, or use [scad_validate()].
#'
#' Each of a row's `counts` and binomial trials is an observation, and `weights` are scaled to a
#' mean of 1. Beyond two million such observations, `influence` and `ranks` are refused and the
#' count `tied.xy` is `NA`.
#'
#' @param object A [scad_fit()].
#' @param ... Arguments of `survival::concordancefit()`, such as `timewt` or `ymax`, by name.
#' @param newdata A data frame or matrix of other rows, or `NULL` for those of the fit. They get
#'   equal weights, and incomplete ones are left out.
#' @param y The response of `newdata`, of a type that [scad_fit()] takes. A formula fit can compute
#'   it.
#' @param offset,strata Vectors, as for [predict.scad_fit()].
#' @return An object of survival's class `"concordance"`.
#' @examples
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   veteran <- survival::veteran
#'   odd <- seq_len(nrow(veteran)) %% 2 == 1
#'   fit <- scad_fit(survival::Surv(time, status) ~ ., veteran[odd, ])
#'   survival::concordance(fit, newdata = veteran[!odd, ])
#' }
#' @exportS3Method survival::concordance
concordance.scad_fit <- function(object, ..., newdata = NULL, # nolint: object_name_linter.
                                 y = NULL, offset = NULL, strata = NULL) {
  fit <- fit_view(object, "concordance()")
  refuse_by_class(fit, "concordance()")
  options <- list(...)
  check_known(options, c("ymin", "ymax", "timewt", "influence", "ranks", "keepstrata", "timefix"))
  if (is.null(newdata) && !is.null(y)) stop_scadrisk("argument", "`y` needs `newdata`.")
  rows <- if (is.null(newdata)) {
    data <- prediction_rows(fit, NULL, offset, strata)
    coefficients <- sparse_coefficients(path_at(fit, NULL))
    list(data = data, eta = sparse_predictors(data$x, coefficients, data$offset))
  } else {
    new_outcomes(fit, newdata, list(y = y, offset = offset, strata = strata))
  }
  strata <- if (!is.null(rows$data$strata)) {
    order <- stratum_order(fit)
    factor(rows$data$strata, order, make.unique(stratum_names(fit)[order]))
  }
  ranked <- ranked_rows(rows$data, rows$eta, strata)
  result <- counted_concordance(ranked, family_of(fit$family)$has_baseline, options)
  result$call <- match.call()
  result$call[[1L]] <- quote(concordance)
  `class<-`(result, "concordance")
}

# The rows that have weight and a prediction, each with its `copies` and the `weights` of one copy.
# A share of successes is a success and a failure: so many copies of each if it counts trials, and
# otherwise the two `halves` of one observation.
ranked_rows <- function(data, eta, strata) {
  copies <- row_copies(data)
  weights <- data$weights %or% copies
  rows <- c(
    list(y = data$y, eta = as.double(eta), copies = copies, strata = strata),
    list(weights = weights / sum(weights) * sum(copies) / pmax(copies, 1)),
    data[intersect(c("entry", "event", "cluster"), names(data))]
  )
  if (family_of(data$family)$has_classes && any(data$y > 0 & data$y < 1)) {
    if (is.null(data$trials)) rows$halves <- seq_along(eta)
    rows <- lapply(rows, rep, 2L)
    rows$y <- rep(c(1, 0), each = length(eta))
    share <- c(data$y, 1 - data$y)
    if (is.null(data$trials)) {
      rows$weights <- rows$weights * share
    } else {
      rows$copies <- round(rows$copies * share)
    }
  }
  lapply(rows, `[`, rows$weights * rows$copies > 0 & !is.na(rows$eta))
}

# survival takes a weight as one observation's, so copies are written out. Where they are too many,
# the variance follows from each row's influence, of which each copy has an equal part.
counted_concordance <- function(rows, has_times, options) {
  run <- function(rows, options) {
    arguments <- list(
      y = if (has_times) survival_response(rows) else rows$y, x = rows$eta,
      strata = if (length(rows$strata)) droplevels(rows$strata), weights = rows$weights,
      cluster = rows$cluster %or% rows$halves, reverse = has_times
    )
    as_scadrisk_error("argument", "In concordance(): ", {
      do.call(survival::concordancefit, c(Filter(length, arguments), options))
    })
  }
  copies <- rows$copies
  if (can_repeat(copies)) {
    rows <- lapply(rows, rep, copies)
    if (length(rows$halves)) rows$halves <- rows$halves + max(rows$halves) * (sequence(copies) - 1)
    return(run(rows, options))
  }
  if (length(rows$halves) || any(c("influence", "ranks") %in% names(options))) {
    check_repeated_rows(copies, "This concordance()")
  }
  rows$weights <- rows$weights * copies
  result <- run(rows, c(options, influence = 1L))
  if (is.null(rows$cluster)) result$var <- sum(result$dfbeta^2 / copies)
  result$count[slice.index(rbind(result$count), 2L) == 5L] <- NA # lacks the pairs within a row
  result$dfbeta <- NULL
  replace(result, "n", sum(copies))
}
