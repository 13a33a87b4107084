#' How often the oracle inequality holds, and how tight it is
#'
#' Simulates data sets whose truth is `theta + gamma / sqrt(n) * direction`, runs [srm_fit()] on
#' each, and judges it as [srm_oracle()] and [srm_certificate()] do. The replicates are those of
#' [risk_study()] with the same design and `seed`, and are shared across `gamma`. With normal errors
#' and any rule but the bootstrap, a replicate costs the same at any `n`.
#'
#' @param design From [design_gaussian()], with one of its named error laws. These are unbounded, so
#'   the `"hoeffding"` and `"rademacher"` rules do not apply.
#' @param theta,direction Numeric vectors, with a value for each column or named by columns.
#'   `direction = NULL` means zero.
#' @param gamma Numeric vector: how far the truth moves along `direction`.
#' @param n Vector of whole numbers: the sample sizes.
#' @param ... Must be empty.
#' @param models `"nested"`, `"subsets"` (up to 20 columns) or a list of column sets.
#' @param penalty `"gaussian"`, `"bootstrap"`, `"bgh"`, `"aic"`, `"bic"` or numbers: see
#'   [srm_penalties]. There is no default, and `"holdout"` is not simulated here.
#' @param intercept Logical: give every model an intercept?
#' @param scale `"log"` or `"risk"`, as in [srm_fit()].
#' @param reps Whole number of replicates, from 2 to a million.
#' @param seed Whole number, or `NULL` to draw one from R's random stream.
#' @inheritParams srm_fit
#' @return A list of class `"srm_study"`. `as.data.frame()` gives a row for each `n` and `gamma`,
#'   with these means over the replicates, each followed by its Monte Carlo standard error (`_se`):
#'
#' * `event`: the share in which every deviation was within its penalty, so that both conditions of
#'   the theorem held. `"gaussian"` promises at least `level`, and `"bootstrap"` in the limit.
#'   No replicate's guarantee is withheld here: a study shows the rule as it is.
#' * `holds`, `certified`: the shares in which the risk was within `bound`, and within
#'   `certificate`.
#' * `vacuous`: the share in which `bound` was no better than predicting nothing.
#' * `size`, `risk`: the selected model's number of columns, and its fit's population risk.
#' * `bound`: `bound_sharp`, with the realised deviations. `certificate`: the selected criterion.
#' * `tightness`: `bound` over the least best-in-class risk.
#' * `rel_excess`: the mean risk above the noise, relative to that of least squares on all columns.
#' * For `"bgh"`, `excess` and `excess_bound`: the two sides of its inequality.
#' @examples
#' design <- design_gaussian(0.5^abs(outer(1:8, 1:8, "-")))
#' study <- srm_study(design,
#'   theta = c(3, 1.5, 0, 0, 2, 0, 0, 0), direction = c(0, 0, 1, 1, 0, 1, 1, 1),
#'   gamma = c(0, 4, 8), n = c(240, 960), penalty = "gaussian", reps = 200, seed = 1
#' )
#' study
#' plot(study)
#' @export
srm_study <- function(design, theta, direction = NULL, gamma = 0, n, ..., models = "nested",
                      penalty, level = 0.95, intercept = design$intercept, radius = Inf,
                      scale = if (is.finite(radius)) "risk" else "log", resamples = 999L,
                      reps = 500L, seed = NULL, threads = NULL) {
  check_no_dots(...)
  check_srm_study(design, models, if (!missing(penalty)) penalty)
  options <- srm_options(environment())
  sizes <- study_sizes(design, if (!missing(n)) n)
  gamma <- unique(check_numbers(gamma, "gamma", min = -largest_size, max = largest_size))
  check_srm_study_path(names(match.call()), options$rule, direction, gamma)
  study <- list(
    format_version = saved_format, design = design, reps = check_count(reps, "reps", 2, 1e6),
    theta = match_coefficients(if (!missing(theta)) theta, "theta", design$columns),
    direction = match_coefficients(direction %or% numeric(design$p), "direction", design$columns),
    classes = linear_classes(models, design$columns, NULL, options$geometry)
  )
  study <- c(study, rule_claim(options$rule, study$classes))
  check_srm_work(study$classes)
  for (n in sizes) {
    if (study$rule$name == "bootstrap" || !skips_rows(design, n)) check_row_cells(design, n)
  }
  study$seed <- study_seed(seed)
  # A few values of gamma at a time keep the outcomes within about 100 MB.
  blocks <- chunks(gamma, 1e6 %/% study$reps)
  cells <- lapply(sizes, function(n) lapply(blocks, srm_study_block, n, study, options$threads))
  study$results <- do.call(rbind, unlist(cells, recursive = FALSE))
  structure(study, class = "srm_study")
}

check_srm_study <- function(design, models, penalty) {
  check_design(design)
  if (!is.null(design$x) || !is_linear(design) || design$errors == "supplied") {
    stop_scadrisk(
      "argument", "srm_study() needs independent rows from a known population: use ",
      "design_gaussian() with a named error law."
    )
  }
  if (inherits(models, "scad_fit") || is_predictions(models)) {
    stop_scadrisk("argument", "`models` must be \"nested\", \"subsets\" or a list of column sets.")
  }
  if (is.null(penalty) || identical(penalty, "holdout")) {
    stop_scadrisk(
      "argument", "`penalty` has no default here: give \"gaussian\", \"bootstrap\", \"bgh\", ",
      "\"aic\", \"bic\" or numbers. To study \"holdout\", repeat srm_fit() and srm_oracle()."
    )
  }
  if (srm_rule_name(penalty) %in% bounded_rules) {
    stop_scadrisk(
      "argument", "`penalty = \"", penalty, "\"` needs bounded data; the design's are not."
    )
  }
}

check_srm_study_path <- function(given, rule, direction, gamma) {
  report_idle(given, rule$name, c("level", "resamples"))
  if (is.null(direction) && any(gamma != 0)) {
    stop_scadrisk("argument", "`gamma` needs a `direction`.")
  }
  if (!is.null(direction) && !"gamma" %in% given) {
    warn_scadrisk("argument", "`direction` has no effect without `gamma`.")
  }
}

bgh_outcomes <- c("excess", "excess_bound")

# In the order of Outcome in src/srm/coverage.h.
srm_outcomes <- c(
  "event", "holds", "certified", "vacuous", "size", "risk", "full_risk", "best_risk", "bound",
  "certificate", bgh_outcomes
)

srm_study_block <- function(gamma, n, study, threads) {
  design <- study$design
  rule <- study$rule
  bgh <- if (rule$name == "bgh") bgh_terms(study$classes, n, design$p)
  population <- population_gaussian(design$sigma_x, numeric(design$p), design$sigma)
  outcomes <- .Call(ffi_srm_study, list(
    design = design, batch = draw_batch(design, study$seed, n, 1L, study$reps),
    truths = rbind(design$baseline, study_truths(study$theta, study$direction, gamma, n)),
    penalty = if (rule$name != "bootstrap") size_penalties(rule, study$classes, n, design$p),
    population = population, classes = study$classes, rule = rule, threads = threads,
    factor = bgh$factor, cost = if (!is.null(bgh)) bgh$cost * design$sigma^2
  ))
  outcome <- function(name) matrix(outcomes[, , match(name, srm_outcomes)], study$reps)
  shown <- setdiff(srm_outcomes, c("full_risk", "best_risk", if (is.null(bgh)) bgh_outcomes))
  summaries <- lapply(stats::setNames(nm = shown), function(name) replicate_means(outcome(name)))
  summaries$tightness <- replicate_means(outcome("bound") / outcome("best_risk"))
  noise <- design$sigma^2
  summaries$rel_excess <- replicate_ratios(outcome("risk") - noise, outcome("full_risk") - noise)
  columns <- unlist(summaries, recursive = FALSE, use.names = FALSE)
  names(columns) <- paste0(rep(names(summaries), each = 2L), c("", "_se"))
  list2DF(c(list(n = rep(n, length(gamma)), gamma = gamma), columns))
}

replicate_means <- function(values) {
  reps <- nrow(values)
  mean <- colMeans(values)
  error <- sqrt(colSums((values - rep(mean, each = reps))^2) / (reps * (reps - 1)))
  list(mean, replace(error, !is.finite(mean), NA))
}

# A ratio of means, with its standard error by the delta method.
replicate_ratios <- function(top, bottom) {
  ratio <- colMeans(top) / colMeans(bottom)
  list(ratio, replicate_means(top - bottom * rep(ratio, each = nrow(top)))[[2L]] / colMeans(bottom))
}

#' @export
as.data.frame.srm_study <- function(x, ...) opened(x)$results
