measure_labels <- c(
  mrme = "Median relative model error", rel_mse = "Relative mean squared error",
  rel_me = "Relative mean model error", mse = "Scaled mean squared error",
  me = "Scaled model error", correct_zeros = "Correct zeros", incorrect_zeros = "Incorrect zeros",
  all_zeros = "P(all true zeros found)", exact_model = "P(exactly the true model)",
  coverage_full = "Coverage of full-model intervals",
  coverage_double = "Coverage of double selection",
  coverage_naive = "Coverage of naive intervals", coverage = "Coverage",
  width = "Scaled width of the intervals", bias = "Scaled bias",
  abs_error = "Scaled absolute error", zero = "P(estimate is 0)"
)

has_double <- function(study) !all(is.na(study$results$coverage_double))

#' The worst case of a risk study
#'
#' Finds where along `gamma` each estimator does worst at each sample size. A study searches one
#' line of truths, so this is a lower bound on the worst case over all of them. The largest of many
#' noisy values is a little too large; a study with another seed at that `gamma` is free of this.
#'
#' @param study A result of [risk_study()] or [paper_study()].
#' @param measure A string: one of the measures of [risk_study()], or the name of a loss. Worst
#'   means smallest for coverage, `correct_zeros`, `all_zeros` and `exact_model`; largest in size
#'   for `bias`; and otherwise largest.
#' @param term `NULL`, or the name or number of a coefficient or contrast, for the measures that
#'   each of them has.
#' @param ... Must be empty.
#' @return A data frame with a row for each estimator and `n`. It holds the `gamma` of the worst
#'   case; every measure there, the chosen one first; and `at_edge`, which is `TRUE` if that `gamma`
#'   ends the range, so that a wider one may find worse. It prints only the chosen measure.
#' @examples
#' study <- paper_study("I", n = c(60, 960), gamma = seq(0, 8, 0.5), seed = 1)
#' worst_case(study)
#' worst_case(study, "bias", term = 3)
#' @export
worst_case <- function(study, measure = "rel_mse", term = NULL, ...) {
  check_no_dots(...)
  study <- check_study(study)
  table <- measure_table(study, term)
  value <- table[[check_measure(measure, table)]]
  if (measure == "bias") value <- abs(value)
  good <- c(coverages, "correct_zeros", "all_zeros", "exact_model")
  if (measure %in% c(good, setdiff("coverage", names(study$loss)))) value <- -value
  # A table runs through gamma within each estimator and n.
  value <- matrix(value, length(study$gamma))
  place <- apply(value, 2L, function(curve) which.max(curve)[1L])
  first <- c("estimator", "n", "gamma", measure, paste0(measure, "_se"))
  worst <- table[(place %|% 1L) + nrow(value) * (seq_along(place) - 1L), union(first, names(table))]
  worst$gamma[is.na(place)] <- NA
  # A range that starts at 0 is not cut short there.
  worst$at_edge <- worst$gamma %in% setdiff(range(study$gamma), 0) & length(study$gamma) > 1L
  row.names(worst) <- NULL
  structure(worst, class = c("risk_worst_case", "data.frame"))
}

#' @export
print.risk_worst_case <- function(x, ...) {
  table <- as.data.frame(x)
  shown <- c(
    names(table)[1:5], intersect("term", names(table)), if (any(table$failed > 0L)) "failed",
    "at_edge"
  )
  print_with <- function(..., digits = 3L) print(table[shown], ..., digits = digits)
  print_with(...)
  cat("as.data.frame() shows all", ncol(table), "columns.\n")
  invisible(x)
}

# Columns that were picked by hand are all shown.
#' @export
`[.risk_worst_case` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part) && !identical(names(part), names(x))) class(part) <- "data.frame"
  part
}

measure_table <- function(study, term) {
  if (is.null(term)) {
    return(study$results)
  }
  terms <- c(study$design$columns, colnames(study$contrasts))
  study$coefficients[study$coefficients$term == terms[pick_one(term, "term", terms)], ]
}

# The position of a name or number among `choices`.
pick_one <- function(value, name, choices) {
  if (is.numeric(value)) {
    return(check_count(value, name, max = length(choices)))
  }
  match(check_choice(value, name, choices), choices)
}

check_measure <- function(measure, table) {
  measures <- names(table)[paste0(names(table), "_se") %in% names(table)]
  if (is.character(measure) && length(measure) == 1L && !measure %in% measures) {
    if (measure %in% c("bias", "abs_error", "zero")) {
      stop_scadrisk("argument", "The measure \"", measure, "\" needs a `term`.")
    }
    if (measure %in% coverages) {
      stop_scadrisk("argument", "To measure coverage, run the study with `level = 0.95`.")
    }
    if (measure %in% own_measures) {
      stop_scadrisk(
        "argument", "\"", measure, "\" is of the intervals that your own estimators return, and ",
        "none did: see ?est_custom. The others have \"coverage_naive\"."
      )
    }
  }
  check_choice(measure, "measure", measures)
}

#' Tables of a risk study
#'
#' `print()` shows the results if there is one `gamma`, and otherwise the worst case. `summary()`
#' sets the risk at the `gamma` nearest 0 beside the peak of each measure. `as.data.frame()` gives
#' everything.
#'
#' @param x,object A result of [risk_study()] or [paper_study()].
#' @param what `"results"` for a row per estimator, `n` and `gamma`; `"coefficients"` for a row per
#'   coefficient and contrast within those. [risk_study()] lists the columns.
#' @param row.names `NULL`, or a character vector of row names.
#' @param optional Ignored.
#' @param ... Must be empty.
#' @return `as.data.frame()` returns a data frame. `summary()` returns a list of class
#'   `"summary.risk_study"`, with the data frames `start` and `peak`. `print()` returns `x`,
#'   invisibly.
#' @examples
#' study <- paper_study("I", n = c(60, 960), gamma = 0:8, seed = 1)
#' study
#' summary(study)
#' head(as.data.frame(study))
#' head(as.data.frame(study, what = "coefficients"))
#' @export
as.data.frame.risk_study <- function(x, row.names = NULL, # nolint: object_name_linter.
                                     optional = FALSE, ..., what = "results") {
  # data.frame() passes `stringsAsFactors` to every method.
  check_known(list(...), "stringsAsFactors")
  table <- check_study(x)[[check_choice(what, "what", c("results", "coefficients"))]]
  if (!is.null(row.names)) {
    context <- "`row.names` must name each row (a table is chosen by `what = `): "
    table <- as_scadrisk_error("argument", context, `row.names<-`(table, row.names))
  }
  table
}

#' @rdname as.data.frame.risk_study
#' @export
print.risk_study <- function(x, ...) {
  x <- check_study(x)
  warn_ignored(...)
  writeLines(describe_study(x))
  if (length(x$gamma) == 1L) {
    cat("\n")
    measures <- c("mrme", "rel_mse", "correct_zeros", "incorrect_zeros", names(x$loss))
    intervals <- interval_columns(x)
    # More than one column of intervals would not fit beside the others.
    apart <- length(intervals) > 1L
    print_measures(x$results, c(measures, if (!apart) intervals))
    if (apart) print_coverage(x$results, intervals, "Intervals, averaged over the coefficients:")
  } else {
    cat("\nWhere relative mean squared error is largest:\n")
    worst <- worst_case(x)
    print_measures(worst, c("rel_mse", "mrme"), "gamma")
    if (any(worst$at_edge)) cat("Some peaks are at the end of `gamma`: try a wider range.\n")
    if (has_own_intervals(x)) {
      title <- "Where the estimators' own intervals cover least, averaged over the coefficients:"
      print_coverage(worst_case(x, "coverage"), own_measures, title, "gamma")
    }
  }
  writeLines(explain_measures(x))
  invisible(x)
}

has_own_intervals <- function(study) "coverage" %in% names(study$coefficients)

interval_columns <- function(study) {
  naive <- !all(is.na(study$results[["coverage_naive"]]))
  c(
    if (naive) "coverage_naive", if (has_double(study)) "coverage_double",
    if (has_own_intervals(study)) own_measures
  )
}

print_coverage <- function(table, measures, title, others = NULL) {
  cat("\n", title, "\n", sep = "")
  print_measures(table[rowSums(!is.na(table[measures])) > 0L, ], measures, others)
}

describe_study <- function(study) {
  numbers <- function(values) {
    shown <- toString(signif(utils::head(values, 10L), 3L))
    paste0("(", shown, if (length(values) > 10L) ", ...", ")")
  }
  gamma <- if (length(study$gamma) == 1L) {
    paste("gamma =", format(study$gamma))
  } else {
    paste(length(study$gamma), "values of gamma from", format(min(study$gamma)), "to",
          format(max(study$gamma)))
  }
  truth <- paste("Truth: ", numbers(study$theta))
  if (any(study$gamma != 0)) truth <- paste(truth, "+ gamma / sqrt(n) *", numbers(study$direction))
  c(
    paste0(
      study$title %or% "Risk study", ": ", count_of(study$reps, "replicate"), ", ", gamma,
      ", seed ", study$seed
    ),
    paste("Design:", describe_design(study$design)), truth
  )
}

comparator_label <- function(study) {
  study$comparator$label %or% family_of(study$design$family)$method
}

explain_measures <- function(study) {
  failed <- max(study$results$failed)
  c(
    "",
    strwrap(paste0(
      "mrme (median model error) and rel_mse (mean squared error) are relative to ",
      comparator_label(study), ": above 1 is worse. Monte Carlo standard errors are in brackets."
    )),
    if (failed > 0L) paste("Up to", count_of(failed, "replicate"), "failed and are left out.")
  )
}

print_measures <- function(table, measures, others = NULL) {
  shown <- table[c("estimator", "n", others)]
  shown$n <- with_commas(shown$n)
  for (measure in measures) {
    shown[[measure]] <- with_brackets(table[[measure]], table[[paste0(measure, "_se")]])
  }
  if (any(table$failed > 0L)) shown$failed <- table$failed
  print(shown, row.names = FALSE)
}

with_brackets <- function(value, error) {
  digits <- pmin(pmax(2 - floor(log10(abs(value %|% 1))), 0), 3)
  replace(sprintf("%.*f (%.*f)", digits, value, digits, error), is.na(value), "NA")
}

#' @rdname as.data.frame.risk_study
#' @export
summary.risk_study <- function(object, ...) {
  check_no_dots(...)
  object <- check_study(object)
  results <- object$results
  measures <- c("mrme", "rel_mse", names(object$loss))
  if (!is.null(object$level)) measures <- c(measures, "coverage_full", "coverage_naive")
  if (has_double(object)) measures <- c(measures, "coverage_double")
  if (has_own_intervals(object)) measures <- c(measures, own_measures)
  peaks <- lapply(measures, function(measure) {
    worst <- worst_case(object, measure)
    # An estimator is not listed under a kind of interval that it does not have.
    if (!measure %in% c("mrme", "rel_mse")) worst <- worst[!is.na(worst[[measure]]), ]
    data.frame(
      worst[c("estimator", "n")],
      measure = rep(measure, nrow(worst)), worst = worst[[measure]],
      worst_se = worst[[paste0(measure, "_se")]], worst[c("gamma", "at_edge")]
    )
  })
  structure(
    list(
      description = describe_study(object), notes = explain_measures(object),
      start = results[results$gamma == object$gamma[which.min(abs(object$gamma))], ],
      peak = `row.names<-`(do.call(rbind, peaks), NULL)
    ),
    class = "summary.risk_study"
  )
}

#' @export
print.summary.risk_study <- function(x, ...) {
  warn_ignored(...)
  writeLines(c(x$description, "", paste0("At gamma = ", format(x$start$gamma[1L]), ":")))
  print_measures(x$start, c("mrme", "rel_mse", "all_zeros"))
  cat("\nThe worst case of each measure:\n")
  print_measures(x$peak, "worst", c("measure", "gamma", if (any(x$peak$at_edge)) "at_edge"))
  writeLines(x$notes)
  invisible(x)
}

check_study <- function(study) {
  opened(check_made(study, "study", "risk_study", "risk_study() or paper_study()"))
}
