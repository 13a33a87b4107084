# Linear combinations of the full model's coefficients, for other packages' functions.

# full_inference(), with the `inestimable` directions and `df_of(contrast)`. A `given` covariance,
# or function of the fit and `...`, goes with the plain unpenalised estimate.
full_contrasts <- function(fit, user, variance = NULL, given = NULL, ...) {
  refuse_by_class(fit, user)
  if (identical(given, stats::vcov)) given <- NULL
  if (!is.null(given) && !is.null(variance)) {
    stop_scadrisk("argument", "Give `vcov.` or `variance`, not both.")
  }
  variance <- variance %or% if (is.null(given)) "robust" else "model"
  full <- full_inference(fit, variance)
  if (!is.null(given)) {
    if (is.function(given)) given <- given(fit$object, ...)
    full$covariance <- given_covariance(given, full$covariance)
    full$df <- min(full$df, cluster_count(fit$data) - 1)
  }
  full$known <- !is.na(diag(full$covariance))
  full$inestimable <- inestimable_directions(fit, full$known)
  full$df_of <- if (variance == "robust") robust_df(fit, full) else constant_df(full$df)
  full
}

# `given` in the shape of the model's `own` covariance. It may leave out the aliased columns.
given_covariance <- function(given, own) {
  if (isS4(given)) given <- as.matrix(given)
  known <- which(!is.na(diag(own)))
  square <- is.matrix(given) && is.numeric(given) && nrow(given) == ncol(given)
  places <- if (!square) {
    NA
  } else if (!is.null(rownames(given))) {
    match(rownames(own)[known], rownames(given))
  } else if (nrow(given) == nrow(own)) {
    known
  } else {
    if (nrow(given) == length(known)) seq_along(known) else NA
  }
  if (anyNA(places)) {
    stop_scadrisk(
      "argument", "`vcov.` must be, or return, a square matrix with a row for each coefficient of ",
      "the unpenalised model with every column."
    )
  }
  own[known, known] <- given[places, places]
  own
}

constant_df <- function(df) function(contrast) df

# Beyond this many degrees of freedom a 95% quantile is within 1% of the normal one.
ample_df <- 150

# Rows times columns squared, for which a contrast's own degrees of freedom take about a second.
most_contrast_work <- 1e9

# A contrast gets the degrees of freedom that confint() would give it as a coefficient. Where that
# would be slow or change little, it gets the fewest among its coefficients.
robust_df <- function(fit, full) {
  index <- which(fit$state %in% c(0L, 3L))
  places <- coefficient_places(fit, index)
  model <- submodel(fit, sampled_data(fit), index, full_predictors(fit, full))
  df_in <- function(model) core_covariance(model, TRUE)$jackknife$df[intercept_first(model)]
  own <- df_in(model)
  errors <- sqrt(diag(full$covariance))[places]
  slow <- length(fit$data$y) * length(index)^2 > most_contrast_work
  function(contrast) {
    contrast <- contrast[places]
    sizes <- abs(contrast) * errors
    used <- which(sizes > 1e-10 * max(sizes, 0, na.rm = TRUE))
    fewest <- min(own[used], full$df)
    if (length(used) < 2L || fewest > ample_df || slow) {
      return(fewest)
    }
    pivot <- if (model$intercept && used[1L] == 1L) 1L else which.max(sizes)
    min(df_in(with_contrast(model, replace(contrast, -used, 0), pivot))[pivot], full$df)
  }
}

full_predictors <- function(fit, full) {
  estimate <- replace(full$estimate, is.na(full$estimate), 0)
  constant <- if (fit$settings$intercept) estimate[[1L]] else 0
  eta <- x_product(fit$data$x, seq_along(fit$columns), estimate[slope_rows(fit)], constant)
  c(eta) + c(fit$data$offset %or% 0)
}

# The same submodel() in columns x_i - x_pivot * k_i / k_pivot, so that the coefficient of the pivot
# is the contrast k over k_pivot. Both count the intercept first.
with_contrast <- function(model, contrast, pivot) {
  x <- cbind(if (model$intercept) 1, x_dense(model$data$x, columns = model$index))
  x <- x - outer(x[, pivot], replace(contrast / contrast[pivot], pivot, 0))
  model$data$x <- if (model$intercept) x[, -1L, drop = FALSE] else x
  replace(model, "index", list(seq_along(model$index)))
}

# An orthonormal basis of the changes in the coefficients that the data do not settle. A column that
# others add up to gives its difference from them; one without a variance gives itself.
inestimable_directions <- function(fit, known) {
  if (all(known)) {
    return(matrix(0, length(known), 0L))
  }
  check_cells(length(fit$data$y), length(known), "Rows times columns")
  x <- x_dense(fit$data$x, rows = weighted_rows(seq_along(fit$data$y), fit$data))
  # A baseline hazard takes up a constant in each stratum.
  has_baseline <- family_of(fit$family)$has_baseline
  if (has_baseline) {
    stratum <- weighted_rows(fit$data$strata %or% rep(1L, length(fit$data$y)), fit$data)
    x <- x - x[match(stratum, stratum), , drop = FALSE]
  }
  if (fit$settings$intercept) x <- cbind(1, x)
  decomposition <- ranked_qr(x)
  aliased <- decomposition$pivot[seq_len(ncol(x)) > decomposition$rank]
  directions <- -qr.coef(decomposition, x[, aliased, drop = FALSE])
  directions[aliased, ] <- diag(length(aliased))
  unknown <- setdiff(which(!known), aliased)
  qr.Q(qr(cbind(directions, diag(length(known))[, unknown, drop = FALSE])))
}

# For each row of `contrasts`.
is_estimable <- function(contrasts, full) {
  rowSums((contrasts %*% full$inestimable)^2) <= 1e-12 * rowSums(contrasts^2)
}
