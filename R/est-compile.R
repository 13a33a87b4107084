# Turns estimators into what C reads, for one design and one n.

max_subset_columns <- 40L

check_estimator <- function(estimator, name) {
  if (!inherits(estimator, "risk_estimator")) {
    stop_scadrisk("argument", "`", name, "` must be made by an est_*() function, like est_scad().")
  }
  estimator
}

# A named list. Estimators without a name go by their label.
check_estimators <- function(estimators) {
  if (inherits(estimators, "risk_estimator")) estimators <- list(estimators)
  if (!is.list(estimators) || length(estimators) == 0L) {
    stop_scadrisk("argument", "`estimators` must be a list, like list(scad = est_scad()).")
  }
  given <- if (is.null(names(estimators))) character(length(estimators)) else names(estimators)
  for (i in seq_along(estimators)) {
    check_estimator(estimators[[i]], paste0("estimators[[", i, "]]"))
    if (is.na(given[i]) || !nzchar(given[i])) given[i] <- estimators[[i]]$label
  }
  if (anyDuplicated(given)) {
    stop_scadrisk("argument", "Two estimators are called `", given[anyDuplicated(given)], "`.")
  }
  stats::setNames(estimators, given)
}

settle_intercept <- function(design, estimators) {
  if (is.na(design$intercept)) {
    design$intercept <- any(vapply(estimators, function(one) isTRUE(one$intercept), NA))
  }
  design
}

# X'WX / n of a fixed design with n > p, or the covariance of a random one.
regressor_moments <- function(design, intercept) {
  if (is.null(design$x)) {
    return(design$sigma_x)
  }
  if (intercept) design$x_spread else design$x_spread + tcrossprod(design$x_mean)
}

has_full_model <- function(design, n, intercept) {
  if (n <= design$p + intercept) {
    return(FALSE)
  }
  is.null(design$x) || !is.null(regular_root(regressor_moments(design, intercept)))
}

protected_columns <- function(protect, columns, terms) {
  if (is.logical(protect) && (length(protect) != length(columns) || anyNA(protect))) {
    stop_scadrisk("argument", "`protect` must have TRUE or FALSE for each of the columns.")
  }
  if (is.numeric(protect) && any(protect > length(columns))) {
    stop_scadrisk(
      "argument", "`protect` asks for column ", max(protect), " of ", length(columns), "."
    )
  }
  if (is.character(protect)) {
    by_column <- column_places(setdiff(protect, setdiff(terms, columns)), "protect", columns)
    protect <- c(by_column, which(terms %in% protect))
  }
  replace(integer(length(columns)), protect, 1L)
}

compile_estimator <- function(estimator, design, n) {
  if (estimator$kind == "custom") {
    return(list(kind = "custom", by_rows = TRUE, fun = estimator$fun))
  }
  protect <- protected_columns(estimator$protect, design$columns, design$terms)
  compiled <- list(rule = "hard", protect = protect)
  shared <- c("kind", "power", "rule", "absolute", "joint", "signal_scaled")
  shared <- intersect(shared, names(estimator))
  compiled[shared] <- estimator[shared]
  intercept <- estimator$intercept %or% design$intercept
  full <- has_full_model(design, n, intercept)
  check_suits(estimator, design, n, full, sum(!compiled$protect))
  settings <- estimator_settings(estimator, design, n, intercept, compiled$protect)
  if (!full && settings$solver %in% c("global", "lqa")) {
    refuse_without_full_model(paste0("`solver = \"", settings$solver, "\"`"), design, n)
  }
  c(compiled, list(
    settings = settings, by_rows = !full || design$family != "gaussian" || settings$tune == "cv",
    cutoff = estimator_cutoff(estimator, n, n - design$p - intercept, sum(!compiled$protect)),
    shuffle = fold_order(estimator$options$control, settings, design, n)
  ))
}

check_suits <- function(estimator, design, n, full, free) {
  kind <- estimator$kind
  name <- paste0("The estimator \"", estimator$label, "\"")
  linear <- kind %in% c("subset", "pretest", "stein", "bridge", "garrote")
  family <- if (linear) "gaussian" else estimator$family
  if (!is.null(family) && family != design$family) {
    stop_scadrisk("argument", name, " is for the ", family, " family, not ", design$family, ".")
  }
  if (kind == "subset" && design$p > max_subset_columns) {
    stop_scadrisk(
      "limit", "Best subset is limited to ", max_subset_columns, " columns; there are ", design$p,
      "."
    )
  }
  if (!full && !kind %in% c("penalised", "oracle")) refuse_without_full_model(name, design, n)
  if (kind == "stein" && free < 3L) {
    stop_scadrisk("argument", "James-Stein needs at least 3 coefficients to shrink.")
  }
}

refuse_without_full_model <- function(what, design, n, advice = NULL) {
  cause <- if (n <= design$p + 1) {
    paste(n, "rows are too few for", design$p, "columns")
  } else {
    aliased <- design$columns[aliased_columns(design, TRUE)]
    paste0("some columns are constant or collinear", if (length(aliased)) {
      paste(": see", quote_names(aliased))
    })
  }
  stop_scadrisk("data", what, " needs the fit on all columns, but ", cause, ".", advice)
}

estimator_settings <- function(estimator, design, n, intercept, protect) {
  if (!is.null(estimator$settings)) {
    return(estimator$settings)
  }
  options <- estimator_options(estimator, design$family, intercept)
  # Before any folds are made for a huge n.
  if (n > 1e6 && cross_validates(options, design)) check_row_cells(design, n)
  settings <- fit_settings(options, design$family, n, design$columns, design$terms)
  if (estimator$kind == "penalised" && any(protect == 1L)) {
    settings$factor <- (1 - protect) * (settings$factor %or% 1)
  }
  if (!is.null(estimator$multiple)) settings$lambda <- settings$lambda * estimator$multiple
  if (isTRUE(estimator$signal_scaled)) settings$lambda_kind <- "grid"
  settings
}

estimator_options <- function(estimator, family, intercept) {
  options <- estimator$options %or% fit_options(lambda = 0, solver = "local")
  options$intercept <- intercept
  if (estimator$kind == "adaptive" && family == "gaussian") {
    options$lambda <- options$lambda %or% lambda_grid(2^seq(-2, 4, 0.5))
  }
  options
}

cross_validates <- function(options, design) {
  options$control$folds <- 2L
  fit_settings(options, design$family, 2 * design$p + 2, design$columns, design$terms)$tune == "cv"
}

estimator_cutoff <- function(estimator, n, df, tested) {
  switch(estimator$kind,
    subset = rule_at(estimator$price, n, "criterion", min = 0) / n,
    threshold = rule_at(estimator$threshold, n, "threshold", min = 0),
    pretest = stats::qf(
      rule_at(estimator$level, n, "level", min = 0, max = 1),
      if (estimator$joint) max(tested, 1L) else 1L, df,
      lower.tail = FALSE
    ),
    NA_real_
  )
}

# Outside the gaussian family random folds are balanced on y, so C deals them for each response.
fold_order <- function(control, settings, design, n) {
  if (settings$tune == "cv" && design$family != "gaussian" && length(control$folds) == 1L) {
    order(random_folds(n, n, NULL, control$seed))
  }
}

# The quantiles of an interval, by the number of nonzero slopes.
with_intervals <- function(compiled, design, n, level) {
  if (is.null(level) || compiled$kind == "custom") {
    return(compiled)
  }
  df <- pmax(n - compiled$settings$intercept - 0:design$p, 1)
  if (design$family != "gaussian") df[] <- Inf
  c(compiled, list(intervals = TRUE, critical = stats::qt((1 + level) / 2, df)))
}
