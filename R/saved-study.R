# Studies, estimators, audits and hedges from earlier formats.

migrate_risk_study_2 <- function(study) {
  study$estimators <- lapply(study$estimators, opened)
  if (!is.null(study$comparator)) study$comparator <- opened(study$comparator)
  without_foreign_coverage(study)
}

migrate_risk_estimator_2 <- function(estimator) {
  if (!is.null(estimator$options)) estimator$options <- migrate_options_2(estimator$options)
  estimator
}

# Ridge and Bridge described their values of lambda partly outside their options.
migrate_risk_estimator_1 <- function(estimator) {
  if (!is.null(estimator$options)) estimator$options <- migrate_options_1(estimator$options)
  if (isTRUE(estimator$signal_scaled)) estimator$options$lambda <- signal_grid()
  if (!is.null(estimator$multiple)) {
    estimator$options$lambda <- scale_lambda(estimator$options$lambda, estimator$multiple)
  }
  estimator$multiple <- NULL
  estimator
}

# Such an audit ran no hedge, and looked at one sign only.
migrate_risk_audit_1 <- function(audit) {
  audit$risk[c("hedge", "hedge_se")] <- audit$curve[c("hedge", "hedge_se")] <- NA_real_
  audit$coefficients[c("opposite_from", "opposite_to")] <- NA_real_
  held <- setdiff(names(audit$worst)[audit$worst != 0], audit$coefficients$term)
  audit[c("held", "set_aside", "subject", "clustered")] <- list(held, integer(), "fit", FALSE)
  audit
}

# Such an audit drew independent rows from the model.
migrate_risk_audit_2 <- function(audit) {
  audit[c("errors", "dispersion", "correlation")] <- list("model", NA_real_, NA_real_)
  audit
}

# The robust covariance of format 2 was that of the intervals.
migrate_risk_hedge_2 <- function(hedge) {
  if (hedge$variance == "robust") hedge$variance <- "jackknife"
  hedge
}
