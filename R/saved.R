# Results carry the format in which they were saved, and every reader opens them here. Only the
# files R/saved-*.R know what earlier formats held.

saved_format <- 3L

# `object` in today's format. Where a class changed after format k, migrate_<class>_<k>() says how.
opened <- function(object) {
  version <- .subset2(object, "format_version") # `$` would look for a method
  if (identical(version, saved_format)) {
    return(object)
  }
  if (is.null(version) && inherits(object, "risk_estimator")) version <- 1L
  if (!isTRUE(version %in% seq_len(saved_format))) {
    stop_scadrisk(
      "argument", "This result was saved by another version of scadrisk, which this one cannot ",
      "read. Update the package."
    )
  }
  object$format_version <- saved_format # so that a migration may call the methods
  for (from in version:(saved_format - 1L)) {
    migrate <- get0(paste0("migrate_", class(object)[1L], "_", from), topenv(), inherits = FALSE)
    if (!is.null(migrate)) object <- migrate(object)
  }
  object
}

# For a fit whose rows `user` needs.
require_data <- function(fit, user) {
  if (is.null(fit$data$x)) {
    stop_scadrisk(
      "argument", user, " needs the data, which this fit did not keep. Fit again without ",
      "`keep_data = FALSE`."
    )
  }
  fit
}
