# SRM results from earlier formats.

# Format 1 held a covariance in place of its root.
migrate_srm_fit_1 <- function(object) {
  sample <- srm_sample(object$data, object$columns, 1L)
  if (!is.null(object$law)) object$law <- sample_law(sample, object$classes$used)
  object
}

# Format 2 checked less of its assumption, and format 1 none of it.
migrate_srm_fit_2 <- function(object) {
  with_claim(object, object$rule, srm_sample(object$data, object$columns, 1L))
}

# Format 1 held the covariance itself.
migrate_srm_population_1 <- function(object) {
  if (!is.null(object$spread)) object$root <- covariance_root(object$spread, dim(object$spread))
  object$spread <- NULL
  object
}

migrate_srm_certificate_1 <- function(certificate) {
  certificate$notes <- c(Caution = certificate$caution)
  certificate
}
