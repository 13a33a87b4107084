#' Penalty rules for structural risk minimisation
#'
#' The `penalty` of [srm_fit()] and [srm_study()]. The default, `"holdout"`, pays for assuming
#' little by fitting to part of the rows and capping the loss. The other rules use every row and the
#' whole squared error, and rest on assumptions that real data often refute. `vignette("srm")`
#' derives the rules and measures them.
#'
#' | `penalty` | Classes | Scale | Assumes | Guarantee |
#' |---|---|---|---|---|
#' | `"holdout"` | any, without `radius` | risk | nothing more | finite-sample, of a capped loss |
#' | `"gaussian"` | linear | log | normal `(x, y)`, mean 0 if no intercept | finite-sample |
#' | `"gaussian"` | fixed | log | each predictor's error is normal | finite-sample |
#' | `"hoeffding"` | fixed | risk | squared errors at most `loss_bound` | finite-sample |
#' | `"rademacher"` | finite `radius` | risk | squared errors at most `loss_bound` | finite-sample |
#' | `"bootstrap"` | any | either | finite fourth moments | asymptotic |
#' | `"bgh"` | nested, subsets, list | log | normal errors of one variance | expected |
#' | `"aic"`, `"bic"` | linear | log | nothing | none |
#' | numbers | any | either | nothing | none |
#'
#' Every guarantee also assumes independent rows, and models that were settled before the rows were
#' seen. (The supports of a [scad_fit()] were not, so they pay for every subset, except under
#' `"holdout"`, which finds them again.)
#'
#' @section To bound the risk:
#' The rules down to `"bootstrap"` cover every model's deviation, the largest gap between its sample
#' and population risks, with probability at least `level`. That is the condition of the theorem in
#' [srm_oracle()]. The bootstrap reaches `level` only as the rows grow many. These penalties are of
#' order `1 / sqrt(n)`, so they drop small coefficients that would have helped to predict.
#'
#' For `"hoeffding"` and `"rademacher"`, `loss_bound` must come from what is known of the
#' population, not from the sample. For `"rademacher"` it bounds `(|y| + radius * |x|)^2`. A sample
#' that exceeds it is refused.
#'
#' @section To predict well:
#' `"bgh"` is the penalty of Baraud, Giraud and Huet, of order `1 / n`. It bounds the expected
#' squared distance from the true mean, at the rows of the fit, by a multiple of the best model's.
#' It has no `level` and gives no certificate; [srm_oracle()] and [srm_study()] show both sides of
#' its inequality.
#'
#' With `k` coefficients, `"aic"` is `2 k / n` and `"bic"` is `log(n) k / n`. They are infinite if
#' `k >= n` and, unless the rows outnumber the columns, beyond `n / log(n)` columns.
#'
#' Numbers are one for all models or one for each, matched by name if they have names. For
#' `models = "subsets"`, give one for each size from 0 to the number of columns.
#'
#' @section When the data refute the assumption:
#' The model is still selected, but the guarantee is withheld: the fit's `guarantee` is `"none"`,
#' its `reason` says why, and its certificate is `Inf`.
#'
#' * `"gaussian"` is withheld if a column, the response or the residuals take few values, or are
#'   skewed, long-tailed or short-tailed (as two humps are) beyond chance, or if the errors' spread
#'   follows the fitted value. `"bgh"` looks at the residuals alone.
#' * `"bootstrap"` is withheld if the residuals, the response or a column (alone, or given the
#'   others) has very long tails or is constant, or if the rows are fewer than 50.
#' * All three are withheld if neighbouring rows are correlated, as in a time series, unless sorting
#'   by the response explains it. Other guarantees print a caution instead. Rows that are merely
#'   grouped or sorted look the same: if you know that they are independent, shuffle them.
#'
#' Passing these checks does not prove the assumption: where tails are long, the samples that pass
#' are those that missed the tail, and their bounds are often false. For a bound that needs no such
#' assumption, use `"holdout"`, or give held-out rows to [srm_certificate()].
#'
#' @references Baraud, Y., Giraud, C. and Huet, S. (2009). Gaussian model selection with an unknown
#'   variance. *The Annals of Statistics*, 37, 630--672.
#' @examples
#' # The price of each guarantee, for the same three models
#' sapply(c("gaussian", "bootstrap", "bgh", "bic"), function(rule) {
#'   srm_fit(log(stations) ~ mag + depth + long, quakes, penalty = rule)$models$penalty
#' })
#' @name srm_penalties
NULL

# `takes` lists the arguments that have an effect under the rule.
srm_rules <- local({
  rule <- function(title, guarantee, ...) list(title = title, guarantee = guarantee, takes = c(...))
  list(
    holdout = rule("holdout", "finite-sample", "level", "loss_bound", "seed", "holdout"),
    gaussian = rule("Gaussian", "finite-sample", "level"),
    hoeffding = rule("Hoeffding", "finite-sample", "level", "loss_bound"),
    rademacher = rule("Rademacher", "finite-sample", "level", "loss_bound"),
    bootstrap = rule("bootstrap", "asymptotic", "level", "resamples", "seed"),
    betting = rule("betting", "finite-sample", "level", "loss_bound", "seed", "weights", "cluster"),
    bgh = rule("Baraud, Giraud and Huet's", "expected"),
    aic = rule("AIC", "none"), bic = rule("BIC", "none"), numbers = rule("given numbers", "none")
  )
})

bounded_rules <- c("hoeffding", "rademacher")
capped_rules <- c("holdout", "betting")

rule_certifies <- function(name) "level" %in% srm_rules[[name]]$takes

# `given` are the names of the arguments in the call.
report_idle <- function(given, name, idle = c("level", "resamples", "seed", "holdout")) {
  idle <- idle[idle %in% given & !idle %in% srm_rules[[name]]$takes]
  if (length(idle)) {
    rule <- if (name == "numbers") "numbers as `penalty`" else paste0("`penalty = \"", name, "\"`")
    warn_scadrisk("argument", quote_names(idle), " has no effect with ", rule, ".")
  }
}

# A checked rule. `fixed` says that the classes are fixed predictions.
srm_rule <- function(penalty, level, loss_bound, resamples, seed, geometry, fixed) {
  name <- srm_rule_name(penalty)
  needs <- rule_needs(name, geometry, fixed)
  if (!is.null(needs)) stop_scadrisk("argument", "`penalty = \"", name, "\"` needs ", needs, ".")
  level <- check_number(level, "level", 0, 1, open = TRUE)
  if (!name %in% capped_rules && is.null(loss_bound) == name %in% bounded_rules) {
    stop_scadrisk(
      "argument", "The \"hoeffding\" and \"rademacher\" rules need `loss_bound`, the largest ",
      "squared error that the population allows. Of the other penalties, only \"holdout\" ",
      "takes one."
    )
  }
  if (!is.null(loss_bound)) loss_bound <- check_number(loss_bound, "loss_bound", 0, open = TRUE)
  fewest <- if (name == "bootstrap") ceiling(level / (1 - level) - 1e-9) else 1
  list(
    name = name, level = level, loss_bound = loss_bound,
    values = if (name == "numbers") unshared(penalty),
    resamples = check_count(resamples, "resamples", max(fewest, 1), 1e6),
    seed = check_count(seed, "seed", min = -.Machine$integer.max)
  )
}

srm_rule_name <- function(penalty) {
  named <- names(srm_rules)[names(srm_rules) != "numbers"]
  if (is.numeric(penalty)) "numbers" else check_choice(penalty, "penalty", named)
}

# What the rule lacks here, or NULL.
rule_needs <- function(name, geometry, fixed) {
  bounded <- is.finite(geometry$radius)
  scale <- function(wanted) if (srm_scale(geometry) != wanted) paste0("`scale = \"", wanted, "\"`")
  unbounded <- function(wanted) if (bounded) "linear models without a `radius`" else scale(wanted)
  switch(name,
    holdout = unbounded("risk"),
    gaussian = scale("log"),
    aic = ,
    bic = if (fixed) "linear models" else scale("log"),
    bgh = if (fixed) "linear models without a `radius`" else unbounded("log"),
    hoeffding = if (!fixed) "fixed predictions" else scale("risk"),
    rademacher = if (bounded) scale("risk") else "linear models with a finite `radius`",
    bootstrap = if (!(fixed || bounded || geometry$log_scale)) {
      "`scale = \"log\"` or a finite `radius`"
    },
    betting = if (!isTRUE(geometry$held_out)) "held-out rows: `newdata` in srm_certificate()"
  )
}

# Each model's penalty. `sample` holds x, y and threads.
class_penalties <- function(rule, classes, sample) {
  switch(rule$name,
    rademacher = rademacher_penalty(rule, classes, sample),
    bootstrap = bootstrap_penalty(rule, classes, sample),
    hoeffding = hoeffding_penalty(rule, classes, sample),
    size_penalties(rule, classes, length(sample$y), length(sample$columns))
  )
}

# The rules that see only the numbers of rows and columns.
size_penalties <- function(rule, classes, n, p) {
  size <- classes$size
  switch(rule$name,
    numbers = if (classes$kind == "subsets") {
      per_model(rule$values, "penalty", as.character(0:p), "size, from 0")[size + 1L]
    } else {
      per_model(rule$values, "penalty", classes$labels)
    },
    gaussian = gaussian_penalty(rule, classes, n),
    bgh = bgh_terms(classes, n, p)$penalty,
    information_penalty(rule$name, size, classes$intercept, n, p)
  )
}

# A union bound gives a model the probability exp(-log_odds) of failing.
log_odds <- function(rule, classes) classes$log_count - log1p(-rule$level)

per_model <- function(values, name, labels, each = "model") {
  check_numbers(values, name, min = 0, finite = FALSE)
  unshared(as.double(by_model(values, name, labels, each)))
}

# One value for all, or one for each label: by name, unless the names are of something else.
by_model <- function(values, name, labels, each = "model") {
  given <- names(values)
  count <- length(labels)
  if (length(values) == 1L && (count == 1L || !any(given %in% labels))) {
    return(rep(values, count))
  }
  check_length(values, count, name, " values; give one, or ", count, ": one for each ", each, ".")
  if (!any(given %in% labels) || identical(given, as.character(labels))) {
    return(values)
  }
  if (!setequal(given, labels) || anyDuplicated(given)) {
    stop_scadrisk("argument", "The names of `", name, "` must be ", quote_names(labels), ".")
  }
  values[match(labels, given)]
}

# A fixed predictor's error is one normal variable, whose square varies most when its mean is zero.
# Models of one size pay the same, so each size is computed once.
gaussian_penalty <- function(rule, classes, n) {
  linear <- classes$kind != "fixed"
  first <- which(!duplicated(classes$size))
  .Call(ffi_srm_gaussian, list(
    n = as.double(n), intercept = linear && classes$intercept, k = classes$size[first] * linear + 1,
    log_odds = rep_len(log_odds(rule, classes), length(classes$size))[first]
  ))[match(classes$size, classes$size[first])]
}

information_penalty <- function(name, size, intercept, n, p) {
  k <- size + intercept
  too_large <- k >= n | (p >= n & size > n / log(n))
  replace(k * (if (name == "aic") 2 else log(n)) / n, too_large, Inf)
}

hoeffding_penalty <- function(rule, classes, sample) {
  check_loss_bound(max((sample$y - sample$x)^2), rule$loss_bound, "A squared error")
  rule$loss_bound * sqrt((log(2) + log_odds(rule, classes)) / (2 * length(sample$y)))
}

rademacher_penalty <- function(rule, classes, sample) {
  n <- length(sample$y)
  radius <- classes$radius
  bound <- rule$loss_bound
  squares <- x_subset(sample$x, NULL, seq_along(sample$columns))^2
  candidates <- classes$searched | seq_along(sample$columns) %in% classes$used
  lengths <- sqrt(x_product(squares, NULL, candidates, classes$intercept))
  check_loss_bound(max(abs(sample$y) + radius * lengths)^2, bound, "(|y| + radius * |x|)^2")
  root_fourths <- sqrt(x_cross_product(squares^2, classes$used, rep(1 / n, n)))
  s <- sqrt(mean(sample$y^4)) + radius^2 * (classes$intercept + class_sums(classes, root_fourths))
  t <- log(2) + log_odds(rule, classes)
  2 * pmin(bound, s + bound * sqrt(2 * t / n)) / sqrt(n) + bound * sqrt(t / (2 * n))
}

check_loss_bound <- function(largest, bound, what) {
  if (largest > bound * (1 + 1e-12)) {
    stop_scadrisk(
      "data", what, " reaches ", format(largest), " in the data, above `loss_bound` = ",
      format(bound), "."
    )
  }
}

# Models chosen by the data all get the penalty of the full model, which holds them.
bootstrap_penalty <- function(rule, classes, sample) {
  count <- length(classes$size)
  if (length(sample$y) < 3L) stop_scadrisk("data", "The bootstrap needs at least 3 rows.")
  if (isTRUE(classes$left_out > 0L)) {
    stop_scadrisk(
      "data", "The bootstrap needs every column that the fit in `models` searched; the data lack ",
      classes$left_out, " of them."
    )
  }
  if (classes$searched) classes <- single_class(seq_along(sample$columns), class_geometry(classes))
  if (classes$kind == "fixed") {
    sample$x <- (sample$y - sample$x)^2
    sample$member_of <- classes$member_of - 1L
  } else {
    check_srm_work(classes)
  }
  arguments <- c(sample, list(index = classes$used - 1L, rule = rule, classes = classes))
  rep_len(.Call(ffi_srm_bootstrap, arguments), count)
}

# The fields that state what a result guarantees. `reason` is why the data refute the assumption.
rule_claim <- function(rule, classes, reason = NULL) {
  rows <- "independent rows from one population"
  assumption <- switch(rule$name,
    gaussian = if (classes$kind == "fixed") {
      paste0(rows, ", in which each predictor's error is normal")
    } else {
      paste0(rows, ", in which (x, y) is jointly normal", if (!classes$intercept) " with mean zero")
    },
    hoeffding = ,
    rademacher = paste0(rows, ", in which no squared error exceeds ", format(rule$loss_bound)),
    bootstrap = paste0(rows, " with finite fourth moments"),
    holdout = ,
    betting = rows,
    bgh = "independent normal errors of one variance, about any mean",
    "nothing"
  )
  list(
    rule = rule, scale = srm_scale(classes), assumption = assumption, reason = reason,
    guarantee = if (is.null(reason)) srm_rules[[rule$name]]$guarantee else "none"
  )
}
