#' Grow a risk study
#'
#' Runs a study again with other replicates, sample sizes, truths or estimators, and computes only
#' what is new. The result is identical to that of one call of [risk_study()] with those arguments
#' and the study's seed.
#'
#' As elsewhere in R, an argument replaces the study's own: to add a sample size, give
#' `n = c(study$n, 2000)`. An estimator is known by its name, and is run afresh if its definition
#' has changed.
#'
#' For this a study holds a number for every replicate of every estimator, `n` and `gamma`. One that
#' would hold more than \eqn{2^{24}} numbers holds none, and is run again in full, with a message,
#' except for what its `checkpoint` has. So is one made by another version of the package. With
#' fewer `reps`, too, the replicates are run again.
#'
#' @param object A result of [risk_study()] or [paper_study()].
#' @param reps A whole number: the replicates in all.
#' @param n,gamma,estimators All that the new study is to have, as in [risk_study()].
#' @inheritParams risk_study
#' @inherit risk_study return
#' @examples
#' study <- paper_study("I", n = 60, gamma = 0:4, reps = 100, seed = 1)
#' update(study,
#'   reps = 500, n = c(60, 960), gamma = 0:8,
#'   estimators = c(study$estimators, list(bic = est_subset("bic")))
#' )
#' @export
update.risk_study <- function(object, ..., reps = object$reps, n = object$n, gamma = object$gamma,
                              estimators = object$estimators, threads = NULL, cluster = NULL,
                              progress = interactive(), checkpoint = NULL) {
  fixed <- intersect(...names(), names(formals(risk_study)))
  if (length(fixed)) {
    stop_scadrisk(
      "argument", "With another ", quote_names(fixed), " nothing of the study can be used: call ",
      "risk_study() again."
    )
  }
  check_no_dots(...)
  object <- check_study(object)
  study <- unclass(object)
  study <- study[!names(study) %in% c("results", "coefficients", "estimates", "ledger", "title")]
  study$estimators <- check_estimators(estimators)
  study$design <- settle_intercept(study$design, study$estimators)
  study[c("gamma", "n", "reps")] <-
    list(check_gamma(gamma), study_sizes(study$design, n), check_count(reps, "reps"))
  if (!missing(gamma)) check_movement(study, FALSE)
  mention_left_out(object, study)
  grown <- run_study(study, usable_pieces(object, study), threads, cluster, progress, checkpoint)
  grown$title <- object$title
  grown
}

mention_left_out <- function(old, study) {
  lost <- c(
    n = !all(old$n %in% study$n), gamma = !all(old$gamma %in% study$gamma),
    estimators = !all(names(old$estimators) %in% names(study$estimators))
  )
  for (name in names(which(lost))) {
    message_scadrisk(
      "update", "`", name, "` replaces the study's, some of which are left out. To add to them, ",
      "give `", name, " = c(study$", name,
      if (name == "estimators") ", list(...))`." else ", ...)`."
    )
  }
}

# The pieces of the `old` study that hold for the new one.
usable_pieces <- function(old, study) {
  obstacle <- if (!identical(old$ledger$version, own_version())) {
    "another version of scadrisk made it"
  } else if (is.null(old$ledger$pieces)) {
    "it was too large to hold its replicates"
  } else if (study$design$intercept != old$design$intercept) {
    "these estimators change whether the full model has an intercept"
  }
  if (!is.null(obstacle)) {
    message_scadrisk("update", "The study's own results cannot be used, since ", obstacle, ".")
    return(list())
  }
  same <- c("", NA, Filter(function(name) {
    identical(essence(old$estimators[[name]]), essence(study$estimators[[name]]))
  }, names(old$estimators)))
  lapply(old$ledger$pieces, function(piece) {
    if (old$keep) piece$kept <- piece_estimates(piece, old)
    held_part(list(source = piece, labels = piece$labels, keys = intersect(piece$keys, same)))
  })
}

# Those of the full model and of double selection are not kept, and come out as NA.
piece_estimates <- function(piece, study) {
  rows <- piece$first:piece$last
  points <- match(piece$labels, study$gamma)
  scored <- match(piece$keys, names(study$estimators))
  matrix(study$estimates[rows, , points, scored, match(piece$n, study$n)], length(rows))
}
