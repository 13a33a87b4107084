#' Fit a SCAD-penalised model
#'
#' Fits a regression under the SCAD, MCP or lasso penalty at a set of values of lambda, and chooses
#' one of them. `vignette("method")` gives the objective, the tuning rules and the solvers.
#'
#' @section Defaults:
#' | Data | `lambda` | `tune` | `a` |
#' |---|---|---|---|
#' | Gaussian, `p <= 20`, `n >= 2 * p`, no `cluster` or `smooth` | [lambda_grid()] | `"gcv"` | 3.7 |
#' | Anything else | [lambda_path()] | `"cv"`, 10 folds | 3.7 or `Inf` (the lasso) |
#'
#' Giving [lambda_grid()] makes `"gcv"` the default at any size, and asking for another rule than
#' `"gcv"` makes [lambda_path()] the default. A single value of `lambda` is not tuned. The same call
#' always gives the same fit. To repeat a cross-validated fit at its chosen values, call
#' `update(fit, lambda = fit$lambda)`.
#'
#' @section Awkward data:
#' Constant columns, exact duplicates and aliased unpenalised columns get the coefficient 0 and are
#' listed in `dropped`; other collinear columns stay. So do penalised duplicates when `alpha` is
#' below 1, since a ridge shares their coefficient. Formula fits treat missing values as [lm()]
#' does, and `vignette("clinical")` imputes them. In `x` and `y` they are an error.
#'
#' SCAD and MCP are bounded, so where the outcomes can be separated there may be no fit, or one with
#' infinite coefficients. A warning says so if that affects the chosen fit. The lasso, or `alpha`
#' below 1, keeps every penalised coefficient finite.
#'
#' @section Limits:
#' * `x` may have up to 2^31 - 1 rows, columns and (if sparse) nonzeros. A double matrix, a
#'   `dgCMatrix` or a `big.matrix` is read in place, and the result refers to it.
#' * Factors and interactions may expand to 5e8 numbers or, where a factor of many levels makes them
#'   sparse, to 1e6 columns with 1e8 nonzeros in a term.
#' * The size of the response and of unscaled columns must lie within 1e-150 and 1e150, and that of
#'   scaled columns within 1e-290 and 1e290 (less as the response's size departs from 1).
#' * What needs least squares (`lambda = 0`, [lambda_grid()], `"lqa"`) is refused when there are
#'   more than 10,000 of both rows and columns.
#' * `counts` may stand for 5 million Cox events. Past a million observations, those that folds part
#'   are dealt at random, and so not as repeated rows would be.
#' * Values of lambda times values of `a` times folds may reach 1e8.
#'
#' @param formula A model formula, as for [lm()], or one string that holds it. It may hold
#'   `offset()` terms, one `cluster()` term and, for the Cox family, `strata()` terms;
#'   `x * strata(g)` gives `x` an effect in each stratum.
#' @param data A data frame with the variables of `formula`. `weights`, `counts`, `offset`,
#'   `strata`, `cluster` and `subset` may name its columns.
#' @param x A numeric or logical matrix, a data frame, a sparse matrix of the Matrix package or a
#'   `bigmemory::big.matrix` of doubles, without an intercept column. A data frame's factors and
#'   text are coded as [lm()] codes them. A saved fit attaches a file-backed matrix again; if the
#'   file has changed or gone, `coef()` and `predict(newdata)` still work, and what needs the rows
#'   is an error. The file must not be shortened while a fit runs.
#' @param y The response, with a value for each row.
#'   * Gaussian and Huber: numbers. Poisson and negative binomial: counts.
#'   * Gamma: amounts above 0. Tweedie: amounts from 0 up.
#'   * Binomial: 0 and 1, a logical, a factor or text with two values (the second is the success),
#'     `cbind(successes, failures)`, or proportions with the trials as `weights`.
#'   * Multinomial: a factor, text or whole numbers, with three classes or more.
#'   * Cox: `survival::Surv(time, event)`, `Surv(start, stop, event)`, or a matrix of these columns.
#'     Where a subject has several rows, give the subject as `cluster`.
#' @param ... Must be empty. The arguments after it match by their full name only.
#' @param family `"gaussian"`, `"huber"`, `"binomial"`, `"multinomial"`, `"poisson"`, `"negbin"`,
#'   `"gamma"`, `"tweedie"`, `"quasipoisson"`, `"quasibinomial"` or `"cox"`; [family_tweedie()] or
#'   [family_negbin()]; or such a family as [glm()] takes it, like `binomial()` or `Gamma("log")`.
#'   A `Surv` response makes `"cox"` the default. See [scad_families].
#' @param penalty `"scad"`, `"mcp"` or `"lasso"`: see [scad_penalty()].
#' @param a Numeric vector: where the penalty turns flat, in units of lambda. Above 2 for SCAD and
#'   above 1 for MCP; `Inf` is the lasso. Several values are tuned along with lambda. `NULL` is 3.7
#'   (MCP: 3), and lets cross-validation take `Inf` where that predicts better.
#' @param lambda Numbers from 0 up in any order, [lambda_grid()], [lambda_path()], or `NULL` for
#'   the default.
#' @param tune `"gcv"` (gaussian family only), `"aic"`, `"bic"`, `"ebic"`, `"cv"`, or `NULL` for the
#'   default. `"none"` only fits the path: give `lambda` to [coef()] and [predict()] afterwards.
#' @param solver One of these strings.
#'   * `"local"` follows the path to a stationary point.
#'   * `"global"` finds the global minimiser and proves it, or warns. It needs the gaussian family
#'     and linearly independent columns.
#'   * `"auto"` tries that for about a second on at most 40 such columns. Otherwise, and under
#'     cross-validation, it is `"local"`.
#'   * `"lqa"` is Fan and Li's iteration, which does not minimise the objective.
#' @param weights Numeric vector, from 0 up: how much each row matters, as precision, sampling or
#'   importance weights do. Their scale changes nothing, and the sample size stays the rows. The
#'   weights of a binomial response of proportions are its trials.
#' @param counts Whole numbers, from 0 up: how often each row occurred. The result is that of
#'   repeating the rows, in tuning, intervals and Efron's ties alike. `weights` may be given too.
#'   A formula's `ns()`, `poly()` and `scale()` see each row once.
#' @param offset Numeric vector that is added to the linear predictor; for the multinomial family, a
#'   matrix with a column for each class.
#' @param strata For the Cox family, a vector (or a list of vectors) whose values have baseline
#'   hazards of their own. Strata that `glmnet::stratifySurv()` put on the response are used.
#' @param cluster Vector of any type with a label for each row. Rows that share a label may be
#'   dependent: folds keep them together, and robust variances allow for it. Three clusters or more
#'   make cross-validation the default. So do very uneven `weights`, on 40 rows or more.
#' @param group Which columns enter and leave the model together: `NULL` for the terms of a formula
#'   or data frame (and none for a matrix), `FALSE` for none, or a vector with a label for each
#'   column. See [scad_groups].
#' @param lower,upper Numeric bounds on the coefficients, in the units of the data, with
#'   `lower <= 0 <= upper`: one value, one for each column or term, or values named by column or
#'   term. Columns in a penalised group cannot have bounds.
#' @param penalty_factor Numeric vector, from 0 up, that multiplies lambda; it is never rescaled,
#'   and 0 forces a column in. Give one value for each column or term, or name the columns or terms
#'   whose factor is not 1.
#' @param alpha Number from 0 to 1. Below 1 it mixes in a ridge penalty. At 0 that is all there is:
#'   every column stays, `a` plays no part, and outside the gaussian family tuning must be by
#'   cross-validation.
#' @param intercept Logical: fit an unpenalised intercept? `- 1` in a formula also removes it. Cox
#'   models have none.
#' @param standardize Logical: penalise the coefficients of scaled columns, so that the units of a
#'   column do not matter? Coefficients are reported in the units of the data either way.
#' @param subset,na.action,contrasts As for [lm()]: a vector that picks the rows to use, a function
#'   that treats missing values, and a named list of contrasts. With `x`, `subset` picks from
#'   its rows and from every argument that has a value for each, and copies none of a `big.matrix`.
#' @param smooth `FALSE`; `TRUE` to let every numeric column with 10 distinct values or more have a
#'   curved effect; or a character vector that names such columns or terms. See [scad_smooth].
#' @param control Further settings, from [scad_control()].
#' @return A list of class `"scad_fit"`, which can be saved with [saveRDS()]. Among its entries:
#'
#' * `coefficients`: the named coefficients of the chosen fit (multinomial: a column per class).
#' * `lambda`, `a`: the chosen values, and `chosen`: their row in `path`.
#' * `path`: a data frame with a row for each `a` and `lambda` (largest first) that was fitted. It
#'   holds `nonzero`, `df`, `criterion` (smaller is better) with `criterion_se` under
#'   cross-validation, `deviance`, `objective`, `kkt` (the largest violation of stationarity),
#'   `converged`, `status` (`"converged"`, `"max_iter"`, `"separated"` or `"saturated"`),
#'   `certified` (proved to be the global minimiser) and `gap` (how far above it the fit can be).
#' * `held_out`: under cross-validation, each row's linear predictor from the fold without it. A Cox
#'   model's is 0 at the mean row of its stratum. `validation` has each fold's own `level`.
#' * `curvature`: the number `v` that scales the penalty, p(v |theta|) / v.
#' * `group`: each column's group, from 1, and `group_names` (`NULL` without groups).
#' * `shape`: with `smooth`, whether each term is `"absent"`, `"linear"` (as a selected factor is)
#'   or `"curved"` (as a selected spline is).
#' * `dropped`: why each dropped column was dropped, named by the column.
#' * `n`: the number of rows with positive weight, or the counts and trials that they hold.
#' * `dispersion`: the estimate that tuning used, or `NA`: see `vignette("method")`.
#' * `theta`, of a negative binomial fit, and `power`, of a gamma or Tweedie fit.
#' * `sigma`: the error standard deviation from least squares, if the fit computed it; for Huber,
#'   the robust scale.
#' * `solver`: the argument, with `"local"` for `"auto"` where no global search was made.
#' @seealso [summary.scad_fit()], [predict.scad_fit()], [confint.scad_fit()], [plot.scad_fit()], and
#'   [scadrisk-migration] if you know glmnet, ncvreg or grpreg.
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars)
#' fit
#' fit$path
#'
#' # More columns than rows: a path, tuned by cross-validation
#' set.seed(1)
#' x <- matrix(rnorm(80 * 200), 80)
#' scad_fit(x, 3 * x[, 1] - 2 * x[, 2] + rnorm(80))
#'
#' # Logistic regression with age forced in
#' scad_fit(case ~ age + parity + education + spontaneous + induced, infert,
#'   family = "binomial", penalty_factor = c(age = 0), tune = "bic"
#' )
#'
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   scad_fit(survival::Surv(time, status) ~ age + karno + strata(celltype), survival::veteran)
#' }
#' @name scad_fit
NULL
