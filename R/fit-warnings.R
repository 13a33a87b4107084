# What a new fit has to report: arguments without effect, and what went wrong on its path.

# `fit` and `path` have no class yet, so `$` looks for no method, which small fits would feel.
warn_about_fit <- function(fit, settings, path, fold_fitted) {
  control <- fit$options$control
  if (any(attr(control, "given") != "threads")) {
    warn_unused(control, settings, fit$solver, fit$family)
  }
  if (!all(fold_fitted)) warn_unscored(fit, fold_fitted)
  if (!all(path$converged)) {
    warn_unconverged(path$status, fit$chosen)
    if (settings$tune == "none" || ends_at_saturation(fit)) {
      rows <- chosen_a_rows(fit)
      warn_saturated(path$status[rows], path$lambda[rows], separation_remedy(fit))
    }
  }
  if (settings$solver == "global" && !all(path$certified)) warn_unproved(path, settings)
}

# Of the arguments of scad_control() that the user gave.
warn_unused <- function(control, settings, solver, family) {
  validating <- settings$tune == "cv"
  reasons <- c(
    folds = if (!validating) "it is for `tune = \"cv\"`",
    seed = if (!validating || length(control$folds) > 1L) "it is for random folds",
    df = if (identical(control$df, "trace") && !family_of(family)$quadratic) {
      "only least squares has a trace"
    },
    max_nodes = if (any(solver == c("local", "lqa"), !can_branch(settings))) {
      "no search by branch and bound was made"
    },
    start = if (control$start == "ols" && solver != "local") "it is for `solver = \"local\"`",
    curvature = if (!any(is.finite(settings$a))) "it does not change the lasso"
  )
  for (name in intersect(attr(control, "given"), names(reasons))) {
    warn_no_effect(name, reasons[[name]], " in scad_control()")
  }
}

warn_unscored <- function(fit, fold_fitted) {
  settings <- fit$settings
  rows <- settings$parts$row %or% seq_along(settings$folds)
  unscored <- !fold_fitted[settings$folds] & (fit$data$weights[rows] %or% 1) > 0
  rows <- sort(unique(rows[unscored]))
  if (length(rows)) {
    warn_scadrisk(
      "folds", "Cross-validation could not score ", count_of(length(rows), "row"), ", from ",
      describe_row(rows[1L], names(fit$linear_predictors)), " on: without ",
      if (sum(!fold_fitted) > 1L) "their folds" else "their fold", " the outcomes are all alike ",
      "or separated, so no fit exists. Lambda was chosen on the other folds; use other `folds`."
    )
  }
}

# Tuning would have gone on, had there been a fit.
ends_at_saturation <- function(fit) {
  (fit$chosen + 1L) %in% chosen_a_rows(fit) && fit$path$status[fit$chosen + 1L] == "saturated"
}

warn_unproved <- function(path, settings) {
  warn_scadrisk(
    "nodes", "The global search found no proof at ", sum(!path$certified), " of ",
    length(path$lambda), " values of lambda; `fit$path$gap` bounds how far each is from the ",
    "minimum. ", if (can_branch(settings)) {
      paste(
        "It ran out of nodes (raise `max_nodes` in scad_control()), or the columns are so nearly",
        "collinear that rounding hides the minimum."
      )
    } else {
      "With groups or bounds the proof is weaker, and those fits are the best of several starts."
    }
  )
}

warn_unconverged <- function(status, chosen = NULL) {
  unconverged <- status == "max_iter"
  if (any(unconverged)) {
    warn_scadrisk(
      "convergence", "The solver did not converge at ", sum(unconverged), " of ", length(status),
      " values of lambda", if (isTRUE(unconverged[chosen])) ", the chosen one among them",
      "; see `fit$path$status`. Raise `max_iter` in scad_control()."
    )
  }
}

warn_saturated <- function(status, lambda, remedy = NULL) {
  saturated <- status == "saturated"
  if (any(saturated)) {
    warn_scadrisk(
      "saturation", "There is no fit at lambda = ", format(max(lambda[saturated]), digits = 3),
      " and below (", sum(saturated), " of ", length(status), " values): ", saturation_cause,
      remedy, "."
    )
  }
}
