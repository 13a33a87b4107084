# Results carry the format in which they were saved, and every reader opens them here.

saved_format <- 2L

# `object` in today's format. A class whose format has changed has a function migrate_<class>().
opened <- function(object) {
  version <- .subset2(object, "format_version") # `$` would look for a method
  if (identical(version, saved_format)) {
    return(object)
  }
  if (!isTRUE(version %in% seq_len(saved_format))) {
    stop_scadrisk(
      "argument", "This result was saved by another version of scadrisk, which this one cannot ",
      "read. Update the package."
    )
  }
  migrate <- get0(paste0("migrate_", class(object)[1L]), topenv(), inherits = FALSE)
  if (!is.null(migrate)) object <- migrate(object)
  object$format_version <- saved_format
  object
}

# The same for a fit whose rows `user` needs.
opened_with_data <- function(fit, user) {
  fit <- opened(fit)
  if (is.null(fit$data$x)) {
    stop_scadrisk(
      "argument", user, " needs the data, which this fit did not keep. Fit again without ",
      "`keep_data = FALSE`."
    )
  }
  fit
}

# A fit of format 1 goes on solving its own objective, which has the curvature 1.
migrate_scad_fit <- function(fit) {
  fit$options <- migrate_options(fit$options)
  fit$settings[c("curvature", "open_ended", "reach_noise")] <- list(1, FALSE, NULL)
  if (fit$settings$tune == "cv" && fit$settings$solver == "auto") fit$settings$solver <- "local"
  fit$curvature <- 1
  fit[c("group", "group_names")] <- list(seq_along(fit$columns), NULL)
  migrate_fit_data(fit)
}

migrate_options <- function(options) {
  options$control[c("curvature", "keep_data")] <- list(1, TRUE)
  options[c("whole_path", "group")] <- list(TRUE, FALSE)
  options
}
