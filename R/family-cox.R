# Proportional hazards for right-censored times. The fields are described in family.R.

add_survival <- function(data, y, name, rows) {
  if (inherits(y, "Surv") && attr(y, "type") != "right") {
    stop_scadrisk(
      "data", "`", name, "` must be right-censored, Surv(time, event); its type is \"",
      attr(y, "type"), "\"."
    )
  }
  if (NCOL(y) != 2L) {
    stop_scadrisk("data", "`", name, "` must be Surv(time, event), or a matrix of these columns.")
  }
  y <- unclass(y)
  if (isTRUE(colnames(y)[2L] == "time")) y <- y[, 2:1, drop = FALSE]
  data$y <- merge_near_ties(read_numbers(y[, 1L], name, rows))
  data$event <- read_numbers(y[, 2L], name, rows)
  refuse_rows(!data$event %in% 0:1, data$event, name, rows, "its event must be 0 or 1")
  if (!any(weighted_rows(data$event, data) > 0)) {
    stop_scadrisk("data", "`", name, "` has no events.")
  }
  data
}

# Times that come from a subtraction can differ by rounding alone; they are ties, as in coxph().
merge_near_ties <- function(time) {
  sorted <- sort.int(unique(time), method = "quick")
  tied <- diff(sorted) <= sqrt(.Machine$double.eps) * mean(abs(sorted))
  if (!any(tied)) {
    return(time)
  }
  firsts <- sorted[c(TRUE, !tied)]
  firsts[findInterval(time, firsts)]
}

family_cox <- list(
  title = "Cox", link = "log", method = "maximum partial likelihood", ratio_name = "hazard ratio",
  rank_measure = "concordance", has_baseline = TRUE, has_mean = FALSE, response_class = "Surv",
  mean_name = "hazard", read_response = add_survival, mean = exp,
  deviance = function(data, eta) -2 * cox_parts(data, eta)$log_likelihood,
  log_likelihood = function(data, deviance) -deviance / 2,
  events = function(data) sum(weighted_rows(data$event, data) > 0),
  fold_groups = function(data) data$event + (data$strata %or% 0) / (length(data$y) + 1),
  measures = c("deviance", "concordance"),
  prediction_types = c("link", "response", "terms", "lp", "risk", "survival", "median"),
  residual_types = c("martingale", "deviance", "score", "schoenfeld"),
  residuals = function(fit, type) cox_residuals(fit, type)
)
