# The predictors that the "holdout" rule chooses among, each fitted to the first part of the rows.

# Each further candidate costs every model a larger penalty, and neighbours on a path are alike.
most_path_candidates <- 25L

# Where outcomes are separated and no unpenalised fit exists, the last of these lassos that does.
refit_lambdas <- c(10^(0:-3), 0)

# The `classes` and their `candidates`. `first` is the data of the first part, which is all that may
# be read here.
fit_candidates <- function(models, read, first, options) {
  geometry <- options$geometry
  if (inherits(models, "scad_fit")) {
    given <- fit_view(models, "Fitting the path of `models` again")
    return(path_candidates(given, read$columns, first, options))
  }
  quadratic <- family_of(first$family)$quadratic
  sample <- srm_sample(first, read$columns, options$threads)
  if (identical(models, "subsets")) {
    if (!quadratic) {
      stop_scadrisk(
        "argument", "`models = \"subsets\"` is for least squares. Give a scad_fit() as `models` ",
        "to search along its path."
      )
    }
    by_size <- ifelse(is_searched_size(length(first$y), length(read$columns)), 0, Inf)
    found <- best_subsets(sample, list(name = "numbers", values = by_size), geometry)
  } else {
    found <- list(classes = linear_classes(models, read$columns, column_terms(read), geometry))
    check_srm_work(found$classes)
  }
  classes <- found$classes
  sets <- lapply(seq_along(classes$size), class_positions, classes = classes)
  candidates <- if (quadratic) {
    best <- best_members(classes, found$law %or% sample_law(sample, classes$used))
    Map(function(set, values) new_candidate(classes$used[set], values[c(1L, set + 1L)]), sets, best)
  } else {
    lapply(sets, function(set) refitted_candidate(first, classes$used[set], read$columns, options))
  }
  list(classes = classes, candidates = candidates)
}

# For each size from 0. Beyond half the rows a search finds mostly noise, and where the full model
# fits exactly it prunes nothing.
is_searched_size <- function(n, p) {
  0:p <= n / 2 & (n > p + 1 | cumsum(choose(p, 0:p)) <= srm_limits[["unpruned_subsets"]])
}

refitted_candidate <- function(first, used, columns, options) {
  intercept <- options$geometry$intercept
  if (!intercept && length(used) == 0L) {
    return(new_candidate(used, matrix(0, 1L, (first$predictors %or% 0L) + 1L)))
  }
  own <- fit_options(
    "lasso", lambda = refit_lambdas, tune = "none", solver = "local", intercept = intercept,
    control = scad_control(threads = options$threads)
  )
  fit <- untuned_path(data_rows(first, seq_along(first$y), used), columns[used], own)
  last <- max(which(fit$path$status != "saturated"))
  new_candidate(used, coefficients_at(fit, last), intercept)
}

# Any fit to the first part is a valid candidate, so one that has not converged needs no warning.
untuned_path <- function(data, columns, options) {
  suppressWarnings(
    new_fit(quote(scad_fit()), list(columns = columns), data, options), "scadrisk_warning"
  )
}

coefficients_at <- function(fit, row) {
  as.matrix(chosen_coefficients(fit, c(fit$path_coefficients, chosen = row)))
}

# The path of a fit with the same arguments: of each size, its least shrunken fit. Nothing that the
# given fit learnt from its rows is used, not even its values of lambda.
path_candidates <- function(given, columns, first, options) {
  if (!identical(given$columns, columns) || given$family != first$family) {
    stop_scadrisk(
      "argument", "The fit in `models` must have the same columns and `family`, since its path is ",
      "fitted again to part of the rows."
    )
  }
  intercept <- options$geometry$intercept
  warn_of_unlent(given, first, intercept)
  own <- given$options
  own[c("a", "tune", "solver", "intercept", "control")] <- list(
    own[["a"]][1L], "none", "local", intercept, scad_control(threads = options$threads)
  )
  own$lambda <- own$lambda %or% lambda_path()
  if (!is.null(own$recoding)) {
    read <- list(design = given$design, x = first$x, columns = columns)
    own$recoding <- learn_recoding(read, first, intercept, which(is_bounded(own)))
  }
  fit <- untuned_path(first, columns, own)
  rows <- which(fit$path$status != "saturated")
  rows <- rows[!duplicated(fit$path$nonzero[rows], fromLast = TRUE)]
  rows <- rows[order(fit$path$nonzero[rows])]
  # Evenly on a log scale, so that small models are all kept.
  if (length(rows) > most_path_candidates) {
    rows <- rows[unique(round(length(rows)^seq(0, 1, length.out = most_path_candidates)))]
  }
  candidates <- lapply(rows, function(row) {
    values <- rbind(if (!intercept) 0, coefficients_at(fit, row))
    used <- which(rowSums(values[-1L, , drop = FALSE] != 0) > 0, useNames = FALSE)
    new_candidate(used, values[c(1L, used + 1L), , drop = FALSE])
  })
  sets <- lapply(candidates, `[[`, "columns")
  list(
    classes = listed_classes("supports", sets, columns, options$geometry, searched = TRUE),
    candidates = candidates
  )
}

# The rows and the intercept are srm_fit()'s own, so the path may be of another model than `given`.
warn_of_unlent <- function(given, first, intercept) {
  lost <- c(
    weights = !is.null(given$data[["prior"]]), counts = !is.null(given$data[["repeats"]]),
    offset = !is.null(given$data[["offset"]]) && is.null(first[["offset"]]),
    intercept = given$settings$intercept != intercept
  )
  why <- c(
    weights = "srm_fit() takes none", counts = "give srm_fit() the rows written out",
    offset = "put it in the formula of srm_fit()", intercept = "srm_fit() has its own"
  )
  for (name in names(which(lost))) warn_no_effect(name, why[[name]], " of the fit in `models`")
}

fixed_candidates <- function(read, geometry) {
  classes <- fixed_classes(read, geometry)
  list(classes = classes, candidates = lapply(classes$used, new_candidate, c(0, 1)))
}

# What predicts nothing: the fit without columns.
null_candidate <- function(data, options) {
  if (!family_of(data$family)$quadratic) {
    return(refitted_candidate(data, integer(), character(), options))
  }
  new_candidate(integer(), options$geometry$intercept * mean(data$y - (data$offset %or% 0)))
}
