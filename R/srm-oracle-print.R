# The printouts of srm_oracle(): the verdict in plain words, and in summary() the theorem's terms.

conditions_held <- function(oracle) oracle$event && oracle$penalty_ok

oracle_sentence <- function(x, number) {
  what <- paste("the selected model's", describe_loss(x, number))
  outcome <- paste0(
    if (x$estimated) "is an estimated " else "is ", number(x$risk),
    if (x$kind != "finite") " in this population"
  )
  if (!is.null(x[["excess"]]) && is.null(x$reason)) {
    return(paste0(
      "On average over samples with these columns, the selected model's squared distance from the ",
      "true mean is at most ", number(x$excess_bound), ", and in this one it is ", number(x$excess)
    ))
  }
  if (!conditions_held(x)) {
    return(paste0(
      "The theorem guarantees nothing here, because ", failed_condition(x), "; ", what, " ", outcome
    ))
  }
  paste0(
    "In this sample the theorem's conditions ", if (x$estimated) "seem to have ", "held, so ", what,
    " must be at most ", number(x$bound_sharp), ", and it ", outcome
  )
}

failed_condition <- function(x) {
  models <- x$models
  failed <- which(if (x$event) !models$penalty_ok else !models$event)
  limit <- if (x$event) "the penalty" else "`delta`"
  given <- x$event && !identical(models$delta, models$deviation)
  paste0(
    if (given) "`delta` exceeds " else "the gap between sample and population exceeds ", limit,
    " in ", count_of(length(failed), "model"),
    " (", quote_names(short_label(models$model[failed], 30L), 3L), ")"
  )
}

# How often the conditions hold.
describe_promise <- function(x) {
  if (is.null(x$rule) || x$rule$name == "numbers") {
    NULL
  } else if (!is.null(x$reason)) {
    paste("none, because", x$reason)
  } else if (rule_certifies(x$rule$name)) {
    paste0("the penalties are large enough with ", describe_chance(x), ", given ", x$assumption)
  } else if (x$guarantee == "expected") {
    paste("a bound on average over samples, given", x$assumption, "(see ?srm_penalties)")
  } else {
    paste("none, because", unbounded_reason)
  }
}

oracle_notes <- function(x, number) {
  best <- which.min(x$models$best_risk)
  c(
    Selected = describe_model_row(x, x$selected_model, x$kind),
    Best = paste0(
      describe_model_row(x, best, x$kind), ", whose risk ",
      if (is.null(x[["loss"]])) "at its best ", "is ", number(x$models$best_risk[best])
    ),
    Compare = paste0(
      if (x$kind == "finite") "the null risk is " else "predicting nothing scores ",
      number(x$null_risk),
      if (conditions_held(x) && x$vacuous) vacuous_words
    ),
    Population = x$population, Promise = describe_promise(x), x[["notes"]]
  )
}

#' @export
print.srm_oracle <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  oracle <- opened(x)
  number <- formatter(digits)
  write_notes(oracle_sentence(oracle, number), oracle_notes(oracle, number))
  invisible(x)
}

#' @rdname summary.srm_fit
#' @export
summary.srm_oracle <- function(object, ...) {
  check_no_dots(...)
  object <- opened(object)
  structure(list(oracle = object, models = object$models), class = "summary.srm_oracle")
}

#' @export
print.summary.srm_oracle <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  oracle <- opened(x$oracle)
  number <- formatter(digits)
  held <- conditions_held(oracle)
  write_notes(
    oracle_sentence(oracle, number), c(oracle_notes(oracle, number), theorem_notes(oracle, digits))
  )
  models <- oracle$models
  columns <- c(
    "model", "emp_risk", "best_risk", "gap", "deviation",
    if (!identical(models$delta, models$deviation)) "delta", "penalty", if (held) "bound",
    if (!all(models$attained)) "attained"
  )
  marks <- c(selected = oracle$selected_model, oracle = if (held) oracle$oracle)
  print_models(models, columns, marks, if (held) models$bound else models$best_risk, digits)
  invisible(x)
}

theorem_notes <- function(x, digits) {
  number <- formatter(digits)
  floor <- if (x$noise_known) {
    "noise"
  } else if (x$kind %in% c("finite", "fixed") || !is.null(x[["loss"]])) {
    "best candidate"
  } else {
    "best linear predictor"
  }
  parts <- paste(format_each(x$split, digits), c(floor, "approximation", "estimation"))
  realised <- identical(x$models$delta, x$models$deviation)
  c(
    Split = paste("the selected model's risk is", paste(parts, collapse = " + ")),
    Scale = if (x$scale == "log") "deviations and penalties are differences in log(risk)",
    if (conditions_held(x)) {
      c(
        Conditions = paste0(
          "deviation <= delta <= penalty in every model", if (realised) ", with delta = deviation"
        ),
        Bounds = paste0(
          number(x$bound_sharp), " (sharp: with delta and the penalty) <= ", number(x$bound_simple),
          " (simple: with twice the penalty)"
        ),
        Oracle = paste0(
          describe_model_row(x, x$oracle, x$kind), ", whose best_risk with its penalty is the ",
          "least: the benchmark, ", number(x$benchmark)
        )
      )
    }
  )
}
