#' How much worse than least squares can this fit's procedure be?
#'
#' A sparse estimator beats least squares when the coefficients it drops are exactly zero, and pays
#' for that when they are small. `risk_audit()` measures both for your own columns, noise level,
#' penalty, solver and tuning rule, by simulating new responses.
#'
#' The large coefficients stay at their estimates. The small and zero ones, those that the penalty
#' still shrinks or that lie within four standard errors of zero, are varied together. The search
#' starts from the directions that selection misses most easily, at several sizes, and improves the
#' best by an evolution strategy. The search may use the local solver in place of the global one.
#' The point it finds is then estimated again with the fit's own settings on fresh draws, so the
#' search does not inflate it. Up to Monte Carlo error the result is a **lower bound on the worst
#' case**: a longer search could find worse.
#'
#' The comparator is least squares on all columns, or maximum likelihood in other families. Where
#' that does not exist, because columns outnumber rows or are collinear, the audit keeps to about
#' \eqn{n / (2 \log p)} columns: the largest coefficients, and up to ten zeros that are most
#' correlated with the residuals. The comparator is then an oracle, the unpenalised fit that is told
#' those columns.
#'
#' An audit takes about 70 times `reps` fits, and 10 times `reps` where each needs rows (with
#' cross-validation, outside linear models, or with no least-squares fit). It is limited to
#' \eqn{2^{25}} rows times columns. A separated fit has no finite truth, and is refused; a simulated
#' data set that is separated counts as `failed`.
#'
#' @param fit A fit from [scad_fit()], linear, Poisson, or logistic with one outcome per row.
#' @param vary `NULL`, or the names of the columns or terms whose coefficients to vary.
#' @param measure The relative risk. `"rel_me"` is the ratio of mean model errors, which are the
#'   squared errors of the linear predictor on your rows; `"mrme"` is the median of their ratio;
#'   `"rel_mse"` is the ratio of the coefficients' mean squared errors, and depends on the columns'
#'   units.
#' @param sigma `NULL`, or a positive number: the errors' standard deviation in a linear model. The
#'   default is the least-squares estimate or, without one, that from the fit's residuals.
#' @param level A number between 0 and 1: the nominal level of the intervals whose coverage is
#'   measured.
#' @param reps `NULL`, or a whole number of at least 20: the replicates of the final estimates. The
#'   search scales with it. The default is 1,000 up to 10 columns and 300 beyond; it is 100 where
#'   fits need rows or a proof over more than 16 columns.
#' @param seed A whole number, or `NULL` to follow [set.seed()].
#' @param threads `NULL` or a whole number, as in [risk_study()]. It does not change the result.
#' @param progress `TRUE` to show a progress bar once a second has passed.
#' @return A list of class `"risk_audit"`:
#'
#'   * `risk`: a data frame with the rows `best` (the varied coefficients are zero, the case that
#'     sparsity is made for), `worst` and `estimate` (the truth is `coef(fit)`),
#'     and the columns `risk`, `se`, `coverage_naive`, `coverage_full` and `failed`. Coverage is
#'     that of [confint()][confint.scad_fit]'s `"sandwich"` and `"full"` intervals, averaged over
#'     the varied coefficients.
#'   * `coefficients`: a data frame with a row per varied coefficient, in your units: `term`,
#'     `estimate`, its value at the `worst` point, the range `from` and `to` in which the excess
#'     risk is at least half the worst, and both coverages at the worst point.
#'   * `curve`: the columns of `risk` by `size`, the varied coefficients as a multiple of the worst
#'     point, on a quarter of the replicates.
#'   * `worst`: every slope at the worst point, named.
#'   * `comparator`, `measure`, `sigma`, `level`, `reps` and `seed`.
#' @seealso [risk_study()] for a direction of your own choice.
#' @examples
#' audit <- risk_audit(scad_fit(Fertility ~ ., swiss), reps = 400, seed = 1)
#' audit
#' plot(audit)
#' @export
risk_audit <- function(fit, vary = NULL, measure = "rel_me", sigma = NULL, level = 0.95,
                       reps = NULL, seed = NULL, threads = NULL, progress = interactive()) {
  check_auditable(fit)
  check_choice(measure, "measure", names(audit_measures))
  level <- check_number(level, "level", min = 0, max = 1, open = TRUE)
  if (!is.null(reps)) reps <- check_count(reps, "reps", min = 20, max = 1e7)
  progress <- check_flag(progress, "progress")
  threads <- check_threads(threads)
  seed <- study_seed(seed)
  plan <- audit_plan(fit, vary, audit_sigma(fit, sigma), measure)
  if (is.null(reps)) reps <- default_audit_reps(plan)
  plan[c("threads", "reps")] <- list(threads, reps)
  plan$meter <- progress_meter(audit_fit_count(plan), progress)
  on.exit(plan$meter$close())
  found <- with_seed(seed, audit_report(plan, search_worst(plan), level))
  structure(
    c(list(format_version = saved_format), found, list(
      comparator = plan$comparator_name, measure = measure, sigma = plan$sigma, level = level,
      reps = plan$reps, seed = seed
    )),
    class = "risk_audit"
  )
}

audit_measures <- c(
  rel_me = "mean model error", mrme = "median model error", rel_mse = "mean squared error"
)

default_audit_reps <- function(plan) {
  p <- plan$design$p
  if (plan$by_rows) 100L else if (p <= 10L) 1000L else if (p <= 16L || !plan$proves) 300L else 100L
}

curve_sizes <- function(plan) {
  if (plan$by_rows) c(0.3, 0.6, 1.5, 2, 3) else c(0.2, 0.4, 0.6, 0.8, 1.25, 1.5, 1.8, 2.3, 3)
}

# The risk at each column of `points`, in the plan's coordinates, on draws that no other call uses.
audit_run <- function(plan, points, reps, level = NULL, settings = plan$settings, truths = NULL) {
  truths <- cbind(audit_truths(plan, points), truths) * plan$scale
  run <- risk_at(
    plan$design, list(fit = est_settings(settings)), truths, reps, study_seed(NULL),
    level = level, comparator = plan$comparator, threads = plan$threads
  )
  plan$meter$advance(reps * ncol(truths))
  run$risk <- run$results[[plan$measure]]
  run$se <- run$results[[paste0(plan$measure, "_se")]]
  if (all(is.na(run$risk))) {
    stop_scadrisk(
      "data", "Every simulated fit failed, for the procedure or for ", plan$comparator_name, "."
    )
  }
  run
}

audit_truths <- function(plan, points) {
  truths <- matrix(plan$anchor, length(plan$anchor), NCOL(points))
  truths[plan$varied, ] <- points * plan$unit
  truths
}

# The point was fixed before these draws were made.
audit_report <- function(plan, point, level) {
  points <- outer(point, c(0, 1))
  final <- audit_run(plan, points, plan$reps, level, truths = plan$estimate)
  risk <- risk_rows(final, plan)
  sizes <- curve_sizes(plan)
  along <- audit_run(plan, outer(point, sizes), ceiling(plan$reps / 4), level)
  curve <- cbind(size = c(0, 1, sizes), rbind(risk[1:2, ], risk_rows(along, plan)))
  curve <- `rownames<-`(curve[order(curve$size), ], NULL)
  rownames(risk) <- c("best", "worst", "estimate")
  if (any(risk$failed > 0L)) {
    warn_scadrisk(
      "failed", "Up to ", max(risk$failed), " of ", plan$reps, " simulated fits failed, for the ",
      "procedure or for ", plan$comparator_name, ". They are left out, and counted in `failed`."
    )
  }
  worst <- audit_truths(plan, point)[, 1L]
  at_worst <- final$coefficients[plan$design$p + plan$varied, ]
  danger <- dangerous_sizes(curve)
  list(
    risk = risk, curve = curve,
    coefficients = data.frame(
      term = plan$columns[plan$kept[plan$varied]], estimate = plan$estimate[plan$varied],
      worst = worst[plan$varied], from = danger[1L] * worst[plan$varied],
      to = danger[2L] * worst[plan$varied], coverage_naive = at_worst$coverage_naive,
      coverage_full = at_worst$coverage_full
    ),
    worst = stats::setNames(replace(numeric(length(plan$columns)), plan$kept, worst), plan$columns)
  )
}

risk_rows <- function(run, plan) {
  coverage <- function(name) {
    colMeans(matrix(run$coefficients[[name]], plan$design$p)[plan$varied, , drop = FALSE])
  }
  data.frame(
    risk = run$risk, se = run$se, coverage_naive = coverage("coverage_naive"),
    coverage_full = coverage("coverage_full"), failed = run$results$failed
  )
}

# The sizes around 1 at which the excess risk is at least half of that at 1. NA if there is no
# clear excess; Inf if the curve ends before it has halved.
dangerous_sizes <- function(curve) {
  curve <- curve[!is.na(curve$risk), ]
  peak <- match(1, curve$size)
  if (!isTRUE(curve$risk[peak] - 2 * curve$se[peak] > 1 + 1e-6)) {
    return(c(NA_real_, NA_real_))
  }
  half <- (1 + curve$risk[peak]) / 2
  crossing <- function(rows, otherwise) {
    below <- match(TRUE, curve$risk[rows] < half)
    if (is.na(below)) {
      return(otherwise)
    }
    pair <- rows[below - 0:1]
    stats::approx(curve$risk[pair], curve$size[pair], half)$y
  }
  c(crossing(peak:1, 0), crossing(peak:nrow(curve), Inf))
}
