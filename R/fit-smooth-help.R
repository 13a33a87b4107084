#' Smooth terms
#'
#' With `scad_fit(smooth = TRUE)`, each numeric predictor's effect may be absent, a straight line or
#' a curve. `fit$shape` and `print()` say which, and [`plot(fit, "effects")`][plot.scad_fit] draws
#' it. `vignette("smooth")` has examples, and measures what this gains.
#'
#' # Which columns
#'
#' `TRUE` takes every numeric column with at least 10 distinct values, dates and transformed
#' variables among them. Names pick columns or terms, which then need only 3. Factors, splines,
#' interactions, columns in a `group` or with a bound, and terms that share their variable, as `x`
#' and `I(x^2)` do, stay as they are. Naming one is an error.
#' `x` may be sparse, but not a `big.matrix`.
#'
#' # The curves
#'
#' A smooth column `age` keeps its coefficient, and gains the columns `age.curve1`, `age.curve2` and
#' so on, after all the others. They are orthogonal polynomials in a smooth, rising function of
#' `age` that is four fifths its rank and one fifth its value. The highest degree is the fourth root
#' of the sample size, from 3 to 6, but past 2 no more than a third of the distinct values. A
#' polynomial is left out if it adds almost nothing to the line, and it crosses a wide gap between
#' values in a straight line. None of this looks at the response, or depends on the column's units,
#' sign or origin.
#'
#' Each polynomial is penalised by itself, from 1.1 times its column's penalty at degree 1 to 3
#' times at degree 6. The curves of a forced-in column are still penalised. They are reported less
#' their own trend, so the coefficient of `age` is the slope of the least-squares line through the
#' term's effect at the rows. Beyond the range of the data, a term that the chosen fit curves stays
#' level, and a straight one goes on.
#'
#' # Choosing the shapes
#'
#' Tuning is by cross-validation unless you say otherwise. Its margins here are in units of what one
#' useless coefficient adds to the criterion: in a linear model, the error variance over the rows.
#'
#' 1. The model is tuned with all the curves, and with none. The lasso needs no margin over SCAD.
#' 2. The curves are kept if they lower the criterion by 4 units and, under cross-validation, if the
#'    folds' gains, a wild one scaled down, average 1.5 standard errors.
#' 3. Terms that bend by under 6 units then lose their curves, and the model is tuned again; but not
#'    if together they bend by over 15, or if the criterion would rise by over 4.
#'
#' With one `lambda`, or `tune = "none"`, every curve is simply a candidate.
#'
#' The shapes aim at prediction, and are not tests: [summary()][summary.scad_fit] tests whether each
#' term is straight. The criterion of the final fit is a little too low, as the terms that curve
#' were chosen on all rows. [scad_validate()] repeats that choice in each refit.
#'
#' # Other methods
#'
#' A smooth term is one term in `print()`, `anova()`, `predict(type = "terms")`, `scad_validate()`
#' and double selection. The full model has every curve, so its intervals hold whichever shapes were
#' chosen. `mice::pool()` leaves out the curves, which differ between imputations. With
#' `keep_data = FALSE` a fit holds up to 16 values of each smooth column: its ends, and those beside
#' its knots. [scad_mfdr()], [risk_audit()] and [risk_hedge()] refuse a smooth fit.
#'
#' @name scad_smooth
#' @examples
#' fit <- scad_fit(stations ~ ., quakes, family = "negbin", smooth = TRUE)
#' fit$shape
#' plot(fit, "effects")
#' summary(fit)$tests
NULL
