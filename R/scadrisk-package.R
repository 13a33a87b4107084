#' scadrisk: SCAD estimation, its risk, and oracle inequalities
#'
#' The package answers three questions about sparse regression. `vignette("scadrisk")` goes through
#' all three on one data set.
#'
#' @section What is the SCAD estimate?:
#' [scad_fit()] fits and tunes linear, Huber, logistic, multinomial, Poisson, negative binomial,
#' gamma, Tweedie and Cox [models][scad_families], with [groups and bounds][scad_groups].
#' For a small linear model it tries
#' to prove that the fit is the global minimiser. [summary.scad_fit()] and [confint.scad_fit()] give
#' intervals that do not depend on the selection, and [scad_mfdr()] estimates how many selected
#' columns are noise. [scad_validate()] says how well the fit will predict, and how stable its
#' selection is. [scadrisk-migration] translates from glmnet, ncvreg and grpreg.
#'
#' @section What does its sparsity cost?:
#' A sparse estimator beats least squares when the small coefficients are exactly zero, and loses to
#' it, by a factor that grows with the sample size, when they are merely small. [risk_audit()]
#' measures that for your own fit, [risk_study()] for any design and estimator, and
#' [paper_figure()] redraws the figures of Leeb and Pötscher's "Sparse Estimators and the Oracle
#' Property, or the Return of Hodges' Estimator". [threshold_risk()] is exact in the orthogonal
#' case. [risk_hedge()] gives up the exact zeros to avoid that worst case.
#'
#' @section What can be guaranteed?:
#' [srm_fit()] selects a model by structural risk minimisation, [srm_oracle()] checks its oracle
#' inequality against a population, and [srm_certificate()] bounds a fit's prediction error.
#'
#' @section Vignettes:
#' | `vignette()` | Topic |
#' |---|---|
#' | `"scadrisk"` | Getting started |
#' | `"clinical"` | From factors and missing values to a validated model |
#' | `"method"` | The objective, tuning, solvers and separation |
#' | `"groups"` | Factors, splines, interactions and bounds |
#' | `"inference"` | Intervals, and their measured coverage |
#' | `"prediction"`, `"speed"` | Comparisons with other packages |
#' | `"figures"`, `"hodges"` | The paper's figures and theorems |
#' | `"hedge"` | The hedge's formula, proof and measurements |
#' | `"srm"` | Structural risk minimisation and certificates |
#'
#' @section Threads:
#' Long computations use two threads, or one under `OMP_NUM_THREADS=1` or `OMP_THREAD_LIMIT=1`.
#' `options(scadrisk.threads = k)` changes that for the session, and a `threads` argument for one
#' call, up to the number of processors. Results do not depend on the number. A forked process, as
#' under [parallel::mclapply()], uses one, and so does a build without OpenMP.
#'
#' @section Errors and saved results:
#' Errors inherit from `"scadrisk_error"` and warnings from `"scadrisk_warning"`. Fits and studies
#' are plain lists that carry a `format_version`; what [saveRDS()] writes opens in later releases.
#'
#' @examples
#' fit <- scad_fit(mpg ~ ., mtcars)
#' summary(fit)
#' @useDynLib scadrisk, .registration = TRUE
"_PACKAGE"
