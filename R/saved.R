# Results carry the format in which they were saved, and every reader opens them here.

saved_format <- 3L

# `object` in today's format. Where a class changed after format k, migrate_<class>_<k>() says how.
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
  for (from in version:(saved_format - 1L)) {
    migrate <- get0(paste0("migrate_", class(object)[1L], "_", from), topenv(), inherits = FALSE)
    object$format_version <- saved_format # so that a migration may call the methods
    if (!is.null(migrate)) object <- migrate(object)
  }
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
migrate_scad_fit_1 <- function(fit) {
  fit$options <- migrate_options(fit$options)
  fit$settings[c("curvature", "open_ended", "reach_noise")] <- list(1, FALSE, NULL)
  if (fit$settings$tune == "cv" && fit$settings$solver == "auto") fit$settings$solver <- "local"
  fit$curvature <- 1
  fit[c("group", "group_names")] <- list(seq_along(fit$columns), NULL)
  weights <- fit$data$weights
  counted <- !family_of(fit$family)$quadratic && any(weights > 1) && all(weights == round(weights))
  fit$data$count <- if (counted) sum(weights)
  migrate_fit_data(fit)
}

# Format 2 had only `weights`, and a `count` if it took them as counts. Its Cox model did not tie a
# counted event with itself, and goes on so.
migrate_scad_fit_2 <- function(fit) {
  data <- fit$data
  if (is.null(data$weights)) {
    return(fit)
  }
  size <- data$size
  given <- data$weights / replace(size %or% 1, size == 0, 1)
  counted <- !is.null(data$count) && all(is_whole(given))
  data$trials <- if (length(size) && all(is_whole(size), is_whole(size * data$y))) size
  if (length(size) == 0L || any(given[size > 0] != 1)) {
    data[[if (counted) "repeats" else "prior"]] <- given
    if (counted) names(fit$call)[names(fit$call) == "weights"] <- "counts"
  }
  data$untied <- if (counted && family_of(fit$family)$has_baseline) TRUE
  fit$data <- with_table_flag(weigh_rows(data), column_terms(fit))
  fit
}

migrate_options <- function(options) {
  options$control[c("curvature", "keep_data")] <- list(1, TRUE)
  options[c("whole_path", "group")] <- list(TRUE, FALSE)
  options
}
