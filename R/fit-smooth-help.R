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
#' interactions, columns in a `group` and columns with a bound stay as they are, and naming one is
#' an error. `x` may be sparse, but not a `big.matrix`.
#'
#' # The curves
#'
#' A smooth column `age` keeps its coefficient, and gains the columns `age.curve1`, `age.curve2` and
#' so on, after all the others. They are orthogonal polynomials in a smooth, rising function of
#' `age` that is four fifths its rank and one fifth its value. The highest degree is the fourth root
#' of the sample size, from 3 to 6. A polynomial is left out if it adds almost nothing to the line,
#' or would swing in a gap between tied values. None of this looks at the response, or depends on
#' the column's units, sign or origin.
#'
#' Each polynomial is penalised by itself, from 1.1 times its column's penalty at degree 1 to 3
#' times at degree 6. The curves of a forced-in column are still penalised. They are reported less
#' their own trend, so the coefficient of `age` is the term's **average slope** over the rows,
#' whatever its shape. Beyond the data an effect goes on at that slope.
#'
#' # Choosing the shapes
#'
#' Tuning is by cross-validation unless you say otherwise. It fits the model with all the curves
#' and with none, and keeps them only if they lower the criterion clearly: by what four useless
#' coefficients cost and, under cross-validation, by 1.5 standard errors of the folds' gains. It
#' then fits again without the curves of terms that barely bend, unless these matter together.
#' SCAD must also beat the
#' lasso, by what two useless coefficients cost. With one `lambda`, or `tune = "none"`, every curve
#' is simply a candidate.
#'
#' The shapes aim at prediction, and are not tests: [summary()][summary.scad_fit] tests whether each
#' term is straight. The criterion of the final fit is a little too low, as the terms that curve
#' were chosen on all rows. [scad_validate()] repeats that choice in each refit.
#'
#' # Other methods
#'
#' A smooth term is one term in `print()`, `anova()`, `predict(type = "terms")`, `scad_validate()`
#' and double selection. The full model has every curve, so its intervals hold whichever shapes were
#' chosen. With `keep_data = FALSE` a fit holds each smooth column's least and largest value, and
#' some means and moments. [scad_mfdr()], [risk_audit()] and [risk_hedge()] refuse a smooth fit.
#'
#' @name scad_smooth
#' @examples
#' fit <- scad_fit(Ozone ~ Solar.R + Wind + Temp, airquality, smooth = TRUE)
#' fit$shape
#' plot(fit, "effects")
#' summary(fit)$tests
NULL
