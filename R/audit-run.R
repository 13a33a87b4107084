#' How much worse than least squares can this fit's procedure be?
#'
#' A sparse estimator beats least squares when the coefficients it drops are exactly zero, and pays
#' for that when they are small. `risk_audit()` measures both for your own columns, noise level,
#' penalty and tuning rule, by simulating new responses and fitting them again. It also measures
#' the remedy, [risk_hedge()], on the same responses.
#'
#' # The errors
#'
#' By default they are like those of your data, and `print()` says how. They come from the residuals
#' of the unpenalised fit on all columns, or of the fit itself if there is none.
#'
#' * **Linear**: a wild bootstrap. Each row keeps the size of its residual, corrected for leverage,
#'   and each row or `cluster` gets a random sign. An exact fit gets normal errors.
#' * **Poisson**: counts in the unit that gives them the estimated dispersion, so that the variance
#'   is that multiple of the mean.
#' * **Logistic**: outcomes with the fitted probabilities.
#'
#' A flipped residual is no count or outcome. So in those two families the rows of a cluster, or
#' else the trials of a row, share a normal effect that leaves their means as they are. It is as
#' large as makes them agree as much as yours do. Trials that vary less than independent ones are
#' simulated as independent.
#'
#' # The search
#'
#' By default the large coefficients stay at their estimates. The small and zero ones, which the
#' penalty still shrinks or which lie within four standard errors of zero, are varied together. The
#' search starts from the directions that selection misses most easily, and improves the best by an
#' evolution strategy. The risk along the direction that it finds is then measured on fresh draws,
#' with both signs, and the peak of that curve is the worst point. Up to Monte Carlo error it is a
#' **lower bound on the worst case**: a longer search could find worse. In a linear model with no
#' coefficient held, both signs have the same risk, and one simulation serves for both.
#'
#' A [group][scad_groups] counts as large or small whole. An interaction is varied apart from its
#' margins, so the table's sizes for those are of their effects averaged over the rows.
#'
#' # The comparator
#'
#' This is least squares on all columns, or maximum likelihood in other families. Where columns
#' outnumber rows or are collinear it is an oracle: the unpenalised fit on about
#' \eqn{n / (2 \log p)} columns, namely the largest coefficients and up to ten zeros that are most
#' correlated with the residuals. There is then no hedge.
#'
#' Maximum likelihood does not exist where a level's outcomes are all alike. So the rows of rare
#' levels that would often be are set aside, and the fit without them is audited. Other simulated
#' data sets that are separated count as `failed`.
#'
#' # Limits
#'
#' An audit takes about 90 times `reps` fits, and 25 times `reps` where each needs rows (with
#' cross-validation, outside linear models, or with no least-squares fit). It is limited to
#' \eqn{2^{25}} rows times columns, and runs the hedge beside a fit of up to 200 columns. Cox and
#' Huber fits, and fits that are separated or have bounds, are refused. Own errors and the robust
#' hedge both need every row drawn, so the time grows with the rows.
#'
#' @param fit A linear, logistic or Poisson fit from [scad_fit()], or a [risk_hedge()] of one.
#' @param vary `NULL` for the small coefficients (for a hedge, all), `TRUE` for all that are
#'   penalised, or a character vector of columns or terms.
#' @param measure The relative risk. `"rel_me"` is the ratio of mean model errors, which are the
#'   squared errors of the linear predictor on your rows; `"mrme"` is the median of their ratio;
#'   `"rel_mse"` is the ratio of the coefficients' mean squared errors, and depends on the columns'
#'   units. The hedge's theorem is about `"rel_me"` alone.
#' @param sigma `NULL`, or a positive number: the errors' standard deviation in a linear model, to
#'   which they are scaled. The default is the least-squares estimate or, without one, that from
#'   the fit's residuals.
#' @param level A number between 0 and 1: the nominal level of the intervals whose coverage is
#'   measured.
#' @param reps `NULL`, or a whole number of at least 20: the replicates of the final estimates. The
#'   search scales with it. The default is 1,000 up to 10 columns and 300 beyond; it is 100 where
#'   fits need rows or a proof over more than 16 columns.
#' @param seed A whole number, or `NULL` to follow [set.seed()].
#' @param threads `NULL` or a whole number, as in [risk_study()]. It does not change the result.
#' @param progress `TRUE` to show a progress bar once a second has passed.
#' @param ... Must be empty.
#' @param errors `"own"` for errors like those of your data, or `"model"` for independent rows with
#'   the family's own variance, and normal errors in a linear model.
#' @return A list of class `"risk_audit"`:
#'
#'   * `risk`: a data frame with the rows `best` (the varied coefficients are zero), `worst` and
#'     `estimate` (the truth is `coef(fit)`). Its columns are `risk` and its `se`; `coverage_naive`
#'     and `coverage_full`, of [confint()][confint.scad_fit]'s `"sandwich"` and `"full"` intervals
#'     with `variance = "model"`, averaged over the varied coefficients; `failed`;
#'     and the `hedge`'s risk, with `hedge_se`.
#'   * `coefficients`: a data frame with a row per varied coefficient, in your units: `term`,
#'     `estimate`, its value at the `worst` point, the range `from` and `to` in which the excess
#'     risk is at least half the worst, the same with all signs reversed (`opposite_from`,
#'     `opposite_to`), and both coverages at the worst point.
#'   * `curve`: the columns of `risk` by `size`, the varied coefficients as a multiple of the worst
#'     point.
#'   * `worst`: every slope at the worst point, named.
#'   * `held`: the names of the penalised coefficients that stayed at their estimates.
#'   * `group`: each column's group, or `NULL`; `recoded`: whether interactions were set apart.
#'   * `set_aside`: the positions of the rows of rare levels.
#'   * `errors`: `"wild"` for a wild bootstrap, or `"model"` for the family's law. That may have a
#'     `dispersion`, and a `correlation` of the normal scores within clusters; else they are `NA`.
#'   * `subject` (`"fit"` or `"hedge"`), `clustered` (whether the fit has clusters), `comparator`,
#'     `measure`, `sigma`, `level`, `reps` and `seed`.
#' @seealso [risk_study()] for a direction of your own choice.
#' @examples
#' audit <- risk_audit(scad_fit(Fertility ~ ., swiss), reps = 400, seed = 1)
#' audit
#' plot(audit)
#' @export
risk_audit <- function(fit, vary = NULL, measure = "rel_me", sigma = NULL, level = 0.95,
                       reps = NULL, seed = NULL, threads = NULL, progress = interactive(), ...,
                       errors = "own") {
  check_no_dots(...)
  if (missing(fit)) fit <- NULL
  hedge <- if (inherits(fit, "risk_hedge")) opened(fit)
  fit <- fit_view(if (is.null(hedge)) fit else hedge$fit, "risk_audit()")
  check_auditable(fit, hedge)
  check_choice(measure, "measure", names(audit_measures))
  check_choice(errors, "errors", c("own", "model"))
  check_audit_coding(fit, measure)
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  if (!is.null(reps)) reps <- check_count(reps, "reps", min = 20, max = 1e7)
  check_flag(progress, "progress")
  threads <- check_threads(threads)
  seed <- study_seed(seed)
  rare <- rare_rows(fit, errors)
  plan <- plan_without(fit, hedge, rare, vary, sigma, measure, errors)
  plan[c("threads", "reps")] <- list(threads, reps %or% default_audit_reps(plan))
  plan$meter <- progress_meter(audit_fit_count(plan), progress)
  on.exit(plan$meter$close())
  found <- with_seed(seed, audit_report(plan, search_worst(plan), level))
  slopes <- replace(fit$coefficients, slope_rows(fit), found$worst)
  found$worst[] <- recoded_coefficients(fit, slopes, solved = FALSE)[slope_rows(fit)]
  structure(
    c(list(format_version = saved_format), found, simulated_errors(plan$design), list(
      held = plan$held, set_aside = rare, subject = if (is.null(hedge)) "fit" else "hedge",
      clustered = !is.null(fit$data$cluster), recoded = !is.null(fit$settings$recoding),
      group = if (has_groups(fit)) stats::setNames(fit$group_names[fit$group], fit$columns),
      comparator = plan$comparator_name, measure = measure, sigma = plan$sigma, level = level,
      reps = plan$reps, seed = seed
    )),
    class = "risk_audit"
  )
}

plan_without <- function(fit, hedge, rare, vary, sigma, measure, errors) {
  if (!is.null(hedge)) hedge$coefficients <- recoded_coefficients(fit, hedge$coefficients, TRUE)
  fit <- as_solved(fit)
  if (length(rare)) fit <- fit_without(fit, rare)
  if (length(rare) && !is.null(hedge)) {
    hedge <- do.call(risk_hedge, c(list(fit), hedge_arguments(hedge)))
  }
  if (is_separated(fit)) {
    stop_scadrisk("data", "The fit gives no truth to simulate: ", describe_separation(fit), ".")
  }
  audit_plan(fit, hedge, vary, audit_sigma(fit, sigma), measure, errors)
}

check_audit_coding <- function(fit, measure) {
  if (measure == "rel_mse" && !is.null(fit$settings$recoding)) {
    stop_scadrisk(
      "argument", "`measure = \"rel_mse\"` depends on the coding of the factors, and this fit's ",
      "terms are audited apart from their margins. Use \"rel_me\"."
    )
  }
}

audit_measures <- c(
  rel_me = "mean model error", mrme = "median model error", rel_mse = "mean squared error"
)

default_audit_reps <- function(plan) {
  p <- plan$design$p
  slow <- p > 16L && !identical(plan$estimators$own, plan$estimators$quick)
  if (plan$by_rows || slow) 100L else if (p <= 10L) 1000L else 300L
}
