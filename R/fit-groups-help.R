#' Groups and bounds
#'
#' A group is a set of columns that enter and leave the model together. By default each factor,
#' basis ([poly()], [splines::bs()], [splines::ns()]) and interaction of a formula or data frame is
#' one, so the fitted values do not depend on the reference level, the contrasts or the basis. Give
#' `group = FALSE` to penalise each column by itself. `vignette("groups")` has examples.
#'
#' # Which columns
#'
#' A matrix holds separate predictors, both as `x` and as a variable such as `X` in `y ~ X + age`;
#' only one with a class of its own counts as a basis. To group any columns, give `group` a label
#' for each column, in order or named by column. No label is special: `penalty_factor = 0` forces a
#' group in. A group has one penalty factor.
#'
#' Columns that the rest of their group spans get the coefficient 0 and are listed in `dropped`. If
#' a fold's training rows lack a level, it predicts that level by the group's mean.
#'
#' # Penalty
#'
#' A group of rank \eqn{d} has the penalty of one coefficient, with \eqn{\lambda \sqrt{d}}{lambda
#' sqrt(d)} for \eqn{\lambda}{lambda}, at its norm \eqn{t}: the weighted standard deviation of its
#' part of the linear predictor (without an intercept, the root mean square). So groups are
#' standardised whatever `standardize` is. In GCV and in Fan and Li's sandwich, a group's block of
#' \eqn{\Sigma}{Sigma} is \eqn{p'(t) / t} times the covariance matrix of its columns.
#'
#' # Interactions
#'
#' What an interaction's columns span depends on the coding of its factors. So the default penalises
#' only the part of an interaction that its marginal terms in the model cannot fit. Coefficients are
#' reported in your coding, in which a selected interaction as a rule makes its marginal terms
#' nonzero too; at `lambda = 0` they are those of [lm()]. Without an intercept, factors after the
#' first and bases are centred in the same way. Products of plain numbers, such as `x:z`, are left
#' as they are, and so is every column if you give `group`.
#'
#' The fit does still depend on the coding:
#'
#' * of a factor with two levels, if `standardize = FALSE`;
#' * of a column that has a bound, and of the interactions that contain it;
#' * of a forced-in factor under cross-validation, if some fold's training rows lack a level;
#' * of a term with 200 columns or more that would have to be made dense to be set apart, as in
#'   `id * x` below. A warning says so;
#' * of the factors after the first, in a [risk_study()] without an intercept.
#'
#' # Factors of many levels
#'
#' With a factor of more than 200 levels, and several times more levels than other variables, the
#' columns are kept as a sparse matrix, both to fit and to predict. Treatment contrasts are the
#' quickest. Standard errors still take a dense matrix of the selected columns' covariances.
#'
#' # Bounds
#'
#' `lower` and `upper` bound the coefficients of columns that are not in a penalised group, in the
#' units of the data. They must contain 0, and never apply to the intercept. A coefficient at its
#' bound is taken as fixed by `method = "sandwich"`, which gives it no standard error. The
#' intervals of the full model and of double selection ignore the bounds, so they stay valid if a
#' bound is wrong, and may reach beyond it. [risk_hedge()], [risk_audit()] and multinomial fits
#' refuse bounds.
#'
#' # Solvers
#'
#' Branch and bound covers neither groups nor bounds that bind. For them `solver = "auto"` and
#' `"global"` try a weaker proof, which needs columns that are not very correlated between
#' groups. Where it fails they start again with each group switched on or off, and `fit$path$gap`
#' bounds how far the best of these fits is from the minimum. `solver = "lqa"` takes neither.
#'
#' @name scad_groups
#' @seealso [scad_fit()]
#' @examples
#' fit <- scad_fit(breaks ~ wool * tension, warpbreaks)
#' fit
#' high <- transform(warpbreaks, tension = relevel(tension, "H"))
#' all.equal(fitted(update(fit, data = high)), fitted(fit))
#'
#' parts <- c("engine", "engine", "engine", "axle", "body", "speed")
#' scad_fit(as.matrix(mtcars[2:7]), mtcars$mpg, group = parts)
#'
#' scad_fit(Fertility ~ ., swiss, lower = c(Agriculture = 0), upper = c(Catholic = 0.05))
NULL
