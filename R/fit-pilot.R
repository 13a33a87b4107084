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

# Without a penalty the fit is its own pilot, and theta settles to rounding. Any other pilot chooses
# its columns again in each round, and need only come close: theta only weighs the rows.
add_theta <- function(data, options, columns) {
  if (identical(options$lambda, 0)) {
    options[c("tune", "a", "penalty_factor")] <- list("none", options$a[1L], NULL)
    options$control[c("measure", "one_se")] <- list("deviance", FALSE)
    settings <- fit_settings(options, data$family, sample_size(data), columns)
    return(settle_theta(data, settings, rounds = 50L, change = 1e-8))
  }
  # Weak signals that are left out lower theta, and where columns are few noise hardly raises it.
  tune <- if (sample_size(data) >= 10 * length(columns)) "aic" else "bic"
  settings <- pilot_settings(data, options, columns, lambda_path(30L), tune)
  settle_theta(data, settings, rounds = 6L, change = 0.1)
}

# Theta and the fit are each made the likeliest for the other in turn, starting from one mean rate.
settle_theta <- function(data, settings, rounds, change) {
  likeliest <- family_of(data$family)$likeliest_theta
  offset <- data$offset %or% numeric(length(data$y))
  offset <- offset - max(weighted_rows(offset, data))
  level <- weighted_sum(data$y, data) / weighted_sum(exp(offset), data)
  data$theta <- likeliest(data, log(level) + offset)
  for (round in seq_len(rounds)) {
    eta <- call_core(data, settings)[["eta"]]
    if (is.null(eta)) break
    last <- data$theta
    data$theta <- likeliest(data, eta)
    if (data$theta == last || abs(log(data$theta / last)) < change) break
  }
  data
}
