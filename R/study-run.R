#' Simulate the risk of estimators near a sparse truth
#'
#' Runs every estimator on the same simulated data sets, at the truths
#' `theta + gamma / sqrt(n) * direction`, and compares it with least squares. Leeb and Poetscher
#' show that along such a sequence the worst risk of any sparse estimator grows without bound.
#'
#' A replicate's regressors and errors depend only on the design, `seed`, `n` and its number. So an
#' estimate is the same whatever other `gamma`, `n` or estimators are run, and results are identical
#' at any number of threads or cluster workers, after resuming from a `checkpoint`, and when the
#' study is grown by [update()][update.risk_study].
#'
#' @section Measures:
#' Let \eqn{s = \sqrt{n}(\hat\theta - \theta)}, and let \eqn{\Sigma} be the covariance of the
#' regressors (\eqn{X'X/n} in a fixed design, centred if it has an intercept). Every measure has its
#' Monte Carlo standard error beside it, in a column that ends in `_se`.
#'
#' | Column of `as.data.frame(study)` | Meaning |
#' |---|---|
#' | `mrme` | The median of the model error \eqn{s'\Sigma s} over the comparator's |
#' | `mse`, `me` | The means of \eqn{s's} and \eqn{s'\Sigma s} |
#' | `rel_mse`, `rel_me` | Those two over the comparator's |
#' | `correct_zeros`, `incorrect_zeros` | The mean number of zeros that are true, and false |
#' | `all_zeros` | The probability of finding every true zero |
#' | `exact_model` | The probability of finding those and no other |
#' | `coverage_full`, `coverage_naive` | With `level`: coverage, averaged over the coefficients |
#' | `coverage_double` | The same, over the columns that `double` names |
#' | `coverage`, `width` | Those of the intervals that [your own estimator][est_custom] returns |
#' | `loss`, or the names in `loss` | The mean of your loss |
#' | `failed` | The replicates left out because the estimator or the comparator failed |
#'
#' A fit fails if it does not converge, or if some of its coefficients are infinite in truth, as
#' they are when [scad_fit()] reports separated rows. The measures are then conditional on success.
#'
#' `as.data.frame(study, what = "coefficients")` has a row for each coefficient and contrast, with
#' its `truth`; the means of \eqn{s_j}, \eqn{|s_j|} and \eqn{s_j^2} as `bias`, `abs_error` and
#' `mse`; the probability `zero` of a zero estimate; and the measures of intervals.
#'
#' `coverage_full` is that of the full model's interval, as from `confint(variance = "model")`.
#' `coverage_double` is that of `confint(fit, parm, method = "double")`, with no column forced in.
#' `coverage_naive` is that of an interval that takes the selection as given: Fan and Li's sandwich
#' for SCAD, MCP and lassos, the full model's standard error for thresholding, and otherwise that of
#' `lm()` on the selected columns. A dropped coefficient's naive interval is the point 0, and an
#' interval that does not exist is a miss. The hedge has no naive interval, and your own functions
#' have neither that nor `coverage_full`. Both assume independent rows with even errors, whatever
#' the design: to score robust ones, return them from a function. The `width` of its intervals is
#' multiplied by \eqn{\sqrt{n}}.
#'
#' `rel_mse` and `rel_me` compare the estimator and the comparator on the same replicates, so least
#' squares scores exactly 1. Where its exact risk is known, that serves to cut the Monte Carlo
#' error. They are `NA` where its risk is infinite, as for \eqn{k} normal regressors and
#' \eqn{n = k + 1}.
#'
#' @section Checkpoints:
#' With `checkpoint`, each piece of the work is written to that folder as it ends. If the process is
#' interrupted or killed, the same call goes on from the pieces that are there. A call without a
#' `seed` takes theirs. A piece has some of the truths at one `n`, for 250 replicates, or for 10 of
#' an estimator that runs from R; after 32 such blocks they grow, up to 16 times.
#'
#' A call may ask the folder for other `reps`, `n`, `gamma` or further estimators. Any other
#' difference makes it another study, including one in a function's code or in a variable that it
#' names (but not one that it assigns to, such as a counter). A change in a file, an option, another
#' package, or anything that is reached by a string, as with `get()`, goes unnoticed. Another study,
#' a damaged file and a full disk each raise an error of class `scadrisk_checkpoint_error`, and
#' leave the finished pieces as they are. Delete the folder when you have saved the result.
#'
#' @section Clusters:
#' Each worker gets a piece, and the next one when it is free. If a worker dies its piece goes to
#' another, with a warning at the end. If none is left, or one piece has been lost three times, the
#' error has the class `scadrisk_cluster_error`. A worker that hangs, and keeps its connection, is
#' waited for. Only the calling process writes the checkpoint, so no shared disk is needed.
#'
#' Workers need the same version of scadrisk. Your functions take along the variables that they
#' name, and the workers attach the packages that you have attached. Machines that differ in
#' processor or BLAS agree to rounding. These start workers on SSH hosts and under Slurm:
#'
#' ```r
#' # parallelly, on two hosts; or on the nodes of a Slurm job, from within it
#' cluster <- parallelly::makeClusterPSOCK(rep(c("host1", "host2"), each = 8))
#' cluster <- parallelly::makeClusterPSOCK(parallelly::availableWorkers(),
#'   rshcmd = c("srun", "--exact", "--overlap", "--nodes=1", "--ntasks=1", "-w"),
#'   revtunnel = FALSE
#' )
#' risk_study(..., cluster = cluster, threads = 1, checkpoint = "pieces")
#' parallel::stopCluster(cluster)
#'
#' # mirai, on two hosts; or as 100 Slurm jobs, which join as they start
#' mirai::daemons(8, mirai::host_url(), mirai::ssh_config(c("ssh://host1", "ssh://host2")))
#' mirai::daemons(100, mirai::host_url(), mirai::cluster_config("sbatch", "#SBATCH --mem=2G"))
#' risk_study(..., cluster = "default", threads = 1, checkpoint = "pieces")
#' mirai::daemons(0)
#' ```
#'
#' A cluster from `mirai::make_cluster()` works too, but it has no dispatcher, and deals work to its
#' daemons in turn: a slow one holds up the others.
#'
#' @section Limits:
#' `n` may reach \eqn{10^{12}} when no rows are drawn (see [design_gaussian()]); otherwise
#' `n * (columns + 1)` may reach \eqn{2^{27}}. Replicates times estimators, the numbers in the
#' tables, and the numbers that `keep` stores are each limited to \eqn{2^{28}}. With the built-in
#' error laws, a true coefficient may be at most \eqn{10^{10}} standard errors.
#'
#' @param design A design from [design_gaussian()], [design_logistic()], [design_fixed()] or
#'   [design_custom()].
#' @param estimators A named list of estimators, such as [est_scad()], [est_hedge()] and
#'   [est_subset()], or of functions of `x` and `y` (see [est_custom()]).
#' @param theta,direction Numeric vectors with a value for each column. If named, they are matched
#'   to the columns, and the columns not named get 0. `direction` defaults to 1 wherever `theta` is
#'   0.
#' @param gamma A numeric vector: how far the truth moves along `direction`.
#' @param n A vector of whole numbers: the sample sizes. Leave it out for a fixed design.
#' @param reps A whole number: the replicates at each `n`.
#' @param loss `NULL`, a function that takes the vector \eqn{\sqrt{n}(\hat\theta - \theta)} and
#'   returns a number, or a named list of such functions. One with an argument `n` is also given the
#'   sample size. Its random numbers follow `seed`, and are the same throughout a replicate.
#' @param seed `NULL` or a whole number. With a seed, R's random stream is left untouched; without
#'   one, the study follows [set.seed()].
#' @param threads `NULL` or a whole number: the threads of each process. The default is as in
#'   [scad_control()].
#' @param cluster `NULL`; any cluster that the parallel package can use; or a string, the name of a
#'   set of `mirai::daemons()`, which is `"default"` unless you gave one. The study waits for the
#'   first of these to connect.
#' @param contrasts `NULL`, or linear combinations of the coefficients to be measured like the
#'   coefficients themselves: a vector in the form of `theta`, a named list of them, or a matrix
#'   with one in each row.
#' @param level `NULL`, or a number between 0 and 1: measure the coverage at this level.
#' @param double The names or positions of the columns whose `coverage_double` is measured, or
#'   `FALSE` for none. Each takes a few milliseconds for each replicate and `gamma`. `NULL` is none
#'   where there is a full model, and otherwise five, those that are not 0 in `theta` first.
#' @param comparator `NULL` for least squares (maximum likelihood outside the gaussian family), or
#'   another estimator. One is needed where the full model cannot be fitted.
#' @param keep `TRUE` or `FALSE`: whether to keep every estimate.
#' @param progress `TRUE` or `FALSE`: whether work that lasts over a second shows a progress bar.
#' @param checkpoint `NULL` or a string: the folder for finished pieces. It is made if need be.
#' @param ... Must be empty.
#' @return A list of class `"risk_study"`, which can be saved with [saveRDS()]. It holds the
#'   arguments, the `seed` that was used, the data frames `results` and `coefficients`, and with
#'   `keep` the array `estimates`, indexed by replicate, term, gamma, estimator and n. Its `ledger`
#'   is for `update()`. Failed replicates raise one warning.
#' @seealso [worst_case()], [plot.risk_study()], [update.risk_study()], [replay()], [paper_study()],
#'   [threshold_risk()], `vignette("studies", package = "scadrisk")`
#' @examples
#' study <- risk_study(
#'   design_gaussian(0.5^abs(outer(1:4, 1:4, "-"))),
#'   list(scad = est_scad(), bic = est_subset("bic")),
#'   theta = c(2, 0, 0, 1), direction = c(0, 1, 1, 0), gamma = seq(0, 10, 0.5), n = c(50, 5000),
#'   loss = function(s) max(abs(s)), seed = 1
#' )
#' study
#' worst_case(study, "loss")
#' plot(study)
#' @export
risk_study <- function(design, estimators = list(scad = est_scad(), bic = est_subset("bic")),
                       theta, direction = NULL, gamma = 0, n = NULL, reps = 500, loss = NULL,
                       seed = NULL, threads = NULL, cluster = NULL, contrasts = NULL, level = NULL,
                       comparator = NULL, keep = FALSE, progress = interactive(),
                       checkpoint = NULL, ..., double = NULL) {
  check_no_dots(...)
  if (missing(design) || missing(theta)) {
    stop_scadrisk("argument", "A study needs `design` and `theta`.")
  }
  estimators <- check_estimators(estimators)
  design <- settle_intercept(check_design(design), estimators)
  if (is_custom(design)) design <- with_columns(design, theta, study_sizes(design, n)[1L])
  check_study_limit(c("The size of the tables" = 30 * length(gamma) * max(length(n), 1)))
  theta <- match_coefficients(theta, "theta", design$columns)
  study <- list(
    format_version = saved_format, design = design, estimators = estimators, theta = theta,
    comparator = if (!is.null(comparator)) check_estimator(comparator, "comparator"),
    direction = match_coefficients(direction %or% (1 * (theta == 0)), "direction", design$columns),
    gamma = check_gamma(gamma), n = study_sizes(design, n), reps = check_count(reps, "reps"),
    loss = check_losses(loss), contrasts = check_contrasts(contrasts, design$columns),
    keep = check_flag(keep, "keep"),
    level = if (!is.null(level)) check_number(level, "level", min = 0, max = 1, open = TRUE),
    double = check_double(double, design$columns, level), seed = study_seed(seed)
  )
  check_movement(study, !is.null(direction))
  run_study(study, list(), threads, cluster, progress, checkpoint, own_seed = !is.null(seed))
}

check_gamma <- function(gamma) {
  unique(check_numbers(gamma, "gamma", min = -largest_size, max = largest_size))
}

# `held` are pieces of this study from before. Without its `own_seed` it takes the checkpoint's.
run_study <- function(study, held, threads, cluster, progress, checkpoint, own_seed = TRUE) {
  check_study_size(study)
  threads <- check_threads(threads)
  cluster <- check_cluster(cluster)
  check_flag(progress, "progress")
  plans <- lapply(study$n, function(n) {
    truths <- study_truths(study$theta, study$direction, study$gamma, n)
    with_truths(with_double_columns(plan_size(n, study, threads), study), truths, study["gamma"])
  })
  warn_of_idle_controls(study, plans[[which.max(study$n)]])
  if (is_custom(study$design)) warn_of_unread_parts(study)
  folder <- if (!is.null(checkpoint)) open_checkpoint(checkpoint, study, own_seed)
  study$seed <- folder$seed %or% study$seed
  plans <- lapply(plans, replace, "seed", study$seed)
  retained <- ledger_size(study) <= max_ledger_size
  sizes <- run_plans(plans, c(held, folder$pieces), cluster, folder$store, retained, progress)
  for (table in c("results", "coefficients")) {
    study[[table]] <- stack_sizes(lapply(sizes, `[[`, table), names(study$estimators))
  }
  study <- without_foreign_coverage(study)
  study["estimates"] <- list(if (study$keep) stack_estimates(sizes, study))
  warn_of_failures(study, unlist(lapply(sizes, `[[`, "problem")))
  study <- self_contained(study)
  pieces <- unlist(lapply(sizes, `[[`, "pieces"), recursive = FALSE)
  study$ledger <- list(version = own_version(), pieces = pieces)
  structure(study, class = "risk_study")
}

# The numbers that update() needs to go on from a study. A larger study keeps none of them.
max_ledger_size <- 2^24

ledger_size <- function(study) {
  scored <- length(study$estimators) + 2 * !is.null(study$level)
  cells <- scored * length(study$n) * length(study$gamma)
  cells * (study$reps + 50 + 32 * (study$design$p + ncol(study$contrasts)))
}

# The full model's intervals say nothing of a user's function.
without_foreign_coverage <- function(study) {
  own <- names(Filter(function(estimator) estimator$kind == "custom", study$estimators))
  for (table in if (length(own) && !is.null(study$level)) c("results", "coefficients")) {
    study[[table]][study[[table]]$estimator %in% own, c("coverage_full", "coverage_full_se")] <- NA
  }
  study
}

warn_of_idle_controls <- function(study, plan) {
  for (i in seq_along(study$estimators)) {
    control <- study$estimators[[i]]$options$control
    given <- attr(control, "given")
    settings <- plan$scored[[i]]$settings
    family <- study$estimators[[i]]$family %or% study$design$family
    if (length(given)) warn_unused(control, settings, settings$solver, family)
    for (name in intersect(given, c("threads", "keep_data"))) {
      warn_no_effect(name, "a study has `threads` and `keep` of its own")
    }
  }
}

check_movement <- function(study, direction_given) {
  moves <- any(study$gamma != 0)
  if (moves && all(study$direction == 0)) {
    warn_no_effect("gamma", "`direction` is 0 everywhere, as it is by default if `theta` has no 0")
  }
  if (!moves && direction_given && any(study$direction != 0)) {
    warn_no_effect("direction", "`gamma` is 0")
  }
}

# An estimator may have given intervals at some sizes only.
stack_sizes <- function(tables, estimators) {
  names <- names(tables[[which.max(lengths(tables))]])
  columns <- lapply(stats::setNames(nm = names), function(name) {
    unlist(lapply(tables, function(table) .subset2(table, name) %or% rep(NA_real_, nrow(table))))
  })
  order <- order(match(columns$estimator, estimators))
  list2DF(if (is.unsorted(order)) lapply(columns, `[`, order) else columns)
}

stack_estimates <- function(sizes, study) {
  labels <- list(
    rep = NULL, term = study$design$columns, gamma = as.character(study$gamma),
    estimator = names(study$estimators), n = format(study$n, scientific = FALSE, trim = TRUE)
  )
  array(unlist(lapply(sizes, `[[`, "kept")), c(dim(sizes[[1L]]$kept), length(sizes)), labels)
}

warn_of_failures <- function(study, problem) {
  failed <- study$results$failed
  if (any(failed > 0L)) {
    warn_scadrisk(
      "failed", "Up to ", max(failed), " of ", study$reps, " replicates failed for ",
      quote_names(unique(study$results$estimator[failed > 0L])),
      " or for the comparator. They are left out, and counted in the column `failed`.",
      if (family_of(study$design$family)$can_separate) " A separated fit counts as failed.",
      if (length(problem)) paste(" The first error was:", problem[1L])
    )
  }
}

check_study_size <- function(study) {
  estimators <- as.double(length(study$estimators))
  cells <- estimators * length(study$n) * length(study$gamma)
  check_study_limit(c(
    "`reps` times the number of estimators" = estimators * study$reps,
    "The size of the tables" = cells * (30 + 17 * (study$design$p + ncol(study$contrasts))),
    "The number of estimates to keep" = study$keep * cells * study$reps * study$design$p
  ))
}

check_study_limit <- function(sizes) {
  if (any(sizes > 2^28)) {
    stop_scadrisk(
      "limit", names(which.max(sizes)), " is limited to ", 2^28, "; this study needs ",
      format(max(sizes)), "."
    )
  }
}

check_losses <- function(loss) {
  if (is.function(loss)) loss <- list(loss = loss)
  if (is.null(loss)) {
    return(NULL)
  }
  given <- names(loss)
  if (!is.list(loss) || !all(vapply(loss, is.function, NA)) || !is_named(loss)) {
    stop_scadrisk("argument", "`loss` must be a function or a list of functions with names.")
  }
  taken <- c("estimator", "n", "gamma", "failed", setdiff(names(measure_labels), own_measures))
  clash <- given[duplicated(given) | given %in% taken | endsWith(given, "_se")]
  if (length(clash)) {
    stop_scadrisk("argument", "A loss cannot be called `", clash[1L], "`: that column is taken.")
  }
  loss
}

# A matrix with a named column for each contrast.
check_contrasts <- function(contrasts, columns) {
  if (is.data.frame(contrasts)) contrasts <- as.matrix(contrasts)
  if (is.matrix(contrasts)) contrasts <- lapply(asplit(contrasts, 1L), c)
  if (!is.null(contrasts) && !is.list(contrasts)) contrasts <- list(contrast = contrasts)
  labels <- sprintf("contrast%d", seq_along(contrasts))
  if (is_named(contrasts)) labels <- names(contrasts)
  if (anyDuplicated(c(columns, labels))) {
    stop_scadrisk("argument", "`contrasts` need names that differ from each other's and columns'.")
  }
  values <- vapply(contrasts, match_coefficients, numeric(length(columns)), "contrasts", columns)
  matrix(values, length(columns), dimnames = list(columns, labels))
}
