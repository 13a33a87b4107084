# What pilot fits find before the fit itself: a robust loss's scale, or the negative binomial theta.

# Further out, in units of the response's scale, one row's loss hides the others' in its rounding.
wildest_response <- 1e9

# The pilots are SCAD fits, whatever the user's penalty and tuning.
pilot_settings <- function(data, options, columns, lambda = 1, tune = NULL) {
  own <- fit_options(
    lambda = lambda, tune = tune, solver = "local", intercept = options$intercept,
    control = scad_control(threads = options$control$threads)
  )
  own[c("group", "recoding")] <- list(options$group, options$recoding)
  fit_settings(own, data$family, sample_size(data), columns)
}

add_pilot_scale <- function(data, options, columns) {
  settings <- pilot_settings(data, options, columns)
  found <- .Call(ffi_pilot_scale, c(core_arguments(data, settings), wildest = wildest_response))
  if (is.na(found$scale)) {
    distance <- abs(data$y - (data$offset %or% 0) - found$center)
    far <- distance > wildest_response * found$own & (data$weights %or% 1) > 0
    refuse_rows(far, data$y, "y", x_row_names(data$x), paste(
      "Huber's loss is limited to responses within", wildest_response, "robust scales of the rest.",
      "If this is a code for a missing value, make it NA"
    ))
  }
  replace(data, c("sigma", "corner"), found[c("scale", "corner")])
}

# Theta and a fit are each made the likeliest for the other, in turn. Without a penalty that is the
# fit itself, and theta settles to rounding. A pilot chooses its columns again each time, and need
# only come close: theta only weighs the rows.
add_theta <- function(data, options, columns) {
  likeliest <- family_of(data$family)$likeliest_theta
  exact <- identical(options$lambda, 0)
  settings <- if (exact) {
    options[c("tune", "a", "penalty_factor")] <- list("none", options$a[1L], NULL)
    options$control[c("measure", "one_se")] <- list("deviance", FALSE)
    fit_settings(options, data$family, sample_size(data), columns)
  } else {
    # Weak signals that are left out lower theta, and where columns are few noise hardly raises it.
    tune <- if (sample_size(data) >= 10 * length(columns)) "aic" else "bic"
    pilot_settings(data, options, columns, lambda_path(30L), tune)
  }
  offset <- (data$offset %or% 0) + numeric(length(data$y))
  level <- weighted_sum(data$y, data) / weighted_sum(exp(offset - max(offset)), data)
  data$theta <- likeliest(data, log(level) + offset - max(offset))
  for (round in seq_len(if (exact) 50L else 6L)) {
    eta <- call_core(data, settings)[["eta"]]
    if (is.null(eta)) break
    last <- data$theta
    data$theta <- likeliest(data, eta)
    if (data$theta == last || abs(log(data$theta / last)) < if (exact) 1e-8 else 0.1) break
  }
  data
}
