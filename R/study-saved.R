# Studies, estimators and audits from earlier formats.

migrate_risk_study_1 <- function(study) {
  study$estimators <- lapply(study$estimators, migrate_estimator)
  if (!is.null(study$comparator)) study$comparator <- migrate_estimator(study$comparator)
  study
}

# Ridge and Bridge described their values of lambda partly outside their options.
migrate_estimator <- function(estimator) {
  if (!is.null(estimator$options)) estimator$options <- migrate_options(estimator$options)
  if (isTRUE(estimator$signal_scaled)) estimator$options$lambda <- signal_grid()
  if (!is.null(estimator$multiple)) {
    estimator$options$lambda <- scale_lambda(estimator$options$lambda, estimator$multiple)
  }
  estimator$multiple <- NULL
  estimator$format_version <- saved_format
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
