# The scale of a robust loss, which pilot fits find before the fit itself.

# Further out, in units of the response's scale, one row's loss hides the others' in its rounding.
wildest_response <- 1e9

# The pilots are SCAD fits, whatever the user's penalty and tuning.
pilot_settings <- function(data, options, columns) {
  own <- fit_options(
    lambda = 1, solver = "local", intercept = options$intercept,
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
