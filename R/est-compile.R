# Turns estimators into what C reads, for one design and one n.

max_subset_columns <- 40L

# A function is the user's own estimator, or a constructor that was not called.
check_estimator <- function(estimator, name) {
  if (missing(estimator)) estimator <- NULL
  if (is.function(estimator)) {
    constructors <- mget(grep("^est_", getNamespaceExports(topenv()), value = TRUE), topenv())
    uncalled <- any(vapply(constructors, identical, NA, estimator))
    estimator <- if (uncalled) estimator() else est_custom(estimator)
  }
  if (!inherits(estimator, "risk_estimator")) {
    stop_scadrisk(
      "argument", "`", name, "` must be an estimator, like est_scad(), or a function of x and y."
    )
  }
  opened(estimator)
}

# A named list. Estimators without a name go by their label.
check_estimators <- function(estimators) {
  if (inherits(estimators, c("risk_estimator", "function"))) estimators <- list(estimators)
  if (!is.list(estimators) || length(estimators) == 0L) {
    stop_scadrisk("argument", "`estimators` must be a list, like list(scad = est_scad()).")
  }
  given <- names(estimators) %or% character(length(estimators))
  if (any(endsWith(given, "format_version"), na.rm = TRUE)) {
    stop_scadrisk("argument", "c() takes an estimator apart: write c(old, list(new = est_ls())).")
  }
  for (i in seq_along(estimators)) {
    estimators[[i]] <- check_estimator(estimators[[i]], paste0("estimators[[", i, "]]"))
    if (is.na(given[i]) || !nzchar(given[i])) given[i] <- estimators[[i]]$label
  }
  if (anyDuplicated(given)) {
    stop_scadrisk("argument", "Two estimators are called `", given[anyDuplicated(given)], "`.")
  }
  stats::setNames(estimators, given)
}

settle_intercept <- function(design, estimators) {
  if (is.na(design$intercept) || isTRUE(design$estimators_decide)) {
    design$estimators_decide <- TRUE
    design$intercept <- any(vapply(estimators, function(one) isTRUE(one$intercept), NA))
  }
  design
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
    return(list(kind = "custom", by_rows = TRUE, in_r = TRUE, fun = estimator$fun))
  }
  protect <- protected_columns(estimator$protect, design$columns, design$terms)
  intercept <- estimator$intercept %or% design$intercept
  full <- has_full_model(design, n, intercept)
  check_suits(estimator, design, n, full, sum(!protect))
  settings <- estimator_settings(estimator, design, n, intercept)
  if (!full && settings$solver %in% c("global", "lqa")) {
    refuse_without_full_model(paste0("`solver = \"", settings$solver, "\"`"), design, n)
  }
  shared <- intersect(c("kind", "power", "absolute", "joint", "signal_scaled"), names(estimator))
  c(unclass(estimator)[shared], list(
    rule = estimator$rule %or% "hard", protect = protect, settings = settings,
    by_rows = !full || !is_linear(design) || settings$tune == "cv",
    cutoff = estimator_cutoff(estimator, n, n - design$p - intercept, sum(!protect)),
    pooled = if (estimator$kind == "penalised" && settings$tune != "cv") design$pooled,
    shuffle = fold_order(estimator$options$control, settings, design, n)
  ), if (estimator$kind == "hedge") compile_hedge(estimator, design, protect == 1L))
}

check_suits <- function(estimator, design, n, full, free) {
  kind <- estimator$kind
  name <- paste0("The estimator \"", estimator$label, "\"")
  linear <- kind %in% c("subset", "pretest", "stein", "bridge", "garrote")
  suited <- if (linear) families_with("quadratic") else design$family
  if (!design$family %in% suited) {
    stop_scadrisk("argument", name, " is for the ", suited[1L], " family, not ", design$family, ".")
  }
  if (kind == "subset") check_column_count(design$p, max_subset_columns, "Best subset")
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

estimator_settings <- function(estimator, design, n, intercept) {
  options <- estimator_options(estimator, design, intercept)
  options$group <- options$group %or% design[["groups"]]
  construct <- function(options, n) {
    fit_settings(options, design$family, n, design$columns, design$terms)
  }
  # Folds for a huge n would exhaust the memory, so a small n shows first whether there are any.
  if (n > 1e6) {
    small <- options
    if (length(small$control$folds) > 1L) small$control$folds <- 2L
    if (construct(small, 2 * design$p + 2)$tune == "cv") check_row_cells(design, n)
  }
  construct(options, n)
}

# `model` has the columns, their terms and the family.
estimator_options <- function(estimator, model, intercept) {
  options <- estimator$options %or% unpenalised_options
  options$intercept <- intercept
  if (estimator$kind == "adaptive" && is_linear(model)) {
    options$lambda <- options$lambda %or% lambda_grid(2^seq(-2, 4, 0.5))
  }
  if (estimator$kind == "penalised" && length(estimator$protect)) {
    factor <- options$penalty_factor %or% rep(1, length(model$columns))
    factor <- values_by_column(factor, "penalty_factor", 1, model$columns, model$terms)
    protect <- protected_columns(estimator$protect, model$columns, model$terms)
    options$penalty_factor <- factor * !protect
  }
  options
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
  if (settings$tune == "cv" && !is_linear(design) && length(control$folds) == 1L) {
    with_seed(control$seed, sample.int(n))
  }
}

# The quantiles of an interval, by the number of nonzero slopes.
with_intervals <- function(compiled, design, n, level) {
  if (is.null(level) || compiled$kind %in% c("custom", "hedge")) {
    return(compiled)
  }
  df <- pmax(n - compiled$settings$intercept - 0:design$p, 1)
  if (!family_of(design$family)$has_scale) df[] <- Inf
  c(compiled, list(intervals = TRUE, critical = stats::qt((1 + level) / 2, df)))
}
