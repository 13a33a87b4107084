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
#' The covariance is the robust one. The intervals are plain Wald intervals, without the corrections
#' that `confint()` makes for each coefficient, so the two can differ a little. Give `variance =
#' "model"` to `emmeans()` for the results of [lm()], [glm()] or `coxph()`.
#'
#' If the formula transforms a variable and the fit's `data` is no longer in reach, give that data
#' frame as `data`.
#'
#' @examples
#' if (requireNamespace("emmeans", quietly = TRUE)) {
#'   fit <- scad_fit(breaks ~ wool + tension, warpbreaks, family = "poisson")
#'   emmeans::emmeans(fit, ~tension, type = "response")
#' }
#' @name scadrisk-emmeans
NULL

#' @exportS3Method emmeans::recover_data
recover_data.scad_fit <- function(object, data = NULL, params = NULL, ...) { # nolint: object_name.
  # emmeans shows a string as its error.
  tryCatch(scadrisk_error = conditionMessage, {
    fit <- opened_with_data(object, "emmeans")
    frame <- model.frame.scad_fit(fit)
    design <- fit$design
    labels <- c(unique(column_terms(fit)), design$offsets, "1")
    terms <- stats::delete.response(fit$terms %or% stats::terms(stats::reformulate(labels)))
    variables <- intersect(all.vars(terms), c(design$variables, design$needed))
    in_frame <- all(variables %in% names(frame))
    data <- data %or% if (in_frame) frame else fitted_variables(fit, variables)
    call <- fit$call
    call$formula <- fit$formula
    emmeans::recover_data(call, terms, NULL,
      data = plain_columns(as.data.frame(data)), params = setdiff(all.vars(terms), variables),
      frame = structure(frame, terms = fit$terms), ...
    )
  })
}

# The `variables` behind a formula's terms, from the nearest caller whose data give the fit's
# own columns again.
fitted_variables <- function(fit, variables) {
  for (caller in c(rev(sys.frames()), globalenv())) {
    found <- tryCatch(error = function(error) NULL, {
      data <- check_model_data(eval(fit$call$data, caller))
      formula <- stats::reformulate(backtick(variables), env = formula_environment(fit, caller))
      rows <- stats::get_all_vars(formula, data)
      rows <- rows[x_row_names(fit$data$x), , drop = FALSE]
      if (isTRUE(all.equal(newdata_matrix(fit, rows), fit$data$x))) rows
    })
    if (!is.null(found)) {
      return(found)
    }
  }
  stop_scadrisk("data", "The data of this fit have changed or are out of reach; give `data`.")
}

#' @exportS3Method emmeans::emm_basis
emm_basis.scad_fit <- function(object, trms, xlev, grid, # nolint: object_name_linter.
                               variance = "robust", ...) {
  fit <- opened_with_data(object, "emmeans")
  refuse_by_class(fit, "emmeans")
  full <- full_inference(fit, variance)
  x <- x_dense(newdata_matrix(fit, grid))
  known <- !is.na(diag(full$covariance))
  list(
    X = if (fit$settings$intercept) cbind("(Intercept)" = 1, x) else x,
    bhat = replace(unname(full$estimate), !known, NA),
    V = full$covariance[known, known, drop = FALSE], nbasis = inestimable_directions(fit, known),
    dffun = function(k, dfargs) dfargs$df, dfargs = list(df = full$df), misc = link_labels(fit)
  )
}

link_labels <- function(fit) {
  family <- family_of(fit$family)
  labels <- list(initMesg = "From the unpenalised model with every column")
  c(labels, if (family$link != "identity") list(tran = family$link, inv.lbl = family$mean_name))
}

# An orthonormal basis of the changes in the coefficients that the data do not settle. A column that
# others add up to gives its difference from them; one without a variance gives itself.
inestimable_directions <- function(fit, known) {
  if (all(known)) {
    return(matrix(NA))
  }
  x <- x_dense(fit$data$x, rows = weighted_rows(seq_along(fit$data$y), fit$data))
  has_baseline <- family_of(fit$family)$has_baseline
  if (fit$settings$intercept || has_baseline) x <- cbind(1, x)
  decomposition <- qr(x)
  aliased <- decomposition$pivot[-seq_len(decomposition$rank)]
  directions <- -qr.coef(decomposition, x[, aliased, drop = FALSE])
  directions[aliased, ] <- diag(length(aliased))
  if (has_baseline) directions <- directions[-1L, , drop = FALSE]
  unknown <- setdiff(which(!known), aliased - has_baseline)
  qr.Q(qr(cbind(directions, diag(length(known))[, unknown, drop = FALSE])))
}
