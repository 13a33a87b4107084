# Under the title, each note on a line of its own, wrapped under its label.
write_notes <- function(title, notes) writeLines(c(title, "", format_notes(valid_text(notes))))

# `x` has the fields of rule_claim().
rule_notes <- function(x) {
  level <- paste0(format(100 * x$rule$level), "%")
  c(
    Penalty = paste0(srm_rules[[x$rule$name]]$title, ", on the ", x$scale, " scale"),
    Guarantee = switch(if (is.null(x$reason)) x$guarantee else "withheld",
      "finite-sample" = paste("finite-sample, with probability at least", level),
      asymptotic = paste("asymptotic; the probability nears", level, "only as the rows grow many"),
      expected = "the expected excess risk is within a multiple of the best model's",
      withheld = paste0(
        "withheld, as ", x$reason, ". For a bound without this assumption, give held-out rows to ",
        "srm_certificate(newdata = )"
      ),
      "none; these penalties need not cover the deviations"
    ),
    Assumes = if (x$assumption != "nothing") x$assumption
  )
}

describe_classes <- function(classes) {
  count <- length(classes$size)
  models <- switch(classes$kind,
    nested = count_of(count, "nested model"),
    list = count_of(count, "listed model"),
    supports = paste(count_of(count, "support"), "from a penalised path, paying for all subsets"),
    subsets = paste("all subsets of", count_of(length(classes$used), "column")),
    fixed = paste(count_of(sum(classes$size), "fixed predictor"), "in", count_of(count, "model"))
  )
  if (classes$kind == "fixed") {
    return(models)
  }
  toString(c(
    models, if (classes$intercept) "with an intercept" else "no intercept",
    if (is.finite(classes$radius)) paste("coefficients within radius", format(classes$radius)),
    if (classes$kind == "nested") "in the order of the columns: another order gives other models"
  ))
}

short_label <- function(label, most = 60L) {
  label <- valid_text(as.character(label))
  ifelse(nchar(label) > most, paste0(substr(label, 1L, most - 3L), "..."), label)
}

describe_model_row <- function(x, row, kind) {
  label <- short_label(x$models$model[row])
  switch(kind,
    nested = paste0("model ", row, " (up to ", sub("^[+] ", "", label), ")"),
    subsets = label,
    paste0("model ", row, if (label != row) paste0(" (", label, ")"))
  )
}

describe_selection <- function(fit, digits) {
  classes <- fit$classes
  write_notes("Structural risk minimisation", c(
    Data = paste0(count_of(fit$n, "row"), if (length(fit$na.action)) {
      paste0(", ", count_of(length(fit$na.action), "row"), " dropped for missing values")
    }),
    Models = describe_classes(classes), rule_notes(fit),
    Selected = describe_model_row(fit, fit$selected, classes$kind),
    Aliased = if (classes$kind != "fixed") describe_aliased(fit),
    Risk = paste0(
      format(fit$emp_risk, digits = digits), " in the sample",
      if (rule_certifies(fit$rule$name) && is.null(fit$reason)) {
        paste0("; in the population, ", describe_bound(srm_certificate(fit), digits))
      }
    )
  ))
}

describe_aliased <- function(fit) {
  support <- fit$classes$used[class_positions(fit$classes, fit$selected)]
  aliased <- support[fit$coefficients[support + fit$classes$intercept] == 0]
  if (length(aliased)) paste(quote_names(fit$columns[aliased]), "(coefficient 0)")
}

describe_bound <- function(certificate, digits) {
  if (is.infinite(certificate$bound)) {
    return(if (is.null(certificate$reason)) "no finite bound: there are too few rows" else "none")
  }
  paste0(
    "at most ", format(certificate$bound, digits = digits),
    if (certificate$vacuous) ", which is vacuous: " else "; ", "predicting nothing gives ",
    format(certificate$null_risk, digits = digits)
  )
}

print_selection <- function(fit, digits, most = 50L) {
  nonzero <- fit$coefficients[fit$coefficients != 0]
  names(nonzero) <- valid_text(as.character(names(nonzero)))
  if (fit$classes$kind == "fixed") {
    if (any(fit$classes$size > 1L)) cat("\nSelected predictor: ", names(nonzero), "\n", sep = "")
  } else if (length(nonzero)) {
    cat("\nCoefficients:\n")
    print.default(utils::head(nonzero, most), digits = digits, print.gap = 2L)
    write_more(length(nonzero), most, "see coef()")
  }
}

# The table of models, or in a long one the marked rows and those that come first by `rank`.
print_models <- function(models, columns, marks, rank, digits, most = 12L) {
  rows <- sort(utils::head(unique(c(marks, order(rank))), most))
  shown <- models[rows, columns, drop = FALSE]
  labels <- format(c("model", short_label(shown$model, 26L)))
  shown$model <- labels[-1L]
  names(shown)[1L] <- labels[1L]
  signs <- c(selected = "*", oracle = "o")[names(marks)]
  shown[[" "]] <- format(vapply(rows, function(row) paste(signs[marks == row], collapse = ""), ""))
  cat("\n")
  print(shown, digits = digits, row.names = FALSE)
  more <- if (nrow(models) > most) paste0("; ", nrow(models) - most, " more in `$models`")
  cat(toString(paste(signs, names(marks))), more, "\n", sep = "")
}

#' @export
print.srm_fit <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  describe_selection(opened(x), digits)
  print_selection(x, digits)
  invisible(x)
}

#' Summary of a selection
#'
#' @param object A result of [srm_fit()].
#' @param ... Must be empty.
#' @return A list of class `"summary.srm_fit"` with the `fit`, its table of `models`, its nonzero
#'   `coefficients`, and its `certificate` if the rule gives one. It prints all of these.
#' @examples
#' summary(srm_fit(Fertility ~ ., swiss, models = "subsets", penalty = "bic"))
#' @export
summary.srm_fit <- function(object, ...) {
  check_no_dots(...)
  object <- opened(object)
  structure(class = "summary.srm_fit", list(
    fit = object, models = object$models,
    coefficients = object$coefficients[object$coefficients != 0],
    certificate = if (rule_certifies(object$rule$name)) srm_certificate(object)
  ))
}

#' @export
print.summary.srm_fit <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  describe_selection(opened(x$fit), digits)
  print_models(x$models, names(x$models), c(selected = x$fit$selected), x$models$criterion, digits)
  print_selection(x$fit, digits)
  invisible(x)
}

#' @export
print.srm_oracle <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  x <- opened(x)
  number <- function(value) format(value, digits = digits)
  title <- paste("Oracle inequality on the", x$scale, "scale")
  write_notes(paste0(title, if (x$estimated) " (all values are estimates)"), c(
    Population = x$population, if (!is.null(x$rule)) rule_notes(x),
    Selected = paste0(
      describe_model_row(x, x$selected_model, x$kind), ", with risk ", number(x$risk)
    ),
    Split = paste(
      format_each(x$split, digits),
      c(if (x$noise_known) "noise" else "ambient best", "approximation", "estimation"),
      collapse = " + "
    ),
    Oracle = paste0(
      describe_model_row(x, x$oracle, x$kind), ", with benchmark ", number(x$benchmark)
    ),
    Excess = if (!is.null(x$excess)) {
      paste0(
        number(x$excess), " at the fit's rows; its expectation is at most ", number(x$excess_bound),
        ". The conditions below are not this penalty's aim"
      )
    },
    Conditions = describe_conditions(x),
    Bound = paste0(
      if (x$holds) "held: " else "FAILED: ", number(x$risk), if (x$holds) " <= " else " > ",
      number(x$bound_sharp), " (the simpler bound is ", number(x$bound_simple), ")"
    ),
    Value = paste0(
      if (x$vacuous) "vacuous: the bound is no better than " else "the bound is below ",
      number(x$null_risk),
      if (x$kind == "finite") ", the null risk" else ", the risk of predicting nothing"
    )
  ))
  columns <- c(
    "model", "emp_risk", "best_risk", "gap",
    if (!identical(x$models$delta, x$models$deviation)) "deviation", "delta", "penalty", "bound",
    if (!all(x$models$attained)) "attained"
  )
  print_models(
    x$models, columns, c(selected = x$selected_model, oracle = x$oracle), x$models$bound, digits
  )
  invisible(x)
}

describe_conditions <- function(oracle) {
  failure <- function(held, what) {
    rows <- which(!held)
    if (length(rows)) {
      labels <- quote_names(short_label(oracle$models$model[rows], 30L), 3L)
      paste0(what, " in ", count_of(length(rows), "model"), " (", labels, ")")
    }
  }
  failures <- c(
    failure(oracle$models$event, "the deviation exceeds delta"),
    failure(oracle$models$penalty_ok, "the penalty is below delta")
  )
  held <- "held: deviation <= delta <= penalty in every model"
  if (length(failures)) paste("FAILED:", paste(failures, collapse = "; ")) else held
}

#' @export
print.srm_certificate <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  x <- opened(x)
  number <- function(value) format(value, digits = digits)
  capped <- x$rule$name == "betting"
  write_notes(paste0("Certificate of ", if (capped) "capped ", "mean squared prediction error"), c(
    Bound = describe_bound(x, digits), if (capped) capped_notes(x, number),
    From = paste0(
      "empirical risk ", number(x$emp_risk), " on ", count_of(x$n, "row"),
      if (identical(x$average, "clusters")) paste(" in", x$units, "clusters"),
      if (isTRUE(x$dropped > 0L)) paste0(" (", x$dropped, " dropped for missing values)"),
      if (is.null(x$reason)) paste(" and penalty", number(x$penalty))
    ),
    Cover = c(
      models = "all the candidate models", full = "the model with all columns",
      subsets = "all subsets of the columns", "held-out" = "held-out rows"
    )[[x$cover]],
    rule_notes(x), x$notes
  ))
  invisible(x)
}

capped_notes <- function(x, number) {
  average <- c(
    rows = "the mean", "weighted rows" = "the weighted mean",
    clusters = "the mean over clusters of a cluster's mean"
  )
  c(
    Of = paste0(average[[x$average]], " of min(squared error, ", number(x$loss_bound), ")"),
    Uncapped = if (x$capped_share > 0) {
      paste0(
        signif(100 * x$capped_share, 2L), "% of the held-out errors passed the cap. Without it ",
        "their mean is ", number(x$uncapped_risk), ", which is not certified",
        if (x$capped_share > 4 * (1 - capped_quantile)) ". A larger `loss_bound` would say more"
      )
    }
  )
}

#' @export
print.srm_study <- function(x, digits = 3L, ...) {
  x <- opened(x)
  write_notes("Study of structural risk minimisation", c(
    Design = describe_design(x$design), Models = describe_classes(x$classes), rule_notes(x),
    Caution = if (x$rule$name %in% c("gaussian", "bgh") && x$design$errors != "normal") {
      "the assumption is false in this design: the errors are not normal"
    },
    Replicates = paste0(with_commas(x$reps), ", with seed ", x$seed)
  ))
  columns <- c("event", "holds", "certified", "vacuous", "size", "risk", "bound", "tightness")
  if (x$rule$name == "bgh") columns <- c("size", "risk", "rel_excess", bgh_outcomes)
  cat("\n")
  print(utils::head(x$results[c("n", "gamma", columns)], 20L), digits = digits, row.names = FALSE)
  cat(
    if (nrow(x$results) > 20L) paste("... and", nrow(x$results) - 20L, "more rows. "),
    "as.data.frame() gives every measure with its standard error.\n",
    sep = ""
  )
  invisible(x)
}
