# From a fit to the design, comparator and coordinates of its audit.

check_auditable <- function(fit) {
  if (!inherits(fit, "scad_fit")) stop_scadrisk("argument", "`fit` must be made by scad_fit().")
  if (fit$family == "cox" || !is.null(fit$data$size)) {
    stop_scadrisk(
      "argument", "risk_audit() takes linear and Poisson fits, and logistic fits with one outcome ",
      "per row."
    )
  }
  if (all(is_forced(fit) | fit$state > 0L) || identical(fit$settings$lambda, 0)) {
    stop_scadrisk("argument", "The fit penalises no coefficient, so there is nothing to audit.")
  }
  if (is_separated(fit)) {
    stop_scadrisk("data", "The fit gives no truth to simulate: ", describe_separation(fit), ".")
  }
  cells <- as.double(fit$n) * length(fit$columns)
  if (cells > 2^25) {
    stop_scadrisk(
      "limit", "risk_audit() is limited to ", 2^25, " rows times columns; this fit has ",
      format(cells), "."
    )
  }
}

audit_sigma <- function(fit, sigma) {
  if (fit$family != "gaussian") {
    if (!is.null(sigma)) stop_scadrisk("argument", "Only a linear fit has a `sigma`.")
    return(NA_real_)
  }
  if (!is.null(sigma)) {
    return(check_number(sigma, "sigma", min = 0, open = TRUE))
  }
  sigma <- fit$sigma
  if (is.na(sigma)) {
    wide <- sum(fit$state == 0L) + fit$settings$intercept >= fit$n
    model <- if (wide) fit else full_model(fit)
    spare <- fit$n - length(active_columns(model)) - fit$settings$intercept
    sigma <- if (spare > 0) sqrt(sum(row_deviances(model)) / mean_weight(fit) / spare) else 0
  }
  if (sigma <= 1e-10 * fit$y_scale) {
    stop_scadrisk("data", "The fit leaves no residual noise to simulate; give `sigma`.")
  }
  if (sigma < 1 / largest_size || sigma > largest_size) refuse_size("The noise in the response")
  sigma
}

mean_weight <- function(fit) sum(row_weights(fit)) / fit$n

# A point of the search is the varied coefficients in multiples of `unit`, a standard error that
# ignores the other columns. `covariance` is the comparator's, in those units. The design's
# columns are divided by `scale`, which only the coefficients' squared error would notice.
audit_plan <- function(fit, vary, sigma, measure) {
  kept <- which(fit$state == 0L)
  scale <- if (measure == "rel_mse") rep(1, length(kept)) else fit$scale[kept]
  design <- audit_design(fit, kept, scale, sigma)
  full <- has_full_model(design, fit$n, design$intercept)
  named <- if (!is.null(vary)) named_columns(fit, vary)
  known <- if (full) kept else oracle_columns(fit, design, kept, scale, named)
  information <- fit_information(fit, known)
  inverse <- as_scadrisk_error(
    "data", "The columns to audit are collinear: ", chol2inv(chol(information$matrix))
  )
  noise <- if (is.na(sigma)) 1 else sigma
  unit <- noise / sqrt(fit$n * information$curvature) / information$spread
  estimate <- unname(fit$coefficients[slope_rows(fit)])
  small <- if (is.null(vary)) {
    is_small(fit, known, abs(estimate[known]) / unit / sqrt(diag(inverse)))
  } else {
    known %in% named
  }
  settings <- audit_settings(fit, kept)
  by_rows <- !full || fit$family != "gaussian" || settings$tune == "cv"
  method <- if (fit$family == "gaussian") "least squares" else "maximum likelihood"
  list(
    design = design, settings = settings, sigma = sigma, columns = fit$columns, kept = kept,
    estimate = estimate[kept], anchor = (estimate * seq_along(estimate) %in% known[!small])[kept],
    varied = match(known[small], kept), unit = unit[small], scale = scale, measure = measure,
    covariance = inverse[small, small, drop = FALSE],
    by_rows = by_rows, proves = full && fit$solver %in% c("auto", "global"),
    comparator = if (!full) est_oracle(protect = kept %in% known),
    comparator_name = if (full) {
      method
    } else {
      paste("oracle", method, "on", count_of(length(known), "column"))
    }
  )
}

# With an intercept the columns are centred, so that varying a slope leaves the mean response.
audit_design <- function(fit, kept, scale, sigma) {
  data <- data_rows(fit$data, weighted_rows(seq_along(fit$data$y), fit$data), kept)
  x <- unname(unclass(as.matrix(data$x))) - rep(fit$center[kept], each = fit$n)
  x <- `colnames<-`(x / rep(scale, each = fit$n), fit$columns[kept])
  intercept <- fit$settings$intercept
  if (fit$family == "gaussian") {
    return(design_fixed(x, sigma, intercept = intercept, weights = data$weights))
  }
  baseline <- if (intercept) sum(fit$coefficients * c(1, fit$center)) else 0
  design_fixed(
    x,
    family = fit$family, intercept = intercept, baseline = baseline, weights = data$weights,
    offset = data$offset
  )
}

audit_settings <- function(fit, kept) {
  settings <- fit$settings
  settings["factor"] <- list(settings$factor[kept])
  settings["folds"] <- list(weighted_rows(settings$folds, fit$data))
  settings
}

named_columns <- function(fit, vary) {
  if (!is.character(vary) || length(vary) == 0L) {
    stop_scadrisk("argument", "`vary` must be names of columns or terms.")
  }
  terms <- column_terms(fit) %or% fit$columns
  usable <- fit$state == 0L
  unknown <- setdiff(vary, c(fit$columns[usable], terms[usable]))
  if (length(unknown)) {
    stop_scadrisk(
      "argument", "`vary` names ", quote_names(unknown), ", not a column or term that was fitted."
    )
  }
  which(usable & (fit$columns %in% vary | terms %in% vary))
}

# The lasso shrinks everything, so its coefficients are judged by SCAD's usual reach.
is_shrunk <- function(fit, columns) {
  size <- abs(fit$coefficients[slope_rows(fit)][columns]) * fit$scale[columns]
  size < (if (is.na(fit$a)) 3.7 else fit$a) * fit$settings$alpha * column_lambdas(fit)[columns]
}

# If every penalised coefficient is large, the one nearest to zero is varied.
is_small <- function(fit, columns, standardised) {
  penalised <- !is_forced(fit)[columns]
  small <- penalised & (is_shrunk(fit, columns) | standardised < 4)
  if (any(small)) unname(small) else seq_along(columns) == which.min(standardised / penalised)
}

# The columns that the oracle is told of. No method finds many more than n / (2 log p) coefficients,
# so by default they are that many: the largest, and then the zeros nearest to being selected.
oracle_columns <- function(fit, design, kept, scale, named) {
  known <- union(active_columns(fit), named)
  if (is.null(named)) {
    residual <- fit$data$y - inverse_link(fit$family, fit$linear_predictors)
    score <- abs(crossprod(design$x, weighted_rows(row_weights(fit) * residual, fit$data)))
    spread <- sqrt(colSums(design$x^2))
    size <- abs(fit$coefficients[slope_rows(fit)][kept]) * scale * spread
    size[is_forced(fit)[kept]] <- Inf
    findable <- max(fit$n / (2 * log(length(kept) + 1)), sum(!is_shrunk(fit, known)) + 2)
    ranked <- utils::head(order(-size, -score / spread), 2L * length(known) + 30L)
    independent <- qr(design$x[, ranked, drop = FALSE])
    count <- min(independent$rank, findable, length(known) + 10, fit$n - 2)
    known <- kept[ranked[independent$pivot[seq_len(count)]]]
  }
  known <- sort(known)
  if (length(known) == 0L || length(known) + fit$settings$intercept >= fit$n) {
    stop_scadrisk(
      "data", "There is no comparator: ", fit$n, " rows are too few even for an oracle's ",
      count_of(max(length(known), 1L), "column"), "."
    )
  }
  known
}
