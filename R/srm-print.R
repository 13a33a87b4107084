# The printouts of selections, certificates and studies. Their wording is in srm-words.R.

formatter <- function(digits) function(value) format(value, digits = digits)

own_certificate <- function(fit) if (rule_certifies(fit$rule$name)) srm_certificate(fit)

describe_selection <- function(fit, digits) {
  number <- formatter(digits)
  classes <- fit$classes
  certificate <- own_certificate(fit)
  splits <- !is.null(fit$holdout)
  write_notes(selection_sentence(fit, certificate, number), c(
    Selected = paste0(
      describe_model_row(fit, fit$selected, classes$kind), ", which scores ", number(fit$emp_risk),
      if (splits) " on the held-out rows" else " in the sample"
    ),
    Aliased = if (classes$kind != "fixed" && family_of(fit$data$family)$quadratic) {
      describe_aliased(fit)
    },
    if (!is.null(certificate)) bound_notes(certificate, number),
    Data = describe_rows(fit), Models = describe_classes(classes, splits),
    Penalty = describe_srm_rule(fit),
    assumption_notes(fit, "`penalty = \"holdout\"` needs only independent rows")
  ))
}

describe_aliased <- function(fit) {
  aliased <- setdiff(fit$classes$used[class_positions(fit$classes, fit$selected)], own_support(fit))
  if (length(aliased)) paste(quote_names(fit$columns[aliased]), "(coefficient 0)")
}

# For classes, the rows of the matrix.
nonzero_coefficients <- function(fit) {
  values <- fit$coefficients
  if (is.matrix(values)) values[rowSums(values != 0) > 0, , drop = FALSE] else values[values != 0]
}

print_selection <- function(fit, digits, most = 50L) {
  nonzero <- nonzero_coefficients(fit)
  if (is.matrix(nonzero)) {
    dimnames(nonzero) <- lapply(dimnames(nonzero), function(names) valid_text(as.character(names)))
  } else {
    names(nonzero) <- valid_text(as.character(names(nonzero)))
  }
  if (fit$classes$kind == "fixed") {
    if (any(fit$classes$size > 1L)) cat("\nSelected predictor: ", names(nonzero), "\n", sep = "")
  } else if (length(nonzero)) {
    cat("\nCoefficients:\n")
    print.default(utils::head(nonzero, most), digits = digits, print.gap = 2L)
    write_more(NROW(nonzero), most, "see coef()")
  }
}

# The whole table of models. Of one with more than `whole` rows, the marked ones and those that come
# first by `rank`.
print_models <- function(models, columns, marks, rank, digits, whole = 60L, most = 20L) {
  count <- nrow(models)
  rows <- sort(utils::head(unique(c(marks, order(rank))), if (count > whole) most else count))
  shown <- models[rows, columns, drop = FALSE]
  labels <- format(c("model", short_label(shown$model, 26L)))
  shown$model <- labels[-1L]
  names(shown)[1L] <- labels[1L]
  signs <- c(selected = "*", oracle = "o")[names(marks)]
  shown[[" "]] <- format(vapply(rows, function(row) paste(signs[marks == row], collapse = ""), ""))
  cat("\n")
  print(shown, digits = digits, row.names = FALSE)
  more <- if (count > whole) paste("; the best", most, "of", with_commas(count), "in `$models`")
  cat(toString(paste(signs, names(marks))), more, "\n", sep = "")
  write_key(srm_glossary, columns)
}

#' @export
print.srm_fit <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  fit <- opened(x)
  describe_selection(fit, digits)
  print_selection(fit, digits)
  invisible(x)
}

#' Summaries of structural risk minimisation
#'
#' `print()` says in plain words what is guaranteed. `summary()` adds the table of models, in the
#' terms of the theorem in [srm_oracle()], and a key to them. Of more than 60 models it prints the
#' best 20.
#'
#' @param object A result of [srm_fit()] or [srm_oracle()].
#' @param ... Must be empty.
#' @return For a fit, a list of class `"summary.srm_fit"` with the `fit`, its table of `models`, its
#' nonzero `coefficients`, and its `certificate` if the rule gives one. For a result of
#' [srm_oracle()], a list of class `"summary.srm_oracle"` with that `oracle` and its `models`.
#' @examples
#' summary(srm_fit(stations ~ mag + depth + long + lat, quakes))
#' @export
summary.srm_fit <- function(object, ...) {
  check_no_dots(...)
  object <- opened(object)
  structure(class = "summary.srm_fit", list(
    fit = object, models = object$models, coefficients = nonzero_coefficients(object),
    certificate = own_certificate(object)
  ))
}

#' @export
print.summary.srm_fit <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  fit <- opened(x$fit)
  describe_selection(fit, digits)
  print_models(x$models, names(x$models), c(selected = fit$selected), x$models$criterion, digits)
  print_selection(fit, digits)
  invisible(x)
}

#' @export
print.srm_certificate <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  certificate <- opened(x)
  number <- formatter(digits)
  write_notes(certificate_sentence(certificate, "this fit's", number), c(
    Observed = describe_observed(certificate, number), bound_notes(certificate, number),
    Method = if (is.finite(certificate$bound)) describe_method(certificate),
    assumption_notes(certificate, "held-out rows as `newdata` need only be independent")
  ))
  invisible(x)
}

describe_observed <- function(x, number) {
  held_out <- x$cover == "held-out" || x$rule$name == "holdout"
  paste0(
    number(x$emp_risk), if (is_capped(x)) ", with the cap,", " on ", count_of(x$n, "row"),
    if (identical(x[["average"]], "clusters")) paste(" in", x$units, "clusters"),
    if (held_out) " that the fit had not seen" else " that it was fitted to",
    if (isTRUE(x$dropped > 0L)) paste0(" (", x$dropped, " dropped for missing values)")
  )
}

describe_method <- function(x) {
  covered <- c(
    models = "all the candidate models", full = "the model with all columns",
    subsets = "all subsets of the columns"
  )
  method <- if (x$rule$name %in% capped_rules) {
    "a confidence limit that holds for any bounded loss, at any number of rows"
  } else {
    paste0("the \"", x$rule$name, "\" rule of ?srm_penalties")
  }
  paste0(method, if (x$cover != "held-out") paste0(", for ", covered[[x$cover]], " at once"))
}

#' @export
print.srm_study <- function(x, digits = 3L, ...) {
  study <- opened(x)
  results <- study$results
  refuted <- study$rule$name %in% c("gaussian", "bgh") && study$design$errors != "normal"
  write_notes(study_sentence(study, refuted), c(
    Design = describe_design(study$design), Models = describe_classes(study$classes),
    Penalty = describe_srm_rule(study), assumption_notes(study),
    Replicates = paste0(with_commas(study$reps), ", with seed ", study$seed)
  ))
  columns <- if (study$rule$name == "bgh") {
    c("size", "risk", "rel_excess", if (!refuted) bgh_outcomes)
  } else if (rule_certifies(study$rule$name)) {
    c("event", "holds", "certified", "vacuous", "size", "risk", "bound", "tightness")
  } else {
    c("event", "size", "risk", "rel_excess")
  }
  shown <- if (nrow(results) > 40L) 20L else nrow(results)
  cat("\n")
  print(utils::head(results[c("n", "gamma", columns)], shown), digits = digits, row.names = FALSE)
  cat(
    if (nrow(results) > shown) paste("... and", nrow(results) - shown, "more rows. "),
    "as.data.frame() gives every measure with its standard error.\n",
    sep = ""
  )
  write_key(study_glossary, columns)
  invisible(x)
}

study_sentence <- function(study, refuted) {
  what <- "the selected model's mean squared error"
  if (refuted) {
    no_guarantee(what, "the rule's assumption is false in this design: the errors are not normal")
  } else if (rule_certifies(study$rule$name)) {
    paste0(
      "The rule bounds ", what, " with ", describe_chance(study), ", and here its bound held in ",
      format(100 * min(study$results$certified), digits = 4L), "% of samples at the worst setting"
    )
  } else if (study$guarantee == "expected") {
    paste(
      "The rule bounds the selected model's squared distance from the true mean on average over",
      "samples, with no stated probability for any one"
    )
  } else {
    no_guarantee(what, unbounded_reason)
  }
}
