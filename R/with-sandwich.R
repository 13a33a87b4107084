#' Scores and bread for the sandwich package
#'
#' `sandwich::sandwich()`, `vcovHC()`, `vcovCL()`, `vcovPL()`, `vcovHAC()`, `NeweyWest()` and
#' `kernHAC()` work on a fit. They describe the **unpenalised model with every column**, and give
#' what they give for [lm()], [glm()] and `coxph()`. So their errors do not belong beside
#' `coef(fit)`: `lmtest::coeftest(fit, vcov. = )` puts them beside that model's estimates (see
#' [scadrisk-hypotheses]).
#'
#' Each row of the data is one observation, whatever its weight, trials or cluster. A row with
#' `counts` is repeated, so a vector of clusters or times must be `rep(cluster, counts)`.
#'
#' @section What is refused:
#' * A fit whose unpenalised model has no finite estimate, more than 5,000 columns, or more than 500
#'   million scores.
#' * Clusters or times given as a formula, `vcovBS()` and `vcovJK()`. These look for the data by
#'   name, and may find another object. Give vectors.
#' * `vcovPC()`, `meatHC()`, and `vcovCL()` of type `"HC2"` or `"HC3"`, which need the model matrix
#'   of an `lm()`. For the last, fit with `cluster` and use [vcov()][vcov.scad_fit].
#' * `vcovCL()` of a linear fit without a `type`: the default is `"HC1"` for `lm()` alone.
#' * `vcovOPG()` of a fit with a scale or a dispersion, where it is no covariance, and `weave()` of
#'   a penalised fit, which would take its lags from the wrong residuals.
#'
#' @param x A fit from [scad_fit()].
#' @param type `"HC3"`, `"HC0"`, `"HC1"`, or `"const"` for the family's own variance.
#' @param omega,sandwich Must be `NULL` and `TRUE`.
#' @param ... Ignored, since the sandwich package passes its own arguments on.
#' @return `estfun()`: a matrix with each row's weighted score. `bread()`: the inverse of the mean
#'   Hessian. `vcovHC()`: a covariance matrix. Aliased columns are left out.
#' @examplesIf requireNamespace("sandwich", quietly = TRUE)
#' fit <- scad_fit(Employed ~ GNP + Unemployed + Armed.Forces, longley)
#' sqrt(diag(sandwich::NeweyWest(fit, lag = 2, prewhite = FALSE)))
#' @exportS3Method sandwich::estfun
estfun.scad_fit <- function(x, ...) { # nolint: object_name_linter.
  fit <- fit_view(x, "estfun()")
  check_sandwich_caller(fit)
  check_cells(score_count(fit), length(fit$coefficients), "The dense matrix of scores")
  full <- scored_model(fit, "estfun()")
  index <- active_columns(full)
  scores <- row_weights(full) * row_scores(full, index)
  names <- names(full$coefficients)[coefficient_places(full, index)]
  dimnames(scores) <- list(names(fit$linear_predictors), names)
  repeats <- fit$data$repeats
  if (is.null(repeats)) {
    return(stats::naresid(fit$na.action, scores))
  }
  (scores / repeats)[rep(seq_along(repeats), repeats), , drop = FALSE]
}

score_count <- function(fit) sum(fit$data$repeats %or% length(fit$data$y))

scored_model <- function(fit, user) {
  refuse_by_class(fit, user)
  columns <- sum(fit$state %in% c(0L, 3L))
  check_model_size(columns)
  full <- if (columns + fit$settings$intercept < sample_size(fit$data)) full_model(fit)
  if (is.null(full) || is_separated(full)) {
    stop_scadrisk(
      "data", user, " describes the unpenalised model with every column, and ",
      if (is.null(full)) "the rows are too few for that" else describe_separation(full), ". ",
      use_double
    )
  }
  full
}

row_scores <- function(full, index) {
  family <- family_of(full$family)
  if (family$has_mean) {
    columns <- x_dense(full$data$x, NULL, index)
    if (full$settings$intercept) columns <- cbind(1, columns)
    return(columns * family$score(full$data, full$linear_predictors))
  }
  family$residuals(full$data, full$linear_predictors, "score", index)
}

# The frame of the innermost running call of a package's function, or NULL.
running_frame <- function(package, name) {
  wanted <- getExportedValue(package, name)
  for (depth in rev(seq_len(sys.nframe()))) {
    if (identical(sys.function(depth), wanted)) {
      return(sys.frame(depth))
    }
  }
}

# Most of sandwich's functions are not generic, so estfun(), which each of them calls first, is the
# one place to refuse what they would get wrong.
check_sandwich_caller <- function(fit) {
  family <- family_of(fit$family)
  scaled <- family$has_scale || family$has_dispersion
  refused <- c(
    "meatPC", "meatHC", if (scaled) "vcovOPG", if (is_shrunken(fit)) "weave"
  )
  for (name in refused) {
    if (!is.null(running_frame("sandwich", name))) {
      refuse_function(sub("meatPC", "vcovPC", name), "See ?estfun.scad_fit for those that do.")
    }
  }
  clustered <- running_frame("sandwich", "meatCL")
  if (!is.null(clustered)) check_cluster_type(clustered$type, family)
  for (frame in c(clustered, running_frame("sandwich", "meatPL"))) {
    for (name in c("cluster", "order.by")) check_score_labels(frame[[name]], name, fit)
  }
  serial <- running_frame("sandwich", "meatHAC")$order.by
  if (!is.language(serial)) check_score_labels(serial, "order.by", fit, padded = FALSE)
}

check_cluster_type <- function(type, family) {
  if (is.null(type) && family$quadratic) {
    stop_scadrisk("argument", "Give vcovCL() a `type`: \"HC1\", as for lm(), or \"HC0\".")
  }
  if (any(type %in% c("HC2", "HC3"))) {
    stop_scadrisk(
      "argument", "vcovCL() takes the types \"HC0\" and \"HC1\". For \"HC3\", fit with `cluster` ",
      "and use vcov()."
    )
  }
}

# If `padded`, sandwich can leave out the labels of the rows that had missing values.
check_score_labels <- function(labels, name, fit, padded = TRUE) {
  if (is.language(labels)) {
    stop_scadrisk(
      "argument", "Give `", name, "` as a vector. For a formula, sandwich would look for the data ",
      "by name, and could find another object."
    )
  }
  repeated <- !is.null(fit$data$repeats)
  allowed <- score_count(fit) + c(0L, if (padded && !repeated) length(fit$na.action))
  found <- NROW(if (is.list(labels)) labels[[1L]] else labels)
  if (!is.null(labels) && !found %in% allowed) {
    stop_scadrisk(
      "argument", "`", name, "` has ", count_of(found, "value"), " but the fit has ",
      count_of(allowed[1L], "row"), if (repeated) "; repeat each value as `counts` does", "."
    )
  }
}

#' @rdname estfun.scad_fit
#' @exportS3Method sandwich::bread
bread.scad_fit <- function(x, ...) { # nolint: object_name_linter.
  full <- scored_model(fit_view(x, "bread()"), "bread()")
  inverse <- selected_covariance(full, "model", whole = TRUE, bread = TRUE)
  errors <- stats::setNames(inverse$unscaled, names(full$coefficients)[inverse$rows])
  covariance_matrix(errors, inverse$model$correlation) * score_count(full) / sum(row_weights(full))
}

#' @rdname estfun.scad_fit
#' @exportS3Method sandwich::vcovHC
vcovHC.scad_fit <- function(x, type = "HC3", omega = NULL, # nolint: object_name_linter.
                            sandwich = TRUE, ...) {
  fit <- fit_view(x, "vcovHC()")
  check_choice(type, "type", c("HC3", "HC0", "HC1", "const"))
  if (!is.null(omega) || !check_flag(sandwich, "sandwich")) {
    stop_scadrisk("argument", "vcovHC() of a fit takes neither `omega` nor `sandwich = FALSE`.")
  }
  if (type %in% c("HC3", "const")) {
    full <- scored_model(fit, "vcovHC()")
    data <- weigh_rows(replace(full$data, c("cluster", "trials"), list(NULL)))
    return(sandwich_covariance(full, if (type == "HC3") "robust" else "model", FALSE, data))
  }
  covariance <- sandwich::sandwich(fit$object)
  rows <- sum(row_repeats(fit$data))
  covariance * if (type == "HC1") rows / (rows - nrow(covariance)) else 1
}

#' @exportS3Method sandwich::vcovBS
vcovBS.scad_fit <- function(x, ...) { # nolint: object_name_linter.
  stop_scadrisk(
    "argument", "vcovBS() and vcovJK() would look for the data by name. vcov() gives the jackknife."
  )
}

refuse_function <- function(name, advice) {
  stop_scadrisk("argument", name, "() does not take this fit. ", advice)
}
