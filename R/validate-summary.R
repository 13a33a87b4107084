# The AUC or Harrell's C that summary() shows.

# With fewer events, choosing lambda on the held-out rows flatters their concordance by 0.01 or
# more.
most_nested_events <- 250

# The `value`, and the `rows` that it scores: "fitted" ones, those of the folds that "tuned" the
# fit, or "held out" from the tuning too.
summary_concordance <- function(fit) {
  if (is.null(family_of(fit$family)$rank_measure)) {
    return(NULL)
  }
  if (is.null(fit$held_out)) {
    return(list(value = rank_concordance(fit$data, fit$linear_predictors)$value, rows = "fitted"))
  }
  tuned <- nrow(fit$path) > 1L
  nested <- is.null(fit$validation) || tuned && event_count(fit$data) < most_nested_events
  plan <- fit$settings
  rows <- if (nested && !is.null(plan$parts)) written_trials(fit$data)
  if (length(rows)) {
    fit$data <- written_data(fit$data, rows)
    plan <- deal_rows(fit$options$control, fit$data$count, fit$data[names(fit$data) != "x"], NULL)
  }
  eta <- if (nested) {
    refit_folds(fit, list(plan), fit$options$control$threads)$predictions[[1L]]$centred
  } else {
    held_out_parts(fit) - fit$validation$level[fit$settings$folds]
  }
  list(
    value = rank_concordance(held_data(fit$data, plan), eta)$value,
    rows = if (tuned && !nested) "tuned" else "held out"
  )
}
