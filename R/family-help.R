#' Families of models
#'
#' What `family` may be in [scad_fit()], and the response that each takes.
#'
#' | `family` | Response | Loss |
#' |---|---|---|
#' | `"gaussian"` | numbers | least squares |
#' | `"huber"` | numbers, some of which may be wild | Huber's |
#' | `"binomial"` | two classes, proportions, or `cbind(successes, failures)` | logistic |
#' | `"multinomial"` | three classes or more | multinomial logistic |
#' | `"poisson"` | counts | Poisson, with the log link |
#' | `"negbin"` | counts that vary more than Poisson's | negative binomial, with the log link |
#' | `"gamma"` | amounts above 0, such as costs | gamma, with the log link |
#' | `"tweedie"` | amounts, some of which may be 0 | Tweedie, with the log link |
#' | `"quasipoisson"`, `"quasibinomial"` | as for Poisson and binomial | the same as theirs |
#' | `"cox"` | `Surv(time, event)` or `Surv(start, stop, event)` | partial likelihood |
#'
#' In every family, `counts` repeat rows and `weights` only say how much each matters. A Poisson
#' response may be any amount from 0 up, in any unit: its dispersion is estimated.
#'
#' The family objects of [glm()] serve too, if they have the link of this table: `gaussian()`,
#' `binomial()`, `poisson()`, the two quasi ones, `Gamma("log")`, `MASS::negative.binomial(theta)`,
#' `statmod::tweedie(power, link.power = 0)` and `mgcv::Tweedie(power)`. Another link is an error,
#' and so is `Gamma()`, whose link is the inverse.
#'
#' # Gamma and Tweedie
#'
#' The variance is a dispersion times `mean^power`. The power is 2 for `"gamma"` and 1.5 for
#' `"tweedie"`, and `family_tweedie()` gives any other. It is never estimated. A lower power gives
#' rows with large means more say; the means are estimated consistently under any. With an
#' intercept, the response's units change only that and the scale of `lambda`. For a cost per year,
#' give the rate with the years as `weights`, or the cost with their log as `offset`.
#'
#' * `summary(fit)$dispersion` is Pearson's estimate at the chosen fit. `variance = "model"` takes
#'   it from the model that it describes, with Fisher's information, as `glm()` does. `weights` are
#'   scaled to a mean of 1, so with them the dispersion, deviance and `logLik()` are those of
#'   `glm()` at such weights.
#' * Near the power 2, zeros hardly pull on the fit, and may drive means to extremes.
#' * `logLik()` takes the mean deviance as the dispersion, as `glm()` does, and counts it as a
#'   parameter. Where zeros are many that is a poor estimate, so do not choose the power by it.
#'   With `mgcv::Tweedie()`, `glm()` has the same AIC, and a `logLik()` that is less by 1.
#'
#' # Negative binomial
#'
#' The variance is `mean + mean^2 / theta`, and the counts must be whole. Unless it is given,
#' `theta` is estimated, as `fit$theta`. It is `Inf` if they vary no more than Poisson counts.
#'
#' * With `lambda = 0` it is the maximum-likelihood estimate, that of `MASS::glm.nb()`.
#' * Otherwise it is the likeliest for a pilot SCAD fit, chosen by BIC, or by AIC with ten rows or
#'   more for each column. It is the same for every `lambda`, penalty and fold. Signals that the
#'   pilot misses lower it.
#' * Each model behind an interval, and each refit of [scad_validate()], estimates it again.
#' * `variance = "model"` takes `theta` as known and has no further dispersion, like `glm.nb()`.
#'
#' # Quasi families
#'
#' Their fits, tuning and robust intervals are those of `"poisson"` and `"binomial"`, which allow
#' for a dispersion already. As in `glm()`, `variance = "model"` is scaled by Pearson's estimate,
#' which is `summary(fit)$dispersion`, and `logLik()` and `AIC()` are `NA`.
#'
#' [risk_audit()] refuses these, and the gamma, Tweedie and negative binomial families.
#'
#' # Huber
#'
#' A residual `r` costs `r^2 / 2` up to 1.345 times a robust scale, and grows linearly beyond, so a
#' wild response pulls no harder than a moderate one. Wild *predictors* still do. If the errors are
#' skewed, the intercept is that of their centre and not of their mean. A response over 1e9 robust
#' scales from the rest is refused, since rounding would hide the others.
#'
#' The scale is `fit$sigma`, or `sigma(fit)`. It is the median absolute deviation of the residuals
#' of a few pilot fits, corrected for their size. It follows the response's units, and is the same
#' for every `lambda`, penalty and fold. If over half of the responses are equal, it is the median
#' distance of the others from them, or 1 if there are no others. Where the signals are too many for
#' the rows to find, it includes what they add, and the fit comes closer to least squares.
#'
#' * `deviance()` is twice the sum of the losses, which wild responses dominate. They also inflate
#'   the standard errors of cross-validation, so that `"1se"` chooses too small a model.
#' * `logLik()` is that of the density proportional to `exp(-loss / sigma^2)`.
#' * `weights(fit, "working")` is the weight that each row has in effect: small for a wild one.
#' * Intervals come from the unpenalised Huber fit at the same scale. `variance = "model"` is
#'   Huber's formula, which needs errors that do not depend on the predictors.
#' * [Prediction intervals][prediction_intervals] are for any new response, wild ones included.
#' * [risk_audit()] is refused: it has no law from which to draw wild responses.
#'
#' # Multinomial
#'
#' The response is a factor, a character vector or whole numbers, with 3 to 200 classes. Two classes
#' are refused in favour of `"binomial"`, and so is a level that has no rows: see [droplevels()].
#' For a table, give each cell a row and its count as `counts`. An `offset` is a matrix with a
#' column for each class, in their order or named by them.
#'
#' Each class has a linear predictor, and its probability is proportional to the exponential of it.
#' A column's coefficients sum to zero over the classes, so the difference of two is a log odds
#' ratio. They enter or leave together: the penalty acts on their norm, at `lambda` times the root
#' of one less than the number of classes. So no class is a reference, their order does not matter,
#' and `lower` and `upper` are refused. `nonzero` counts columns, and `df` free coefficients.
#'
#' Each class is spread evenly over the folds. One with fewer rows than there are folds is missing
#' from some of them, which does no harm. One that lies wholly in a single fold, as a class of one
#' row must, could never be predicted and is refused: merge it with another, or use `tune = "bic"`.
#'
#' * `coef()`, `fitted()`, `predict()` and `fit$held_out` have a column for each class, and a third
#'   dimension if `lambda` is numeric. `predict(type = "class")` gives the likeliest class.
#' * `residuals()` of the type `"deviance"` is a vector without signs. `"response"` and `"pearson"`
#'   give a column for each class.
#' * `summary()`, `confint()`, `vcov()` and `tidy()` name coefficients as `class:column`. Robust
#'   intervals need two rows of the rarest class for each column.
#' * `plot()` draws the root mean square of each column's coefficients.
#' * What needs a single linear predictor is refused: [risk_audit()], [risk_hedge()],
#'   [srm_certificate()], [scad_mfdr()], concordance, and the emmeans and sandwich packages.
#'
#' # Measurements
#'
#' `vignette("prediction")` and `vignette("inference")` measure the gamma, Tweedie and negative
#' binomial families. The rest come from `tools/families.R` in the package's sources.
#' The simulations have correlated
#' normal columns, three of them signals. Huber's have unit normal errors, and a wild response is
#' moved up by 20 to 60.
#'
#' With 200 rows: the mean squared error of the default call's fitted means (40 data sets), and the
#' range that holds 90% of Huber's scales (100 data sets).
#'
#' | Columns | Wild | Huber | Gaussian | Scale |
#' |---|---|---|---|---|
#' | 20 | none | 0.024 | 0.028 | 0.86 to 1.13 |
#' | 20 | a tenth | 0.102 | 22.8 | 0.97 to 1.25 |
#' | 1,000 | none | 0.025 | 0.025 | 0.87 to 1.16 |
#' | 1,000 | a tenth | 0.078 | 30.2 | 1.01 to 1.27 |
#'
#' The default multinomial call beside `cv.glmnet()` 5.2 at `lambda.min`, with each row held out
#' twice in four-fold splits:
#'
#' | Data | Mean deviance | glmnet's | Misclassified | glmnet's |
#' |---|---|---|---|---|
#' | `ISLR::Khan`, 83 x 2,308 | 0.063 | 0.087 | 1.2% | 0.6% |
#' | `mlbench::Vehicle`, 846 x 18 | 0.829 | 0.837 | 20.2% | 21.0% |
#'
#' How often the 95% intervals of `confint()` cover the slopes, on average and at worst, in 500 data
#' sets (a standard error of 0.01 for one slope). Up to 3% of the data sets had no intervals.
#'
#' | Model | Robust | `variance = "model"` |
#' |---|---|---|
#' | Huber, 40 x 5 | 0.95, 0.93 | 0.95, 0.93 |
#' | Huber, 200 x 20, a tenth wild | 0.96, 0.95 | 0.95, 0.94 |
#' | Huber, 200 x 5, errors proportional to a column | 0.96, 0.95 | 0.92, 0.78 |
#' | Three classes, 100 x 5 | 0.97, 0.95 | 0.95, 0.93 |
#' | Three classes, 300 x 25 | 0.97, 0.95 | 0.93, 0.85 |
#' | Three classes, one of them rare, 400 x 5 | 0.95, 0.94 | 0.95, 0.93 |
#' | Three classes, 100 clusters of 3 equal rows | 0.96, 0.95 | 0.72, 0.68 |
#'
#' @param power A number above 1 and at most 2: the power of the mean in the variance.
#' @param theta A number from 1e-8 to 1e15, or `Inf`; `NULL` to estimate it.
#' @return `family_tweedie()` and `family_negbin()` give an object for the argument `family`.
#' @references Huber, P. J. (1981). *Robust Statistics*. Wiley.
#' @examples
#' fit <- scad_fit(Ozone ~ ., airquality, family = "gamma")
#' exp(coef(fit))
#' update(fit, family = family_tweedie(1.3))
#'
#' scad_fit(breaks ~ wool * tension, warpbreaks, family = "negbin")$theta
#'
#' # Four of these 21 runs are known to be unusual.
#' fit <- scad_fit(stack.loss ~ ., stackloss, family = "huber")
#' coef(fit)
#' round(weights(fit, "working"), 2)
#'
#' fit <- scad_fit(Species ~ ., iris, family = "multinomial")
#' coef(fit)
#' round(predict(fit, iris[c(1, 71, 150), ], type = "response"), 3)
#' table(predicted = predict(fit, type = "class"), iris$Species)
#' @name scad_families
NULL
