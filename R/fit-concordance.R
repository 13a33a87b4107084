#' Concordance of a fit
#'
#' `survival::concordance()` gives the share of comparable pairs of rows that the chosen fit puts in
#' the right order, as it does for `coxph()`, [lm()] and [glm()]. For a Cox fit that is Harrell's C,
#' within strata, and for two classes it is the area under the ROC curve.
#'
#' On the rows of the fit it is too high, because they chose the model, and its standard error does
#' not allow for that. Give other rows as `newdata`, or see the held-out figure in
#' [summary.scad_fit()].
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
  fit <- opened_with_data(object, "concordance()")
  refuse_by_class(fit, "concordance()")
  options <- list(...)
  check_known(options, c("ymin", "ymax", "timewt", "influence", "ranks", "keepstrata", "timefix"))
  if (is.null(newdata) && !is.null(y)) stop_scadrisk("argument", "`y` needs `newdata`.")
  rows <- prediction_rows(fit, newdata, offset, strata, "survival")
  eta <- c(sparse_predictors(rows$x, sparse_coefficients(path_at(fit, NULL)), rows$offset))
  ranked <- if (is.null(newdata)) {
    ranked_rows(fit$data, eta)
  } else {
    new_ranked_rows(fit, y %or% new_response(fit, newdata), eta, rows$strata)
  }
  has_times <- family_of(fit$family)$has_baseline
  arguments <- list(
    y = if (has_times) survival_response(ranked) else ranked$y, x = ranked$eta,
    strata = ranked$strata, weights = ranked$weights, cluster = ranked$cluster, reverse = has_times
  )
  result <- do.call(survival::concordancefit, c(Filter(length, arguments), options))
  result$call <- match.call()
  result$call[[1L]] <- quote(concordance)
  `class<-`(result, "concordance")
}

new_ranked_rows <- function(fit, y, eta, strata) {
  y <- check_rows(if (is.object(y)) unwrap_response(y, "y", fit$family) else y, "y", length(eta))
  if (!is.null(fit$data$classes) && is_text(y)) {
    y <- level_codes(y, "y", as.character(fit$data$classes)) - 1
  }
  kept <- stats::complete.cases(y, eta, strata)
  y <- if (is.matrix(y)) y[kept, , drop = FALSE] else y[kept]
  if (!any(kept)) stop_scadrisk("data", "`newdata` has no complete rows.")
  ranked_rows(model_data(fit$family, cbind(eta[kept]), y, "y", NULL, NULL, strata[kept]), eta[kept])
}

# The rows that have weight and a prediction. A share of successes is a success and a failure.
ranked_rows <- function(data, eta) {
  rows <- c(
    list(y = data$y, eta = as.double(eta), weights = data$weights %or% rep(1, length(eta))),
    data[intersect(c("entry", "event", "strata", "cluster"), names(data))]
  )
  if (family_of(data$family)$has_classes && any(data$y > 0 & data$y < 1)) {
    rows <- lapply(rows, rep, 2L)
    rows$y <- rep(c(1, 0), each = length(eta))
    rows$weights <- rows$weights * c(data$y, 1 - data$y)
  }
  lapply(rows, `[`, rows$weights > 0 & !is.na(rows$eta))
}

# The AUC or Harrell's C; NULL for a family that has neither. Only rows with the same value of
# `within` are compared, as held-out Cox predictors must be: each fold's have a level of their own.
fit_concordance <- function(data, eta, within = NULL) {
  if (is.null(family_of(data$family)$rank_measure)) {
    return(NULL)
  }
  if (!is.null(within)) {
    groups <- (data$strata %or% 1) + (match(within, within) - 1) * max(data$strata, 1)
    data$strata <- match(groups, groups)
  }
  by <- data$weights %or% rep(1, length(eta))
  pairs <- .Call(ffi_concordance, c(data, list(eta = as.double(eta), by = by)))
  1 - sum(pairs$discordant) / sum(pairs$all)
}
