#' Marginal means of a fit
#'
#' `emmeans::emmeans()` and its relatives take a formula fit.
#'
#' Their estimates, intervals and tests are those of the **unpenalised model with every column**,
#' the one behind [confint.scad_fit()], and so differ from [predict.scad_fit()]. The selected fit
#' would not do: a contrast that it sets to zero would get an interval of no width, and the others
#' would ignore the selection. A fit that has no such intervals, as with more columns than rows, is
#' refused, and a mean that needs a coefficient without one is marked as not estimable.
#'
#' The covariance is the robust one, and each mean or contrast has the degrees of freedom that
#' `confint()` would give it as a coefficient. (Where rows times columns squared exceed a billion,
#' it has the fewest among its coefficients.) The intervals are symmetric, and do not remove the
#' jackknife's upward bias, so they are mostly a little wider than those of `confint()`.
#'
#' @section Arguments of emmeans():
#' * `variance = "model"` gives the results of [lm()], [glm()] or `coxph()`.
#' * `vcov.` is the covariance matrix of the unpenalised model, or a function that computes it from
#'   the fit, such as `sandwich::vcovHC`.
#' * `weights = "proportional"` and its like use the fit's `weights`, `counts` and trials.
#' * `bias.adjust` uses the residual standard deviation of the unpenalised linear or Huber model, at
#'   the mean weight. Other families have none, and are not adjusted.
#' * `submodel` is refused.
#' * `data`, a data frame, gives other rows to average over, which count equally unless they have a
#'   column `"(weights)"`. It is needed only if the formula transforms a matrix, or if the fit was
#'   saved by version 0.2.0 or earlier and transforms any variable.
#'
#' @examples
#' if (requireNamespace("emmeans", quietly = TRUE)) {
#'   fit <- scad_fit(breaks ~ wool + tension, warpbreaks, family = "poisson")
#'   emmeans::emmeans(fit, ~tension, type = "response")
#' }
#' @name scadrisk-emmeans
NULL

#' @exportS3Method emmeans::recover_data
recover_data.scad_fit <- function(object, data = NULL, ...) { # nolint: object_name_linter.
  # emmeans hides an error behind one of its own, but shows a string. A handler of this package's
  # errors is told first.
  tryCatch(reference_data(fit_view(object, "emmeans"), data), scadrisk_error = function(error) {
    signalCondition(`class<-`(error, setdiff(class(error), "error")))
    conditionMessage(error)
  })
}

reference_data <- function(fit, data) {
  formula <- formula.scad_fit(fit)
  design <- fit$design
  terms <- used_terms(fit)
  variables <- intersect(all.vars(terms), c(design$variables, design$needed))
  rows <- if (is.null(data)) own_rows(fit, variables) else given_rows(fit, data, variables)
  rows <- repeated_rows(rows, variables)
  # emmeans reads a transformation from the response; Surv() or factor() is none.
  family <- family_of(fit$family)
  if (family$has_baseline || family$has_classes) formula[[2L]] <- quote(response)
  call <- call("scad_fit", formula = formula)
  if (!is.null(rows[["(offset)"]])) call$offset <- as.name("(offset)")
  # Older versions of emmeans take the whole offset from a frame.
  offset <- newdata_offset(fit, rows, rows[["(offset)"]], nrow(rows))
  recovered <- emmeans::recover_data(call, terms, NULL,
    data = rows, params = setdiff(all.vars(terms), variables), frame = list("(offset)" = offset)
  )
  if (length(variables)) recovered[["(weights)"]] <- rows[["(weights)"]]
  structure(recovered, misc = list(kinds = lapply(rows[variables], `[`, 0L)))
}

# Without the response, strata, clusters or removed variables, and with the fit's own bases.
used_terms <- function(fit) {
  design <- fit$design
  labels <- c(unique(column_terms(fit)), design$offsets, "1")
  terms <- stats::terms(stats::reformulate(labels, env = with_strata(design$environment)))
  code <- as.list(attr(terms, "variables"))
  places <- match(vapply(code, deparse1, ""), names(design$calls), 0L)
  structure(terms, predvars = as.call(replace(code, places > 0L, design$calls[places])))
}

# The `variables` of the fit's rows, with their "(offset)" argument, "(weights)" and "(counts)".
own_rows <- function(fit, variables) {
  kept <- c(fit$frame$sources, model.frame.scad_fit(fit))
  absent <- setdiff(variables, names(kept))
  if (length(absent)) {
    stop_scadrisk("data", "The fit does not hold ", quote_names(absent), "; give `data`.")
  }
  columns <- kept[intersect(c(variables, "(offset)"), names(kept))]
  rows <- structure(columns, row.names = seq_along(fit$data$y), class = "data.frame")
  with_weights(plain_columns(rows), fit$data)
}

with_weights <- function(rows, data) {
  rows[["(weights)"]] <- data$weights
  rows[["(counts)"]] <- data$repeats
  rows
}

# Rows that give the fit's own columns have its weights and offset.
given_rows <- function(fit, data, variables) {
  data <- plain_columns(as.data.frame(data))
  require_columns(variables, names(data))
  rows <- data[intersect(c(variables, "(offset)", "(weights)"), names(data))]
  own <- match(x_row_names(fit$data$x), row.names(data))
  is_own <- length(own) > 0L && !anyNA(own) && is.null(rows[["(weights)"]]) &&
    isTRUE(all.equal(newdata_matrix(fit, rows[own, , drop = FALSE]), fit$data$x))
  offset <- model.frame.scad_fit(fit)[["(offset)"]]
  if (is_own) {
    rows <- with_weights(rows[own, , drop = FALSE], fit$data)
    rows[["(offset)"]] <- offset
  } else if (!is.null(offset) && is.null(rows[["(offset)"]])) {
    rows[["(offset)"]] <- data[[".static.offset."]] %or% repeat_argument(fit, data, "offset")
  }
  rows
}

# emmeans takes plain means of numbers, so these need each row as often as it is counted.
repeated_rows <- function(rows, variables) {
  counts <- rows[["(counts)"]] %or% rep(1, nrow(rows))
  if (length(variables)) counts <- counts * stats::complete.cases(rows[variables])
  averaged <- intersect(c(variables, "(offset)"), names(rows))
  if (all(vapply(rows[averaged], is_text, NA))) counts <- pmin(counts, 1)
  if (all(counts == 1)) {
    return(rows)
  }
  check_repeated_rows(counts, "emmeans")
  if (!is.null(rows[["(weights)"]])) rows[["(weights)"]] <- rows[["(weights)"]] / counts
  rows[rep(seq_along(counts), counts), , drop = FALSE]
}

# Other packages know no counts, so rows are repeated for them, up to this many.
most_repeated_rows <- 2e6

can_repeat <- function(counts) sum(counts) <= max(most_repeated_rows, length(counts))

check_repeated_rows <- function(counts, user) {
  if (!can_repeat(counts)) {
    stop_scadrisk(
      "limit", user, " needs each counted row written out, which is limited to ",
      count_of(most_repeated_rows, "row"), "; these are ", with_commas(sum(counts)), "."
    )
  }
}

#' @exportS3Method emmeans::emm_basis
emm_basis.scad_fit <- function(object, trms, xlev, grid, ..., # nolint: object_name_linter.
                               misc = NULL, options = NULL, variance = NULL,
                               vcov. = NULL) { # nolint: object_name_linter.
  fit <- fit_view(object, "emmeans")
  # emmeans() holds this argument back from ref_grid(), and would go on without it.
  means <- running_frame("emmeans", "emmeans")
  if ("submodel" %in% c(...names(), if (!is.null(means)) eval(quote(...names()), means))) {
    stop_scadrisk("argument", "`submodel` is not available; fit the smaller model.")
  }
  full <- full_contrasts(fit, "emmeans", variance, vcov., ...)
  known <- full$known
  # emmeans averages dates and durations as plain numbers.
  for (name in intersect(names(misc$kinds), names(grid))) {
    kind <- misc$kinds[[name]]
    if (inherits(kind, c("Date", "POSIXct", "difftime")) && !is.object(grid[[name]])) {
      attributes(grid[[name]]) <- attributes(kind)
    }
  }
  x <- x_dense(newdata_matrix(fit, grid))
  list(
    X = if (fit$settings$intercept) cbind("(Intercept)" = 1, x) else x,
    bhat = replace(unname(full$estimate), !known, NA),
    V = full$covariance[known, known, drop = FALSE],
    nbasis = if (all(known)) matrix(NA) else full$inestimable,
    dffun = function(k, dfargs) dfargs$df_of(replace(0 * dfargs$known, dfargs$known, k)),
    dfargs = full[c("df_of", "known")],
    # Counterfactual grids come without `misc`, use no sigma, and refuse a hook.
    misc = c(grid_labels(fit), if (!is.null(misc)) list(postGridHook = sigma_hook(fit)))
  )
}

grid_labels <- function(fit) {
  family <- family_of(fit$family)
  c(
    list(initMesg = from_full_model), if (!family$has_scale) list(sigma = NA),
    if (family$link != "identity") list(tran = family$link, inv.lbl = family$mean_name)
  )
}

# Unless it is given one, emmeans takes sigma() of the selected fit, even where there is no scale.
sigma_hook <- function(fit) {
  function(grid, ...) {
    selected <- suppressWarnings(sigma.scad_fit(fit))
    if (!identical(grid@misc$sigma, selected)) {
      return(grid)
    }
    own <- full_sigma(fit)
    # With `regrid`, ref_grid() goes on to use the sigma that it found.
    adjusts <- list(...)[["bias.adjust"]] %or% emmeans::get_emm_option("back.bias.adj")
    regrids <- !eval(quote(missing(regrid)), running_frame("emmeans", "ref_grid"))
    if (isTRUE(adjusts) && regrids && !isTRUE(all.equal(own, selected))) {
      stop_scadrisk("argument", "For `bias.adjust`, call regrid() on the result, or give `sigma`.")
    }
    grid@misc$sigma <- own
    grid
  }
}

# At the mean weight, so that the scale of the weights plays no part.
full_sigma <- function(fit) {
  family <- family_of(fit$family)
  if (!family$has_scale) {
    return(0)
  }
  fit$data$sigma %or% {
    full <- full_model(fit)
    rows <- sample_size(fit$data)
    mean_square <- family$deviance(fit$data, full$linear_predictors) / sum(row_weights(fit))
    sqrt(mean_square * rows / (rows - full$path$df))
  }
}
