#' Coming from glmnet, ncvreg or grpreg
#'
#' How the arguments of glmnet (5.2), ncvreg (3.16) and grpreg (3.6) translate to [scad_fit()], and
#' why the numbers may differ. One call to `scad_fit()` both fits the path and tunes it, so it
#' stands for their fitting functions and the `cv.` versions.
#'
#' @section Three traps:
#' * **A two-column binomial response** is `cbind(successes, failures)` here, as in [glm()]. glmnet
#'   takes the *second* column as the success, so the same matrix reverses every sign.
#' * **`measure = "auc"`** makes `fit$path$criterion` 1 - AUC, since smaller is always better here;
#'   glmnet's `cvm` is the AUC itself. `"concordance"` is likewise 1 - C. Both compare the held-out
#'   predictions of all folds together, where glmnet averages over the folds.
#' * **`cvse`** in ncvreg and grpreg is the standard deviation of the *rows'* losses over
#'   `sqrt(n)`. `criterion_se`, like glmnet's `cvsd`, comes from the spread between the *folds*. So
#'   the same folds give other error bars, and another one-standard-error choice.
#'
#' @section Fitting:
#' | glmnet | ncvreg, grpreg | `scad_fit()` |
#' |---|---|---|
#' | `x`, `y` | `X`, `y` | `x`, `y`; or `formula`, `data` |
#' | `family` | `family`; `ncvsurv()`, `grpsurv()` | `family` |
#' | the lasso | `"lasso"`, `"grLasso"` (grpreg's default) | `penalty = "lasso"` |
#' | | `"MCP"` (ncvreg's default), `"grMCP"` | `penalty = "mcp"` |
#' | | `"SCAD"`, `"grSCAD"` | `penalty = "scad"` (the default) |
#' | | `gamma` (4 for `"grSCAD"`) | `a` (3.7 for SCAD) |
#' | `alpha`, `lambda` | `alpha`, `lambda` | `alpha`, `lambda` |
#' | `nlambda` | `nlambda` | `lambda = lambda_path(length)` |
#' | `lambda.min.ratio` | `lambda.min` | `lambda = lambda_path(min_ratio = )` |
#' | `penalty.factor` | `penalty.factor` | `penalty_factor` |
#' | | `group` | `group` |
#' | | group 0, which is not penalised | `penalty_factor` of 0 |
#' | | `group.multiplier` | `penalty_factor = group.multiplier / sqrt(size)`, by column |
#' | `lower.limits`, `upper.limits` | | `lower`, `upper` |
#' | `weights`, `offset` | | `weights` (or `counts`, for frequencies), `offset` |
#' | `intercept`, `standardize` | | `intercept`, `standardize` |
#' | `stratifySurv()` | | the same, `strata`, or `strata()` in the formula |
#' | `thresh` | `eps` | `scad_control(tol = )` |
#' | `maxit` (whole path) | `max.iter` (whole path) | `scad_control(max_iter = )` (each lambda) |
#' | `nfolds`, `foldid` | `nfolds`, `fold` | `scad_control(folds = )` |
#' | `type.measure` | | `scad_control(measure = )` |
#' | `parallel` | ncvreg's `cluster` | `scad_control(threads = )` |
#'
#' Here `cluster` labels dependent rows. Nothing corresponds to `dfmax`, `pmax`, `gmax`, `exclude`,
#' the relaxed lasso, multi-response or ungrouped multinomial models, or grpreg's selection within
#' groups (`"gel"`, `"cMCP"`).
#'
#' @section Using a fit:
#' | glmnet | ncvreg, grpreg | scadrisk |
#' |---|---|---|
#' | `cv$lambda.min` | `cv$lambda.min` | `fit$lambda` |
#' | `fit$lambda` | `fit$lambda` | `fit$path$lambda` |
#' | `cv$cvm`, `cv$cvsd` | `cv$cve` | `fit$path$criterion`, `fit$path$criterion_se` |
#' | `cv$fit.preval` | `cv$Y` | `fit$held_out` (linear predictors, at the chosen lambda) |
#' | `coef(fit)` | `coef(fit)` | `coef(fit, lambda = fit$path$lambda)` |
#' | `coef(cv, s = "lambda.min")` | `coef(cv)` | `coef(fit)` |
#' | `coef(cv)` | | `coef(fit, lambda = "1se")` |
#' | `predict(fit, newx, s = )` | `predict(fit, X, lambda = )` | `predict(fit, newdata, lambda)` |
#' | `plot(fit)`, `plot(cv)` | `plot(fit)`, `plot(cv)` | `plot(fit)`, `plot(fit, "criterion")` |
#' | | `mfdr(fit)` | [scad_mfdr()] |
#'
#' @section Why the numbers may differ:
#' * **Tuning.** A small gaussian problem is tuned by GCV over [lambda_grid()]; `tune = "cv"` gives
#'   a cross-validated path instead. The folds come from a fixed seed, not from `set.seed()`.
#' * **The lasso as a candidate.** Unless you give `a`, cross-validation also tries the lasso, and
#'   `fit$path` has rows for both; `coef()` and `predict()` use the chosen `a`. If SCAD or MCP is
#'   kept, it takes the largest lambda whose error is very near the least: see `vignette("method")`.
#' * **The end of the path.** A tuned path ends where the choice is settled. Give `min_ratio` or
#'   numbers to get every value; `fit$path$status` then says where a fit does not exist.
#' * **Factors.** Each factor of a formula or data frame is a [group][scad_groups]. `group = FALSE`
#'   selects its columns one by one, as glmnet and ncvreg do.
#' * **Local minima.** Where the objective is not convex, two correct solvers can stop at different
#'   points. By default `scad_fit()` searches small gaussian problems for the global minimiser;
#'   `solver = "local"` follows the path, as ncvreg does.
#' * **Tolerance.** The others stop when the coefficients change little, which at their defaults can
#'   be well short of a stationary point. `tol` bounds the violation of stationarity itself.
#' * **Logistic, Poisson and Cox models.** ncvreg rescales SCAD and MCP by each coefficient's
#'   current curvature. Here one number, the null model's curvature, scales them all. grpreg's
#'   logistic penalty is that of `scad_control(curvature = 0.25)`.
#' * **Multinomial models** are glmnet's `type.multinomial = "grouped"`, whose lambda is ours times
#'   the root of one less than the number of classes.
#' * **Ties.** Cox models use Efron's method, as `survival::coxph()` does. glmnet uses Breslow's
#'   unless given `cox.ties = "efron"`, and ncvreg takes tied times in the order of the rows.
#' * **Penalty factors.** glmnet rescales them to sum to the number of columns. Here they are used
#'   as given.
#' * **`alpha` below 1.** For a gaussian response the ridge term is divided by its standard
#'   deviation, as in glmnet, so that its units do not matter. ncvreg does not divide.
#' * **No intercept.** With `intercept = FALSE`, columns are scaled by their root mean square;
#'   glmnet scales them by their standard deviation.
#' * **Other values of lambda.** The others interpolate between fitted values by default.
#'   [coef.scad_fit()] solves them.
#'
#' @examples
#' x <- as.matrix(swiss[-1])
#' y <- swiss$Fertility
#' fit <- scad_fit(x, y, penalty = "lasso", tune = "cv")
#'
#' if (requireNamespace("ncvreg", quietly = TRUE)) {
#'   peer <- ncvreg::ncvreg(x, y, penalty = "lasso", lambda = fit$path$lambda, eps = 1e-10)
#'   cbind(scadrisk = coef(fit), ncvreg = coef(peer, which = fit$chosen))
#' }
#' @name scadrisk-migration
#' @aliases ncvreg-users glmnet-users grpreg-users
NULL

# Arguments of glmnet, ncvreg and grpreg, and what stands for them here.
foreign_arguments <- c(
  X = "`x`", gamma = "`a`", penalty.factor = "`penalty_factor`", s = "`lambda`",
  newx = "`newdata`", newoffset = "`offset`", nlambda = "`lambda = lambda_path(length = )`",
  lambda.min = "`lambda = lambda_path(min_ratio = )`",
  lambda.min.ratio = "`lambda = lambda_path(min_ratio = )`",
  nfolds = "`control = scad_control(folds = )`", foldid = "`control = scad_control(folds = )`",
  fold = "`control = scad_control(folds = )`", eps = "`control = scad_control(tol = )`",
  thresh = "`control = scad_control(tol = )`", max.iter = "`control = scad_control(max_iter = )`",
  maxit = "`control = scad_control(max_iter = )`",
  type.measure = "`control = scad_control(measure = )`", lower.limits = "`lower`",
  upper.limits = "`upper`", parallel = "`control = scad_control(threads = )`",
  group.multiplier = "`penalty_factor`, which multiplies the root of a group's rank",
  exclude = "only the columns that you want", newstrata = "`strata`",
  keep = "`fit$held_out`, which cross-validation always keeps",
  returnY = "`fit$held_out`, which cross-validation always keeps",
  cox.ties = "no argument: ties are always Efron's",
  type.multinomial = "no argument: a column always enters for all classes at once"
)

refuse_arguments <- function(...) {
  if (...length() == 0L) {
    return(invisible())
  }
  given <- as.character(...names())
  advice <- foreign_arguments[given]
  controls <- given %in% names(formals(scad_control))
  advice[controls] <- sprintf("`control = scad_control(%s = )`", given[controls])
  known <- match(FALSE, is.na(advice))
  if (!is.na(known)) {
    stop_scadrisk(
      "argument", "Unknown argument ", quote_names(given[!is.na(given) & nzchar(given)]), ". For `",
      given[known], "`, use ", advice[[known]], "."
    )
  }
  check_no_dots(...)
}
