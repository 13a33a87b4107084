paper_theta <- c(3, 1.5, 0, 0, 2, 0, 0, 0)

paper_setups <- local({
  setup <- function(rate = "log", direction = c(0, 0, 1, 1, 0, 1, 1, 1), reach = 8) {
    list(rate = rate, direction = direction, reach = reach)
  }
  list(
    I = setup(),
    II = setup(direction = c(0, 0, 1, 1, 0, 0, 0, 0)),
    III = setup(direction = c(0, 0, 1, 1, 0, 0.1, 0.1, 0.1), reach = 80),
    IV = setup(rate = 1 / 10),
    V = setup(rate = 1 / 4),
    VI = setup(rate = 0)
  )
})

paper_figures <- c("I", "III", "IV", "V", "VI")

#' Leeb and Poetscher's simulations
#'
#' `paper_study()` runs a setup of "Sparse Estimators and the Oracle Property, or the Return of
#' Hodges' Estimator", and `paper_figure()` runs and draws one of its figures.
#'
#' There are 8 normal regressors with correlations \eqn{0.5^{|i-j|}}, standard normal errors, and
#' \eqn{\theta = (3, 1.5, 0, 0, 2, 0, 0, 0) + \gamma / \sqrt{n} \cdot direction}. SCAD has
#' \eqn{a = 3.7}, no intercept and no scaling, and is tuned by GCV over [lambda_grid()].
#'
#' | Setup | Figure | Direction | `rate` | `gamma` |
#' |---|---|---|---|---|
#' | I | 1 | (0, 0, 1, 1, 0, 1, 1, 1) | `"log"` | 0 to 8 |
#' | II | none | (0, 0, 1, 1, 0, 0, 0, 0) | `"log"` | 0 to 8 |
#' | III | 2 | (0, 0, 1, 1, 0, 0.1, 0.1, 0.1) | `"log"` | 0 to 80 |
#' | IV | 3 | as I | 1/10 | 0 to 8 |
#' | V | 4 | as I | 1/4 | 0 to 8 |
#' | VI | 5 | as I | 0 | 0 to 8 |
#'
#' The ranges of `gamma`, their 101 points and the 500 replicates are this package's choices.
#'
#' @param setup A string from `"I"` to `"VI"`, or its number.
#' @param n A vector of whole numbers: the sample sizes.
#' @param gamma `NULL` for the range in the table, or a numeric vector.
#' @param solver A character vector of one or more solvers of [scad_fit()]. `"local"` starts from
#'   least squares; `"lqa"` is the iteration that the paper ran.
#' @param ... Further arguments of [risk_study()], such as `level`, `cluster` or
#'   `checkpoint`. For `paper_figure()`, arguments of `paper_study()`.
#' @param hedge `TRUE` to run [est_hedge()] too. `paper_figure()` then shows the mean model error,
#'   which the hedge's guarantee is about, in place of the median.
#' @param figure A whole number from 1 to 5.
#' @inheritParams risk_study
#' @return A [risk_study()], whose estimator is called `scad`, or by its solver if there are
#'   several. `paper_figure()` returns it invisibly.
#' @seealso `vignette("figures", package = "scadrisk")`
#' @examples
#' paper_study("II", n = c(60, 960), gamma = 0:8, seed = 1)
#' paper_figure(1, reps = 100, seed = 1)
#' paper_figure(1, n = c(60, 960), gamma = 0:8, hedge = TRUE, seed = 1)
#' @export
paper_study <- function(setup = "I", n = c(60, 120, 240, 480, 960), gamma = NULL, reps = 500,
                        solver = "local", seed = NULL, ..., hedge = FALSE) {
  place <- pick_one(setup, "setup", names(paper_setups))
  setup <- paper_setups[[place]]
  if (!length(solver)) stop_scadrisk("argument", "`solver` must name a solver.")
  open <- setdiff(names(formals(risk_study)), c("design", "estimators", "theta", "direction"))
  check_known(list(...), open)
  estimators <- lapply(stats::setNames(nm = unique(solver)), function(solver) {
    est_scad(
      lambda = lambda_grid(rate = setup$rate), tune = "gcv", solver = solver, intercept = FALSE,
      standardize = FALSE, control = scad_control(start = "ols")
    )
  })
  if (length(estimators) == 1L) names(estimators) <- "scad"
  if (check_flag(hedge, "hedge")) estimators$hedge <- est_hedge()
  gamma <- gamma %or% seq(0, setup$reach, length.out = 101L)
  # The direction belongs to the setup, so it is no mistake to ask for gamma = 0 alone.
  study <- suppressWarnings(classes = "scadrisk_unused_warning", risk_study(
    design_gaussian(0.5^abs(outer(1:8, 1:8, "-"))), estimators, paper_theta, setup$direction,
    gamma = gamma, n = n, reps = reps, seed = seed, ...
  ))
  study$title <- paste("Setup", names(paper_setups)[place])
  study
}

#' @rdname paper_study
#' @export
paper_figure <- function(figure = 1, ...) {
  figure <- check_count(figure, "figure", max = length(paper_figures))
  if ("setup" %in% ...names()) stop_scadrisk("argument", "`figure` decides the `setup`.")
  study <- paper_study(setup = paper_figures[figure], ...)
  hedged <- "hedge" %in% names(study$estimators)
  subject <- if (hedged) "SCAD and the hedge" else "SCAD"
  plot(
    study, c(if (hedged) "rel_me" else "mrme", "rel_mse"),
    main = paste0("Figure ", figure, ": ", subject, " against least squares, ", study$title)
  )
  invisible(study)
}
