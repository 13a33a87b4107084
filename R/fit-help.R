#' Fit a SCAD-penalised model
#'
#' Fits a linear, logistic, Poisson or Cox model under the SCAD, MCP or lasso penalty at a set of
#' tuning parameters, and chooses one of them.
#'
#' @section Objective:
#' For the gaussian family the fit minimises
#' \deqn{\frac{\sum_i w_i (y_i - b_0 - x_i'\theta)^2}{2 \sum_i w_i} +
#'   \sum_j p_\lambda(|\theta_j|),}{
#'   sum_i w_i (y_i - b_0 - x_i' theta)^2 / (2 sum_i w_i) + sum_j p_lambda(|theta_j|),}
#' with \eqn{p_\lambda}{p_lambda} as in [scad_penalty()]. The other families put the weighted mean
#' negative log-likelihood in the first term (for Cox, the partial likelihood with Efron's ties),
#' and leave the penalty as it is. With `standardize = TRUE`, \eqn{\theta}{theta} belongs to
#' columns scaled to weighted mean square 1, after centring if there is an intercept; coefficients
#' are always reported in the units of the data.
#'
#' With a penalty factor \eqn{f_j} and `alpha`, a coefficient's penalty is
#' \deqn{p_{\alpha \lambda f_j}(|\theta_j|) + (1 - \alpha) \lambda f_j \theta_j^2 / (2 s_y),}{
#'   p_(alpha lambda f_j)(|theta_j|) + (1 - alpha) lambda f_j theta_j^2 / (2 s_y),}
#' where \eqn{s_y} is the standard deviation of a gaussian response (without an intercept, its root
#' mean square) and 1 otherwise. `n` counts the rows of positive weight, and weights are scaled to
#' sum to `n`.
#'
#' @section Tuning:
#' | Data | Default `lambda` | Default `tune` |
#' |---|---|---|
#' | Gaussian, `p <= 20` and `n >= 2 * p` | [lambda_grid()] | `"gcv"` |
#' | Anything else | [lambda_path()] | `"cv"`, 10 folds |
#'
#' Giving [lambda_grid()] makes `"gcv"` the default at any size, and asking for another rule than
#' `"gcv"` makes [lambda_path()] the default. A single value of `lambda` is not tuned.
#'
#' | `tune` | Gaussian family | Other families |
#' |---|---|---|
#' | `"gcv"` | `RSS / n / (1 - df / n)^2` | none |
#' | `"aic"` | `log(RSS / n) + 2 * df / n` | `deviance + 2 * df` |
#' | `"bic"` | `log(RSS / n) + log(n) * df / n` | `deviance + log(n) * df` |
#' | `"ebic"` | BIC `+ 2 * lchoose(p, nonzero) / n` | BIC `+ 2 * lchoose(p, nonzero)` |
#' | `"cv"` | Held-out mean squared error | Held-out deviance, or see [scad_control()] |
#'
#' For the gaussian family `df` is the trace of \eqn{(X_A'X_A + n\Sigma)^{-1} X_A'X_A}{
#' (X_A' X_A + n Sigma)^-1 X_A' X_A} over the nonzero set \eqn{A}, with \eqn{\Sigma}{Sigma} the
#' diagonal of \eqn{p'_\lambda(|\theta_j|) / |\theta_j|}{p'_lambda(|theta_j|) / |theta_j|};
#' elsewhere it counts the nonzero coefficients. An intercept adds 1. In the Cox family's BIC, `n`
#' counts events. When `p >= n` a criterion chooses only among fits with at most `n / log(n)`
#' coefficients. Ties go to the larger lambda. The same call always gives the same fit.
#'
#' Cross-validation centres and scales each training set on its own rows. A fold's Cox deviance is
#' that of all rows less that of the training rows, since few rows make poor risk sets. A fold that
#' separates before the whole sample does goes on predicting with its last fit, and one that has no
#' fit at all is left out.
#'
#' @section Solvers:
#' The SCAD and MCP objectives can have several local minima, and which one the local solver
#' reaches can depend on the values of lambda that it passes. Once a fit works on more than 256
#' columns at a time, the sparse and the dense form of one matrix may lead to different ones.
#'
#' * `"local"` finds a stationary point, at any size, by following the path down from the largest
#'   lambda. No stationarity condition is violated by more than `1e-6 * lambda` (or `1e-12` times
#'   \eqn{s_y} or a Poisson mean, if that is larger; `1e-9` in a separated fit).
#' * `"global"` finds the global minimiser and proves it, by branch and bound. It needs the
#'   gaussian family and linearly independent columns. Out of nodes, it returns the best point
#'   found and its `gap`, with a warning.
#' * `"auto"` runs the global search for gaussian fits of at most 40 independent columns, within a
#'   fixed amount of work (about a second), past which `certified` is `FALSE`. Otherwise, and under
#'   cross-validation, it is `"local"`.
#' * `"lqa"` is Fan and Li's local quadratic approximation, which starts from least squares and
#'   drops a coefficient for good once it is below half its standard error. It does not minimise
#'   the objective; it is there to reproduce published results.
#'
#' @section Awkward data:
#' Constant columns, exact duplicates and aliased unpenalised columns get the coefficient 0 and
#' are listed in `dropped`; other collinear columns stay. Formula fits treat missing values as
#' [lm()] does. In `x` and `y` they are an error.
#'
#' SCAD and MCP are bounded, so when the outcomes can be separated no minimiser need exist. From
#' that lambda down the path has the status `"saturated"` and no coefficients, and there is a
#' warning. If only some rows are separated (at least 5% of the deviance remains), as when a rare
#' level has only one outcome, the path goes on with the status `"separated"`. As in [glm()], the
#' coefficients that separate those rows then stop at large values and the others keep their
#' meaning; choosing such a fit gives a warning that points to the columns.
#'
#' There is also a warning when a fit does not converge; such a fit is chosen only if no other
#' converged. Errors inherit from `"scadrisk_error"` and warnings from `"scadrisk_warning"`.
#'
#' @section Limits:
#' `x` may have up to 2^31 - 1 rows, columns and (if sparse) nonzeros. A double matrix or a
#' `dgCMatrix` is never copied or made dense, and the result refers to it. Factors and interactions
#' may expand to 5e8 numbers. The size of the response and of unscaled columns must lie within
#' 1e-150 and 1e150, and that of scaled columns within 1e-290 and 1e290 (a range that narrows as the
#' response's size departs from 1). What needs least squares (`lambda = 0`, [lambda_grid()],
#' `"lqa"`) takes at most 10,000 of either rows or columns. Cox models take right-censored times
#' only. Values of lambda times values of `a` times folds may reach 1e8.
#'
#' @param formula A model formula, as for [lm()]. It may hold `offset()` terms and, for the Cox
#'   family, `strata()` terms.
#' @param data A data frame with the variables of `formula`. `weights`, `offset`, `strata` and
#'   `subset` may name its columns.
#' @param x A numeric or logical matrix, a data frame, or a sparse matrix of the Matrix package,
#'   without an intercept column. A data frame's factors and text are coded as [lm()] codes them.
#' @param y The response, with a value for each row. Gaussian: numbers. Binomial: 0 and 1, a
#'   logical, a factor or text with two values (the second is the success), a two-column matrix of
#'   successes and failures, or proportions with the trials as `weights`. Poisson: counts. Cox: a
#'   `survival::Surv(time, event)` object, or a matrix of these two columns.
#' @param ... Must be empty. The arguments after it match by their full name only.
#' @param family `"gaussian"`, `"binomial"`, `"poisson"` or `"cox"`; or [gaussian()], [binomial()]
#'   or [poisson()] with the default link.
#' @param penalty `"scad"`, `"mcp"` or `"lasso"`.
#' @param a Numeric vector: where the penalty turns flat, in units of lambda. Above 2 for SCAD
#'   (default 3.7) and above 1 for MCP (default 3). Several values are tuned along with lambda.
#' @param lambda Numbers from 0 up in any order, [lambda_grid()], [lambda_path()], or `NULL` for
#'   the default under Tuning.
#' @param tune `"gcv"`, `"aic"`, `"bic"`, `"ebic"`, `"cv"`, or `NULL` for the default under Tuning.
#'   `"none"` only fits the path: give `lambda` to [coef()] and [predict()] afterwards.
#' @param solver `"auto"`, `"global"`, `"local"` or `"lqa"`: see Solvers.
#' @param weights Numeric vector of row weights, from 0 up. Weight 2 counts a row twice, except
#'   that a Cox event is then not tied with itself (as in `survival::coxph()`).
#' @param offset Numeric vector that is added to the linear predictor.
#' @param strata For the Cox family, a vector (or a list of vectors) whose values have baseline
#'   hazards of their own.
#' @param penalty_factor Numeric vector, from 0 up, that multiplies lambda; it is never rescaled,
#'   and 0 forces a column in. Give one value for each column or term, or name the columns or terms
#'   whose factor is not 1.
#' @param alpha Number above 0 and at most 1. Below 1 it mixes in a ridge penalty.
#' @param intercept Logical: fit an unpenalised intercept? `- 1` in a formula also removes it. Cox
#'   models have none.
#' @param standardize Logical: penalise the coefficients of scaled columns, so that the units of a
#'   column do not matter?
#' @param subset,na.action,contrasts As for [lm()]: the rows to use, a function that treats missing
#'   values, and a named list of contrasts.
#' @param control Further settings, from [scad_control()].
#' @return A list of class `"scad_fit"`, which can be saved with [saveRDS()]. Among its entries:
#'
#' * `coefficients`: the named coefficients of the chosen fit.
#' * `lambda`, `a`: the chosen values, and `chosen`: their row in `path`.
#' * `path`: a data frame with a row for each lambda (largest first) and `a`. It holds `nonzero`,
#'   `df`, `criterion` (smaller is better) with `criterion_se` under cross-validation, `deviance`,
#'   `objective`, `kkt` (the largest violation of stationarity), `converged`, `status`, `certified`
#'   (proved to be the global minimiser) and `gap` (how far above the minimum it can be). Past 256
#'   coefficients (2,000 where a criterion needs it), `df` is their count.
#' * `dropped`: why each dropped column was dropped, named by the column.
#' * `n`: the number of rows with positive weight.
#' * `sigma`: the error standard deviation from least squares, if the fit needed it.
#' @seealso [predict.scad_fit()], [residuals.scad_fit()], [plot.scad_fit()], and
#'   [scadrisk-migration] if you know ncvreg or glmnet.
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
#'   scad_fit(survival::Surv(time, status) ~ age + karno + trt + strata(celltype),
#'     survival::veteran,
#'     family = "cox"
#'   )
#' }
#' @name scad_fit
NULL
