#' A test for each term, and a list of discoveries
#'
#' Tests whether each term has an effect given all the others, with one answer for a factor or a
#' spline. The terms whose `q.value` is at most 0.1 are the discoveries at 10%: on average, about a
#' tenth of such a list or less is false. Among closely correlated columns the list is often empty,
#' since none can be told from the rest. `vignette("inference")` has the measured rates.
#'
#' A term is a [group][scad_groups] of the fit, or else a term of its formula, or else a column. Its
#' test is Wald's, in the model that [confint()][confint.scad_fit] uses. For a single coefficient it
#' rejects exactly when the interval leaves out 0. A term inside an interaction is tested as it is
#' coded: at the reference level, or at 0, of the other variable. Of identical columns the fit keeps
#' one, whose test stands for them all; `print()` names the others.
#'
#' The q-values are Benjamini and Hochberg's over all penalised terms, or over those in `terms`.
#' Double selection tests only the forced-in and the selected terms, and counts the others as
#' p = 1. A forced-in term was chosen beforehand, so it has no q-value: read its p-value.
#'
#' @param object A fit from [scad_fit()].
#' @param ... Must be empty: fits are not compared.
#' @param terms `NULL`, or a character vector of the terms to test, chosen without looking at the
#'   response.
#' @param method `NULL`, `"full"` or `"double"`, as in [confint.scad_fit()].
#' @param variance `"robust"` or `"model"`, as in [confint.scad_fit()].
#' @param x A result of `anova()`.
#' @param digits A whole number: the significant digits to show.
#' @return A data frame of class `"scad_anova"` with a row for each term, named by it. `tidy()`
#'   moves the names to a column, `term`.
#'
#'   * `df`: the coefficients tested, which are those that have an interval.
#'   * `statistic`: Wald's, as an F statistic.
#'   * `p.value`, `q.value`: `NA` for a term that has no test; `print()` says why.
#'   * `status`: `"forced"`, `"selected"`, `"zero"` or `"dropped"` in the fit.
#' @references Belloni, A., Chernozhukov, V. and Hansen, C. (2014). Inference on treatment effects
#'   after selection among high-dimensional controls. *Review of Economic Studies*, 81, 608-650.
#' @seealso [summary.scad_fit()], [scad_mfdr()]
#' @examples
#' anova(scad_fit(mpg ~ factor(cyl) + poly(wt, 2) + hp + qsec, mtcars))
#'
#' set.seed(1)
#' x <- matrix(rnorm(100 * 500), 100)
#' tests <- anova(scad_fit(x, x[, 1] - x[, 2] + x[, 3] + rnorm(100)))
#' subset(tests, q.value <= 0.1)
#' @importFrom stats anova
#' @export
anova.scad_fit <- function(object, ..., terms = NULL, method = NULL, variance = "robust") {
  if (...length() > 0L && is.null(...names())) {
    stop_scadrisk(
      "argument", "anova() tests the terms of one fit: name them in `terms`. To compare fits at ",
      "`lambda = 0`, use lmtest::waldtest()."
    )
  }
  refuse_arguments(...)
  fit <- fit_view(object, "anova()")
  method <- interval_method(fit, method, variance, c("full", "double"))
  all <- fit_terms(fit)
  named <- if (!is.null(terms)) named_terms(terms, all$label)
  found <- if (method == "double") {
    double_estimates(fit, variance, all, named, evidence = TRUE)
  } else {
    full_model_tests(fit, variance, all, named)
  }
  tests <- found$tests
  reasons <- stats::setNames(tests$reason, rownames(tests))
  if (all(reasons %in% "crowded")) check_room(reasons)
  structure(
    tests[names(tests) != "reason"],
    class = c("scad_anova", "data.frame"), method = method, notes = c(
      describe_discoveries(tests, found$among), describe_missing(reasons, "test"),
      describe_twins(found$twins), describe_near(found$near),
      if (method == "double") sparsity_assumption, describe_sampling(fit, variance)
    )
  )
}

# Part of the table is an ordinary data frame.
#' @export
`[.scad_anova` <- function(x, ...) as.data.frame(x)[...]

#' @rdname anova.scad_fit
#' @exportS3Method generics::tidy
tidy.scad_anova <- function(x, ...) { # nolint: object_name_linter.
  data.frame(term = rownames(x), as.data.frame(x), row.names = NULL)
}

#' @rdname anova.scad_fit
#' @export
print.scad_anova <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  digits <- check_count(digits, "digits", max = 22)
  double <- identical(attr(x, "method"), "double")
  cat("Tests of terms,", if (double) "by double selection\n\n" else "in the full model\n\n")
  print_tests(if (double) x[by_evidence(x), ] else x[TRUE, ], digits)
  cat("\n")
  write_wrapped(attr(x, "notes"))
  invisible(x)
}
