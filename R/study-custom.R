#' Your own design in a risk study
#'
#' `design_custom()` takes a function that draws one data set, and so covers uneven errors,
#' clusters, survival times and anything else that you can simulate.
#'
#' `draw` is called for every replicate at every truth. R's generators are seeded by the study's
#' `seed`, `n` and the replicate's number, so all truths meet the same random numbers. Risk is
#' measured against the `theta` that it is given, and scaled by `n`, which need not be the number of
#' rows. It is also called a few times beforehand, to check it.
#'
#' Every estimator runs from R, on one thread, so give [risk_study()] a `cluster` for a large study.
#' [est_scad()] and its relatives are [scad_fit()] with all that was drawn: with a `cluster` they
#' cross-validate by it. They, [est_ls()], [est_oracle()] and [your own functions][est_custom] take
#' any design. The others need a gaussian, binomial or Poisson response in one column and no
#' `counts`, and of them only `est_hedge(variance = "robust")` heeds `cluster`.
#'
#' Data that an estimator cannot take, such as survival times with no event, count as a failed
#' replicate. An error in `draw` stops the study.
#'
#' @param draw A function of the sample size `n` and the vector `theta` of true coefficients. It
#'   returns a list with `x` and `y`, and perhaps `cluster`, `weights`, `counts`, `offset` and
#'   `strata`, all as [scad_fit()] takes them. Further elements are for your own estimators. `x` has
#'   a column for each of `theta`, once factors are coded as in [stats::lm()], and none for the
#'   intercept. The names of its columns, or else those of `theta`, name the coefficients.
#' @param family A family as in [scad_fit()], other than `"multinomial"`: that of the comparator,
#'   and of each estimator that has none of its own.
#' @param sigma_x `NULL`, or the covariance matrix of the regressors, which weighs the model error.
#'   `NULL` estimates it at each `n`, at the study's `theta`, from draws of its own: 20,000 rows, or
#'   100 data sets, or \eqn{2^{22}} entries, whichever comes first. Without an intercept these
#'   moments are not centred.
#' @param intercept `TRUE` or `FALSE`: whether the full model has an intercept. A Cox model never
#'   has.
#' @param ... Must be empty.
#' @inherit design_gaussian return
#' @seealso [est_custom()], `vignette("studies", package = "scadrisk")`
#' @examples
#' uneven <- design_custom(function(n, theta) {
#'   x <- matrix(rnorm(n * 4), n)
#'   list(x = x, y = x %*% theta + abs(x[, 1]) * rnorm(n))
#' })
#' risk_study(uneven, est_scad(), theta = c(1, 0, 0, 2), n = 100, reps = 50, level = 0.95, seed = 1)
#'
#' survival <- design_custom(family = "cox", function(n, theta) {
#'   x <- matrix(rnorm(n * 3), n)
#'   time <- rexp(n, exp(x %*% theta))
#'   censored <- rexp(n, 0.5)
#'   list(x = x, y = cbind(pmin(time, censored), time <= censored))
#' })
#' risk_study(survival, est_scad(tune = "bic"), theta = c(1, 0, 0), n = 100, reps = 50, seed = 1)
#' @export
design_custom <- function(draw, family = "gaussian", sigma_x = NULL, intercept = TRUE, ...) {
  check_no_dots(...)
  arguments <- if (!missing(draw) && is.function(draw)) names(formals(draw))
  if (length(arguments) < 2L && !"..." %in% arguments) {
    stop_scadrisk("argument", "`draw` must be a function of `n` and `theta`.")
  }
  family <- refuse_several_predictors(check_family(family))
  intercept <- check_flag(intercept, "intercept") && !family_of(family)$has_baseline
  law <- list(family = family, errors = "supplied", draw = draw)
  regressors <- if (!is.null(sigma_x)) random_regressors(sigma_x)[c("sigma_x", "root")]
  new_design(regressors, law, intercept)
}

refuse_several_predictors <- function(family) {
  if (family_of(family)$by_class) {
    stop_scadrisk(
      "argument", "A study needs a single linear predictor, and the ", family, " family has one ",
      "for each class."
    )
  }
  family
}

# The design with what a trial at `theta` shows of its columns.
with_columns <- function(design, theta, n) {
  given <- names(theta)
  design$theta <- stats::setNames(check_numbers(theta, "theta"), given)
  design$columns <- NULL
  rows <- pilot_rows(design, n)
  read <- read_predictors(rows$x, is_centred(design))
  p <- length(read$columns)
  check_length(theta, p, "theta", " values but the design's `x` has ", p, " columns.")
  columns <- make.unique(if (isFALSE(read$named)) complete_names(given, p) else read$columns)
  if (!is.null(given) && !identical(given, columns)) {
    stop_scadrisk("argument", "`theta` must name the columns in order: ", quote_names(columns), ".")
  }
  if (!is.null(design$root) && ncol(design$root) != p) {
    stop_scadrisk("argument", "`sigma_x` has ", ncol(design$root), " columns but `x` has ", p, ".")
  }
  design[c("p", "columns", "terms", "groups")] <-
    list(p, columns, column_terms(read), term_groups(read))
  names(design$theta) <- columns
  design
}

is_centred <- function(design) design$intercept || family_of(design$family)$has_baseline

# The user's code may have changed the kind of generator.
reseed <- function(seed) set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")

# A function from a truth's place to one replicate's data there. It moves R's random stream.
replicate_rows <- function(design, batch, truths, index) {
  if (!is_custom(design)) {
    rows <- draw_rows(design, batch, truths, index)
    extras <- Filter(length, list(weights = design$weights, offset = design$offset))
    return(function(point) c(list(x = rows$x, y = rows$y[, point]), extras))
  }
  number <- batch$first + index - 1L
  seed <- .Call(ffi_study_seeds, replace(batch, c("first", "count"), list(number, 1L)))[1L]
  function(point) {
    reseed(seed)
    theta <- stats::setNames(truths[, point], names(design$theta))
    check_drawn(design, as_scadrisk_error(
      "argument", paste0(
        "The design's function failed at n = ", format(batch$n), " and theta = (",
        toString(signif(theta, 3L), 60L), "): "
      ),
      design$draw(batch$n, theta)
    ))
  }
}

# Data that belong to no study's seed, so that a study's checks and its metric do not depend on one.
pilot_rows <- function(design, n, index = 1L) {
  check_row_cells(replace(design, "p", design[["p"]] %or% length(design$theta)), n)
  truth <- cbind(design$theta %or% numeric(design$p))
  with_seed(0L, replicate_rows(design, draw_batch(design, 0L, n, index, 1L), truth, 1L)(1L))
}

check_drawn <- function(design, rows) {
  rows <- if (is.list(rows)) Filter(Negate(is.null), as.list(rows))
  if (!all(c("x", "y") %in% names(rows)) || !is_named(rows) || anyDuplicated(names(rows))) {
    stop_scadrisk(
      "argument", "The design's function must return a list with `x` and `y`, in which every ",
      "element has a name of its own."
    )
  }
  for (name in intersect(c("y", fitted_parts), names(rows))) {
    if (NROW(rows[[name]]) != NROW(rows$x)) {
      stop_scadrisk(
        "argument", "The design's function returned `x` with ", NROW(rows$x), " rows but `", name,
        "` with ", NROW(rows[[name]]), "."
      )
    }
  }
  shaped_rows(rows, design$columns)
}

# As in the built-in designs: y is a vector, and x a matrix with names.
shaped_rows <- function(rows, columns) {
  if (is.matrix(rows$y) && ncol(rows$y) == 1L) rows$y <- rows$y[, 1L]
  if (is.numeric(rows$x) && is.null(dim(rows$x))) rows$x <- matrix(rows$x)
  if (is.null(colnames(rows$x)) && identical(ncol(rows$x), length(columns))) {
    colnames(rows$x) <- columns
  }
  rows
}

fitted_parts <- c("cluster", "weights", "counts", "offset", "strata")

# A factor may lack a level in some replicate. Other changes of columns are the design's fault.
read_replicate <- function(rows, design) {
  read <- read_predictors(rows$x, is_centred(design))
  if (isFALSE(read$named) && length(read$columns) == design$p) read$columns <- design$columns
  if (!identical(make.unique(read$columns), design$columns)) {
    stop_scadrisk(
      if (is.data.frame(rows$x)) "data" else "argument", "The design's `x` must always have the ",
      "columns ", quote_names(design$columns), "; one has ", quote_names(read$columns), "."
    )
  }
  read
}

# A misspelt `cluster` would otherwise pass for a study of independent rows.
warn_of_unread_parts <- function(study) {
  functions <- lapply(c(study$estimators, list(study$comparator)), `[[`, "fun")
  named <- lapply(Filter(is.function, functions), methods::formalArgs)
  read <- c("x", "y", fitted_parts, unlist(named))
  for (name in setdiff(names(pilot_rows(study$design, study$n[1L])), read)) {
    warn_no_effect(name, "no estimator takes it", ", which the design's function returns,")
  }
}

# As model_error_root(), from the design's `sigma_x` or else from rows drawn for the purpose.
custom_metric <- function(design, n) {
  if (!is.null(design$root)) {
    return(design$root)
  }
  drawn <- list()
  count <- 0
  for (index in seq_len(100L)) {
    rows <- pilot_rows(design, n, index)
    found <- value_or_reason(dense_regressors(read_replicate(rows, design)))
    drawn[index] <- list(found$value)
    count <- count + NROW(found$value)
    if (count >= 2e4 || count * design$p >= 2^22) break
  }
  if (count == 0) {
    stop_scadrisk("data", "Give design_custom() a `sigma_x`; none can be estimated: ", found$reason)
  }
  model_error_root(observed_design(do.call(rbind, drawn), is_centred(design)))
}
