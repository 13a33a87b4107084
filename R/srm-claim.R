# What a certificate holds.

select_model <- function(emp_risk, penalty, log_scale) {
  .Call(ffi_srm_select, list(emp_risk = emp_risk, penalty = penalty, log_scale = log_scale))
}

new_certificate <- function(emp_risk, penalty, claim, cover, n, null_risk) {
  # A withheld penalty is never evaluated, which spares the bootstrap.
  if (!is.null(claim$reason)) penalty <- Inf
  bound <- select_model(emp_risk, penalty, claim$scale == "log")$criterion
  structure(class = "srm_certificate", c(claim, list(
    format_version = saved_format, bound = bound, level = claim$rule$level, emp_risk = emp_risk,
    penalty = penalty, cover = cover, n = n, null_risk = null_risk, vacuous = bound >= null_risk
  )))
}
