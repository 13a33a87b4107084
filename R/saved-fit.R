# Fits and their summaries from earlier formats.

# A fit of format 1 goes on solving its own objective, which has the curvature 1.
migrate_scad_fit_1 <- function(fit) {
  fit$options <- migrate_options_1(fit$options)
  fit$settings[c("curvature", "open_ended", "reach_noise")] <- list(1, FALSE, NULL)
  if (fit$settings$tune == "cv" && fit$settings$solver == "auto") fit$settings$solver <- "local"
  fit$curvature <- 1
  fit[c("group", "group_names")] <- list(seq_along(fit$columns), NULL)
  weights <- fit$data$weights
  counted <- !family_of(fit$family)$quadratic && any(weights > 1) && all(weights == round(weights))
  fit$data$count <- if (counted) sum(weights)
  migrate_fit_data(fit)
}

# What migrate_scad_fit_1() must do to the data of a format-1 fit, which held its whole model frame.
migrate_fit_data <- function(fit) {
  if (!is.null(fit$model)) {
    fit$incomplete <- attr(fit$model, "incomplete")
    fit$frame <- stored_frame(list(design = fit$design, frame = fit$model))
    fit$model <- NULL
  }
  fit
}

migrate_scad_fit_2 <- function(fit) {
  fit$options <- migrate_options_2(fit$options)
  if (!is.null(fit$data$corner)) fit$data$sigma <- fit$sigma
  if (is.null(fit$data$weights)) fit else migrate_weights(fit)
}

# Format 2 had only `weights`, and a `count` if it took them as counts. Its Cox model did not tie a
# counted event with itself, and goes on so.
migrate_weights <- function(fit) {
  data <- fit$data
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

migrate_options_1 <- function(options) {
  options$control[c("curvature", "keep_data")] <- list(1, TRUE)
  options[c("whole_path", "group")] <- list(TRUE, FALSE)
  options
}

# The paths of format 1 went to a fixed end.
migrate_options_2 <- function(options) {
  if (isTRUE(options$whole_path)) options$min_ratios <- c(tall = 0.001, wide = 0.05)
  options$whole_path <- NULL
  options
}

# Format 1 kept the limits alone, and they were the model's own.
migrate_summary.scad_fit_1 <- function(object) { # nolint: object_name_linter.
  if (object$method != "none") {
    object$intervals <- object$coefficients
    if (object$method != "sandwich") object$intervals[, 1:2] <- NA
  }
  object[c("variance", "sampling")] <- list("model", paste0(model_sampling, "."))
  object
}

migrate_summary.scad_fit_2 <- function(object) { # nolint: object_name_linter.
  object$scored <- if (isTRUE(object$held_out)) "tuned" else "fitted"
  object
}
