# Poisson's and the logistic loss, with a dispersion that is estimated and so no likelihood.

register_quasi <- function(base, title) {
  own <- list(
    title = title, method = "quasi-likelihood", has_dispersion = TRUE, can_simulate = FALSE,
    log_likelihood = function(data, deviance) NA_real_
  )
  fields <- replace(mget(names(family_fields), family_of(base)), names(own), own)
  do.call(register_family, c(paste0("quasi", base), fields))
}

register_quasi("binomial", "Quasi-binomial")
register_quasi("poisson", "Quasi-Poisson")
