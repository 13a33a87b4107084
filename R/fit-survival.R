# Baseline hazards and residuals of Cox fits, from the sums in src/loss/survival.h. `z` is a matrix
# of columns whose risk-set means are wanted.
cox_parts <- function(data, eta, z = matrix(0, length(eta), 0L)) {
  order <- order(data$strata %or% integer(length(eta)), data$y)
  parts <- .Call(ffi_survival, c(data, list(eta = as.double(eta), z = z, order = order)))
  parts$order <- order
  parts
}

event_times <- function(data) sort(unique(data$y[data$event * (data$weights %or% 1) > 0]))

survival_curves <- function(fit, coefficients, eta, times, strata) {
  data <- fit$data
  times <- times %or% event_times(data)
  curves <- matrix(NA_real_, length(eta), length(times), dimnames = list(names(eta), times))
  if (anyNA(coefficients$constant)) {
    return(curves)
  }
  parts <- cox_parts(data, sparse_predictors(data$x, coefficients, data$offset))
  fitted_rows <- split(parts$order, data$strata[parts$order] %or% 1L)
  new_rows <- split(seq_along(eta), strata %or% rep(1L, length(eta)))
  for (stratum in names(new_rows)) {
    rows <- fitted_rows[[stratum]]
    log_hazard <- c(-Inf, parts$log_hazard[rows])[findInterval(times, data$y[rows]) + 1L]
    curves[new_rows[[stratum]], ] <- exp(-exp(outer(eta[new_rows[[stratum]]], log_hazard, `+`)))
  }
  curves
}

cox_residuals <- function(fit, type) {
  if (type %in% c("score", "schoenfeld")) {
    return(cox_column_residuals(fit, type))
  }
  event <- fit$data$event
  expected <- cox_parts(fit$data, fit$linear_predictors)$expected
  residuals <- stats::setNames(event - expected, names(fit$linear_predictors))
  if (type == "deviance") {
    residuals <- sign(residuals) * sqrt(-2 * (residuals + ifelse(event > 0, log(expected), 0)))
  }
  stats::naresid(fit$na.action, residuals)
}

cox_column_residuals <- function(fit, type) {
  selected <- which(fit$coefficients != 0)
  x <- x_dense(fit$data$x, columns = selected)
  x <- x - rep(colMeans(x), each = nrow(x))
  dimnames(x) <- list(names(fit$linear_predictors), names(selected))
  parts <- cox_parts(fit$data, fit$linear_predictors, x)
  schoenfeld <- fit$data$event * (x - parts$mean)
  if (type == "score") {
    return(stats::naresid(fit$na.action, schoenfeld - x * parts$expected + parts$expected_mean))
  }
  events <- parts$order[fit$data$event[parts$order] > 0]
  `rownames<-`(schoenfeld[events, , drop = FALSE], fit$data$y[events])
}
